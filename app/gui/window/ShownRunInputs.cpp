#include "gui/window/ShownRunInputs.h"

#include "common/model/InputError.h"

#include <algorithm>

namespace kwb {

void ShownRunInputs::attachTo(Setup &setup, int runIndex)
{
    if (!hasInputs(setup.scenario))
        return;
    const std::pair key(runIndex, setup.devices[0].id());
    const bool hasChanged = !std::ranges::all_of(
        m_loaded.inputs, [](const auto &input) { return input.second->isIntact(); });
    if (std::exchange(m_key, key) != key || hasChanged)
        load(setup);
    if (!m_problem.empty())
        throw InputError("{}", m_problem);
    setup.scenario.inputs = m_loaded.inputs;
    setup.scenario.arrays = m_loaded.arrays;
}

void ShownRunInputs::load(const Setup &setup)
{
    m_loaded = {};
    m_problem = "Reading the run's data files…";
    const auto loading = std::make_shared<Setup>(setup);
    m_thread.start(
        [loading, kept = m_kept](const auto &watcher) { loadInputs(*loading, kept, watcher); },
        [this, loading](const DataThread::Outcome &outcome) {
            m_problem = outcome.error;
            if (m_problem.empty())
                m_loaded = loading->scenario;
            emit ready();
        });
}

} // namespace kwb
