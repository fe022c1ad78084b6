#pragma once

#include "watch/core/Suspects.h"

#include <span>
#include <stdexcept>
#include <thread>

namespace kwb {

/// Thrown if a launch cannot be saved. The text ends a sentence, as in "it uses a pipe".
struct CannotSave : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// How a launch treats one of the regions in its record.
struct RegionUse {
    Suspects *suspects = nullptr; ///< null if the launch cannot write the region

    /// Records that the launch can write the region through a parameter. If parameters of different
    /// types lead into one region, neither type holds for all of it, and `untyped` is used.
    void addWriter(Suspects &ofParameter, Suspects &untyped)
    {
        if (!suspects)
            suspects = &ofParameter;
        else if (!suspects->isDeclaredLike(ofParameter))
            suspects = &untyped;
    }
};

/// How the wait for a launch ended.
struct Completion {
    enum class State { Finished, Failed, Running };

    State state = State::Finished;
    std::string error; ///< the driver's name for a failure
};

/// Paces a loop that has polled a GPU for `elapsed`. It spins at first, as the drivers do, and then
/// sleeps for a small share of that time.
inline void pauseAfter(Clock::duration elapsed)
{
    using std::chrono::milliseconds;
    if (elapsed > milliseconds(5))
        std::this_thread::sleep_for(std::min<Clock::duration>(elapsed / 32, milliseconds(5)));
}

/// One launch in progress, with the steps that Catcher needs from an API. The steps are called in
/// this order. They throw CannotSave or std::system_error, and must then leave the program's own
/// work as it was.
class ObservedLaunch
{
public:
    virtual ~ObservedLaunch() = default;

    /// Whether the launch may wait for something that the program does only later, so that waiting
    /// for it could deadlock. Returns the reason as a sentence, or nothing.
    virtual const char *whyNotAwaitable() = 0;
    /// Fills in the launch's sizes, arguments and regions, and a use for each region.
    virtual void describe(bool thoroughly) = 0;
    /// Copies the regions within the device, ahead of the launch.
    virtual void keepCopies() = 0;
    /// If a crash would take the copies with it, tries to put them into files now, and sets the
    /// record's file names. Returns whether the engine has to be told before the launch starts.
    virtual bool prepareForCrash() = 0;

    /// Enqueues the scan of these regions, after the program has enqueued the launch.
    virtual void enqueueScans(std::span<const int> regions) = 0;
    /// Waits until the launch and the scans have ended, or the launch has run for `limit`.
    virtual Completion await(std::chrono::nanoseconds limit) = 0;
    /// The result of each scan, after the launch has finished.
    virtual std::vector<std::uint32_t> scanResults() = 0;

    /// Writes the program and the copies to files of their own, and names them in the record. The
    /// launch may be running, or may have failed.
    virtual void saveInputs(Completion::State state) = 0;
    /// Writes what a region holds after the launch, and returns the file's name.
    virtual std::string saveResult(int region) = 0;
    /// Records that the launch may have changed its writable regions, or any memory at all.
    virtual void markWritten(bool everything) = 0;

    LaunchRecord record;
    std::vector<RegionUse> uses;
};

} // namespace kwb
