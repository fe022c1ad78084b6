#include "control/studies/DiagnosisStudy.h"

#include "common/model/InputError.h"
#include "control/scenario/Resolver.h"

namespace kwb {

std::optional<Task> DiagnosisStudy::next(const WorkerSlot & /*slot*/)
{
    while (m_series < std::ssize(m_setup.devices)) {
        if (m_passes) {
            if (std::optional<Task> task = m_passes->next())
                return task;
            endDiagnosis(m_passes->result());
        } else if (m_plainRun) {
            return m_plainRun->task();
        } else if (std::optional<Task> trial = m_search ? m_search->next() : std::nullopt) {
            return trial;
        } else if (m_search && !m_search->wantsDiagnosis()) {
            finish(m_search->result());
        } else {
            startPlainRun();
        }
    }
    return std::nullopt;
}

void DiagnosisStudy::startPlainRun()
{
    try {
        const Scenario &scenario = m_search ? m_search->scenario() : m_setup.scenario;
        m_plainRun.emplace(
            device(), Measure{device().index, resolve(scenario, device(), n()), m_setup.options});
    } catch (const InputError &error) {
        endDiagnosis(unresolvablePoint(n(), error));
    }
}

void DiagnosisStudy::report(const WorkerSlot & /*slot*/, Reply reply, Milliseconds wallTime)
{
    if (m_passes)
        return m_passes->report(std::move(reply), wallTime);
    if (!m_plainRun)
        return m_search->report(std::move(reply), wallTime);
    std::optional<Point> point = m_plainRun->handleReply(std::move(reply));
    if (!point)
        return;
    const Status status = point->status;
    if (status == Status::BuildError || status == Status::LaunchError ||
        status == Status::OutOfMemory || status >= Status::Skipped)
        return endDiagnosis(std::move(*point));
    // A diagnosis that is repeated with other guessed arguments gets the time that the earlier ones
    // left over, but at least a third of the budget.
    const Milliseconds time = std::max(m_setup.budget.time - m_passTime, m_setup.budget.time / 3);
    m_passes.emplace(m_setup, device(), m_plainRun->plan(), time, std::move(*point),
                     m_plainRun->hungGroup());
}

void DiagnosisStudy::endDiagnosis(Point point)
{
    const Milliseconds spent = m_passes ? m_passes->timeSpent() : Milliseconds();
    m_passTime += spent;
    m_plainRun.reset();
    m_passes.reset();
    if (!usesGuesses(m_setup.scenario))
        return finish(std::move(point));
    if (!m_search)
        m_search.emplace(m_setup, device());
    m_search->takeDiagnosis(std::move(point), spent);
}

void DiagnosisStudy::finish(Point point)
{
    publish(m_series++, std::move(point));
    if (m_search)
        m_bestGuess = m_search->scenario();
    m_search.reset();
    m_passTime = {};
}

void DiagnosisStudy::cancel()
{
    while (m_series < std::ssize(m_setup.devices)) {
        endDiagnosis(m_passes ? m_passes->result() : Point{n(), Status::Cancelled});
        if (m_search)
            finish(m_search->result());
    }
}

StudyProgress DiagnosisStudy::progress(const WorkerSlot & /*slot*/, const Progress &worker,
                                       Milliseconds /*elapsed*/) const
{
    return {.series = m_series,
            .n = n(),
            .pointsDone = m_series,
            .totalPoints = std::ssize(m_setup.devices),
            .worker = worker,
            .step = m_passes                  ? m_passes->activity()
                    : m_plainRun || !m_search ? ""
                    : m_search->isStressing() ? "with harsher data"
                                              : "trying other guesses"};
}

} // namespace kwb
