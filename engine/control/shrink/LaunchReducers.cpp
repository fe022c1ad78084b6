#include "common/model/InputError.h"
#include "common/model/StepFormula.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/shrink/Reducers.h"
#include "control/shrink/Searches.h"

#include <charconv>

namespace kwb {
namespace {

constexpr int usualRefinements = 5;

/// The value of a text that is nothing but digits.
std::optional<std::int64_t> plainNumberIn(std::string_view text)
{
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// With two sources, the launches in the common body need not be those that run.
bool ownsLaunches(const ShrinkCase &shrunk)
{
    return std::ranges::all_of(shrunk.scenario.sources, [](const SourceSpec &source) {
        return source.overrides.launches.empty();
    });
}

/// Makes the buffers start as a run has left them.
void startFrom(ShrinkCase &shrunk, const Plan &plan, const std::vector<BufferContents> &snapshot)
{
    for (const auto &[name, data] : snapshot) {
        BufferSpec *buffer = findNamed(shrunk.body().buffers, name);
        if (!buffer || isGenerator(findNamed(plan.buffers, name)->fill.kind))
            continue;
        shrunk.setContents(*buffer, data);
    }
}

/// Leaves one step, whose arguments have the values that they had at `step`.
ShrinkCase withOnlyStep(ShrinkCase shrunk, const Device &device, std::int64_t step)
{
    Plan plan = resolve(shrunk.scenario, device, shrunk.n, Members::Apart);
    for (std::size_t i = 0; i < plan.launches.size() && ownsLaunches(shrunk); ++i) {
        for (std::size_t k = 0; k < plan.launches[i].arguments.size(); ++k) {
            Argument &argument = plan.launches[i].arguments[k];
            if (argument.stepFormulas.empty())
                continue;
            setStep(argument, step);
            const std::string values = joined(
                mapped(argument.values, [](const Number &each) { return toText(each); }), ", ");
            shrunk.body().launches[i].arguments[k].value = {
                argument.values.size() > 1 ? '{' + values + '}' : values};
        }
    }
    shrunk.scenario.steps = {};
    shrunk.scenario.swaps.clear();
    return shrunk;
}

/// Whether a candidate with another size is worth a run.
bool isSmaller(Oracle &oracle, const ShrinkCase &candidate, std::int64_t fewestItems)
{
    try {
        const Plan before = oracle.plan();
        const Plan after = candidate.planFor(oracle.probe().device());
        const auto sizeOf = [](const Plan &plan) {
            return std::pair(mostWorkItems(plan), plan.bytes());
        };
        return sizeOf(after) < sizeOf(before) &&
               mostWorkItems(after) >= std::min(fewestItems, mostWorkItems(before));
    } catch (const InputError &) {
        return false;
    }
}

/// Replaces the problem size `from` by `to` wherever the scenario has it as a number: in launches,
/// arguments and images, and as a factor of a buffer's count.
ShrinkCase rescaled(ShrinkCase shrunk, const Plan &plan, std::int64_t from, std::int64_t to)
{
    const auto replace = [&](UserText &entry) {
        if (plainNumberIn(entry.text) == from)
            entry = {std::to_string(to)};
    };
    int mostAxes = 1;
    for (std::size_t i = 0; i < plan.launches.size(); ++i) {
        LaunchSpec &launch = shrunk.body().launches[i];
        const LaunchPlan &before = plan.launches[i];
        pinSizes(launch, before);
        int axes = 0;
        for (int d = 0; d < before.dimensions; ++d) {
            if (ceilDiv(from, before.local[d]) != before.groups[d])
                continue;
            launch.size[d] = {std::to_string(to)};
            mostAxes = std::max(mostAxes, ++axes);
        }
        for (Binding &argument : launch.arguments)
            replace(argument.value);
    }
    for (BufferSpec &buffer : shrunk.body().buffers) {
        if (buffer.image && !buffer.file())
            std::ranges::for_each(buffer.image->size, replace);
        std::int64_t count = plainNumberIn(buffer.count.text).value_or(0);
        std::int64_t factor = 1;
        for (int axis = 0; axis < mostAxes && count > 0 && count % from == 0; ++axis) {
            count /= from;
            factor *= to;
        }
        if (count > 0 && count * factor != plainNumberIn(buffer.count.text))
            setCount(buffer, count * factor);
    }
    return shrunk;
}

/// The numbers that may be a problem size: the extents of launches, or arguments that were rounded
/// up to those.
std::set<std::int64_t, std::greater<>> fixedSizesOf(const ShrinkCase &shrunk, const Plan &plan)
{
    std::set<std::int64_t, std::greater<>> sizes;
    for (std::size_t i = 0; i < plan.launches.size(); ++i) {
        const LaunchSpec &launch = shrunk.body().launches[i];
        for (std::size_t d = 0; d < launch.size.size(); ++d) {
            if (!plainNumberIn(launch.size[d].text))
                continue;
            std::int64_t size = plan.launches[i].requested[d];
            for (const Binding &argument : launch.arguments) {
                const std::int64_t value = plainNumberIn(argument.value.text).value_or(0);
                if (value > 0 &&
                    ceilDiv(value, plan.launches[i].local[d]) == plan.launches[i].groups[d])
                    size = value;
            }
            sizes.insert(size);
        }
    }
    return sizes;
}

/// The best case with `count` work-items from `first` on along one axis of one launch.
ShrinkCase withItems(Oracle &oracle, std::size_t launch, int axis, std::int64_t first,
                     std::int64_t count, bool asOneGroup)
{
    ShrinkCase shrunk = oracle.best();
    LaunchPlan plan = oracle.plan().launches[launch];
    plan.offset[axis] = first;
    plan.requested[axis] = count;
    plan.local[axis] = asOneGroup ? count : plan.local[axis];
    pinSizes(shrunk.body().launches[launch], plan);
    return shrunk;
}

/// The first work-item of the fault along an axis, if the launch has that work-item.
std::optional<std::int64_t> faultyItem(const Oracle &oracle, const LaunchPlan &launch, int axis)
{
    const std::optional<Finding> &fault = oracle.sighting().fault;
    if (!fault || !fault->workItem || (*fault->workItem)[axis] < launch.offset[axis] ||
        (*fault->workItem)[axis] >= launch.globalEnd()[axis])
        return std::nullopt;
    return (*fault->workItem)[axis];
}

bool hasOffsets(Oracle &oracle)
{
    return std::ranges::all_of(oracle.probe().setup().devices,
                               [](const Device &device) { return device.api == Api::OpenCl; });
}

void reduceGroupsAlong(Oracle &oracle, std::size_t index, int axis, std::int64_t fewestItems)
{
    LaunchPlan launch = oracle.plan().launches[index];
    const std::int64_t side = launch.local[axis];
    const std::int64_t fewest =
        ceilDiv(fewestItems, volume(launch.global()) / launch.global()[axis] * side);
    const std::optional<std::int64_t> item = faultyItem(oracle, launch, axis);
    const std::int64_t needed = item ? (*item - launch.offset[axis]) / side + 1 : 1;
    const auto keeps = [&](std::int64_t first, std::int64_t groups) {
        return oracle.accepts(withItems(oracle, index, axis, first, groups * side, false),
                              Likeness::SameEvent);
    };
    lowerValue(std::max(fewest, needed), launch.groups[axis],
               fewestItems > 1 ? 0 : usualRefinements,
               [&](std::int64_t groups) { return keeps(launch.offset[axis], groups); });
    launch = oracle.plan().launches[index];
    if (const std::int64_t skipped = std::min(needed - 1, launch.groups[axis] - fewest);
        skipped > 0 && hasOffsets(oracle))
        keeps(launch.offset[axis] + skipped * side, launch.groups[axis] - skipped);
}

void reduceGroupSizeAlong(Oracle &oracle, std::size_t index, int axis)
{
    const LaunchPlan launch = oracle.plan().launches[index];
    if (launch.groups[axis] != 1 || launch.local[axis] == 1)
        return;
    const auto keeps = [&](std::int64_t first, std::int64_t count) {
        return oracle.accepts(withItems(oracle, index, axis, first, count, true),
                              Likeness::SameEvent);
    };
    const std::optional<std::int64_t> item = faultyItem(oracle, launch, axis);
    if (item > launch.offset[axis] && hasOffsets(oracle) && keeps(*item, 1))
        return;
    lowerValue(item ? *item - launch.offset[axis] + 1 : 1, launch.local[axis], usualRefinements,
               [&](std::int64_t count) { return keeps(launch.offset[axis], count); });
}

void forEachAxis(Oracle &oracle, const std::function<void(std::size_t, int)> &visit)
{
    const Plan plan = oracle.plan();
    for (std::size_t i = 0; i < plan.launches.size() && ownsLaunches(oracle.best()); ++i) {
        for (int d = plan.launches[i].dimensions; d-- > 0 && volume(plan.launches[i].groups) > 0;)
            visit(i, d);
    }
}

} // namespace

void reduceSteps(Oracle &oracle)
{
    const ShrinkCase base = oracle.best();
    const Plan plan = oracle.plan();
    const Device &device = oracle.probe().device();
    if (plan.steps.count == 1 || oracle.accepts(withOnlyStep(base, device, 0), Likeness::SameEvent))
        return;
    const auto keepsSteps = [&](std::int64_t count, Likeness likeness) {
        ShrinkCase candidate = base;
        candidate.scenario.steps = {std::to_string(count)};
        return oracle.accepts(std::move(candidate), likeness);
    };
    const Sighting &sighting = oracle.sighting();
    std::optional<std::int64_t> step = (sighting.fault ? sighting.fault : sighting.symptom)->step;
    if (!step) {
        lowerValue(1, plan.steps.count, usualRefinements,
                   [&](std::int64_t count) { return keepsSteps(count, Likeness::Similar); });
        step = oracle.plan().steps.count - 1;
    }
    ShrinkCase single = withOnlyStep(base, device, *step);
    startFrom(single, plan, oracle.probe().snapshot(plan, 0, step));
    if (!oracle.accepts(std::move(single), Likeness::SameEvent))
        keepsSteps(*step + 1, Likeness::Similar);
}

void reduceLaunches(Oracle &oracle)
{
    const ShrinkCase base = oracle.best();
    if (!ownsLaunches(base) || base.body().launches.size() == 1)
        return;
    // Deleting a launch may delete an initialisation, and only an instrument can tell.
    if (!oracle.goal().isUnchecked) {
        std::vector<CaseEdit> edits;
        for (std::size_t i = 0; i < base.body().launches.size(); ++i)
            edits.emplace_back([i](ShrinkCase &each) { each.body().launches[i].kernel = {}; });
        makeCaseEdits(oracle, edits, Likeness::Identical);
    } else {
        lowerValue(1, std::ssize(base.body().launches), usualRefinements, [&](std::int64_t count) {
            ShrinkCase candidate = base;
            candidate.body().launches.resize(count);
            return oracle.accepts(std::move(candidate), Likeness::Identical);
        });
    }
    const Plan plan = oracle.plan();
    const int last = static_cast<int>(plan.launches.size()) - 1;
    // A check computes its expected values from the initial contents, which must therefore stay.
    if (last == 0 || plan.steps.count > 1 || !plan.checks.empty())
        return;
    ShrinkCase single = oracle.best();
    const std::vector<BufferContents> snapshot = oracle.probe().snapshot(plan, last, std::nullopt);
    startFrom(single, plan, snapshot);
    single.body().launches = {single.body().launches.back()};
    if (!snapshot.empty())
        oracle.accepts(std::move(single), Likeness::Identical);
}

void reduceProblemSize(Oracle &oracle, std::int64_t fewestItems)
{
    const int refinements = fewestItems > 1 ? 0 : usualRefinements;
    const auto keeps = [&](ShrinkCase candidate) {
        return isSmaller(oracle, candidate, fewestItems) &&
               oracle.accepts(std::move(candidate), Likeness::Similar);
    };
    lowerValue(1, oracle.best().n, refinements, [&](std::int64_t n) {
        ShrinkCase candidate = oracle.best();
        candidate.n = n;
        return keeps(std::move(candidate));
    });
    // Which numbers belong together is a guess. If it is wrong, only an instrument would notice.
    if (!ownsLaunches(oracle.best()) || oracle.goal().isUnchecked)
        return;
    for (const std::int64_t size : fixedSizesOf(oracle.best(), oracle.plan())) {
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the best case will change.
        const ShrinkCase base = oracle.best();
        const Plan plan = oracle.plan();
        lowerValue(1, size, refinements,
                   [&](std::int64_t lower) { return keeps(rescaled(base, plan, size, lower)); });
    }
}

void reduceGroups(Oracle &oracle, std::int64_t fewestItems)
{
    forEachAxis(oracle, [&](std::size_t launch, int axis) {
        reduceGroupsAlong(oracle, launch, axis, fewestItems);
    });
}

void reduceGroupSizes(Oracle &oracle)
{
    forEachAxis(oracle,
                [&](std::size_t launch, int axis) { reduceGroupSizeAlong(oracle, launch, axis); });
}

} // namespace kwb
