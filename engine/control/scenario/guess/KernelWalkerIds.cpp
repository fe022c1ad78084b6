#include "control/scenario/guess/KernelWalker.h"

#include "common/model/Text.h"

#include <algorithm>

namespace kwb {
namespace {

bool spells(Tokens tokens, std::initializer_list<std::string_view> words)
{
    return std::ranges::equal(tokens, words, {}, &Token::text);
}

int occurrences(Tokens tokens, std::initializer_list<std::string_view> words)
{
    int count = 0;
    for (std::size_t i = 0; i + words.size() <= tokens.size(); ++i)
        count += spells(tokens.subspan(i, words.size()), words) ? 1 : 0;
    return count;
}

/// The axis whose group side the tokens name, as "blockDim.y" and "get_local_size(1)" do.
std::optional<int> groupSideAxis(Tokens tokens)
{
    for (int axis = 0; axis < 3; ++axis) {
        if (spells(tokens, {"blockDim", ".", std::string_view("xyz").substr(axis, 1)}) ||
            spells(tokens, {"get_local_size", "(", std::to_string(axis), ")"}))
            return axis;
    }
    return std::nullopt;
}

} // namespace

/// The estimate of an OpenCL or CUDA id or size on one axis, or nothing if `name` is no such
/// built-in.
std::optional<Estimate> KernelWalker::builtInId(const std::string &name, int axis)
{
    static const std::map<std::string, std::string> inOpenCl = {
        {"blockIdx", "get_group_id"},    {"threadIdx", "get_local_id"},
        {"blockDim", "get_local_size"},  {"gridDim", "get_num_groups"},
        {"group_index", "get_group_id"}, {"thread_index", "get_local_id"},
        {"group_dim", "get_local_size"}, {"dim_threads", "get_local_size"}};
    if (axis < 0 || axis > 2)
        return std::nullopt;
    const auto side = static_cast<double>(m_assumptions.group[axis]);
    const std::map<std::string, Estimate> builtIns = {
        {"get_global_id", {{1, 1}, false, true, true}},
        {"get_group_id", {{1, 1 / side}, false, true, true, true}},
        {"get_local_id", {{0, side}, false, true, true}},
        {"get_global_size", {{1, 1}}},
        {"get_num_groups", {{1, 1 / side}}},
        {"get_local_size", {{0, side}}}};
    const auto found = builtIns.find(inOpenCl.contains(name) ? inOpenCl.at(name) : name);
    if (found == builtIns.end())
        return std::nullopt;
    if (found->second.varies) {
        m_usage.dimensions = std::max(m_usage.dimensions, axis + 1);
        m_usage.axes[axis].tellsItemsApart |= found->first != "get_group_id";
    }
    if (found->first != "get_global_id" && found->first != "get_global_size")
        m_usage.dependsOnGroupSize = true;
    if (found->second.bound.degree > 0) {
        (found->second.varies ? m_usage.readsGridId : m_usage.readsGridSize) = true;
        m_usage.axes[axis].tellsGroupsApart = true;
    }
    Estimate id = found->second;
    id.localAxis = found->first == "get_local_id" ? axis : -1;
    return id;
}

/// The estimate of a cooperative group's method that returns an id, as "group_index().x" does.
/// `call` begins with the method's name.
std::optional<Estimate> KernelWalker::cooperativeId(const Estimate &group, Tokens call)
{
    if (call[0] == "thread_rank") {
        m_usage.mayReadOtherIds = true;
        if (!group.isThreadBlock) // the group may span the whole grid
            return builtInId("get_global_id", 0);
        Estimate rank = *builtInId("get_local_id", 0);
        rank.bound.factor = static_cast<double>(volume(m_assumptions.group));
        return rank;
    }
    if (call.size() < 5 || call[1] != "(" || call[3] != ".") {
        m_usage.mayReadOtherIds |= isOneOf(call[0], {"group_index", "thread_index", "block_rank"});
        return std::nullopt;
    }
    return builtInId(call[0].text, call[4].text[0] - 'x');
}

/// Whether the product folds a long row of blocks into two dimensions, as in "blockIdx.y *
/// gridDim.x + blockIdx.x". Such a kernel needs only one dimension.
bool KernelWalker::foldsGrid(Tokens product) const
{
    return (spells(product, {"blockIdx", ".", "y", "*", "gridDim", ".", "x"}) ||
            spells(product, {"gridDim", ".", "x", "*", "blockIdx", ".", "y"})) &&
           occurrences(m_kernelBody, {"threadIdx", ".", "y"}) == 0 &&
           occurrences(m_kernelBody, {"blockIdx", ".", "y"}) <= 1;
}

/// Recognises "ty * 32 + tx", in which the constant is the length of a group's rows.
void KernelWalker::noteFlattening(const std::string &operation, const Estimate &a,
                                  const Estimate &b, Estimate &result)
{
    for (const auto &[one, other] : {std::tie(a, b), std::tie(b, a)}) {
        if (operation == "*" && one.localAxis == 1 && other.constant)
            result.rowLength = other.bound.factor;
        if (operation == "+" && one.localAxis == 0 && other.rowLength > 0 &&
            !m_usage.groupRowLength)
            m_usage.groupRowLength = static_cast<std::int64_t>(other.rowLength);
    }
}

/// Records the group side that an assertion such as "assert(blockDim.x == 32)" demands.
void KernelWalker::noteAssertion(Tokens condition)
{
    for (const Tokens each : splitTokens(condition, "&&")) {
        const std::vector<Tokens> sides = splitTokens(each, "==");
        for (std::size_t i = 0; sides.size() == 2 && i < 2; ++i) {
            if (const std::optional<int> axis = groupSideAxis(sides[i]))
                m_usage.axes[*axis].assertedSide = groupSizeIn(sides[1 - i]);
        }
    }
}

/// Records the group size that the kernel was written for, if __launch_bounds__ or the type of one
/// of CUB's block algorithms states it.
void KernelWalker::noteIntendedGroupSize(Tokens tokens)
{
    for (std::size_t i = 0; i + 2 < tokens.size() && !m_usage.intendedGroupSize; ++i) {
        if (tokens[i] == "__launch_bounds__" && tokens[i + 1] == "(") {
            const Tokens bounds = inside(tokens, i + 1);
            m_usage.intendedGroupSize = groupSizeIn(bounds.first(indexOf(bounds, ",")));
        } else if (tokens[i].text.starts_with("Block") && tokens[i + 1] == "<" && i > 1 &&
                   tokens[i - 2] == "cub") {
            const std::vector<Tokens> arguments =
                splitTokens(inside(tokens, i + 1), ",", {"(", "<"});
            if (arguments.size() > 1)
                m_usage.intendedGroupSize = groupSizeIn(arguments[1]);
        }
    }
}

/// The value of a constant expression, if it is surely known and can be the size of a group.
std::optional<std::int64_t> KernelWalker::groupSizeIn(Tokens expression)
{
    constexpr double largestGroup = 1024;
    for (std::size_t i = 0; i + 1 < expression.size(); ++i) {
        if (isIdentifier(expression[i].text) && expression[i + 1] == "(")
            return std::nullopt; // the walker only bounds a function's result
    }
    const Estimate value = evaluate(expression);
    if (!value.constant || value.bound.factor < 1 || value.bound.factor > largestGroup)
        return std::nullopt;
    return static_cast<std::int64_t>(value.bound.factor);
}

} // namespace kwb
