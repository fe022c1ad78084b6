#include "worker/viewing/WriterSearch.h"

#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "worker/diagnosis/Locator.h"
#include "worker/execution/WorkError.h"

namespace kwb {
namespace {

constexpr Milliseconds writerSearchTime{10'000};

WriterAnswer unknownWriter(std::string why)
{
    return {.whyUnknown = std::move(why)};
}

} // namespace

WriterSearch::WriterSearch(Context &context, Monitor &monitor, const Plan &plan,
                           const MeasureOptions &options, const KernelStores &stores)
    : m_context(context), m_monitor(monitor), m_plan(plan), m_options(options), m_stores(stores)
{}

WriterAnswer WriterSearch::find(const BufferSet::Buffer &buffer, std::int64_t index) const
{
    if (m_plan.steps.count > 1)
        return unknownWriter("In a run of several time steps, only a diagnosis finds a work-item.");
    const Target target{buffer.name, index, DeviceRange::of(buffer, index).read()};

    // A store shows only if it changes the element. A buffer that no kernel reads can be given
    // another fill for that.
    Plan plan = m_plan;
    std::string initial(target.bytes.size(), '\0');
    buffer.filler->write(index, initial);
    if (initial == target.bytes) {
        if (!m_stores.isOnlyWritten(buffer.plan))
            return unknownWriter("It still has its initial value, so no write to it can be seen.");
        if (!isGenerator(buffer.plan.fill.kind))
            findNamed(plan.buffers, buffer.name)->fill = {.values = {std::int64_t{90}}};
    }

    WriterAnswer answer;
    try {
        answer = findGroups(plan, target);
        if (answer.groups && answer.groups->count == 1 &&
            (m_stores.ignoresGroups() || volume(plan.launches[answer.groups->launch].local) == 1))
            answer.workItem = findWorkItem(plan, target, *answer.groups);
    } catch (const WorkError &error) {
        answer.whyUnknown = std::string("The search for its writer failed. ") + error.what();
    }
    if (!answer.groups)
        return answer;
    const StoreSites sites = m_stores.sites(m_plan.launches[answer.groups->launch], buffer.plan);
    if (sites.isComplete && sites.lines.size() == 1)
        std::tie(answer.file, answer.line) = *sites.lines.begin();
    return answer;
}

WriterAnswer WriterSearch::findGroups(const Plan &plan, const Target &target) const
{
    GroupRunner runner(m_context, m_monitor, plan, m_options, GroupRunner::Bounds::AsPlanned);
    const int launches = static_cast<int>(plan.launches.size());
    runner.runBefore(launches);
    const DeviceRange watched = DeviceRange::of(runner.buffers()[target.buffer], target.index);
    if (watched.read() != target.bytes)
        return unknownWriter("Its value differs from run to run, so its writer cannot be found.");
    const TimeBudget budget(writerSearchTime);
    if (const auto groups = findWriter(runner, watched, launches - 1, 0, budget))
        return {groups};
    return unknownWriter(budget.isSpent()
                             ? "Its writer was not found within " + timeText(writerSearchTime) + '.'
                             : "No work-group gave it this value when the groups ran in order.");
}

std::optional<Extent> WriterSearch::findWorkItem(Plan plan, const Target &target,
                                                 const GroupSpan &group) const
{
    const LaunchPlan &launch = m_plan.launches[group.launch];
    const Extent origin = pixelAt({.size = launch.groups}, group.first);
    const Extent all = launch.global();
    LaunchPlan &singly = plan.launches[group.launch];
    singly.groups = singly.requested = all;
    singly.local = {1, 1, 1};
    singly.partialGroups = false;

    GroupRunner runner(m_context, m_monitor, plan, m_options, GroupRunner::Bounds::AsPlanned);
    runner.runBefore(group.launch);
    const DeviceRange watched = DeviceRange::of(runner.buffers()[target.buffer], target.index);
    if (!runner.isChunkable(group.launch) || watched.read() == target.bytes)
        return std::nullopt;
    const TimeBudget budget(writerSearchTime);
    for (std::int64_t item = 0; item < volume(launch.local) && !budget.isSpent(); ++item) {
        Extent id = pixelAt({.size = launch.local}, item);
        for (std::size_t axis = 0; axis < id.size(); ++axis)
            id[axis] += origin[axis] * launch.local[axis];
        if (!std::ranges::equal(id, all, std::less()))
            continue;
        runner.run({group.launch, id[0] + all[0] * (id[1] + all[1] * id[2]), 1});
        if (watched.read() == target.bytes)
            return Extent{id[0] + launch.offset[0], id[1] + launch.offset[1],
                          id[2] + launch.offset[2]};
    }
    return std::nullopt;
}

} // namespace kwb
