#include "Session.h"

#include "Terminal.h"

namespace kwb {

Session::Session(EngineConfig config) : m_engine(std::move(config))
{
    connect(&m_engine, &Engine::printed, this, [this](const QByteArray &text) {
        m_progress.clear();
        printMessage({text.data(), static_cast<std::size_t>(text.size())});
    });
    connect(&m_engine, &Engine::progressed, this,
            [this](int, const StudyProgress &progress) { m_progress.show(progress); });
    connect(&m_engine, &Engine::finished, &m_loop, &QEventLoop::quit);
    onInterrupt(*this, [this] {
        m_interrupted = true;
        m_performing ? m_engine.stop() : m_loop.quit();
    });
}

Inventory Session::discover(std::vector<Api> apis)
{
    Inventory found;
    const QObject scope;
    connect(&m_engine, &Engine::discovered, &scope, [&](const Inventory &inventory) {
        found = inventory;
        m_loop.quit();
    });
    m_engine.discover(std::move(apis));
    wait();
    return found;
}

Reply Session::ask(Task task)
{
    Reply answer;
    const QObject scope;
    connect(&m_engine, &Engine::answered, &scope, [&](int, const Reply &reply) {
        answer = reply;
        m_loop.quit();
    });
    m_engine.ask(std::move(task), Pool::Main);
    wait();
    return answer;
}

void Session::wait()
{
    m_loop.exec();
    if (m_interrupted)
        throw Interruption();
}

bool Session::perform(std::shared_ptr<Study> study,
                      const std::function<void(const std::vector<SeriesPoint> &)> &added)
{
    const QObject scope;
    connect(&m_engine, &Engine::pointsFinished, &scope,
            [&](int, const std::vector<SeriesPoint> &points) {
                m_progress.clear();
                added(points);
            });
    m_performing = true;
    m_engine.start(std::move(study));
    m_loop.exec();
    m_performing = false;
    m_progress.clear();
    return !m_interrupted;
}

} // namespace kwb
