#include "control/scenario/guess/Roles.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"

#include <algorithm>

namespace kwb {
namespace {

using Words = std::initializer_list<std::string_view>;

/// Splits a name into lower-case words, without digits. Both "numRows" and "num_rows" give "num"
/// and "rows".
std::vector<std::string> wordsOf(std::string_view name)
{
    name.remove_prefix(name.rfind('.') + 1); // A member is judged by its own name.
    std::vector<std::string> words(1);
    for (std::size_t i = 0; i < name.size(); ++i) {
        const bool capital = name[i] >= 'A' && name[i] <= 'Z' && i > 0 && name[i - 1] >= 'a';
        const bool separates = name[i] == '_' || name[i] <= '9';
        if (capital || separates)
            words.emplace_back();
        if (!separates)
            words.back() += lowered(name.substr(i, 1));
    }
    std::erase(words, "");
    return words;
}

bool hasWord(std::string_view name, Words wanted)
{
    return std::ranges::any_of(wordsOf(name),
                               [&](const std::string &word) { return contains(wanted, word); });
}

bool hasSizeWord(std::string_view name)
{
    return hasWord(name,
                   {"n",     "nx",    "ny",      "nz",     "ni",    "nj",       "nk",    "num",
                    "size",  "len",   "count",   "length", "width", "height",   "depth", "rows",
                    "cols",  "nrows", "columns", "ncols",  "dim",   "elements", "elems", "numel",
                    "total", "pitch", "dims",    "ld",     "lda",   "ldb",      "ldc"});
}

bool isNamedLikeWindow(std::string_view name)
{
    return hasWord(name, {"radius", "taps", "ksize", "kw", "kh", "halo"}) ||
           (hasWord(name, {"filter", "kernel", "window", "win", "mask"}) &&
            (hasSizeWord(name) || hasWord(name, {"w", "h", "x", "y"})) &&
            !hasWord(name, {"num", "count"})) ||
           name == "window";
}

bool isNamedLikeGroupSize(std::string_view name, Api api)
{
    if (api == Api::Cuda && wordsOf(name) == std::vector<std::string>{"block", "size"})
        return true;
    return hasWord(name, {"local", "group", "workgroup", "wg"}) && hasWord(name, {"size"});
}

bool isIntegerValue(const Parameter &parameter)
{
    return parameter.kind == ParameterKind::Value && holdsIntegers(parameter.type);
}

Role roleOf(const Parameter &parameter, const KernelUsage &usage, Api api, bool isOnlyInteger)
{
    const std::string &name = parameter.name;
    const auto has = [&](Use use) { return usage.has(name, use); };
    const auto isSizeMember = [](const Field &field) {
        return !isFloating(field.scalar) && isNamedLikeSize(field.name);
    };
    if (std::ranges::any_of(parameter.type.fields, isSizeMember))
        return Role::Size;
    // A one-byte parameter, such as a bool, cannot hold a useful n.
    if (!isIntegerValue(parameter) || parameter.type.size == 1)
        return Role::Other;
    if (isNamedLikeOffset(name) && !has(Use::Divisor) && !has(Use::LoopBound))
        return Role::Offset;
    // A loop from -r to r runs over a window. A parameter that is also used in a bounds check is
    // taken for such an r only if it is named like an offset.
    if (isNamedLikeWindow(name) ||
        (has(Use::Subtracted) && has(Use::LoopBound) &&
         (!has(Use::Guard) || isNamedLikeOffset(name)) && !isNamedLikeSize(name)))
        return Role::Window;
    if (isNamedLikeGroupSize(name, api) && usage.dimensions == 1 && !has(Use::Guard))
        return Role::GroupSize;
    if (has(Use::Guard))
        return Role::Size;
    if (has(Use::ShiftCount) || hasWord(name, {"inc", "incx", "incy"}))
        return Role::Other;
    // The data of a flat launch is likely to be flat too.
    if (has(Use::Size) ||
        (isNamedLikeSize(name) && (usage.dimensions == 3 || !hasWord(name, {"depth"}))))
        return Role::Size;
    if (has(Use::Offset) && !has(Use::LoopBound) && !has(Use::Divisor))
        return Role::Offset;
    const bool choosesAPart =
        hasWord(name, {"level", "layer", "octave", "slice", "channel", "mode"});
    return isOnlyInteger && parameter.type.isScalar() && !choosesAPart ? Role::Size : Role::Other;
}

/// By how many powers of n the kernel grows faster than is usual for one launch. Usual is work of
/// at most n^4, and buffers of at most n^3 with at most one dimension more than the launch. A very
/// large constant factor counts as one more power. Local memory should not grow at all.
int excessDegree(const KernelUsage &usage, const Signature &signature)
{
    constexpr int highestDataDegree = 3;
    constexpr int highestWorkDegree = 4;
    constexpr double largestUsualFactor = 16384;
    int excess = std::max(0, usage.dimensions + usage.loopDegree - highestWorkDegree);
    for (const auto &[name, reach] : usage.reach) {
        const Parameter *parameter = findNamed(signature.parameters, name);
        if (parameter && parameter->kind == ParameterKind::LocalMemory)
            excess += reach.degree;
        else if (parameter)
            excess +=
                std::max(0, reach.degree - std::min(usage.dimensions + 1, highestDataDegree)) +
                (reach.degree > 0 && reach.factor > largestUsualFactor ? 1 : 0);
    }
    return excess;
}

/// Changes one parameter from Size (set to n) to MinorSize (a small constant) if that lowers
/// excessDegree(), and returns whether it did. A size that the kernel compares with a global id is
/// never changed.
bool demoteOneSize(Roles &roles, const Signature &signature, const Outline &outline)
{
    constexpr Extent group{8, 8, 8};
    const KernelUsage usage = usageOf(outline, signature, assumptionsFor(roles, group));
    const int excess = excessDegree(usage, signature);
    Role *best = nullptr;
    std::pair<bool, int> bestGain;
    for (auto &[name, role] : roles) {
        if (excess == 0 || role != Role::Size || usage.has(name, Use::Guard) ||
            isNamedLikeMainSize(name) || findNamed(signature.parameters, name)->type.isStruct())
            continue;
        role = Role::MinorSize;
        const int remaining =
            excessDegree(usageOf(outline, signature, assumptionsFor(roles, group)), signature);
        role = Role::Size;
        // Loop bounds are reduced first, because a stride shorter than its row would make rows
        // overlap.
        const std::pair gain(usage.has(name, Use::LoopBound), excess - remaining);
        if (remaining < excess && gain > bestGain)
            std::tie(best, bestGain) = std::pair(&role, gain);
    }
    if (best)
        *best = Role::MinorSize;
    return best != nullptr;
}

/// The first guess for a role whose value depends neither on n nor on the launch.
int constantFor(Role role)
{
    return role == Role::MinorSize ? 4 : role == Role::Window ? 3 : role == Role::Offset ? 0 : 1;
}

} // namespace

Roles rolesOf(const Signature &signature, const Outline &outline)
{
    constexpr int maxDemotions = 8;
    const KernelUsage usage = usageOf(outline, signature, {});
    const auto integers = std::ranges::count_if(signature.parameters, [](const Parameter &each) {
        return isIntegerValue(each) && each.type.isScalar();
    });
    Roles roles;
    for (const Parameter &each : signature.parameters) {
        if (each.kind == ParameterKind::Value)
            roles[each.name] = roleOf(each, usage, outline.api(), integers == 1);
    }
    // The lower end of a range must differ from the upper end.
    const bool hasUpperEnd = std::ranges::any_of(roles, [](const auto &each) {
        return hasWord(each.first, {"max", "maximum", "high", "hi", "upper"});
    });
    for (auto &[name, role] : roles) {
        if (hasUpperEnd && hasWord(name, {"min", "minimum", "low", "lo", "lower"}))
            role = Role::Offset;
    }
    // A step of 0 would make a loop endless.
    for (auto &[name, role] : roles) {
        if (role == Role::Offset && usage.has(name, Use::LoopStep))
            role = Role::Other;
    }
    for (int i = 0; i < maxDemotions && demoteOneSize(roles, signature, outline); ++i) {
    }
    return roles;
}

std::string firstValueFor(Role role)
{
    if (role == Role::Size)
        return "n";
    return role == Role::GroupSize ? "group_size" : std::to_string(constantFor(role));
}

UsageAssumptions assumptionsFor(const Roles &roles, const Extent &group)
{
    UsageAssumptions assumptions{.group = group};
    for (const auto &[name, role] : roles) {
        const double factor =
            role == Role::GroupSize ? static_cast<double>(group[0]) : constantFor(role);
        assumptions.values[name] = {role == Role::Size ? 1 : 0, factor};
    }
    return assumptions;
}

bool holdsIntegers(const DataType &type)
{
    return !type.isStruct() && !isFloating(type.fields[0].scalar) && !isPointer(type);
}

bool isNamedLikeSize(std::string_view name)
{
    // The excluded words count something other than the data.
    return hasSizeWord(name) && !hasWord(name, {"iter", "iters", "iterations", "steps", "repeats",
                                                "reps", "rounds", "block", "local", "group", "tile",
                                                "filter", "mask", "window", "kernel"});
}

bool isNamedLikeMainSize(std::string_view name)
{
    return std::ranges::all_of(wordsOf(name), [](const std::string &word) {
        return contains(Words{"n", "num", "size", "len", "length", "count", "total", "numel",
                              "elements", "elems", "items"},
                        word);
    });
}

bool isNamedLikePitch(std::string_view name)
{
    return hasWord(name, {"pitch", "ld", "lda", "ldb", "ldc"});
}

bool isNamedLikeOffset(std::string_view name)
{
    return hasWord(name, {"offset", "off", "ofs", "offs", "start", "begin", "base", "pad",
                          "padding", "origin"});
}

bool isNamedLikePermutation(std::string_view name)
{
    return hasWord(name, {"perm", "permutation", "order", "map", "idx", "index", "indices",
                          "indexes", "ids", "list", "pivot", "pivots"});
}

} // namespace kwb
