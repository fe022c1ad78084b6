#include "control/session/DataThread.h"

#include "common/model/InputError.h"
#include "common/model/Units.h"
#include "control/scheduler/ThreadPosting.h"

namespace kwb {
namespace {

constexpr Milliseconds dataProgressInterval{100};

/// Ends the work from within its watcher.
struct WorkStopped : std::exception {
};

DataThread::Outcome stoppedOutcome()
{
    return {"the work on the data files was stopped", true};
}

} // namespace

void DataThread::start(Work work, Completion done)
{
    m_thread = {}; // Waits for earlier work to stop.
    m_thread = std::jthread([this, task = std::move(work), completion = std::move(done),
                             number = ++m_workCount](const std::stop_token &stop) {
        postToThread(*this, [this, completion, number, stop, outcome = perform(task, stop)] {
            if (number != m_workCount)
                return;
            // A stop that came after the work's last step must still prevent what follows the work.
            completion(stop.stop_requested() ? stoppedOutcome() : outcome);
        });
    });
}

DataThread::Outcome DataThread::perform(const Work &work, const std::stop_token &stop)
{
    Clock::time_point lastReport = Clock::now();
    try {
        work([&](const DataProgress &progress) {
            if (stop.stop_requested())
                throw WorkStopped();
            if (Clock::now() - lastReport < dataProgressInterval)
                return;
            lastReport = Clock::now();
            postCall(*this, &DataThread::progressed, progress);
        });
    } catch (const WorkStopped &) {
        return stoppedOutcome();
    } catch (const std::exception &error) {
        return {error.what()};
    }
    return {};
}

} // namespace kwb
