#pragma once

#include "ProgressLine.h"
#include "control/session/Session.h"

namespace kwb {

/// Thrown when Ctrl+C arrives outside a study (a set of measurements, such as a run over a range of
/// sizes). During a study, Ctrl+C stops the study instead, so that its finished measurements are
/// kept.
struct Interruption : std::exception {
};

/// A Session for a terminal: each call waits for its result, and shows progress on stderr.
class BlockingSession : public Session
{
public:
    using PointHandler = std::function<void(const std::vector<SeriesPoint> &)>;

    /// Throws InputError.
    BlockingSession(const UserRequest &request, const std::filesystem::path &binFolder);

    /// Lists the devices of the machines that the --device selectors can refer to.
    Inventory discover(const std::vector<std::string> &selectors, const std::vector<Api> &apis);
    /// Lists the devices that the request may choose for `scenario`. Throws InputError if a machine
    /// is out of reach.
    Inventory discoverFor(const Scenario &scenario);
    /// Finds the devices for the open project, and waits until the project is prepared for them.
    void prepare();
    Reply waitForReply(Task task);
    /// Returns the set-up with its input files loaded. Throws InputError.
    Setup withInputs(Setup setup);
    /// Does slow work on data, with progress. Throws InputError.
    void waitForDataWork(DataThread::Work work);

    /// Carries out and stores a run. Calls `begun` once the devices' peak bandwidth and arithmetic
    /// rate have been looked up. After that, calls `added` for each batch of points (measurements
    /// at one size n each). Returns false if the run was interrupted.
    bool perform(Run &run, const std::function<void()> &begun, const PointHandler &added);
    /// Carries out a study that keeps its own results. Returns false if it was interrupted.
    bool perform(std::shared_ptr<Study> study);

private:
    void processEventsUntil(const std::function<bool()> &isDone);
    /// Like processEventsUntil(), but throws Interruption after Ctrl+C.
    void waitUntil(const std::function<bool()> &isDone);

    ProgressLine m_progress;
    bool m_mustSaveResults = false; ///< a study has begun, so Ctrl+C must not exit at once
    bool m_interrupted = false;
};

} // namespace kwb
