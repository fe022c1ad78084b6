#include "control/watch/Replayer.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/studies/Studies.h"

#include <QEventLoop>
#include <QTimer>

namespace kwb {

Replayer::Replayer(const EngineConfig &config, const std::atomic<bool> &isCancelled)
    : m_engine(config), m_isCancelled(isCancelled)
{}

void Replayer::waitUntil(const std::function<bool()> &isDone)
{
    QTimer wakeUp;
    wakeUp.start(std::chrono::milliseconds(50));
    for (QEventLoop loop; !isDone(); loop.processEvents(QEventLoop::WaitForMoreEvents)) {
        if (m_isCancelled)
            throw ReplayCancelled();
    }
}

Device Replayer::deviceNamed(Api api, const std::string &name)
{
    if (!m_inventories.contains(api)) {
        const QObject scope;
        QObject::connect(&m_engine, &Engine::discovered, &scope,
                         [&](int, const Inventory &found) { m_inventories[api] = found; });
        m_engine.discover({}, {api});
        waitUntil([&] { return m_inventories.contains(api); });
    }
    const Inventory &inventory = m_inventories[api];
    if (inventory.devices.empty())
        throw InputError("{}", inventory.unavailable.empty() ? "No device was found."
                                                             : inventory.unavailable[0].reason);
    const Device *named = findNamed(inventory.devices, trimmed(name));
    return named ? *named : inventory.devices[0];
}

Signature Replayer::describe(const Scenario &scenario, const Device &device)
{
    std::optional<Reply> reply;
    const QObject scope;
    QObject::connect(&m_engine, &Engine::answered, &scope,
                     [&](int, const Reply &answer) { reply = answer; });
    const Describe request{device.index, resolveProgram(scenario, scenario.sources[0], device, 1),
                           scenario.body.launches[0].kernel.text};
    m_engine.ask(Task::forDevice(device, request), Pool::Main);
    waitUntil([&] { return reply.has_value(); });
    if (const auto *failure = std::get_if<Failure>(&*reply))
        throw InputError("{}", failure->findings[0].message);
    return std::get<Signature>(*reply);
}

Point Replayer::run(const Scenario &scenario, const Device &device, const MeasureOptions &options,
                    StudyKind kind)
{
    Setup setup{scenario, {device}, Range::parse(scenario.range.text), options};
    setup.options.samples = 1;
    setup.setKind(kind, true);
    Point point{.status = Status::Cancelled};
    bool hasFinished = false;
    const QObject scope;
    QObject::connect(&m_engine, &Engine::pointsFinished, &scope,
                     [&](int, const std::vector<SeriesPoint> &all) { point = all.back().point; });
    QObject::connect(&m_engine, &Engine::finished, &scope, [&] { hasFinished = true; });
    m_engine.start(makeStudy(std::move(setup)));
    waitUntil([&] { return hasFinished; });
    return point;
}

} // namespace kwb
