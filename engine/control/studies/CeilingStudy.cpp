#include "control/studies/CeilingStudy.h"

#include "common/model/InputError.h"
#include "control/scenario/Resolver.h"
#include "control/studies/Growth.h"

namespace kwb {

void raisePeaks(Peaks &peaks, const Series &series)
{
    // A peak is taken at the largest n, where caches help least and overhead hurts least.
    const Point *largest = largestTimed(series.points);
    if (!largest || largest->status != Status::Ok || largest->timing->kernel.count() <= 0)
        return;
    const auto raise = [&](std::optional<double> &peak, std::optional<std::int64_t> count) {
        if (count > 0)
            peak = std::max(peak.value_or(0),
                            static_cast<double>(*count) / largest->timing->kernel.count() / 1e6);
    };
    const WorkAmount &work = largest->work;
    const std::int64_t written = work.bytesWritten.value_or(0);
    const std::int64_t quarter = work.bytes.value_or(0) / 4;
    raise(written <= quarter       ? peaks.gigabytesPerSecond
          : written <= 3 * quarter ? peaks.copyGigabytesPerSecond
                                   : peaks.writeGigabytesPerSecond,
          work.bytes);
    raise(work.doubleOperations > 0 ? peaks.doubleGigaflops : peaks.gigaflops, work.operations);
}

bool CeilingStudy::isNeededFor(const Setup &setup)
{
    const Scenario &scenario = setup.scenario;
    const bool statesWork = !scenario.bytes.text.empty() || !scenario.operations.text.empty();
    return setup.kind == StudyKind::Profile ||
           (setup.kind == StudyKind::Sweep && statesWork && !scenario.isPeak);
}

CeilingStudy::CeilingStudy(const Catalog &catalog, const Setup &setup, std::vector<Peaks> known)
    : m_devices(setup.devices), m_peaks(std::move(known)),
      m_firstN(setup.range.values.empty() ? 0 : setup.range.values.front())
{
    const bool isProfile = setup.kind == StudyKind::Profile;
    const bool needsBandwidth = isProfile || !setup.scenario.bytes.text.empty();
    const bool needsArithmetic = isProfile || !setup.scenario.operations.text.empty();
    m_peaks.resize(m_devices.size());
    for (int device = 0; device < std::ssize(m_devices); ++device) {
        const Peaks &peaks = m_peaks[device];
        if (needsBandwidth && !peaks.gigabytesPerSecond)
            add(catalog, "peak/bandwidth", device);
        if (needsBandwidth && !peaks.writeGigabytesPerSecond)
            add(catalog, "peak/write", device);
        if (needsBandwidth && !peaks.copyGigabytesPerSecond)
            add(catalog, "peak/copy", device);
        if (needsArithmetic && !peaks.gigaflops)
            add(catalog, "peak/flops", device);
        if (needsArithmetic && !peaks.doubleGigaflops && m_devices[device].hasDouble)
            add(catalog, "peak/double-flops", device);
    }
}

void CeilingStudy::add(const Catalog &catalog, const char *scenario, int device)
{
    try {
        const Device &target = m_devices[device];
        Setup setup{catalog.open(scenario), {target}};
        std::int64_t n = Range::parse(setup.scenario.range.text).lastGiven();
        const std::int64_t room = std::min(target.memoryBytes / 4, target.maxBufferBytes);
        while (n > 1 && resolve(setup.scenario, target, n).bytes() > room)
            n /= 2;
        setup.range = {{n}};
        m_pending.push_back({device, std::make_shared<Sweep>(std::move(setup))});
    } catch (const InputError &) { // NOLINT(bugprone-empty-catch): the ceiling stays unknown
    }
}

std::optional<Task> CeilingStudy::next(const WorkerSlot &workerSlot)
{
    for (; !m_pending.empty(); m_pending.pop_front()) {
        const Measurement &current = m_pending.front();
        if (std::optional<Task> task = current.sweep->next(workerSlot))
            return task;
        Series &series = m_measured.emplace_back(Series{m_devices[current.device]});
        for (SeriesPoint &finished : current.sweep->takeFinished())
            series.points.push_back(std::move(finished.point));
        raisePeaks(m_peaks[current.device], series);
    }
    return std::nullopt;
}

void CeilingStudy::report(const WorkerSlot &workerSlot, Reply reply, Milliseconds wallTime)
{
    m_pending.front().sweep->report(workerSlot, std::move(reply), wallTime);
}

StudyProgress CeilingStudy::progress(const WorkerSlot & /*workerSlot*/, const Progress &worker,
                                     Milliseconds /*elapsed*/) const
{
    return {.n = m_firstN,
            .worker = worker,
            .step = "measuring the device's ceilings, once (" + std::to_string(m_pending.size()) +
                    " to go)"};
}

} // namespace kwb
