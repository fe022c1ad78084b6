#include "worker/ptx/TrailPass.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/ptx/Checks.h"
#include "worker/ptx/ParameterUses.h"

#include <utility>

namespace kwb {
namespace {

using PointKind = TrailPoint::Kind;

/// Appends an event to the list, unless the list is full.
constexpr const char *recorderPtx = R"(
.func kwb_trail_event(.param .b32 kind, .param .b32 number, .param .b64 bits)
{
    .reg .pred %full;
    .reg .b32 %kind, %number;
    .reg .b64 %next, %end, %bits;
    ld.global.u64 %next, [kwb_trail];
    ld.global.u64 %end, [kwb_trail+8];
    setp.ge.u64 %full, %next, %end;
    @%full ret;
    ld.param.b32 %kind, [kind];
    ld.param.b32 %number, [number];
    ld.param.b64 %bits, [bits];
    st.global.v2.b32 [%next], {%kind, %number};
    st.global.b64 [%next+8], %bits;
    add.u64 %next, %next, 16;
    st.global.u64 [kwb_trail], %next;
    ret;
})";

/// Declares the registers of the recording code, and sets %kwb_followed in the recorded thread.
std::string followedTest()
{
    std::string code =
        ".reg .pred %kwb_followed; .reg .b32 %kwb_own, %kwb_wanted;"
        ".reg .b16 %kwb_half; .reg .b64 %kwb_event; setp.eq.u32 %kwb_followed, 0, 0;";
    std::size_t offset = offsetof(TrailControl, block);
    for (const char *id : {"ctaid.x", "ctaid.y", "ctaid.z", "tid.x", "tid.y", "tid.z"}) {
        code += fmt::format("mov.u32 %kwb_own, %{}; ld.global.u32 %kwb_wanted, [{}+{}];"
                            "setp.eq.and.u32 %kwb_followed, %kwb_own, %kwb_wanted, %kwb_followed;",
                            id, TrailControl::symbol, offset);
        offset += sizeof(std::uint32_t);
    }
    return code;
}

std::string eventCall(TrailEvent::Kind kind, const std::string &number)
{
    return fmt::format("@%kwb_followed call kwb_trail_event, ({}, {}, %kwb_event);",
                       static_cast<int>(kind), number);
}

/// Copies the bits of a register to %kwb_event.
void putBitsOf(CheckWriter &out, const std::string &name)
{
    const int bytes = bytesOfType(out.output.typeOf(name));
    if (bytes == 8)
        out.put("mov.b64 %kwb_event, {}", name);
    else if (bytes == 4)
        out.put("mov.b32 %kwb_own, {}; cvt.u64.u32 %kwb_event, %kwb_own", name);
    else
        out.put("mov.b16 %kwb_half, {}; cvt.u64.u16 %kwb_event, %kwb_half", name);
}

/// The name that CUDA C++ has for a special register, or an empty string.
std::string builtInNameOf(const std::string &operand)
{
    static const std::map<std::string, std::string> names = {{"%tid", "threadIdx"},
                                                             {"%ntid", "blockDim"},
                                                             {"%ctaid", "blockIdx"},
                                                             {"%nctaid", "gridDim"}};
    const std::size_t dot = operand.find('.');
    const auto found = names.find(operand.substr(0, dot));
    return found != names.end() && dot != operand.npos ? found->second + operand.substr(dot) : "";
}

std::int64_t offsetIn(const PtxAddress &address)
{
    return std::strtoll(address.offset.c_str(), nullptr, 0);
}

/// The registers that a call passes in each part of each parameter.
std::map<TrailPoint::Slot, PtxNames> argumentsOf(const CheckWriter &out)
{
    std::map<TrailPoint::Slot, PtxNames> arguments;
    PtxNames declared;
    for (const PtxStatement &part : out.statement().callSequence) {
        if (part.isDirective(".param"))
            declared.push_back(parameterSymbol(part.text.substr(0, part.text.find(';'))));
        if (const auto address = PtxAddress::of(part); address && part.name() == "st")
            arguments[{std::ranges::find(declared, address->base) - declared.begin(),
                       offsetIn(*address)}] = out.output.registersIn(part.operands.at(1));
    }
    return arguments;
}

/// Classifies a read of a parameter, or a write of the result.
void classifyParameterAccess(const CheckWriter &out, TrailPoint &point, PtxNames &values)
{
    const PtxStatement &statement = out.statement();
    const std::optional<PtxAddress> address = PtxAddress::of(statement);
    const PtxNames symbols = mapped(out.function.parameters, parameterSymbol);
    if (statement.name() == "st") {
        point.kind = PointKind::Return;
        point.isWholeResult = out.function.prefix.find('[') == std::string::npos;
        values = point.inputs;
    } else if (address && contains(symbols, address->base)) {
        point.kind = out.function.isKernel ? PointKind::Argument : PointKind::Parameter;
        point.slot = {std::ranges::find(symbols, address->base) - symbols.begin(),
                      offsetIn(*address)};
    }
}

/// Classifies an instruction that is neither a call nor an access.
void classifyInstruction(const CheckWriter &out, TrailPoint &point)
{
    static constexpr std::array<std::string_view, 7> foreign = {"ld",   "ldu",  "atom", "tex",
                                                                "tld4", "suld", "shfl"};
    const PtxStatement &statement = out.statement();
    const std::string_view name = statement.name();
    const PtxNames &operands = statement.operands;
    if (name == "mov" && operands.size() == 2) {
        point.name = builtInNameOf(operands[1]);
        point.kind = point.name.empty() ? PointKind::Copy : PointKind::Id;
    } else if ((name == "selp" && operands.size() == 4 &&
                out.output.typeOf(operands[3]) == "pred") ||
               ((name == "div" || name == "rem") && operands.size() == 3)) {
        point.kind = name == "selp" ? PointKind::Select : PointKind::Divide;
        point.inputs = {operands[1], operands[2]};
    } else if (contains(foreign, name)) {
        point.kind = PointKind::Foreign;
        point.inputs = name == "shfl" ? PtxNames() : point.inputs;
    }
}

TrailPoint::Register registerOf(const CheckWriter &out, const std::string &name,
                                const DebugVariables::Function &variables)
{
    // The registers of inline assembly may have other types in other scopes, and are not read.
    const std::string_view type = name == "%SP" ? "b64" : out.function.typeOf(name);
    const PtxStatement &statement = out.statement();
    const int bytes = bytesOfType(type);
    const bool computesFloat = (statement.type() == "f32" || statement.type() == "f64") &&
                               statement.name() != "cvt" && statement.name() != "set" &&
                               bytesOfType(statement.type()) == bytes;
    const auto variable = variables.inRegisters.find(name);
    return {
        name, bytes >= 2 && bytes <= 8 ? bytes : 0, type == "f32" || type == "f64" || computesFloat,
        variable != variables.inRegisters.end() ? std::optional(variable->second) : std::nullopt};
}

} // namespace

void TrailWriter::putEvent(CheckWriter &out, TrailEvent::Kind kind) const
{
    appendPtx(out.output, eventCall(kind, std::to_string(m_points.size() - 1)));
}

void TrailWriter::putPrologue(CheckWriter &out)
{
    // A register that is written twice only carries values to where two paths meet. It may hold one
    // variable on one path, and something else on the other.
    std::set<std::string> written;
    for (const PtxStatement &statement : out.function.statements) {
        for (const std::string &name : out.function.registersWritten(statement)) {
            if (!written.insert(name).second)
                m_variables.functions[out.function.name].inRegisters.erase(name);
        }
    }
    appendPtx(out.output, followedTest() + "mov.b64 %kwb_event, 0;");
    m_points.push_back({.kind = PointKind::Enter, .name = out.function.name});
    putEvent(out, TrailEvent::Kind::Begin);
    const CheckContext &context = out.context;
    const std::size_t parameters = context.request.signature.parameters.size();
    for (std::size_t i = parameters; out.function.isKernel && i < context.regions.size(); ++i) {
        const std::string &symbol = context.regions[i];
        const PtxVariable &declared = context.module.variables.at(symbol);
        // NVRTC's debug information leaves out shared variables, which are then known only by name.
        NamedMemory fallback{context.checks.variables.at(i - parameters).name};
        for (const Variable &known : context.request.signature.variables) {
            if (known.symbol == symbol)
                fallback = {known.name, 0, known.bytes, known.element.type, known.isArray};
        }
        m_points.push_back(
            {.kind = PointKind::Declare,
             .variables = {m_variables.atSymbols.try_emplace(symbol, fallback).first->second}});
        out.put("cvta.{}.u64 %kwb_event, {}", declared.space, symbol);
        putEvent(out, TrailEvent::Kind::Begin);
        if (declared.bytes > 0)
            out.put("mov.b64 %kwb_event, {}", declared.bytes);
        else
            out.put("mov.u32 %kwb_own, %dynamic_smem_size; cvt.u64.u32 %kwb_event, %kwb_own");
        putEvent(out, TrailEvent::Kind::Value);
    }
}

std::optional<TrailPoint> TrailWriter::pointOf(const CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    const DebugVariables::Function &variables = m_variables.functions[out.function.name];
    TrailPoint point{.place = statement.userLine, .inputs = out.output.registersRead(statement)};
    PtxNames values = out.output.registersWritten(statement);
    std::erase_if(values, [&](const auto &name) { return out.output.typeOf(name) == "pred"; });
    const std::optional<MemoryAccess> access = memoryAccessOf(out);
    if (access) {
        point.kind = access->loaded.empty() ? PointKind::Store : PointKind::Load;
        point.inputs = {access->base};
        values = access->loaded.empty() ? access->stored : access->loaded;
    } else if (statement.name() == "call") {
        point.kind = PointKind::Call;
        point.name = statement.callee;
        point.arguments = argumentsOf(out);
        point.callsLibrary = out.callsLibrary();
    } else if (statement.has("param") && (statement.name() == "ld" || statement.name() == "st")) {
        classifyParameterAccess(out, point, values);
    } else if (values.empty()) {
        return std::nullopt;
    } else if (values[0] == "%SP") {
        point.kind = PointKind::Frame;
        point.variables = {{"", 0, frameBytes(out.function, out.context.module)}};
        append(point.variables, variables.inFrame);
    } else {
        classifyInstruction(out, point);
    }
    for (const std::string &name : values) {
        TrailPoint::Register &value = point.values.emplace_back(registerOf(out, name, variables));
        if (access && value.bytes > 0) // A narrow value is kept in a wider register.
            value.bytes = std::min(value.bytes, access->size / static_cast<int>(values.size()));
    }
    return point;
}

void TrailWriter::putAround(CheckWriter &out, const std::function<void()> &putChecked)
{
    const PtxStatement &statement = out.statement();
    std::optional<TrailPoint> found = statement.opcode.empty() ? std::nullopt : pointOf(out);
    if (!found)
        return putChecked();
    // The effect of a predicated instruction of inline assembly is not known, so its result is
    // taken to depend on its old value too.
    if (!statement.guard.empty()) {
        found->kind = PointKind::Compute;
        append(found->inputs, mapped(found->values, &TrailPoint::Register::name));
    }
    const TrailPoint &point = m_points.emplace_back(std::move(*found));
    if (point.kind == PointKind::Select)
        out.put("selp.b64 %kwb_event, 0, 1, {}", statement.operands[3]);
    else if (point.kind == PointKind::Load || point.kind == PointKind::Store)
        out.put("add.s64 %kwb_event, {}, {}", point.inputs[0], memoryAccessOf(out).value().offset);
    putEvent(out, TrailEvent::Kind::Begin);
    putChecked();
    if (point.kind == PointKind::Call)
        putEvent(out, TrailEvent::Kind::Resume);
    for (const TrailPoint::Register &value : point.values) {
        if (value.bytes == 0)
            continue;
        putBitsOf(out, value.name);
        putEvent(out, TrailEvent::Kind::Value);
    }
}

void TrailWriter::finish(PtxModule &module)
{
    // Each fault passes through the runtime's record(site, kind, a, b, c).
    const auto record = std::ranges::find_if(module.functions, [](const PtxFunction &each) {
        return each.hasBody && each.name.find("6record") != std::string::npos;
    });
    if (record == module.functions.end())
        throw PassDeclined("The checks have no function that records faults.");
    const PtxNames parameters = mapped(record->parameters, parameterSymbol);
    std::string code = followedTest() +
                       fmt::format("ld.param.u32 %kwb_own, [{}]; cvt.u64.u32 %kwb_event, %kwb_own;"
                                   "ld.param.u32 %kwb_own, [{}];",
                                   parameters.at(1), parameters.at(0));
    code += eventCall(TrailEvent::Kind::Fault, "%kwb_own");
    for (std::size_t i = 2; i < 5; ++i)
        code += fmt::format("ld.param.u64 %kwb_event, [{}];", parameters.at(i)) +
                eventCall(TrailEvent::Kind::Detail, "0");
    const std::vector<PtxStatement> body = std::exchange(record->statements, {});
    appendPtx(*record, code);
    append(record->statements, body);

    module.header.push_back(fmt::format(".visible .global .align 8 .b8 {}[{}];",
                                        TrailControl::symbol, sizeof(TrailControl)));
    module.functions.insert(module.functions.begin(), parsePtx(recorderPtx).functions.at(0));
}

} // namespace kwb
