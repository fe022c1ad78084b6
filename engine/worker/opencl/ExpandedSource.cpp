#include "worker/opencl/ExpandedSource.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/opencl/ChunkPrelude.h"

#include <fmt/core.h>

#include <map>
#include <regex>
#include <set>
#include <utility>

namespace kwb {
namespace {

constexpr std::size_t macroValueBytes = 64;

/// Whether a compiler may define a macro of this name, even if the program has a definition too.
bool isReservedName(const std::string &name)
{
    static const std::regex reserved(
        "__.*__|(cl|CL|CLK|M|FLT|DBL|HALF|FP)_.*|[US]?(CHAR|SHRT|INT|LONG)_[A-Z]{3}|"
        "NAN|INFINITY|NULL|MAXFLOAT|HUGE_VALF?");
    return std::regex_match(name, reserved);
}

/// The names that the program's conditions depend on, and that the device's compiler may define.
std::set<std::string> namesToAskFor(const SyntaxRequest &request)
{
    std::set<std::string> tested;
    std::map<std::string, std::vector<std::string>> defined;
    std::string code = request.prelude + blankComments(request.text);
    for (const std::string &option : request.options) {
        if (option.starts_with("-D"))
            code += "\n#define " + option.substr(2);
    }
    for (const std::string_view line : logicalLinesOf(code)) {
        const std::vector<std::string> words =
            trimmed(line).starts_with('#') ? namesInCode(line) : std::vector<std::string>();
        if (words.size() > 1 && words[0] == "define")
            defined[words[1]].insert(defined[words[1]].end(), words.begin() + 2, words.end());
        else if (words.size() > 1 && (words[0].starts_with("if") || words[0] == "elif"))
            tested.insert(words.begin() + 1, words.end());
    }
    for (std::vector<std::string> pending(tested.begin(), tested.end()); !pending.empty();) {
        const auto definition = defined.find(pending.back());
        pending.pop_back();
        for (const std::string &name :
             definition != defined.end() ? definition->second : std::vector<std::string>()) {
            if (tested.insert(name).second)
                pending.push_back(name);
        }
    }
    for (const char *name : {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__", "CL_VERSION_1_2"}) {
        if (findToken(code, name) != std::string::npos)
            tested.insert(name);
    }
    std::erase_if(tested, [&](const std::string &name) {
        return name == "defined" || name.starts_with("__has_") || name == "__LINE__" ||
               name == "__COUNTER__" || name == "__VA_ARGS__" ||
               (defined.contains(name) && !isReservedName(name));
    });
    return tested;
}

/// Has the device's compiler spell out each macro, and returns directives that make Clang agree.
std::string deviceMacros(Context &context, const Program &program,
                         const std::set<std::string> &names)
{
    std::string text = "#define KWB_QUOTED(...) #__VA_ARGS__\n"
                       "#define KWB_VALUE(name) \"=\" KWB_QUOTED(name)\n"
                       "__kernel void kwb_macros(__global char *out) {\n";
    std::size_t offset = 0;
    for (const std::string &name : names) {
        text +=
            fmt::format("#ifdef {0}\nfor (int i = 0; i < min((int)sizeof(KWB_VALUE({0})), {1}); "
                        "++i) out[{2} + i] = (KWB_VALUE({0}))[i];\n#endif\n",
                        name, macroValueBytes, offset);
        offset += macroValueBytes;
    }
    const LaunchPlan launch{"kwb_macros"};
    const auto kernel = std::move(context.build({"(macros)", text + "}\n", {}, program.options},
                                                std::span(&launch, 1), false)[0]);
    std::string values(offset, '\0');
    const auto memory = context.allocate(std::ssize(values));
    memory->clear();
    kernel->bind({memory.get()});
    kernel->enqueue({});
    kernel->awaitEnd();
    memory->read(0, values);

    std::string directives;
    offset = 0;
    for (const std::string &name : names) {
        const std::string padded =
            values.substr(std::exchange(offset, offset + macroValueBytes), macroValueBytes);
        const std::string value = padded.substr(0, padded.find('\0'));
        directives += "#undef " + name + '\n';
        // Any value but a plain integer is left for the device's compiler to expand.
        const bool isInteger = value.size() < macroValueBytes &&
                               value.find_first_not_of("=-() 0123456789") == value.npos;
        if (!value.empty())
            directives += fmt::format("#define {} {}\n", name, isInteger ? value.substr(1) : name);
    }
    return directives;
}

} // namespace

SyntaxTree expandedTree(Context &context, const Program &program)
{
    if (program.isBinary())
        throw SourceDeclined("It needs the OpenCL C source.");
    if (context.device().maxGlobal <= UINT32_MAX)
        throw SourceDeclined("It needs a device with 64-bit addresses.");
    const Program plain = withPreprocessorOptionsAsText(program);
    SyntaxRequest request = syntaxRequestFor(plain, Api::OpenCl);
    request.expandsMacros = true;
    if (!context.device().hasDouble)
        request.options.emplace_back("-cl-ext=-cl_khr_fp64,-__opencl_c_fp64");
    if (const std::set<std::string> names = namesToAskFor(request); !names.empty())
        request.prelude.insert(0, deviceMacros(context, plain, names));
    SyntaxTree tree = parseWithClang(request);
    if (tree.errors.empty())
        return tree;
    // A driver's default may be a later OpenCL C than 1.2.
    request.options.insert(request.options.begin(),
                           {"-cl-std=CL3.0", "-cl-ext=-__opencl_c_generic_address_space,"
                                             "-__opencl_c_pipes,-__opencl_c_device_enqueue"});
    if (SyntaxTree later = parseWithClang(request); later.errors.empty())
        return later;
    throw SourceDeclined(fmt::format("Clang cannot read the source: {}.", tree.errors[0]));
}

Program withExpandedText(Program program, std::string text)
{
    const std::vector<std::string> words = withPreprocessorOptionsAsText(program).options;
    program.options = {"-w"};
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] == "-D" || words[i] == "-U")
            ++i;
        else if (!words[i].starts_with("-D") && !words[i].starts_with("-U") &&
                 words[i] != "-Werror")
            program.options.push_back(words[i]);
    }
    program.defines.clear();
    program.text = std::move(text);
    return program;
}

} // namespace kwb
