#include "worker/checks/CodeWriter.h"

#include "common/model/Text.h"
#include "common/syntax/Parser.h"

#include <utility>

namespace kwb {
namespace {

/// A CPU device keeps a copy of the shadows for each work-item of a group, on one stack.
constexpr std::int64_t maxShadowWords = 1024;

/// The bits of a scalar, as kwb_judge() takes them.
std::string bitsOf(std::string_view type, const std::string &text)
{
    if (type.starts_with("float"))
        return "as_uint(" + text + ')';
    return type.starts_with("double") ? "as_ulong(" + text + ')' : text;
}

} // namespace

std::string vectorName(std::string_view scalar, int lanes)
{
    return std::string(scalar) + (lanes > 1 ? std::to_string(lanes) : "");
}

std::string laneOf(const std::string &text, int lane, int lanes)
{
    return lanes > 1 ? fmt::format("({}).s{:x}", text, lane) : text;
}

std::string CodeWriter::captured(const std::function<void()> &writes)
{
    std::string outer = std::exchange(m_code, {});
    writes();
    return std::exchange(m_code, std::move(outer));
}

void CodeWriter::decline(NodeId node, std::string_view construct) const
{
    throw SourceDeclined(fmt::format("They cannot follow {}, as at {}:{}.", construct,
                                     tree.files[tree[node].file], tree[node].line));
}

std::string CodeWriter::keep(std::string_view type, std::string_view value)
{
    std::string name = newName();
    write("{} {} = {};\n", type, name, value);
    return name;
}

KernelValue CodeWriter::keep(const SyntaxType &type, std::string_view value)
{
    if (type.kind == TypeKind::Void) {
        write("{};\n", value);
        return {&type, "(void)0"};
    }
    if (type.name.empty())
        throw SourceDeclined("They cannot follow values of a struct that has no name.");
    if (type.kind == TypeKind::Pointer)
        return {&type,
                keep("__typeof__(" + type.name + ')', fmt::format("({})({})", type.name, value))};
    return {&type, keep(type.name, value)};
}

KernelValue CodeWriter::newCompanions(const SyntaxType &type)
{
    KernelValue value{&type};
    if (type.kind == TypeKind::Record || type.kind == TypeKind::Array) {
        if (const std::int64_t words = shadowWordsOf(type); words > 0) {
            value.taint = newName();
            write("uint {}[{}] = {{0}};\n", value.taint, words);
        }
    } else if (type.kind != TypeKind::Void) {
        value.taint = keep(vectorName("uint", value.lanes()), "0");
    }
    if (type.kind == TypeKind::Pointer) {
        value.region = keep("kwb_region", "KWB_NULL");
        value.offset = keep("ulong", "0");
    }
    return value;
}

KernelValue CodeWriter::newValue(const SyntaxType &type)
{
    KernelValue value = newCompanions(type);
    value.text = type.kind == TypeKind::Void
                     ? "(void)0"
                     : keep(type, type.kind == TypeKind::Record ? "{}" : "0").text;
    return value;
}

void CodeWriter::assignCompanions(const KernelValue &to, const KernelValue &from)
{
    if (to.type->kind == TypeKind::Record && !to.taint.empty()) {
        if (from.taint.empty())
            write("kwb_fill_own({}, {}, 0);\n", to.taint, shadowWordsOf(*to.type));
        else
            write("kwb_put_own({}, {}, {});\n", to.taint, from.taint, shadowWordsOf(*to.type));
    } else if (!to.taint.empty()) {
        write("{} = {};\n", to.taint, taintOf(from, to.lanes()));
    }
    if (!to.offset.empty() && !from.offset.empty())
        write("{} = {}; {} = {};\n", to.region, from.region, to.offset, from.offset);
}

std::int64_t CodeWriter::shadowWordsOf(const SyntaxType &type) const
{
    const std::int64_t words = ceilDiv(type.bytes, survey.privateGranule);
    return words <= maxShadowWords ? words : 0;
}

std::string CodeWriter::taintOf(const KernelValue &value, int lanes) const
{
    if (value.taint.empty())
        return "0";
    if (value.type->kind == TypeKind::Record)
        return fmt::format("kwb_any({}, {})", value.taint, shadowWordsOf(*value.type));
    if (value.lanes() == lanes || value.lanes() == 1)
        return value.taint;
    std::vector<std::string> each(value.lanes());
    for (int lane = 0; lane < value.lanes(); ++lane)
        each[lane] = laneOf(value.taint, lane, value.lanes());
    return '(' + joined(each, " | ") + ')';
}

void CodeWriter::inherit(KernelValue &result, const std::vector<KernelValue> &operands)
{
    std::vector<std::string> taints;
    for (const KernelValue &operand : operands) {
        if (!operand.taint.empty())
            taints.push_back(taintOf(operand, result.lanes()));
    }
    if (!taints.empty() && result.type->kind != TypeKind::Record)
        result.taint = keep(vectorName("uint", result.lanes()), joined(taints, " | "));
}

void CodeWriter::confirm(const std::string &taint)
{
    if (!taint.empty() && taint != "0")
        write("kwb->used |= {};\n", taint);
}

int CodeWriter::addSite(NodeId node, SourceSite site)
{
    site.place = {tree.files[tree[node].file], tree[node].line};
    source.sites.push_back(std::move(site));
    return static_cast<int>(source.sites.size()) - 1;
}

void CodeWriter::check(KernelValue &result, int site, const ValueTest &test)
{
    const int lanes = result.lanes();
    result.taint = keep(vectorName("uint", lanes), taintOf(result, lanes));
    std::string values;
    for (const auto &[type, text] : test.values)
        values += (lanes > 1 ? text : bitsOf(type, text)) + ", ";
    const std::string refinement = test.refinement.empty() ? test.condition : test.refinement;
    if (lanes == 1)
        return write("if (({}) && ({})) {} = kwb_judge(KWB_AT({}), {}, {}{});\n", test.condition,
                     test.refinement.empty() ? "1" : refinement, result.taint, site, test.rule,
                     values, result.taint);
    write("if (any({}){}) {} = {}(KWB_AT({}), {}, convert_int{}({}), {}{});\n", test.condition,
          test.refinement.empty() ? "" : " && any(" + refinement + ')', result.taint,
          laneJudge(test, lanes), site, test.rule, lanes, refinement, values, result.taint);
}

/// Defines a function that calls kwb_judge() for the marked lanes, and returns its name.
std::string CodeWriter::laneJudge(const ValueTest &test, int lanes)
{
    std::string name = fmt::format("kwb_judge{}", lanes);
    std::string parameters;
    std::string arguments;
    for (std::size_t i = 0; i < test.values.size(); ++i) {
        const std::string &type = test.values[i].first;
        const std::string scalar = type.substr(0, type.find_first_of("0123456789"));
        name += '_' + type;
        parameters += fmt::format("{} v{}, ", type, i);
        arguments +=
            bitsOf(type, scalar == type ? fmt::format("v{}", i)
                                        : fmt::format("((__private {} *)&v{})[i]", scalar, i)) +
            ", ";
    }
    define(fmt::format(
        "KWB_COLD uint{0} {1}(KWB_SITE, uint rule, int{0} marks, {2}uint{0} taints) {{\n"
        "__private uint *each = (__private uint *)&taints;\n"
        "_Pragma(\"nounroll\") for (int i = 0; i < {0}; ++i) if (((__private int *)&marks)[i])\n"
        "each[i] = kwb_judge(state, item, site, rule, {3}each[i]);\n"
        "return taints; }}\n",
        lanes, name, parameters, arguments));
    return name;
}

std::string CodeWriter::definedFunctions() const
{
    return joined(std::vector(m_functions.begin(), m_functions.end()), "");
}

} // namespace kwb
