#include "worker/nvrtc/DeviceCode.h"

#include "common/model/CodeText.h"
#include "common/model/Text.h"
#include "worker/nvrtc/TextureReferences.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace kwb {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;
using NameTable = std::map<std::string, std::string>;

const NameTable standardTypes = {{"int8_t", "signed char"},  {"uint8_t", "unsigned char"},
                                 {"int16_t", "short"},       {"uint16_t", "unsigned short"},
                                 {"int32_t", "int"},         {"uint32_t", "unsigned"},
                                 {"int64_t", "long long"},   {"uint64_t", "unsigned long long"},
                                 {"intptr_t", "long long"},  {"uintptr_t", "unsigned long long"},
                                 {"uint", "unsigned"},       {"ushort", "unsigned short"},
                                 {"ulong", "unsigned long"}, {"CUtexObject", "unsigned long long"}};

const NameTable limitMacros = {{"INT_MAX", "2147483647"},
                               {"INT_MIN", "(-2147483647 - 1)"},
                               {"UINT_MAX", "4294967295u"},
                               {"INT32_MAX", "2147483647"},
                               {"UINT32_MAX", "4294967295u"},
                               {"UINT64_MAX", "(~0ull)"},
                               {"RAND_MAX", "2147483647"},
                               {"LLONG_MAX", "0x7fffffffffffffffll"},
                               {"FLT_MAX", "0x1.fffffep127f"},
                               {"DBL_MAX", "0x1.fffffffffffffp1023"},
                               {"FLT_MIN", "0x1p-126f"},
                               {"DBL_MIN", "0x1p-1022"},
                               {"FLT_EPSILON", "0x1p-23f"},
                               {"DBL_EPSILON", "0x1p-52"},
                               {"CHAR_BIT", "8"},
                               {"NULL", "0"}};

const NameTable mathMacros = {
    {"INFINITY", "__int_as_float(0x7f800000)"}, {"NAN", "__int_as_float(0x7fffffff)"},
    {"M_PI", "3.14159265358979323846"},         {"M_PI_2", "1.57079632679489661923"},
    {"M_E", "2.71828182845904523536"},          {"M_LN2", "0.69314718055994530942"},
    {"M_SQRT2", "1.41421356237309504880"},      {"M_SQRT1_2", "0.70710678118654752440"}};

/// Templates of the standard library, with the header of libcu++ that has each.
const NameTable standardTemplates = {{"numeric_limits", "limits"},   {"is_same", "type_traits"},
                                     {"is_same_v", "type_traits"},   {"enable_if", "type_traits"},
                                     {"conditional", "type_traits"}, {"swap", "utility"}};

/// A stand-in for what the host's standard headers define under this name, or an empty string.
std::string standardDefinition(const std::string &name)
{
    if (standardTypes.contains(name))
        return fmt::format("typedef {1} {0}; namespace std {{ using ::{0}; }}\n", name,
                           standardTypes.at(name));
    const NameTable &macros = mathMacros.contains(name) ? mathMacros : limitMacros;
    if (macros.contains(name))
        return fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, macros.at(name));
    if (standardTemplates.contains(name))
        return fmt::format("#include <cuda/std/{1}>\nnamespace std {{ using cuda::std::{0}; }}\n",
                           name, standardTemplates.at(name));
    if (isOneOf({name}, {"size_t", "printf", "abs", "fabs", "sqrt", "exp",   "log",   "log2",
                         "pow",    "sin",    "cos", "tan",  "tanh", "atan2", "floor", "ceil",
                         "round",  "min",    "max", "fmin", "fmax", "fma",   "isnan", "isinf"}))
        return fmt::format("namespace std {{ using ::{}; }}\n", name);
    return "";
}

/// Whether device code may use the declaration.
bool isForDevice(const Declaration &declaration)
{
    if (declaration.isFunction)
        return hasAnyToken(declaration.head, {"__global__", "__device__", "constexpr"});
    return hasAnyToken(declaration.tokens,
                       {"__global__", "__device__", "constexpr", "__constant__", "__managed__",
                        "__shared__", "const", "struct", "class", "union", "enum", "typedef",
                        "using", "namespace", "texture", "surface"});
}

/// The declarations that the names in `used` depend on, directly or indirectly. Adds every name in
/// those declarations to `used`.
std::vector<const Declaration *> usedDeclarations(const Outline &outline, Names &used)
{
    std::multimap<std::string, const Declaration *> byName;
    for (const Declaration &each : outline.declarations()) {
        if (!isForDevice(each))
            continue;
        for (const std::string &name : each.names)
            byName.emplace(name, &each);
        // Operators and "using namespace" take effect without being named, so all are kept.
        if (each.tokens.size() > 1 && each.tokens[0] == "using" && each.tokens[1] == "namespace")
            byName.emplace("operator", &each);
    }

    std::set<const Declaration *> kept;
    used.insert("operator");
    for (std::vector<std::string> pending(used.begin(), used.end()); !pending.empty();) {
        const auto [first, last] = byName.equal_range(pending.back());
        pending.pop_back();
        for (auto each = first; each != last; ++each) {
            if (!kept.insert(each->second).second)
                continue;
            for (const Token &token : each->second->tokens) {
                if (isIdentifier(token.text) && used.insert(token.text).second)
                    pending.push_back(token.text);
            }
        }
    }
    return {kept.begin(), kept.end()};
}

/// Whether a header of the CUDA Toolkit compiles under NVRTC.
bool isDeviceHeader(std::string_view name)
{
    return std::ranges::any_of(std::array{"cooperative_groups", "cub/block", "cub/warp",
                                          "cub/thread", "cub/util_", "cuda/", "nv/", "cuda_fp",
                                          "cuda_bf16", "cuda_pipeline", "cuda_awbarrier", "mma.h",
                                          "math_constants.h", "cuComplex.h", "curand_kernel.h"},
                               [&](const char *prefix) { return name.starts_with(prefix); });
}

/// Includes that replace cub/cub.cuh, which holds host code. Each class that kernels use has a
/// header of its own, such as cub/block/block_reduce.cuh for BlockReduce.
std::string cubIncludes(const Names &used, const std::vector<fs::path> &folders)
{
    std::string includes = "#include <cub/thread/thread_operators.cuh>\n";
    for (const std::string &name : used) {
        if (!name.starts_with("Block") && !name.starts_with("Warp"))
            continue;
        std::string file;
        for (const char c : name)
            file += (c >= 'A' && c <= 'Z' && !file.empty() ? "_" : "") + lowered({&c, 1});
        const std::string header =
            fmt::format("cub/{}/{}.cuh", file.substr(0, file.find('_')), file);
        if (std::ranges::any_of(
                folders, [&](const fs::path &folder) { return fs::exists(folder / header); }))
            includes += fmt::format("#include <{}>\n", header);
    }
    return includes;
}

/// Overwrites a range with spaces, and keeps its line breaks.
void blank(std::string &text, std::size_t begin, std::size_t end)
{
    for (std::size_t i = begin; i < end; ++i)
        text[i] = text[i] == '\n' ? '\n' : ' ';
}

/// Puts back the preprocessor directives, even those inside blanked declarations. Pragmas are not
/// put back, since they may belong to a blanked loop. Includes of host headers are blanked, and
/// returned with their opening quote or angle bracket.
std::vector<std::string> restoreDirectives(std::string &text, const std::string &uncommented)
{
    std::vector<std::string> removedIncludes;
    for (const std::string_view line : logicalLinesOf(uncommented)) {
        if (!trimmed(line).starts_with('#'))
            continue;
        const std::size_t at = line.data() - uncommented.data();
        const std::string_view directive = trimmed(trimmed(line).substr(1));
        const std::size_t open = line.find_first_of("<\"");
        const bool isInclude = directive.starts_with("include") && open != line.npos;
        if (isInclude && !isDeviceHeader(line.substr(open + 1))) {
            blank(text, at, at + line.size());
            removedIncludes.emplace_back(
                line.substr(open, line.find_first_of(">\"", open + 1) - open));
        } else if (!directive.starts_with("pragma")) {
            text.replace(at, line.size(), line);
        }
    }
    return removedIncludes;
}

} // namespace

DeviceCode deviceCodeOf(const Program &program, const Outline &outline,
                        const std::vector<std::string> &kernels,
                        const std::vector<fs::path> &toolkitIncludes)
{
    Names used;
    for (const Token &token : preprocess({"", joined(kernels, " ")}, Api::Cuda))
        used.insert(token.text);
    const std::vector<const Declaration *> kept = usedDeclarations(outline, used);

    // Comments are blanked first, so that blanking a declaration cannot cut a comment in half.
    const std::string whole = blankComments(program.text, Literals::Keep);
    DeviceCode code{"#define __linux__ 1\nnamespace std {}\n", whole};
    Names namesInFile;
    for (const Declaration &each : outline.declarations()) {
        blank(code.text, each.tokens.front().begin, each.tokens.back().end);
        namesInFile.insert(each.names.begin(), each.names.end());
    }
    Names declared;
    for (const Declaration *each : kept) {
        const Tokens tokens = each->tokens;
        const std::size_t begin = tokens.front().begin;
        std::copy(&whole[begin], &whole[tokens.back().end], &code.text[begin]);
        declared.insert(each->names.begin(), each->names.end());
    }

    code.prelude += textureReferencePrelude(outline);
    for (const std::string &header : restoreDirectives(code.text, whole)) {
        if (header.ends_with("cub/cub.cuh"))
            code.prelude += cubIncludes(used, toolkitIncludes);
        else if (header[0] == '"')
            code.missingHeaders.push_back(header.substr(1));
    }
    for (const std::string &name : used) {
        if (declared.contains(name))
            continue;
        code.prelude += standardDefinition(name);
        if (namesInFile.contains(name))
            code.hostNames.push_back(name);
    }
    return code;
}

} // namespace kwb
