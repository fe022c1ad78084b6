#pragma once

#include "control/session/DataThread.h"
#include "control/session/RunInputs.h"

namespace kwb {

/// Loads the input files of the shown run in the background, for the panels that run a point again
/// to show its buffers or its code.
class ShownRunInputs : public QObject
{
    Q_OBJECT

public:
    explicit ShownRunInputs(InputFolder kept) : m_kept(std::move(kept)) {}

    /// Gives its inputs to a set-up that repeats a part of the open run `runIndex`. Throws
    /// InputError if they are lost, or are still being read. In the latter case, ready() follows.
    void attachTo(Setup &setup, int runIndex);

signals:
    void ready();

private:
    void load(const Setup &setup);

    InputFolder m_kept;
    std::pair<int, std::string> m_key{-1, ""}; ///< the run's index and the device's id
    Scenario m_loaded;
    std::string m_problem;
    DataThread m_thread;
};

} // namespace kwb
