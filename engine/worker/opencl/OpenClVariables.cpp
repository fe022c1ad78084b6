#include "worker/opencl/OpenClVariables.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/VariableDeclarations.h"

#include <fmt/core.h>

namespace kwb {
namespace {

constexpr std::string_view copyingKernel = R"(
__kernel void kwb_copy_{0}(__global uchar *kwb_buffer, int kwb_to_variable) {{
    const size_t kwb_at = get_global_id(0);
    if (kwb_to_variable)
        ((volatile __global uchar *)&{0})[kwb_at] = kwb_buffer[kwb_at];
    else
        kwb_buffer[kwb_at] = ((volatile __global uchar *)&{0})[kwb_at];
}}
)";

/// The type's name without qualifiers. An atomic type has the layout of its plain type.
std::string elementTypeName(Tokens type)
{
    std::vector<std::string> words;
    for (std::size_t i = 0; i < type.size() && type[i] != "{"; ++i) {
        if (isAttribute(type[i]) && i + 1 < type.size())
            i = closingToken(type, i + 1);
        else if (isIdentifier(type[i].text) &&
                 !isOneOf(type[i], {"__global", "global", "static", "volatile"}))
            words.push_back(type[i].text);
    }
    const std::string name = joined(words, " ");
    constexpr std::string_view atomic = "atomic_";
    return name.starts_with(atomic) ? name.substr(atomic.size()) : name;
}

/// Whether the mention of a variable of numbers at `at` can only be a read of one element.
bool onlyReads(Tokens body, std::size_t at, int dimensions)
{
    std::size_t before = at;
    while (before > 0 && body[before - 1] == "(")
        --before;
    std::size_t after = at + 1;
    for (; after < body.size() && isOneOf(body[after], {"[", ")", "."}); ++after) {
        dimensions -= body[after] == "[" ? 1 : 0;
        after =
            body[after] == "[" ? closingToken(body, after) : after + (body[after] == "." ? 1 : 0);
    }
    return dimensions <= 0 && (before == 0 || !isOneOf(body[before - 1], {"&", "++", "--"})) &&
           after < body.size() &&
           !isOneOf(body[after], {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
                                  "++", "--"});
}

/// The kernel's body, and the bodies of the functions that it may call.
std::vector<Tokens> bodiesReachedFrom(const Outline &outline, const std::string &kernel)
{
    std::vector<Tokens> bodies;
    std::vector<std::string> names{kernel};
    for (std::size_t next = 0; next < names.size(); ++next) {
        for (const Declaration &each : outline.declarations()) {
            if (!each.body || each.names[0] != names[next])
                continue;
            const Tokens body = bodies.emplace_back(*each.body);
            for (std::size_t i = 1; i < body.size(); ++i) {
                if (body[i] == "(" && !contains(names, body[i - 1].text))
                    names.push_back(body[i - 1].text);
            }
        }
    }
    return bodies;
}

Variable declaredVariable(const VariableDeclaration &declared, std::int64_t bytes)
{
    Variable variable{declared.name, declared.name};
    const std::string type = declared.isPointer ? "ulong" : elementTypeName(declared.type);
    variable.element = {declared.name, ParameterKind::Value, {type}};
    variable.bytes = bytes;
    variable.isArray = declared.arrayDimensions > 0;
    variable.hasInitialiser = declared.initialiser.has_value();
    variable.holdsOwnAddresses =
        declared.initialiser && (declared.isPointer || hasToken(*declared.initialiser, "&"));
    return variable;
}

} // namespace

std::vector<Variable> OpenClVariables::Analysis::usedBy(const std::string &kernel) const
{
    if (variables.empty())
        return {};
    const Outline outline(program, Api::OpenCl);
    const std::vector<VariableDeclaration> declarations = openClVariables(outline);
    const std::vector<Tokens> bodies = bodiesReachedFrom(outline, kernel);
    std::vector<Variable> used;
    for (Variable variable : variables) {
        const VariableDeclaration &declared = *findNamed(declarations, variable.name);
        // A kernel may also reach the variable through an address in another's initial value.
        const bool isPointedTo = std::ranges::any_of(declarations, [&](const auto &each) {
            return each.initialiser && hasToken(*each.initialiser, variable.name);
        });
        bool isUsed = isPointedTo;
        variable.readOnly = !isPointedTo && !variable.element.type.isStruct();
        for (const Tokens body : bodies) {
            for (std::size_t at = 0; at < body.size(); ++at) {
                if (body[at] != variable.name)
                    continue;
                isUsed = true;
                variable.readOnly &= onlyReads(body, at, declared.arrayDimensions);
            }
        }
        if (isUsed)
            used.push_back(std::move(variable));
    }
    return used;
}

std::shared_ptr<const OpenClVariables::Analysis> OpenClVariables::analyse(const Program &program)
{
    if (!mayHaveOpenClVariables(program))
        return std::make_shared<const Analysis>(Analysis{program});
    return m_analyses.get(program, [&] {
        try {
            return std::make_shared<const Analysis>(probe(program));
        } catch (const WorkError &) {
            // The program has an error, which its own build will report, or its declarations were
            // misread.
            return std::make_shared<const Analysis>(Analysis{program});
        }
    });
}

OpenClVariables::Analysis OpenClVariables::probe(const Program &program)
{
    const Outline outline(program, Api::OpenCl);
    const std::vector<VariableDeclaration> declarations = openClVariables(outline);
    Analysis analysis{program};
    if (declarations.empty())
        return analysis;
    std::string sizeProbe = "__kernel void kwb_probe(__global uint *kwb_out) {";
    for (const VariableDeclaration &each : declarations) {
        analysis.program.text += fmt::format(copyingKernel, each.name);
        sizeProbe += fmt::format("*kwb_out++ = sizeof({});", each.name);
    }
    sizeProbe += "}\n";
    const std::vector<cl_uint> sizes =
        m_compiler.runProbe(analysis.program, sizeProbe, declarations.size());
    // None of the user's kernels runs in this build, so its variables keep their initial values.
    const cl::Program untouched = m_compiler.build(analysis.program, {"", sizeProbe});
    const bool isReachable = kernelsShareVariables(program);

    for (std::size_t i = 0; i < declarations.size(); ++i) {
        Variable &variable =
            analysis.variables.emplace_back(declaredVariable(declarations[i], sizes[i]));
        DataType &type = variable.element.type;
        type = m_compiler.typeNamed(program, outline, type.name);
        if (type.size == 0 || variable.bytes % type.size != 0)
            type = DataType::fromScalar(Scalar::UChar);
        variable.count = variable.bytes / type.size;
        variable.isArray = variable.isArray || variable.count > 1;
        if (!isReachable)
            variable.whyUnreachable = "This driver gives each kernel a copy of its own of a "
                                      "program-scope variable, which no other code can reach.";
        if (!isReachable || !variable.hasInitialiser)
            continue;
        std::string &value = analysis.initialValues[variable.name] = std::string(sizes[i], '\0');
        const cl::Buffer buffer(m_queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, sizes[i]);
        VariableCopier(untouched, variable, buffer)
            .enqueue(m_queue, VariableCopier::Direction::ToBuffer);
        m_queue.enqueueReadBuffer(buffer, CL_TRUE, 0, value.size(), value.data());
    }
    if (!isReachable)
        analysis.program = program;
    return analysis;
}

/// PoCL before version 4 accepts program-scope variables, but links each kernel on its own.
bool OpenClVariables::kernelsShareVariables(const Program &program)
{
    const Program test{"variables", "__global uint kwb_shared;\n", {}, program.options};
    const std::string kernels =
        "__kernel void kwb_set(uint kwb_value) { kwb_shared = kwb_value; }\n"
        "__kernel void kwb_probe(__global uint *kwb_out) { *kwb_out = kwb_shared; }\n";
    cl::Kernel set(m_compiler.build(test, {"", kernels}), "kwb_set");
    set.setArg(0, cl_uint{1});
    m_queue.enqueueNDRangeKernel(set, cl::NullRange, 1, 1);
    return m_compiler.runProbe(test, kernels, 1)[0] == 1;
}

VariableCopier::VariableCopier(const cl::Program &program, const Variable &variable,
                               const cl::Buffer &buffer)
    : m_kernel(program, ("kwb_copy_" + variable.name).c_str()), m_bytes(variable.bytes)
{
    m_kernel.setArg(0, buffer);
}

void VariableCopier::enqueue(const cl::CommandQueue &queue, Direction direction)
{
    m_kernel.setArg(1, cl_int{direction == Direction::ToVariable ? 1 : 0});
    queue.enqueueNDRangeKernel(m_kernel, cl::NullRange, m_bytes);
}

} // namespace kwb
