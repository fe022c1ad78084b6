#include "worker/ptx/FloatOperations.h"

#include "common/model/Lists.h"
#include "common/platform/System.h"

#include <regex>

namespace kwb {

const FormatBits *formatNamed(std::string_view type)
{
    static const std::vector<FormatBits> formats = {
        {"f32", FloatFormat::F32, 4, {0x7f800000}},
        {"f64", FloatFormat::F64, 8, {0x7ff0000000000000}},
        {"f16", FloatFormat::F16, 2, {0x7c00}},
        {"bf16", FloatFormat::Bf16, 2, {0x7f80}},
        {"f16x2", FloatFormat::F16x2, 4, {0x7c00, 0x7c000000}},
        {"bf16x2", FloatFormat::Bf16x2, 4, {0x7f80, 0x7f800000}},
        {"f32x2", FloatFormat::F32x2, 8, {0x7f800000, 0x7f80000000000000}}};
    const auto found = std::ranges::find(formats, type, &FormatBits::type);
    return found != formats.end() ? &*found : nullptr;
}

const FormatBits *resultFormatOf(const PtxStatement &statement)
{
    if (statement.name() != "cvt")
        return formatNamed(statement.type());
    const std::string_view others =
        std::string_view(statement.opcode).substr(0, statement.opcode.rfind('.'));
    return formatNamed(others.substr(others.rfind('.') + 1));
}

std::optional<TracedOperation> tracedOperationOf(const PtxStatement &statement)
{
    using enum OperationKind;
    static const std::map<std::string_view, std::pair<const char *, OperationKind>> operations = {
        {"add", {"+", Sum}},
        {"sub", {"-", Sum}},
        {"mul", {"*", Product}},
        {"div", {"/", Quotient}},
        {"rcp", {"recip", Power}},
        {"fma", {"*+", MultiplyAdd}},
        {"mad", {"*+", MultiplyAdd}},
        {"sqrt", {"sqrt", Sum}},
        {"rsqrt", {"rsqrt", Power}},
        {"lg2", {"log2", Logarithm}},
        {"ex2", {"exp2", Exponential}},
        {"sin", {"sin", Sum}},
        {"cos", {"cos", Sum}}};
    const FormatBits *from = formatNamed(statement.type());
    const FormatBits *to = resultFormatOf(statement);
    if (!from || !to || statement.operands.size() < 2 || statement.operands.size() > 4)
        return std::nullopt;
    PtxNames operands(statement.operands.begin() + 1, statement.operands.end());
    const Scalar scalar = from->format == FloatFormat::F64 ? Scalar::Double : Scalar::Float;
    const std::string_view name = statement.name();
    if (const auto found = operations.find(name); found != operations.end()) {
        const auto &[symbol, kind] = found->second;
        return {{{symbol, kind, static_cast<int>(operands.size()), scalar}, operands, from, to}};
    }
    if (name == "cvt" && from != to && to->format != FloatFormat::F64) {
        const char *cast = to->type == "f32"    ? "(float)"
                           : to->type[0] == 'f' ? "(half)"
                                                : "(bfloat16)";
        return {{{cast, Sum, 1, scalar}, operands, from, to}};
    }
    return std::nullopt;
}

namespace {

/// The operation of a call such as hsqrt(x). Such a function computes in float, in temporary
/// registers, so its own instructions cannot be checked.
std::optional<TracedOperation> shortFloatCallOf(const PtxStatement &call)
{
    static const std::regex pattern(
        R"((?:_INTERNAL_\w+::)?h(r?sqrt|rcp|log\d*)\((__half|__nv_bfloat16)\))");
    const std::string signature = demangled(call.callee).value_or("");
    std::smatch parts;
    if (!std::regex_match(signature, parts, pattern) || call.callArguments().size() != 1)
        return std::nullopt;
    const std::optional<Operation> operation =
        Operation::forFunction(parts[1] == "rcp" ? "recip" : parts.str(1), Scalar::Float);
    const FormatBits *format = formatNamed(parts[2] == "__half" ? "f16" : "bf16");
    if (!operation)
        return std::nullopt;
    return {{*operation, call.callArguments(), format, format}};
}

/// The division whose quotient a statement gives, in a library function of short floats. CUDA
/// divides bfloat16 values as floats, and multiplies a half by the divisor's reciprocal as a float.
std::optional<TracedOperation> shortFloatDivisionOf(const PtxFunction &function, std::size_t index)
{
    const PtxStatement &statement = function.statements[index];
    if (!function.isLibraryCode || statement.operands.size() != 3 ||
        (function.name.find("__half") == std::string::npos &&
         function.name.find("__nv_bfloat16") == std::string::npos))
        return std::nullopt;
    if (statement.opcode == "div.approx.f32")
        return tracedOperationOf(statement);
    for (std::size_t earlier = index; statement.opcode == "mul.f32" && earlier-- > 0;) {
        const PtxStatement &reciprocal = function.statements[earlier];
        if (reciprocal.opcode != "rcp.approx.ftz.f32" || reciprocal.operands.size() != 2 ||
            reciprocal.operands[0] != statement.operands[1])
            continue;
        return tracedOperationOf(
            {.opcode = "div.f32",
             .operands = {statement.operands[0], statement.operands[2], reciprocal.operands[1]}});
    }
    return std::nullopt;
}

std::optional<TracedOperation> shortFloatOperationOf(const PtxFunction &function, std::size_t index)
{
    const PtxStatement &statement = function.statements[index];
    if (!statement.callee.empty())
        return shortFloatCallOf(statement);
    if (statement.opcode.find("f16") == std::string::npos)
        return shortFloatDivisionOf(function, index);
    if (statement.has("sat") || statement.has("satfinite") || statement.has("relu"))
        return std::nullopt;
    const std::optional<TracedOperation> operation = tracedOperationOf(statement);
    return operation && operation->to->type.find("f16") != std::string::npos ? operation
                                                                             : std::nullopt;
}

} // namespace

bool givesShortFloat(const PtxFunction &function, std::size_t index)
{
    return shortFloatOperationOf(function, index).has_value();
}

void copyBits(CheckWriter &out, const std::string &target, const std::string &operand, int bytes)
{
    const int registerBytes = bytesOfType(out.function.typeOf(operand));
    bytes = registerBytes > 0 ? registerBytes : bytes;
    const char kind = registerBytes == 0 && bytes >= 4 && contains(operand, '.') ? 'f' : 'b';
    if (bytes == 8) {
        out.put("mov.{}64 {}, {}", kind, target, operand);
    } else if (bytes == 4 || bytes == 2) {
        const char *scratch = bytes == 4 ? "%kwb_w" : "%kwb_h";
        out.put("mov.{}{} {}, {}", kind, 8 * bytes, scratch, operand);
        out.put("cvt.u64.u{} {}, {}", 8 * bytes, target, scratch);
    } else {
        out.put("mov.b64 {}, 0", target);
    }
}

void testNonFinite(CheckWriter &out, const std::string &name, const std::vector<U64> &masks)
{
    copyBits(out, "%kwb_x3", name, 0);
    out.put("mov.pred %kwb_p, 0");
    for (const U64 mask : masks) {
        out.put("and.b64 %kwb_bits, %kwb_x3, {}", mask);
        out.put("setp.eq.or.b64 %kwb_p, %kwb_bits, {}, %kwb_p", mask);
    }
}

void saveOperands(CheckWriter &out, const TracedOperation &operation)
{
    for (std::size_t i = 0; i < 3; ++i) {
        const bool isGiven = i < operation.operands.size();
        copyBits(out, fmt::format("%kwb_x{}", i), isGiven ? operation.operands[i] : "0",
                 isGiven ? operation.from->bytes : 8);
    }
}

void putShortFloatOperation(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    const PtxNames results = out.function.registersWritten(statement);
    // A temporary register of inline assembly holds a step of a math function, not its result.
    if (results.size() != 1 || out.function.typeOf(results[0]).empty())
        return out.output.statements.push_back(statement);
    TracedOperation given = shortFloatOperationOf(out.function, out.index).value();
    saveOperands(out, given);
    out.output.statements.push_back(statement);
    testNonFinite(out, results[0], given.to->exponentMasks);
    if (statement.name() == "cvt") {
        given.operation.kind = OperationKind::Power;
        given.operation.operands = 1;
        for (int lane = 0; lane < given.to->bytes / 2; ++lane) {
            out.put("and.b64 %kwb_bits, %kwb_x3, {}", U64{0x7fff} << 16 * lane);
            out.put("setp.eq.or.b64 %kwb_p, %kwb_bits, 0, %kwb_p");
        }
    }
    const std::size_t site = out.addSite(CheckSite::Kind::Float);
    out.site(site).operation = given.operation;
    out.putIf("%kwb_p", [&] {
        out.put("call kwb_short_float, ({}, {}, {}, {}, %kwb_x0, %kwb_x1, %kwb_x2, %kwb_x3)",
                out.siteOperand(site), static_cast<int>(given.operation.kind),
                static_cast<int>(given.from->format), static_cast<int>(given.to->format));
    });
}

} // namespace kwb
