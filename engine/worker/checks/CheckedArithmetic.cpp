#include "worker/checks/CheckedArithmetic.h"

#include "worker/checks/ShiftIdioms.h"
#include "worker/faults/FunctionDomain.h"

#include <algorithm>
#include <cmath>

namespace kwb {
namespace {

using TestValues = decltype(ValueTest::values);

/// The values, followed by zeros up to the four that kwb_judge() takes.
TestValues testValues(const CodeWriter &code, const std::vector<KernelValue> &values)
{
    TestValues all(4, {"int", "0"});
    for (std::size_t i = 0; i < values.size(); ++i)
        all[i] = {vectorName(nameOf(scalarTypeOf(code.tree, *values[i].type)), values[i].lanes()),
                  values[i].text};
    return all;
}

/// Makes a comparison of vectors fit to be combined with one of vectors of another type.
std::string asMask(const std::string &comparison, int lanes)
{
    return fmt::format("{}({})", lanes > 1 ? fmt::format("convert_int{}", lanes) : "", comparison);
}

KernelValue plainOperator(CodeWriter &code, const std::string &name, const KernelValue &left,
                          const KernelValue &right, const SyntaxType &type)
{
    KernelValue result = code.keep(type, fmt::format("{} {} {}", left.text, name, right.text));
    code.inherit(result, {left, right});
    return result;
}

/// With & and *, a zero that does not itself come from a fault makes the other operand irrelevant.
void maskTaint(CodeWriter &code, const KernelValue &left, const KernelValue &right,
               const KernelValue &result)
{
    const int lanes = result.lanes();
    for (const auto &[mask, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
        if (other->taint.empty() || mask->lanes() != lanes)
            continue;
        const std::string isCleanZero =
            asMask(fmt::format("{} == ({})0", mask->text, mask->type->name), lanes) +
            (mask->taint.empty() ? "" : " & (" + mask->taint + " == 0)");
        code.write("{0} = ({1}) ? ({2})0 : {0};\n", result.taint, isCleanZero,
                   vectorName("uint", lanes));
    }
}

KernelValue signedOperator(CodeWriter &code, NodeId node, const std::string &name,
                           const KernelValue &left, const KernelValue &right,
                           const SyntaxType &type)
{
    // Unsigned arithmetic wraps, whereas a compiler may assume that signed arithmetic does not.
    KernelValue result = code.keep(type, fmt::format("({0})((u{0}){1} {2} (u{0}){3})", type.name,
                                                     left.text, name, right.text));
    code.inherit(result, {left, right});
    if (name == "*" && !result.taint.empty())
        maskTaint(code, left, right, result);
    const char *overflows = type.bytes == 4 ? "(long){0} {3} {1} != {2}"
                            : name == "+"   ? "(({0} ^ {2}) & ({1} ^ {2})) < 0"
                            : name == "-"   ? "(({0} ^ {1}) & ({0} ^ {2})) < 0"
                                            : "mul_hi((long){0}, (long){1}) != {2} >> 63";
    const Operation operation{name, OperationKind::Sum, 2, scalarTypeOf(code.tree, type)};
    code.check(result, code.addSite(node, {SourceSite::Kind::Integer, operation}),
               {.condition =
                    fmt::format(fmt::runtime(overflows), left.text, right.text, result.text, name),
                .values = testValues(code, {left, right})});
    return result;
}

KernelValue integerDivision(CodeWriter &code, NodeId node, const std::string &name,
                            const KernelValue &left, const KernelValue &right,
                            const SyntaxType &type)
{
    if (const std::optional<std::int64_t> divisor = code.tree[code.tree.child(node, 1)].integer;
        divisor && *divisor != 0 && *divisor != -1)
        return plainOperator(code, name, left, right, type);
    const SyntaxType &scalar = code.tree.scalarOf(type);
    std::string isBad = fmt::format("({} == ({})0)", right.text, type.name);
    if (scalar.isSigned)
        isBad += fmt::format(" | ({0} == ({2})-1) & ({1} == ({2})(({3})(1ul << {4})))", right.text,
                             left.text, type.name, scalar.name, 8 * scalar.bytes - 1);
    // A CPU would trap.
    KernelValue result = code.keep(type, fmt::format("{} {} (({}) ? ({})1 : {})", left.text, name,
                                                     isBad, type.name, right.text));
    code.inherit(result, {left, right});
    const Operation operation{name, OperationKind::Sum, 2,
                              scalar.bytes == 8 ? Scalar::Long : Scalar::Int};
    code.check(
        result, code.addSite(node, {SourceSite::Kind::Integer, operation}),
        {.condition = isBad, .rule = "KWB_DIVISION", .values = testValues(code, {left, right})});
    return result;
}

KernelValue shiftOperator(CodeWriter &code, NodeId node, const std::string &name,
                          const KernelValue &left, const KernelValue &right, const SyntaxType &type)
{
    const SyntaxTree &tree = code.tree;
    KernelValue result = plainOperator(code, name, left, right, type);
    const std::int64_t width = 8 * tree.scalarOf(type).bytes;
    const std::optional<std::int64_t> count = tree[tree.child(node, 1)].integer;
    if ((count && *count >= 0 && *count < width) || wrapsOnPurpose(code.survey, node, width))
        return result;
    const int lanes = result.lanes();
    const std::string countType = vectorName(nameOf(scalarTypeOf(tree, *right.type)), lanes);
    const std::string counts = fmt::format("({})({})", countType, right.text);
    ValueTest test{fmt::format("({0} & ({1}){2}) != ({1})0", counts, countType, -width), "",
                   "KWB_SHIFT", testValues(code, {left, right})};
    // Shifting zero by a computed count is harmless: loops often run until no bits are left.
    if (!count)
        test.refinement = asMask(test.condition, lanes) + " & " +
                          asMask(fmt::format("{} != ({})0", left.text, type.name), lanes);
    test.values[2].second = std::to_string(width);
    test.values[3].second =
        name == "<<" && lanes == 1 && width == 32 && isWidened(tree, node) ? "1" : "0";
    const Operation operation{name, OperationKind::Sum, 2, scalarTypeOf(tree, type)};
    code.check(result, code.addSite(node, {SourceSite::Kind::Shift, operation, width}), test);
    return result;
}

/// The lane that decides the fault of a function that reduces a vector, such as dot: a NaN, or else
/// the largest.
std::string decisiveLane(CodeWriter &code, const KernelValue &vector)
{
    const std::string &scalar = code.tree.scalarOf(*vector.type).name;
    std::string steps;
    for (int lane = 1; lane < vector.lanes(); ++lane)
        steps += fmt::format(
            "if (most == most && !(fabs(v.s{0:x}) <= fabs(most))) most = v.s{0:x};\n", lane);
    code.define(
        fmt::format("KWB_COLD {0} kwb_most_{1}({1} v) {{\n{0} most = v.s0;\n{2}return most; }}\n",
                    scalar, vector.type->name, steps));
    return fmt::format("kwb_most_{}({})", vector.type->name, vector.text);
}

KernelValue floatToInteger(CodeWriter &code, NodeId node, const KernelValue &value,
                           const SyntaxType &type, const std::string &function)
{
    const Scalar from = scalarTypeOf(code.tree, *value.type);
    const SyntaxType &integer = code.tree.scalarOf(type);
    auto [operation, bounds] =
        Operation::toInteger(from, static_cast<int>(8 * integer.bytes), integer.isSigned);
    operation.name = function.empty() ? operation.name : function;
    const auto lowFloat = static_cast<float>(bounds[0]);
    const double lowest = from == Scalar::Double ? std::nextafter(bounds[0], 0.0)
                          : lowFloat > bounds[0] ? lowFloat
                                                 : std::nextafter(lowFloat, 0.0F);
    const char *rounding = function.ends_with("_rte")   ? "rint"
                           : function.ends_with("_rtp") ? "ceil"
                           : function.ends_with("_rtn") ? "floor"
                                                        : "";
    const std::string rounded =
        code.keep(value.type->name, fmt::format("{}({})", rounding, value.text));
    const std::string fits = fmt::format("(({0} >= {1:a}{3}) & ({0} < {2:a}{3}))", rounded, lowest,
                                         bounds[1], from == Scalar::Float ? "f" : "");
    // A compiler may assume anything about code that uses the result of an invalid conversion.
    KernelValue result =
        code.keep(type, fmt::format("{}({} ? {} : ({})0)",
                                    function.empty() ? '(' + type.name + ')' : function, fits,
                                    value.text, value.type->name));
    code.inherit(result, {value});
    code.check(result, code.addSite(node, {SourceSite::Kind::Float, operation}),
               {'!' + fits, fmt::format("(!{}) & ({} == {})", fits, value.text, value.text),
                "KWB_ALWAYS", testValues(code, {value})});
    return result;
}

} // namespace

Scalar scalarTypeOf(const SyntaxTree &tree, const SyntaxType &type)
{
    const SyntaxType &scalar = tree.scalarOf(type);
    return fromName<Scalar>(scalar.name)
        .value_or(scalar.name == "signed char" ? Scalar::Char
                  : scalar.bytes > 4           ? Scalar::Long
                                               : Scalar::Int);
}

bool isCheckedFloat(const SyntaxTree &tree, const SyntaxType &type)
{
    return tree.scalarOf(type).kind == TypeKind::Float && tree.scalarOf(type).bytes >= 4;
}

void checkFloatResult(CodeWriter &code, NodeId node, const Operation &operation,
                      const std::vector<KernelValue> &operands, KernelValue &result)
{
    const int lanes = result.lanes();
    const bool isDouble = code.tree.scalarOf(*result.type).bytes == 8;
    ValueTest test{.rule =
                       fmt::format("KWB_FLOAT({}, {:d}, {:d})", static_cast<int>(operation.kind),
                                   operation.type == Scalar::Double, isDouble),
                   .values = testValues(code, {})};
    for (int i = 0; i < std::min<int>(operation.operands, static_cast<int>(operands.size())); ++i) {
        const KernelValue &operand = operands[i];
        const std::string type = vectorName(nameOf(operation.type), lanes);
        const std::string text =
            operand.lanes() > lanes ? decisiveLane(code, operand) : operand.text;
        test.values[i] = {
            type, fmt::format(fmt::runtime(operand.lanes() == lanes && lanes > 1 ? "convert_{}({})"
                                                                                 : "({})({})"),
                              type, text)};
    }
    test.values[3] = {result.type->name, result.text};

    // The tests look at bits, since options such as -cl-no-signed-zeros bend comparisons. Doubling
    // drops the sign, and subtracting 1 then puts zero above all finite numbers.
    const std::string size = fmt::format(
        "(as_{}({}) << 1)", vectorName(isDouble ? "ulong" : "uint", lanes), result.text);
    const char *infinite = isDouble ? "0xffe0000000000000ul" : "0xff000000u";
    const bool mayUnderflow = !isExactlyZero(operation.kind, 1, 1, 0);
    test.condition = mayUnderflow ? fmt::format("{} - 1 >= {} - 1", size, infinite)
                                  : fmt::format("{} >= {}", size, infinite);
    if (mayUnderflow && operation.kind != OperationKind::Exponential) {
        const auto compared = [&](int i, const char *how) {
            return asMask(test.values[i].second + how, lanes);
        };
        std::string underflows = asMask(size + " == 0", lanes) + " & " + compared(0, " != 0");
        if (isExactlyZero(operation.kind, 1, 0, 0))
            underflows += " & " + compared(1, " != 0");
        if (isExactlyZero(operation.kind, 1, 1, 1))
            underflows += " & " + compared(2, " == 0");
        test.refinement =
            asMask(fmt::format("{} >= {}", size, infinite), lanes) + " | " + underflows;
    }
    const auto isConstant = [&](NodeId operand) { return code.tree[operand].isConstant; };
    code.check(result,
               code.addSite(
                   node, {.kind = SourceSite::Kind::Float,
                          .operation = operation,
                          .isConstant = std::ranges::all_of(code.tree[node].children, isConstant)}),
               test);
}

KernelValue checkedOperator(CodeWriter &code, NodeId node, const std::string &name,
                            const KernelValue &left, const KernelValue &right,
                            const SyntaxType &type)
{
    const bool isArithmetic = name == "+" || name == "-" || name == "*";
    const bool isInteger =
        code.tree.scalarOf(type).kind == TypeKind::Integer && left.type->kind != TypeKind::Pointer;
    if (name == "<<" || name == ">>")
        return shiftOperator(code, node, name, left, right, type);
    if (isInteger && (name == "/" || name == "%"))
        return integerDivision(code, node, name, left, right, type);
    if (isInteger && isArithmetic && (type.name == "int" || type.name == "long"))
        return signedOperator(code, node, name, left, right, type);
    KernelValue result = plainOperator(code, name, left, right, type);
    if (isInteger && (name == "&" || name == "*") && !result.taint.empty())
        maskTaint(code, left, right, result);
    if (isCheckedFloat(code.tree, type)) {
        const OperationKind kind = name == "*"   ? OperationKind::Product
                                   : name == "/" ? OperationKind::Quotient
                                                 : OperationKind::Sum;
        checkFloatResult(code, node, {name, kind, 2, scalarTypeOf(code.tree, type)}, {left, right},
                         result);
    }
    return result;
}

KernelValue checkedMultiplyAdd(CodeWriter &code, NodeId node, const std::string &name,
                               const std::array<KernelValue, 2> &factors, const KernelValue &term,
                               bool productIsLeft)
{
    const SyntaxType &type = *factors[0].type;
    const std::string product = factors[0].text + " * " + factors[1].text;
    KernelValue result =
        code.keep(type, fmt::format("{} {} {}", productIsLeft ? product : term.text, name,
                                    productIsLeft ? term.text : product));
    std::vector<KernelValue> operands{factors[0], factors[1], term};
    code.inherit(result, operands);
    if (name == "-") {
        std::string &negated = operands[productIsLeft ? 2 : 0].text;
        negated = "(-" + negated + ')';
    }
    checkFloatResult(code, node,
                     {"*+", OperationKind::MultiplyAdd, 3, scalarTypeOf(code.tree, type)}, operands,
                     result);
    return result;
}

KernelValue checkedConversion(CodeWriter &code, NodeId node, const KernelValue &value,
                              const SyntaxType &type, const std::string &function)
{
    if (function.empty() && value.type->name == type.name)
        return value;
    const SyntaxType &from = code.tree.scalarOf(*value.type);
    const SyntaxType &to = code.tree.scalarOf(type);
    const bool isChecked =
        isCheckedFloat(code.tree, from) && value.lanes() == KernelValue{&type}.lanes();
    if (isChecked && to.kind == TypeKind::Integer && function.find("_sat") == function.npos)
        return floatToInteger(code, node, value, type, function);
    KernelValue result =
        code.keep(type, fmt::format("{}({})", function.empty() ? '(' + type.name + ')' : function,
                                    value.text));
    code.inherit(result, {value});
    if (isChecked && isCheckedFloat(code.tree, to) && to.bytes < from.bytes)
        checkFloatResult(
            code, node,
            {function.empty() ? "(float)" : function, OperationKind::Power, 1, Scalar::Double},
            {value}, result);
    return result;
}

void checkDomain(CodeWriter &code, NodeId call, const std::vector<KernelValue> &arguments,
                 KernelValue &result)
{
    const std::string &name = code.tree[call].name;
    const FunctionDomain *domain = FunctionDomain::find(name);
    const Scalar scalar = scalarTypeOf(code.tree, *result.type);
    if (!domain || scalar == Scalar::Half)
        return;
    std::vector<KernelValue> operands;
    operands.reserve(arguments.size());
    for (const KernelValue &argument : arguments)
        operands.push_back(
            {result.type, fmt::format("({})({})", result.type->name, argument.text)});
    const TestValues values = testValues(code, operands);
    const Operation operation{name, OperationKind::Sum, static_cast<int>(arguments.size()), scalar};
    code.check(result, code.addSite(call, {SourceSite::Kind::Domain, operation}),
               {.condition = fmt::format(fmt::runtime(domain->deviceTest), values[0].second,
                                         values[1].second, values[2].second,
                                         scalar == Scalar::UInt ? 0 : 1 << 23,
                                         vectorName("uint", result.lanes())),
                .values = values});
}

} // namespace kwb
