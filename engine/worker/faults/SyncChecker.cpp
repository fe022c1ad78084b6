#include "worker/faults/SyncChecker.h"

#include "common/model/Text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

/// One of the two work-items in a race, or at two different barriers.
struct Participant {
    WorkItemId workItem;
    SourceLocation place;
    bool writes;
    bool isCopy;
};

/// The line of the other participant, unless that is the finding's own line or not the user's.
std::vector<RelatedLine> lineOfOther(const Participant &here, const Participant &there,
                                     std::string text)
{
    if (there.place == here.place || there.place.file.empty())
        return {};
    return {{there.place.file, there.place.line, std::move(text)}};
}

const char *raceAdvice(const Participant &here, const Participant &there, Race::Kind kind,
                       bool inLocalMemory)
{
    if (kind == Race::Kind::Unfenced)
        return inLocalMemory ? "Add CLK_LOCAL_MEM_FENCE to the barrier's flags."
                             : "Add CLK_GLOBAL_MEM_FENCE to the barrier's flags.";
    if (kind == Race::Kind::MayBeIntended)
        return "This is safe only if a stale value does no harm. Otherwise use atomics on both "
               "sides.";
    if (here.workItem.group != there.workItem.group)
        return "Barriers do not synchronise different work-groups. Use an atomic, write to a "
               "separate output buffer, or split the kernel into two launches.";
    if (here.isCopy || there.isCopy)
        return "An asynchronous copy may run at any time until it is waited for. Put a barrier "
               "between earlier accesses and the copy, and wait_group_events before later ones.";
    if (here.place == there.place)
        return "If the work-items update the same element, use an atomic. If each reads what a "
               "neighbour writes, put a barrier between the steps, even within a warp.";
    return "Put a barrier between the accesses. In a loop, put another between the iterations.";
}

FaultMessage describeRace(const Participant &here, const Participant &there, const Race &race,
                          bool inLocalMemory, const std::string &memoryName,
                          const LaunchPlan &launch)
{
    std::string why = "with no synchronisation between them.";
    if (race.kind == Race::Kind::Unfenced)
        why = fmt::format("and the barrier between them has no fence for {} memory.",
                          inLocalMemory ? "local" : "global");
    else if (race.kind == Race::Kind::SameValue)
        why += " With these inputs the write happens to store the value that is already there.";
    const char *verb = here.writes ? "Writes" : "Reads";
    if (here.isCopy)
        verb = here.writes ? "This copy writes" : "This copy reads";
    const std::string item = workItemText(there.workItem.globalId(launch));
    return {.message = fmt::format(
                "{} {}, which {}{} {} {}, {}", verb, memoryName,
                there.isCopy ? "an asynchronous copy" : "work-item " + item,
                here.workItem.group == there.workItem.group ? "" : " of another group",
                there.writes ? "writes" : "reads",
                here.place == there.place ? "here too" : "at " + there.place.text(here.place), why),
            .advice = raceAdvice(here, there, race.kind, inLocalMemory),
            .severity = race.severity,
            .related =
                lineOfOther(here, there,
                            fmt::format("{} {} {} here.",
                                        there.isCopy ? "An asynchronous copy" : "Work-item " + item,
                                        there.writes ? "writes" : "reads", memoryName))};
}

} // namespace

SyncChecker::SyncChecker(const LaunchPlan &launch, Api api, FaultLog &log,
                         std::function<SourceLocation(int)> locationOf)
    : m_launch(launch), m_api(api), m_log(log), m_locationOf(std::move(locationOf)),
      m_races(static_cast<int>(volume(launch.local)))
{}

void SyncChecker::access(const Access &access, const std::function<std::string()> &nameMemory)
{
    const std::optional<Race> race = m_races.access(access);
    if (!race)
        return;
    // On a device either access may come first, so a race is always reported at the later line.
    Participant here{access.workItem, m_locationOf(access.site), access.writes, access.isCopy};
    Participant there{race->workItem, m_locationOf(race->site), race->wrote, race->isCopy};
    if (here.place < there.place)
        std::swap(here, there);
    m_log.add(
        Fault::Race, here.place, here.workItem.globalId(m_launch),
        [&] {
            return describeRace(here, there, *race, access.inLocalMemory, nameMemory(), m_launch);
        },
        0, race->severity);
}

void SyncChecker::barrier(WorkItemId workItem, int site, Fences fences)
{
    m_races.barrier(workItem, fences);
    GroupBarriers &barriers = m_groupBarriers[workItem.group];
    barriers.reached.resize(volume(m_launch.local));
    const std::size_t number = barriers.reached.at(workItem.item)++;
    if (number == barriers.firstArrivals.size())
        barriers.firstArrivals.push_back({site, workItem.item, fences});
    const FirstArrival &first = barriers.firstArrivals[number];
    if (first.site == site && first.fences != fences)
        m_log.add(Fault::UndefinedBehaviour, m_locationOf(site), workItem.globalId(m_launch),
                  FaultMessage{"The work-items of a group pass different flags to this barrier.",
                               "Pass the same flags in every work-item."});
    if (first.site == site || std::exchange(barriers.diverged, true))
        return;

    Participant here{workItem, m_locationOf(site)};
    Participant there{{workItem.group, first.item}, m_locationOf(first.site)};
    if (there.place < here.place) // Report the earlier barrier, which some work-items skipped.
        std::swap(here, there);
    const std::string item = workItemText(there.workItem.globalId(m_launch));
    m_log.add(
        Fault::BarrierDivergence, here.place, here.workItem.globalId(m_launch),
        FaultMessage{
            .message = fmt::format(
                "Waits at this barrier while work-item {} of its group waits at another, at {}.",
                item, there.place.text(here.place)),
            .advice =
                "All work-items of a group must reach the same barriers in the same order. Move "
                "the barrier out of the branch, or make every work-item run the loop equally "
                "often.",
            .related = lineOfOther(here, there, "Work-item " + item + " waits at this barrier.")});
}

void SyncChecker::endGroup(std::int64_t group)
{
    m_races.endGroup(group);
    const auto node = m_groupBarriers.extract(group);
    if (!node || node.mapped().diverged)
        return;
    GroupBarriers &barriers = node.mapped();
    std::int64_t groupSize = 0;
    for (int item = 0; item < std::ssize(barriers.reached); ++item) {
        if (WorkItemId{group, item}.exists(m_launch))
            ++groupSize;
        else
            barriers.reached[item] = barriers.firstArrivals.size();
    }
    const auto fewest = std::ranges::min_element(barriers.reached);
    if (*fewest == barriers.firstArrivals.size())
        return;

    const WorkItemId absent{group, static_cast<int>(fewest - barriers.reached.begin())};
    const std::int64_t absentCount = std::ranges::count(barriers.reached, *fewest);
    FaultMessage message{
        fmt::format("{} of the group's {} work-items ended without reaching this barrier.",
                    digitGrouped(absentCount), digitGrouped(groupSize)),
        "Let every work-item reach the barrier: put the work inside an if, instead of returning "
        "early."};
    if (m_api == Api::Cuda) {
        message.message +=
            " Recent GPUs do not wait for threads that have exited; older ones may hang.";
        message.severity = Severity::Warning;
    }
    m_log.add(Fault::BarrierDivergence, m_locationOf(barriers.firstArrivals[*fewest].site),
              absent.globalId(m_launch), message);
}

} // namespace kwb
