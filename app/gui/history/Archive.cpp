#include "gui/history/Archive.h"

#include "common/model/InputError.h"
#include "control/scheduler/Handover.h"

namespace kwb {

Archive::Archive(const std::filesystem::path &file)
{
    m_history.emplace(file, [this](const std::string &text) { warn(text); });
    m_inbox.moveToThread(&m_thread);
    m_thread.start();
}

Archive::~Archive()
{
    endThreadOf(m_inbox, [this] { m_history.reset(); });
}

void Archive::warn(const std::string &text)
{
    handOver(*this, [this, text] { emit troubled(QString::fromStdString(text)); });
}

void Archive::post(const std::function<void()> &job)
{
    handOver(m_inbox, [this, job] {
        try {
            job();
        } catch (const InputError &error) {
            warn(error.what());
        }
    });
}

void Archive::begin(const Run &run,
                    const std::function<void(const std::vector<Series> &)> &withPeaks)
{
    post([this, run, withPeaks] {
        m_run = run;
        m_recording.emplace(*m_history, [this](const std::string &text) { warn(text); });
        m_recording->begin(m_run);
        handOver(*this, [withPeaks, series = m_run.series] { withPeaks(series); });
    });
}

void Archive::add(const std::vector<SeriesPoint> &points)
{
    post([this, points] { m_recording->add(m_run.add(points)); });
}

void Archive::end()
{
    post([this] {
        m_recording->end(std::exchange(m_run, {}));
        handOver(*this, [this] { emit changed(); });
    });
}

void Archive::list()
{
    post([this] { handOver(*this, [this, runs = m_history->list()] { emit listed(runs); }); });
}

void Archive::load(const std::string &id, const std::function<void(const Run &)> &loaded)
{
    post([this, id, loaded] {
        handOver(*this, [loaded, run = m_history->load(id)] { loaded(run); });
    });
}

void Archive::rename(const std::string &id, const std::string &name)
{
    post([this, id, name] {
        m_history->rename(id, name);
        handOver(*this, [this] { emit changed(); });
    });
}

void Archive::remove(const std::vector<std::string> &ids)
{
    post([this, ids] {
        for (const std::string &id : ids)
            m_history->remove(id);
        handOver(*this, [this] { emit changed(); });
    });
}

} // namespace kwb
