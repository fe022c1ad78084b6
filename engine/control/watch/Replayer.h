#pragma once

#include "control/scenario/Setup.h"
#include "control/scheduler/Engine.h"

#include <atomic>
#include <map>

namespace kwb {

/// Thrown by a Replayer that has been told to stop.
struct ReplayCancelled : std::exception {
};

/// Runs a saved launch in worker processes, and waits for the outcome. Nothing goes into the
/// history. Use it only on the thread that created it. The functions throw InputError.
class Replayer
{
public:
    Replayer(const EngineConfig &config, const std::atomic<bool> &isCancelled);

    /// The device of that name, or else the API's first.
    Device deviceNamed(Api api, const std::string &name);
    /// The signature of the scenario's kernel.
    Signature describe(const Scenario &scenario, const Device &device);
    /// Runs the scenario once.
    Point run(const Scenario &scenario, const Device &device, const MeasureOptions &options,
              StudyKind kind = StudyKind::Sweep);

private:
    void waitUntil(const std::function<bool()> &isDone);

    Engine m_engine;
    const std::atomic<bool> &m_isCancelled;
    std::map<Api, Inventory> m_inventories;
};

} // namespace kwb
