#pragma once

#include "worker/faults/Actor.h"

#include <unordered_map>
#include <unordered_set>

namespace kwb {

struct Access {
    Actor actor;
    int site = 0;
    std::uint64_t address = 0;
    int size = 0;
    bool inLocalMemory = false;
    bool writes = false;
    bool isAtomic = false;
    bool isVolatile = false;
    bool changes = false;    ///< a write that leaves memory other than it was
    std::uint32_t value = 0; ///< a hash of what is written
};

/// The earlier of two accesses that nothing puts in order.
struct Race {
    Actor actor;
    int site = 0;
    bool wrote = false;
    /// Of a kind that kernels often mean: a look at a global value that atomics update, or a flag.
    bool mayBeMeant = false;
};

/// Finds data races within one launch, from its accesses in any order in which they could have
/// happened.
///
/// Two accesses by one group are in order if a barrier lies between them. Any two are if the first
/// one's group has fenced and then signalled, and the second one's has looked at a signal. Writes
/// of the same value, and writes that change nothing, do no harm. Only the last write and two reads
/// of each word are kept, which may hide a race but never invents one.
class RaceDetector
{
public:
    explicit RaceDetector(int groupSize) : m_groupSize(groupSize) {}

    std::optional<Race> access(const Access &access);
    void barrier(Actor actor);
    void warpBarrier(Actor actor);
    void fence(Actor actor);
    void endGroup(std::int64_t group) { m_groups.erase(group); }

    /// That it holds for global memory.
    std::int64_t bytes() const;

private:
    struct Epoch {
        std::uint32_t barriers = 0;
        std::uint16_t warpBarriers = 0; ///< since the last barrier
    };

    struct Record {
        std::int64_t group = 0;
        Epoch epoch;
        int site = 0;
        std::uint16_t item = 0;
        std::uint8_t bytes = 0; ///< a bit for each of the word's; 0 if there is no record
        bool isAtomic : 1 = false;
        bool isVolatile : 1 = false;
    };

    struct Word {
        Record write;
        std::array<Record, 2> reads;
        std::uint32_t value = 0;
        bool changed = false;
    };

    static constexpr std::size_t pageWords = 16;
    using Shadow = std::unordered_map<std::uint64_t, std::array<Word, pageWords>>;

    struct Group {
        std::vector<Epoch> epochs;
        Shadow local;
        bool hasFenced = false;
        bool hasLooked = false;
    };

    Group &groupOf(Actor actor);
    bool clash(const Record &before, const Record &now, const Group &group) const;
    std::optional<Race> accessWord(Word &word, const Record &now, const Access &access,
                                   const Group &group);

    int m_groupSize;
    Shadow m_global;
    std::unordered_map<std::int64_t, Group> m_groups;
    std::unordered_set<std::int64_t> m_signalled;
};

} // namespace kwb
