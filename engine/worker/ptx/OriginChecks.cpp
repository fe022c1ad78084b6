// Finds where a NaN or an infinity comes from in optimised PTX. Such code computes both sides of a
// condition, and holds math functions whose insides make harmless infinities. So a fault counts
// only if its result stays non-finite all the way to global memory. Each register has a shadow
// register that names the operation which made its value non-finite. OriginRuntime.cu describes
// that value, the origin.

#include "common/model/Lists.h"
#include "worker/ptx/FloatOperations.h"
#include "worker/ptx/ParameterUses.h"

namespace kwb {
namespace {

/// Loads and stores move plain bits, which may be those of any format of their size.
std::vector<U64> masksForBits(std::string_view type)
{
    if (const FormatBits *format = formatNamed(type))
        return format->exponentMasks;
    std::vector<U64> masks;
    for (int lane = 0; lane < std::min(bytesOfType(type), 8) / 2; ++lane)
        masks.push_back(U64{0x7c00} << 16 * lane);
    return masks;
}

std::string originOf(const CheckWriter &out, const std::string &operand)
{
    if (out.function.typeOf(operand).empty() || out.function.typeOf(operand) == "pred")
        return "0";
    return "%kwb_origin_" + operand.substr(operand.starts_with('%') ? 1 : 0);
}

/// The registers among `names` that have a shadow register.
PtxNames traced(const CheckWriter &out, const PtxNames &names)
{
    return filtered(names, [&](const std::string &name) { return originOf(out, name) != "0"; });
}

/// Leaves one of the operands' origins in %kwb_t. That of a NaN is preferred, being larger.
void mergeOrigins(CheckWriter &out, const PtxNames &operands)
{
    out.put("mov.b32 %kwb_t, 0");
    for (const std::string &name : traced(out, operands))
        out.put("max.u32 %kwb_t, %kwb_t, {}", originOf(out, name));
}

void setOrigins(CheckWriter &out, const std::string &value)
{
    for (const std::string &name : traced(out, out.function.registersWritten(out.statement())))
        out.put("mov.b32 {}, {}", originOf(out, name), value);
}

/// A compiler may write a float that it only stores as an integer. `storedAs` is then its format.
bool isNonFiniteConstant(const CheckWriter &out, const std::string &operand,
                         const FormatBits *storedAs = nullptr)
{
    const auto held = out.constants.find(operand);
    const std::string &literal = held != out.constants.end() ? held->second : operand;
    const bool isDouble = literal.starts_with("0d") || literal.starts_with("0D");
    if (!isDouble && !literal.starts_with("0f") && !literal.starts_with("0F"))
        return storedAs && (std::strtoull(literal.c_str(), nullptr, 0) &
                            storedAs->exponentMasks[0]) == storedAs->exponentMasks[0];
    const U64 mask = formatNamed(isDouble ? "f64" : "f32")->exponentMasks[0];
    return (std::strtoull(literal.c_str() + 2, nullptr, 16) & mask) == mask;
}

/// Adds a site for an operation's infinities and one for its NaNs, and returns the first.
std::size_t addOriginSites(CheckWriter &out, const Operation &operation, U32 constantOperands)
{
    std::size_t site = 0;
    for (int count = 0; count < 2; ++count) {
        site = out.addSite(CheckSite::Kind::Origin);
        out.site(site).operation = operation;
        out.site(site).constantOperands = constantOperands;
    }
    return site - 1;
}

/// Appends the statement and the test of its result.
void putTracedOperation(CheckWriter &out, const TracedOperation &given, const std::string &result)
{
    U32 constants = out.context.request.tracesConstants ? reportsConstants : 0;
    for (std::size_t i = 0; i < given.operands.size(); ++i)
        constants |= isNonFiniteConstant(out, given.operands[i]) ? 1U << i : 0;
    saveOperands(out, given);
    mergeOrigins(out, given.operands);
    out.output.statements.push_back(out.statement());

    const std::size_t site = addOriginSites(out, given.operation, constants & ~reportsConstants);
    testNonFinite(out, result, given.to->exponentMasks);
    out.put("mov.b32 %kwb_w, 0");
    out.put("@%kwb_p call (%kwb_w), kwb_origin, ({}, {}, {}, {}, {}, %kwb_t, %kwb_x0, %kwb_x1, "
            "%kwb_x2, %kwb_x3)",
            site, static_cast<int>(given.operation.kind), static_cast<int>(given.from->format),
            static_cast<int>(given.to->format), constants);
    setOrigins(out, "%kwb_w");
}

/// Makes the statement the origin of the constant in `value`, and puts that origin in `target`.
void putConstantOrigin(CheckWriter &out, const std::string &value, int bytes,
                       const std::string &target, const std::string &condition)
{
    copyBits(out, "%kwb_x3", value, bytes);
    out.put("{0} call ({1}), kwb_origin, ({2}, 0, {3}, {3}, {4}, 0, %kwb_x3, 0, 0, %kwb_x3)",
            condition, target, addOriginSites(out, {}, 1),
            static_cast<int>(bytes == 4 ? FloatFormat::F32 : FloatFormat::F64),
            reportsConstants | 1U);
}

/// A math function gives its special results as constants, which a mov or a selp picks. This makes
/// the statement, which has just been appended, the origin if it has picked one.
void traceConstant(CheckWriter &out, const std::string &operand, const std::string &condition)
{
    const std::string &result = out.statement().operands[0];
    const int bytes = bytesOfType(out.function.typeOf(result));
    if (out.context.request.tracesConstants && isNonFiniteConstant(out, operand) &&
        !out.constants.contains(result) && (bytes == 4 || bytes == 8))
        putConstantOrigin(out, result, bytes, originOf(out, result), condition);
}

/// Makes a store the origin of the constants in it, which the compiler may have folded from 0 / 0.
void traceStoredConstants(CheckWriter &out, const MemoryAccess &access, const PtxNames &lanes)
{
    const CheckContext &context = out.context;
    const int bytes = bytesOfType(out.statement().type());
    if (!context.request.tracesConstants || (bytes != 4 && bytes != 8))
        return;
    const auto origin = out.origins.find(access.base);
    const auto region = static_cast<std::size_t>(
        std::ranges::find(context.regions,
                          origin != out.origins.end() ? origin->second.symbol : "") -
        context.regions.begin());
    const std::vector<Parameter> &parameters = context.request.signature.parameters;
    const bool holdsFloats = region < parameters.size() && !parameters[region].type.isStruct() &&
                             isFloating(parameters[region].type.fields[0].scalar) &&
                             sizeOf(parameters[region].type.fields[0].scalar) == bytes;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        if (!isNonFiniteConstant(out, lanes[lane],
                                 holdsFloats ? formatNamed(bytes == 4 ? "f32" : "f64") : nullptr))
            continue;
        putConstantOrigin(out, lanes[lane], bytes, "%kwb_t", "");
        out.put("add.u64 %kwb_x0, %kwb_at, {}", lane * bytes);
        out.put("call kwb_store_origin, (%kwb_x0, %kwb_t)");
    }
}

/// Tells the run time the origin of each lane that is not finite. The lanes are stored from the
/// address in %kwb_at on, `stride` bytes apart.
void traceStore(CheckWriter &out, const PtxNames &lanes, std::string_view type, int stride)
{
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const std::string origin = originOf(out, lanes[lane]);
        if (origin == "0")
            continue;
        testNonFinite(out, lanes[lane], masksForBits(type));
        out.put("setp.ne.and.b32 %kwb_p, {}, 0, %kwb_p", origin);
        out.put("add.u64 %kwb_x0, %kwb_at, {}", lane * stride);
        out.put("@%kwb_p call kwb_store_origin, (%kwb_x0, {})", origin);
    }
}

/// The reverse of traceStore(), for lanes that have just been loaded.
void traceLoad(CheckWriter &out, const PtxNames &lanes, std::string_view type, int stride)
{
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const std::string origin = originOf(out, lanes[lane]);
        if (origin == "0")
            continue;
        testNonFinite(out, lanes[lane], masksForBits(type));
        out.put("mov.b32 {}, 0", origin);
        out.put("add.u64 %kwb_x0, %kwb_at, {}", lane * stride);
        out.put("@%kwb_p call ({}), kwb_load_origin, (%kwb_x0)", origin);
    }
}

void putAccess(CheckWriter &out, const MemoryAccess &access)
{
    const PtxStatement &statement = out.statement();
    const std::string_view type = statement.type();
    const bool isChecked = access.base != "%SP";
    if (!isChecked)
        out.put("add.s64 %kwb_at, %SP, {}", access.offset);
    const PtxStatement checked = isChecked ? checkBounds(out, access) : statement;
    if (const std::size_t value = statement.name() == "atom" ? 2 : 1;
        access.writes && value < statement.operands.size()) {
        traceStore(out, lanesOf(statement.operands[value]), type, bytesOfType(type));
        traceStoredConstants(out, access, lanesOf(statement.operands[value]));
    }
    out.output.statements.push_back(checked);
    if (statement.name() == "ld" && !statement.has("global"))
        traceLoad(out, lanesOf(statement.operands[0]), type, bytesOfType(type));
    else
        setOrigins(out, "0");
    checkForPoison(out, access);
}

/// Arguments and results hand over their origins as if they were all stored at address 0.
void putCall(CheckWriter &out)
{
    const PtxStatement &call = out.statement();
    const PtxNames results = out.function.registersWritten(call);
    const PtxNames arguments = call.callArguments();
    if (call.callee == "__internal_accurate_pow" && results.size() == 1 && arguments.size() <= 2) {
        const Operation power{"pow", OperationKind::Power, static_cast<int>(arguments.size()),
                              Scalar::Double};
        return putTracedOperation(out, {power, arguments, formatNamed("f64"), formatNamed("f64")},
                                  results[0]);
    }
    out.put("mov.b64 %kwb_at, 0");
    traceStore(out, arguments, "b64", 0);
    out.output.statements.push_back(call);
    traceLoad(out, results, "b64", 0);
}

void putParameterAccess(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    out.output.statements.push_back(statement);
    // A call sequence that could not be folded must not be interrupted.
    if (out.function.isKernel || statement.scopeDepth > 0 || statement.operands.size() < 2)
        return setOrigins(out, "0");
    out.put("mov.b64 %kwb_at, 0");
    if (statement.name() == "ld")
        traceLoad(out, lanesOf(statement.operands[0]), statement.type(), 0);
    else
        traceStore(out, lanesOf(statement.operands[1]), statement.type(), 0);
}

/// The origin travels between the lanes of a warp along with its value.
void putShuffle(CheckWriter &out)
{
    const PtxStatement checked = checkWarpFunction(out).value_or(out.statement());
    PtxStatement shadow = checked;
    out.put("mov.b32 %kwb_t, {}", originOf(out, shadow.operands[1]));
    shadow.operands[0] = shadow.operands[1] = "%kwb_t";
    out.output.statements.push_back(shadow);
    out.output.statements.push_back(checked);
    setOrigins(out, "%kwb_t");
}

void putSelection(CheckWriter &out)
{
    const PtxNames &operands = out.statement().operands;
    out.output.statements.push_back(out.statement());
    out.put("selp.b32 {}, {}, {}, {}", originOf(out, operands[0]), originOf(out, operands[1]),
            originOf(out, operands[2]), operands[3]);
    if (!operands[3].starts_with('!')) {
        traceConstant(out, operands[1], '@' + operands[3]);
        traceConstant(out, operands[2], "@!" + operands[3]);
    }
}

/// Appends an instruction that cannot make a NaN or an infinity, but may pass one on.
void putOtherInstruction(CheckWriter &out)
{
    static constexpr std::array<std::string_view, 9> bitMovers = {
        "mov", "and", "or", "xor", "prmt", "shl", "shr", "cvt", "lop3"};
    const PtxStatement &statement = out.statement();
    const PtxNames results = traced(out, out.function.registersWritten(statement));
    if (statement.has("bulk") || statement.name().ends_with("matrix") ||
        statement.name().ends_with("mma") || statement.name() == "tcgen05")
        out.context.checks.losesOrigins = true;
    if (statement.name() == "sust" && statement.operands.size() == 2) {
        out.put("mov.b64 %kwb_at, 1"); // a surface is global memory, but has no address
        traceStore(out, lanesOf(statement.operands[1]), statement.has("b16") ? "b16" : "f32", 0);
    }
    out.output.statements.push_back(checkWarpFunction(out).value_or(statement));
    if (results.empty())
        return;
    // A matrix instruction's results may not be ready yet, so they are not looked at.
    const FormatBits *format =
        statement.name().ends_with("mma") ? nullptr : resultFormatOf(statement);
    if (!format && !contains(bitMovers, statement.name()) && statement.name() != "mma")
        return setOrigins(out, "0");
    mergeOrigins(out, out.function.registersRead(statement));
    if (format && results.size() == 1) {
        testNonFinite(out, results[0], format->exponentMasks);
        out.put("selp.b32 %kwb_t, %kwb_t, 0, %kwb_p");
    }
    setOrigins(out, "%kwb_t");
    if (statement.name() == "mov" && statement.operands.size() == 2)
        traceConstant(out, statement.operands[1], "");
}

} // namespace

void putOriginPrologue(CheckWriter &out)
{
    declareShadows(out, [&](const std::string &name) { return originOf(out, name); });
}

void putOptimisedStatement(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    const std::string_view name = statement.name();
    const PtxNames &operands = statement.operands;
    const bool hasTracedResult = !operands.empty() && originOf(out, operands[0]) != "0";
    if (statement.opcode.empty())
        return out.output.statements.push_back(statement);
    const std::optional<MemoryAccess> access = memoryAccessOf(out);
    // Optimised code also branches on values that it will discard, so only an access uses a value.
    if (access)
        confirmTaints(out, access);
    if (name != "shfl")
        propagateTaints(out, access || name == "call");
    checkControl(out);
    checkDivisor(out);
    followRunningSum(out);
    if (!statement.callSequence.empty())
        putCall(out);
    else if (access)
        putAccess(out, *access);
    else if ((name == "ld" || name == "st") && statement.has("param"))
        putParameterAccess(out);
    else if (name == "shfl" && operands.size() > 2)
        putShuffle(out);
    else if (name == "selp" && operands.size() == 4 && hasTracedResult)
        putSelection(out);
    else if (const auto operation = hasTracedResult ? tracedOperationOf(statement) : std::nullopt)
        putTracedOperation(out, *operation, operands[0]);
    else if (!putCheckedCopy(out))
        putOtherInstruction(out);
    if (out.context.checks.sites.size() >= 0xffff)
        throw PassDeclined("The kernel has too many instructions for the checks.");
}

} // namespace kwb
