// Checks of arithmetic: a NaN, an infinity or an underflow that an operation creates, a float that
// is out of range for an integer, an integer division by zero, and a signed overflow.

#include "worker/ptx/Checks.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kwb {
namespace {

Scalar floatType(std::string_view type)
{
    return type == "f64" ? Scalar::Double : Scalar::Float;
}

bool isFloatType(std::string_view type)
{
    return type == "f32" || type == "f64";
}

std::string doubleLiteral(double value)
{
    return fmt::format("0d{:016X}", std::bit_cast<std::uint64_t>(value));
}

/// Converts a register or a literal to a double in %kwb_f<slot>.
void convertToDouble(CheckWriter &out, std::size_t slot, const std::string &operand)
{
    const std::string_view type = out.function.typeOf(operand);
    if (type == "f64" || operand.starts_with("0d")) {
        out.put("mov.f64 %kwb_f{}, {}", slot, operand);
        return;
    }
    out.put("mov.b32 %kwb_w, {}", operand);
    out.put("{} %kwb_f{}, %kwb_w",
            type == "f32" || operand.starts_with("0f") ? "cvt.f64.f32" : "cvt.rn.f64.s32", slot);
}

/// Widens the result to %kwb_x0 and the operands to %kwb_x1 and %kwb_x2. Returns the number of the
/// new check's CheckSite.
std::size_t beginIntegerCheck(CheckWriter &out, const char *symbol, bool reportsOnlyIfUsed)
{
    const PtxStatement &statement = out.statement();
    const std::string_view type = statement.type();
    const std::size_t site = out.addSite(CheckSite::Kind::Integer, reportsOnlyIfUsed);
    out.site(site).operation = {symbol, OperationKind::Sum, 2,
                                bytesOfType(type) == 8 ? Scalar::Long : Scalar::Int};
    for (std::size_t i = 0; i < 3; ++i) {
        if (bytesOfType(type) == 8 || out.function.typeOf(statement.operands.at(i)).empty())
            out.put("mov.b64 %kwb_x{}, {}", i, statement.operands.at(i));
        else
            out.put("cvt.{}64.{} %kwb_x{}, {}", type[0], type, i, statement.operands[i]);
    }
    return site;
}

/// Sets %kwb_p if the result is not finite, or is a zero that no zero operand explains.
void testResult(CheckWriter &out, OperationKind kind, const PtxNames &operands,
                const std::string &result)
{
    const std::string_view type = out.function.typeOf(result);
    if (kind == OperationKind::Sum || kind == OperationKind::Logarithm)
        out.put("mov.pred %kwb_p, 0");
    else
        out.put("setp.eq.{} %kwb_p, {}, 0.0", type, result);
    const bool multiplies = kind == OperationKind::Product || kind == OperationKind::MultiplyAdd;
    for (std::size_t i = 0; i < (multiplies ? 2 : kind == OperationKind::Quotient ? 1 : 0); ++i) {
        if (out.function.typeOf(operands.at(i)) == type)
            out.put("setp.ne.and.{} %kwb_p, {}, 0.0, %kwb_p", type, operands[i]);
    }
    const char *magnitude = type == "f64" ? "%kwb_f0" : "%kwb_w";
    out.put("abs.{} {}, {}", type, magnitude, result);
    out.put("setp.geu.or.{} %kwb_p, {}, {}, %kwb_p", type, magnitude, doubleLiteral(HUGE_VAL));
}

/// Inserts the check of one floating-point operation. For a conversion to an integer, operands 1
/// and 2 are the bounds of the values that fit the integer type.
void checkFloat(CheckWriter &out, const Operation &operation, const PtxNames &operands)
{
    const PtxNames written = out.function.registersWritten(out.statement());
    const bool isToInteger = operation.kind == OperationKind::ToInteger;
    // A library may give the name of a math function to a function of vectors or pointers.
    const auto isScalar = [&](const std::string &operand) {
        const std::string_view type = out.function.typeOf(operand);
        return isFloatType(type) || type == "b32" || (type.empty() && !operand.starts_with('{'));
    };
    if (written.size() != 1 || !std::ranges::all_of(operands, isScalar) ||
        !(isToInteger || isFloatType(out.function.typeOf(written[0]))))
        return;
    // An infinity that is computed from literals alone is intended.
    const bool isConstant = std::ranges::all_of(operands, [&](const std::string &operand) {
        return out.function.typeOf(operand).empty() ||
               (out.constants.contains(operand) && out.constants.at(operand).starts_with('0'));
    });
    const std::size_t site = out.addSite(CheckSite::Kind::Float, true);
    out.site(site).operation = operation;
    // A quick test sets %kwb_p if the operation may have a fault. The code then calls kwb_float, in
    // CheckRuntime.cu, to decide.
    if (isToInteger) {
        const char *type = operation.type == Scalar::Double ? "f64" : "f32";
        out.put("setp.leu.{} %kwb_p, {}, {}", type, operands[0], operands[1]);
        out.put("setp.ge.or.{} %kwb_p, {}, {}, %kwb_p", type, operands[0], operands[2]);
    } else {
        testResult(out, operation.kind, operands, written[0]);
    }
    out.putIf("%kwb_p", [&] {
        for (std::size_t slot = 0; slot < 3; ++slot)
            convertToDouble(out, slot, slot < operands.size() ? operands[slot] : "0");
        convertToDouble(out, 3, isToInteger ? "0" : written[0]);
        out.put("call (%kwb_w), kwb_float, ({}, {}, {:d}, %kwb_f0, %kwb_f1, %kwb_f2, %kwb_f3)",
                site, static_cast<int>(operation.kind), isConstant);
        taintIfFaulty(out, site, written[0]);
    });
}

void checkMathFunction(CheckWriter &out)
{
    const PtxStatement &call = out.statement();
    const PtxNames results = out.function.registersWritten(call);
    const std::string_view type = results.size() == 1 ? out.function.typeOf(results[0]) : "";
    const auto operation = Operation::forFunction(demangledName(call.callee), floatType(type));
    if (operation && operation->operands == std::ssize(call.callArguments()))
        checkFloat(out, *operation, call.callArguments());
}

void checkFloatInstruction(CheckWriter &out)
{
    static const std::map<std::string_view, std::pair<const char *, OperationKind>> operations = {
        {"add", {"+", OperationKind::Sum}},      {"sub", {"-", OperationKind::Sum}},
        {"mul", {"*", OperationKind::Product}},  {"div", {"/", OperationKind::Quotient}},
        {"rcp", {"/", OperationKind::Quotient}}, {"fma", {"*+", OperationKind::MultiplyAdd}},
        {"sqrt", {"sqrt", OperationKind::Sum}}};
    const PtxStatement &statement = out.statement();
    const Scalar type = floatType(statement.type());
    PtxNames operands(statement.operands.begin() + 1, statement.operands.end());
    if (statement.name() == "rcp")
        operands.insert(operands.begin(), doubleLiteral(1));
    if (const auto found = operations.find(statement.name()); found != operations.end()) {
        const auto &[symbol, kind] = found->second;
        checkFloat(out, {symbol, kind, static_cast<int>(operands.size()), type}, operands);
    } else if (statement.name() == "cvt" && statement.opcode.ends_with(".f32.f64")) {
        checkFloat(out, {"(float)", OperationKind::Power, 1, type}, operands);
    }
    for (const std::string_view to : {"s32", "u32", "s64", "u64"}) {
        if (statement.name() == "cvt" && statement.has("rzi") && statement.has(to)) {
            const auto [cast, bounds] =
                Operation::toInteger(type, 8 * bytesOfType(to), to[0] == 's');
            checkFloat(out, cast,
                       {operands[0], doubleLiteral(bounds[0]), doubleLiteral(bounds[1])});
        }
    }
}

void checkOverflow(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    const std::string_view name = statement.name();
    const char *symbol = name == "add" ? "+" : name == "sub" ? "-" : "*";
    const std::size_t site = beginIntegerCheck(out, symbol, true);
    if (bytesOfType(statement.type()) == 4) { // The same operation in 64 bits must agree.
        out.put("{}.s64 %kwb_x3, %kwb_x1, %kwb_x2", name == "mul" ? "mul.lo" : name);
        out.put("setp.ne.s64 %kwb_p, %kwb_x3, %kwb_x0");
    } else if (name == "mul") { // The high half must be the sign extension of the low half.
        out.put("mul.hi.s64 %kwb_x3, %kwb_x1, %kwb_x2");
        out.put("shr.s64 %kwb_x0, %kwb_x0, 63");
        out.put("setp.ne.s64 %kwb_p, %kwb_x3, %kwb_x0");
    } else { // Adding a negative number must lower the value, and adding any other must not.
        out.put("setp.{}.s64 %kwb_p, %kwb_x0, %kwb_x1", name == "add" ? "lt" : "gt");
        out.put("setp.lt.xor.s64 %kwb_p, %kwb_x2, 0, %kwb_p");
    }
    out.putIf("%kwb_p", [&] {
        out.put("call (%kwb_w), kwb_fault, ({}, %kwb_x1, %kwb_x2)", site);
        taintIfFaulty(out, site, statement.operands[0]);
    });
}

} // namespace

void checkDivisor(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    if ((statement.name() != "div" && statement.name() != "rem") || statement.type()[0] == 'f' ||
        bytesOfType(statement.type()) < 4 ||
        (out.function.typeOf(statement.operands.at(2)).empty() && statement.operands[2] != "0"))
        return;
    // Triton also divides in the lanes that a mask turns off.
    const bool isOptimised = out.context.request.isOptimised;
    const std::size_t site =
        beginIntegerCheck(out, statement.name() == "div" ? "/" : "%", isOptimised);
    out.put("setp.eq.b64 %kwb_p, %kwb_x2, 0");
    out.putIf("%kwb_p", [&] {
        out.put("call (%kwb_w), kwb_fault, ({}, %kwb_x1, 0)", site);
        taintIfFaulty(out, site, statement.operands[0]);
    });
}

void checkArithmetic(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    // A statement that uses a temporary register of inline assembly is not checked, because such a
    // register has no shadow register in which to mark a bad value.
    if (std::ranges::any_of(statement.operands, [&](const std::string &operand) {
            return out.output.typeOf(operand) != out.function.typeOf(operand);
        }))
        return;
    if (out.callsLibrary())
        checkMathFunction(out);
    else if (isFloatType(statement.type()) && statement.operands.size() >= 2 &&
             !statement.has("sat"))
        checkFloatInstruction(out);
    else if (statement.name() == "div" || statement.name() == "rem")
        checkDivisor(out);
    else if (statement.name() == "shl" || statement.name() == "shr")
        checkShift(out);
    else if (out.signedOperations.contains(&statement) &&
             !out.origins.contains(statement.operands[0]))
        checkOverflow(out);
}

} // namespace kwb
