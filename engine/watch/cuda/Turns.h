#pragma once

#include "watch/cuda/CudaCalls.h"

#include <condition_variable>
#include <functional>
#include <list>

namespace kwb {

/// The driver's number for a stream, which is unique in the process.
using StreamId = unsigned long long;

/// Lets the checked launches of a context, and the calls that free memory, run one at a time and in
/// the order of their arrival. The holder may be waiting for a kernel that in turn waits for one of
/// the others, so it can allow them to pass unchecked. Any thread may end a turn.
class Turns
{
public:
    /// Waits for the turn. Returns false if the caller has to go on without it. `stream` is that of
    /// a launch, and empty for other calls.
    bool take(std::optional<StreamId> stream);
    void end();

    /// Lets launches in other streams than `stream` pass at once, and all else from `time` on.
    /// No one passes once `isOver` holds, since the turn is then about to end.
    void letPass(std::optional<StreamId> stream, Clock::time_point time,
                 std::function<bool()> isOver = {});
    /// Takes back letPass(). Returns when the holder or the last who had to wait for `time` went
    /// on.
    Clock::time_point stopPassing();
    /// Waits until the turn has ended, if a launch has it.
    void awaitLaunch();

private:
    struct Passing {
        std::optional<StreamId> stream;
        Clock::time_point time;
        std::function<bool()> isOver;
    };

    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::list<std::optional<StreamId>> m_queue; ///< the first has the turn
    std::uint64_t m_endedTurns = 0;
    std::optional<Passing> m_passing;
    Clock::time_point m_lastRelease;
};

} // namespace kwb
