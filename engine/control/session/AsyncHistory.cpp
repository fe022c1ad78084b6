#include "control/session/AsyncHistory.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "control/results/Summary.h"
#include "control/scheduler/ThreadPosting.h"
#include "control/studies/Sweep.h"

namespace kwb {

AsyncHistory::AsyncHistory(const std::filesystem::path &file) : m_inputFolder(file)
{
    m_history.emplace(file, [this](const std::string &text) { warn(text); });
    m_threadContext.moveToThread(&m_thread);
    m_thread.start();
}

AsyncHistory::~AsyncHistory()
{
    endThreadOf(m_threadContext, [this] { m_history.reset(); });
}

void AsyncHistory::warn(const std::string &text)
{
    postToThread(*this, [this, text] { emit warningRaised(QString::fromStdString(text)); });
}

void AsyncHistory::post(std::function<void()> job)
{
    postToThread(m_threadContext, [this, task = std::move(job)] {
        try {
            task();
        } catch (const InputError &error) {
            warn(error.what());
        }
    });
}

void AsyncHistory::record(const std::function<void()> &write)
{
    try {
        if (!m_recordingFailed)
            write();
    } catch (const InputError &error) {
        m_recordingFailed = true;
        m_history->abandon();
        warn(fmt::format("This run goes on, but is not kept in the history from here: {}.",
                         error.what()));
    }
}

void AsyncHistory::begin(const Run &run,
                         const std::function<void(const std::vector<Series> &, bool)> &withPeaks)
{
    // A tuning run can have 10,000 series (curves) per device, which are slow to copy. They can be
    // derived from the set-up, so the history's thread lists them itself, and drops them once they
    // are stored.
    post([this, start = Run{run.id, run.setup, {}, run.name, run.created}, withPeaks]() mutable {
        m_recordedRunId = start.id;
        m_recordingFailed = false;
        start.series = seriesOf(start.setup);
        record([&] { m_history->begin(start); });
        postToThread(*this, [withPeaks, series = std::move(start.series),
                             isRecorded = !m_recordingFailed] { withPeaks(series, isRecorded); });
    });
}

void AsyncHistory::add(std::vector<IndexedPoint> points, const std::function<void()> &done)
{
    post([this, added = std::move(points), done] {
        record([&] { m_history->add(m_recordedRunId, added); });
        postToThread(*this, done);
    });
}

void AsyncHistory::end(const Run &run)
{
    const bool measuredPeaks = run.setup.scenario.isPeak && run.setup.kind == StudyKind::Sweep;
    const bool wasStopped = std::ranges::any_of(run.series, [](const Series &series) {
        return contains(series.points, Status::Cancelled, &Point::status);
    });
    post([this, summary = (wasStopped ? "Stopped. " : "") + summariesOf(run).at(0).text,
          peakSeries = measuredPeaks ? run.series : std::vector<Series>()] {
        record([&] { m_history->end(m_recordedRunId, summary, peakSeries); });
        postToThread(*this, [this] { emit changed(); });
    });
}

void AsyncHistory::findPeaks(const std::vector<Device> &devices,
                             const std::function<void(const std::vector<Peaks> &)> &found)
{
    post([this, devices, found] {
        std::vector<Peaks> peaks;
        try {
            for (const Device &device : devices)
                peaks.push_back(m_history->peaksOf(device));
        } catch (const InputError &) { // NOLINT(bugprone-empty-catch): begin() will report it
        }
        postToThread(*this, [found, peaks] { found(peaks); });
    });
}

void AsyncHistory::keepPeaks(const std::vector<Series> &peakSeries)
{
    post([this, peakSeries] { m_history->keepPeaks(peakSeries); });
}

void AsyncHistory::list()
{
    post([this] {
        postToThread(*this, [this, runs = m_history->list(), bytes = m_inputFolder.bytes()] {
            emit listed(runs, bytes);
        });
    });
}

void AsyncHistory::load(const std::string &id, const std::function<void(const Run &)> &loaded)
{
    post([this, id, loaded] {
        postToThread(*this, [loaded, run = m_history->load(id)] { loaded(run); });
    });
}

void AsyncHistory::rename(const std::string &id, const std::string &name)
{
    post([this, id, name] {
        m_history->rename(id, name);
        postToThread(*this, [this] { emit changed(); });
    });
}

void AsyncHistory::remove(const std::vector<std::string> &ids)
{
    post([this, ids] {
        m_history->remove(ids);
        postToThread(*this, [this] { emit changed(); });
    });
}

void AsyncHistory::freeInputs(const std::vector<std::string> &ids,
                              const std::function<void(std::int64_t)> &freed)
{
    post([this, ids, freed] {
        postToThread(*this, [this, freed, bytes = m_history->freeInputs(ids)] {
            freed(bytes);
            emit changed();
        });
    });
}

} // namespace kwb
