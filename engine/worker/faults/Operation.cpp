#include "worker/faults/Operation.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <map>
#include <regex>

namespace kwb {
namespace {

/// Math functions that have the same kind and the same number of operands.
struct FunctionFamily {
    OperationKind kind;
    int operands;
    std::vector<std::string_view> names;
};

const FunctionFamily *familyOf(std::string_view name)
{
    static const std::vector<FunctionFamily> families = {
        {OperationKind::Sum,
         1,
         {"sqrt", "sin", "cos", "tan", "sinpi", "cospi", "sincos", "asin", "acos", "asinpi",
          "acospi", "sinh", "cosh", "acosh", "expm1", "erfcx", "length", "fsqrt", "dsqrt"}},
        {OperationKind::Sum,
         2,
         {"fmod", "remainder", "hypot", "fdim", "dot", "distance", "fadd", "fsub", "dadd", "dsub"}},
        {OperationKind::Product, 2, {"fmul", "dmul"}},
        {OperationKind::Quotient, 2, {"divide", "fdivide", "fdiv", "ddiv"}},
        {OperationKind::MultiplyAdd, 3, {"fma", "mad"}},
        {OperationKind::Logarithm,
         1,
         {"log", "log2", "log10", "log1p", "logb", "atanh", "lgamma", "tanpi", "erfinv", "erfcinv",
          "normcdfinv"}},
        {OperationKind::Logarithm, 2, {"rhypot"}},
        {OperationKind::Exponential, 1, {"exp", "exp2", "exp10", "erfc", "normcdf"}},
        {OperationKind::Power, 1, {"rsqrt", "recip", "rcbrt", "tgamma", "frcp", "drcp", "frsqrt"}},
        {OperationKind::Power, 2, {"pow", "powr", "pown", "rootn", "ldexp", "scalbn"}}};
    for (const FunctionFamily &family : families) {
        if (contains(family.names, name))
            return &family;
    }
    return nullptr;
}

std::string numberText(double value)
{
    return std::isnan(value) ? "nan" : fmt::format("{:.6g}", value);
}

const char *invalidAdvice(const Operation &operation)
{
    if (operation.kind == OperationKind::ToInteger)
        return "Clamp the value first, or convert with saturation.";
    if (operation.kind == OperationKind::Quotient)
        return "Test the divisor before dividing, or add a small constant to it.";
    if (operation.name.find("pow") != std::string::npos)
        return "A negative base needs an integer exponent. Use fabs on the base, or clamp it at 0.";
    return "The argument is outside the function's domain, perhaps only by rounding. Clamp it "
           "first.";
}

const char *overflowAdvice(const Operation &operation)
{
    if (operation.name == "(half)")
        return "A half holds at most 65504. Scale the value down before it is stored, or store a "
               "float.";
    if (operation.kind == OperationKind::Exponential)
        return "Keep the exponents small: subtract the largest exponent from each, as in a stable "
               "softmax, or work with logarithms.";
    if (operation.kind == OperationKind::Quotient)
        return "The divisor is nearly zero. Add a small constant to it.";
    return "Scale the values down, work with logarithms, or use double precision.";
}

} // namespace

std::optional<Operation> Operation::forFunction(const std::string &function, Scalar type)
{
    static const std::regex variantAffixes("^(native_|half_|fast_|__)|_r[nzud]$");
    std::string name = std::regex_replace(function, variantAffixes, "");
    if (!familyOf(name) && name.ends_with('f'))
        name.pop_back();
    const FunctionFamily *family = familyOf(name);
    return family ? std::optional(Operation{function, family->kind, family->operands, type})
                  : std::nullopt;
}

std::pair<Operation, std::array<double, 2>> Operation::toInteger(Scalar from, int bits,
                                                                 bool isSigned)
{
    static const std::map<int, std::string> names = {
        {8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
    const double high = std::ldexp(1.0, isSigned ? bits - 1 : bits);
    const double low = isSigned ? std::min(-high - 1, std::nextafter(-high, -HUGE_VAL)) : -1;
    const std::string name = names.contains(bits) ? names.at(bits) : "int";
    return {{fmt::format("({}{})", isSigned ? "" : "unsigned ", name), OperationKind::ToInteger, 1,
             from},
            {low, high}};
}

std::string Operation::text(const std::array<double, 3> &values) const
{
    std::vector<std::string> texts;
    std::transform(values.begin(), values.begin() + operands, std::back_inserter(texts),
                   [this](double value) {
                       return isFloating(type) ? numberText(value) : fmt::format("{:.0f}", value);
                   });
    if (name == "*+")
        return fmt::format("{} * {} + {}", texts[0], texts[1], texts[2]);
    if (name.size() == 1)
        return joined(texts, " " + name + " ");
    return name.starts_with('(') ? name + texts[0]
                                 : fmt::format("{}({})", name, joined(texts, ", "));
}

FaultMessage Operation::describe(FloatFault fault, const std::array<double, 3> &values) const
{
    const std::string expression = text(values);
    FaultMessage result;
    if (fault == FloatFault::Underflow) {
        result = {expression + " underflowed to zero.",
                  kind == OperationKind::Product
                      ? "If zero is not acceptable, add logarithms instead of multiplying, rescale "
                        "the intermediate results, or use double precision."
                      : "If zero is not acceptable, work with logarithms or use a wider type.",
                  Severity::Warning};
    } else if (fault == FloatFault::Overflow) {
        result = {expression + " overflowed.", overflowAdvice(*this)};
    } else if (fault == FloatFault::DivByZero) {
        result = {expression + (kind == OperationKind::Quotient
                                    ? " divided by zero."
                                    : " is infinite, like a division by zero."),
                  "Skip that case, such as a point that is paired with itself, or add a small "
                  "constant so that the value cannot be zero."};
        result.likelyCauses = {Fault::FpUnderflow};
    } else {
        result = {expression + (kind == OperationKind::ToInteger ? " is out of that type's range."
                                                                 : " gave NaN."),
                  invalidAdvice(*this)};
        if (std::ranges::any_of(values, isInfinite)) {
            result.advice = "Handle the infinite value before it gets here.";
            result.likelyCauses = {Fault::FpOverflow, Fault::FpDivByZero};
        } else if (kind == OperationKind::Quotient) {
            result.likelyCauses = {Fault::FpUnderflow};
        }
    }
    result.subject = expression;
    return result;
}

FaultMessage Operation::describe(std::int64_t a, std::int64_t b) const
{
    const std::string expression = fmt::format("{} {} {}", a, name, b);
    if (b == 0)
        return {.message = expression + " divided an integer by zero.",
                .advice =
                    "Test the divisor first: the result is undefined, and differs between devices.",
                .subject = expression};
    return {.message =
                fmt::format("{} overflowed a signed {}-bit integer.", expression, 8 * sizeOf(type)),
            .advice =
                type == Scalar::Int
                    ? "Cast an operand to 64 bits before the operation: casting the result is too "
                      "late. If the value is meant to wrap around, use an unsigned type."
                    : "If the value is meant to wrap around, use an unsigned type.",
            .subject = expression};
}

Fault toFault(FloatFault fault)
{
    static constexpr std::array kinds = {Fault::FpUnderflow, Fault::FpOverflow, Fault::FpDivByZero,
                                         Fault::FpInvalid};
    return kinds.at(static_cast<std::size_t>(fault) - 1);
}

bool isFloatTest(std::string_view function)
{
    static const std::regex tests(
        "(__)?(isnan|isinf|isfinite|finite|isnormal|isordered|isunordered)f?");
    return std::regex_match(function.begin(), function.end(), tests);
}

std::string demangledName(std::string_view symbol)
{
    for (const std::string_view prefix : {"_ZN3std", "_ZSt", "_ZL", "_Z"}) {
        if (!symbol.starts_with(prefix))
            continue;
        std::size_t length = 0;
        const char *name =
            std::from_chars(symbol.begin() + prefix.size(), symbol.end(), length).ptr;
        if (length > 0)
            return std::string(symbol.substr(name - symbol.begin(), length));
    }
    return std::string(symbol);
}

} // namespace kwb
