#include "worker/faults/RaceDetector.h"

namespace kwb {
namespace {

constexpr int warpSize = 32;

} // namespace

RaceDetector::Group &RaceDetector::groupOf(Actor actor)
{
    Group &group = m_groups[actor.group];
    group.epochs.resize(m_groupSize);
    return group;
}

void RaceDetector::barrier(Actor actor)
{
    Epoch &epoch = groupOf(actor).epochs.at(actor.item);
    epoch = {epoch.barriers + 1};
}

void RaceDetector::warpBarrier(Actor actor)
{
    ++groupOf(actor).epochs.at(actor.item).warpBarriers;
}

void RaceDetector::fence(Actor actor)
{
    groupOf(actor).hasFenced = true;
}

std::int64_t RaceDetector::bytes() const
{
    constexpr std::size_t perNode = 32;
    return static_cast<std::int64_t>(m_global.size() * (sizeof(Shadow::value_type) + perNode));
}

std::optional<Race> RaceDetector::access(const Access &access)
{
    Group &group = groupOf(access.actor);
    if (access.isAtomic || (access.isVolatile && !access.inLocalMemory)) {
        group.hasLooked = group.hasLooked || access.isAtomic || !access.writes;
        if (access.writes && group.hasFenced)
            m_signalled.insert(access.actor.group);
    }

    Shadow &shadow = access.inLocalMemory ? group.local : m_global;
    Record now{access.actor.group,
               group.epochs.at(access.actor.item),
               access.site,
               static_cast<std::uint16_t>(access.actor.item),
               0,
               access.isAtomic,
               access.isVolatile};
    std::optional<Race> first;
    const std::uint64_t end = access.address + access.size;
    for (std::uint64_t at = access.address; at < end; at = (at | 3) + 1) {
        const std::uint64_t count = std::min(end - at, 4 - at % 4);
        now.bytes = static_cast<std::uint8_t>(((1U << count) - 1) << at % 4);
        const auto race =
            accessWord(shadow[at / 4 / pageWords][at / 4 % pageWords], now, access, group);
        first = first ? first : race;
    }
    return first;
}

bool RaceDetector::clash(const Record &before, const Record &now, const Group &group) const
{
    if ((before.bytes & now.bytes) == 0 || (before.isAtomic && now.isAtomic))
        return false;
    if (before.group == now.group) {
        if (before.item == now.item || before.epoch.barriers != now.epoch.barriers)
            return false;
        if (before.item / warpSize == now.item / warpSize &&
            before.epoch.warpBarriers != now.epoch.warpBarriers)
            return false;
    }
    return !group.hasLooked || !m_signalled.contains(before.group);
}

std::optional<Race> RaceDetector::accessWord(Word &word, const Record &now, const Access &access,
                                             const Group &group)
{
    std::optional<Race> race;
    const auto found = [&](const Record &before, bool wrote) {
        const bool signals =
            (before.isAtomic || before.isVolatile) && (now.isAtomic || now.isVolatile);
        const bool peeks = wrote != access.writes && (wrote ? before.isAtomic : now.isAtomic);
        const bool global = !access.inLocalMemory;
        // The flag of a protocol with fences is read before it is written, as a matter of course.
        if (!(global && signals && (group.hasFenced || m_signalled.contains(before.group))))
            race =
                Race{{before.group, before.item}, before.site, wrote, global && (signals || peeks)};
    };

    const bool unordered = clash(word.write, now, group);
    if (!access.writes) {
        if (unordered && word.changed)
            found(word.write, true);
        const Record &last = word.reads[0];
        if (last.group != now.group || last.item != now.item)
            word.reads[1] = last;
        word.reads[0] = now;
        return race;
    }

    const bool same = !now.isAtomic && !word.write.isAtomic && word.value == access.value;
    for (const Record &read : word.reads) {
        if (access.changes && clash(read, now, group))
            found(read, false);
    }
    if (unordered && !same && (access.changes || word.changed))
        found(word.write, true);
    // A write that changes nothing must not hide the one that did.
    if (access.changes || word.write.bytes == 0 || !word.changed) {
        word.write = now;
        word.value = access.value;
        word.changed = access.changes;
    }
    return race;
}

} // namespace kwb
