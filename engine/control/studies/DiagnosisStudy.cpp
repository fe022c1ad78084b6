#include "control/studies/DiagnosisStudy.h"

#include "common/model/InputError.h"
#include "control/scenario/Resolver.h"

namespace kwb {

std::optional<Task> DiagnosisStudy::next(const Seat & /*seat*/)
{
    while (m_series < std::ssize(m_setup.devices)) {
        if (m_examination) {
            if (std::optional<Task> task = m_examination->next())
                return task;
            finish(m_examination->result());
        } else if (m_plainRun) {
            return m_plainRun->task();
        } else {
            const Device &device = m_setup.devices[m_series];
            try {
                m_plainRun.emplace(
                    device,
                    Measure{device.index, resolve(m_setup.scenario, device, n()), m_setup.options});
            } catch (const InputError &error) {
                finish(impossiblePoint(n(), error));
            }
        }
    }
    return std::nullopt;
}

void DiagnosisStudy::report(const Seat & /*seat*/, Reply reply, Milliseconds wallTime)
{
    if (m_examination)
        return m_examination->report(std::move(reply), wallTime);
    std::optional<Point> point = m_plainRun->judge(std::move(reply));
    if (!point)
        return;
    const Status status = point->status;
    if (status == Status::BuildError || status == Status::LaunchError ||
        status == Status::OutOfMemory || status == Status::Cancelled)
        return finish(std::move(*point));
    m_examination.emplace(m_setup, m_setup.devices[m_series], m_plainRun->plan(), std::move(*point),
                          m_plainRun->culprit());
}

void DiagnosisStudy::finish(Point point)
{
    publish(m_series++, std::move(point));
    m_plainRun.reset();
    m_examination.reset();
}

void DiagnosisStudy::cancel()
{
    while (m_series < std::ssize(m_setup.devices))
        finish(m_examination ? m_examination->result() : Point{n(), Status::Cancelled});
}

StudyProgress DiagnosisStudy::progress(const Seat & /*seat*/, const Progress &worker,
                                       Milliseconds /*elapsed*/) const
{
    return {.series = m_series,
            .n = n(),
            .pointsDone = m_series,
            .pointsInAll = std::ssize(m_setup.devices),
            .worker = worker,
            .step = m_examination ? m_examination->activity() : ""};
}

} // namespace kwb
