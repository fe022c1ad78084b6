#include "watch/core/Reporter.h"

#include "common/symbols/KernelNames.h"

#include <algorithm>
#include <thread>

namespace kwb {
namespace {

/// The process's reporter, made on first use.
struct ReporterSlot {
    std::once_flag once;
    Reporter *reporter = nullptr;
};

} // namespace

Reporter *Reporter::instance(Api api)
{
    auto &slot = ofThisProcess<ReporterSlot>();
    std::call_once(slot.once, [&] {
        try {
            if (const char *folder = std::getenv(watchFolderVariable))
                slot.reporter = new Reporter(folder, api);
        } catch (const std::system_error &) {
            // The engine has gone or has no room, and the program runs unwatched.
        }
    });
    return slot.reporter && !slot.reporter->m_isEngineGone ? slot.reporter : nullptr;
}

Reporter::Reporter(const std::filesystem::path &sharedFolder, Api api)
    : m_controlPath(sharedFolder / controlFileName), m_controlFile(m_controlPath),
      m_control(reinterpret_cast<WatchControl *>(m_controlFile.bytes().data())),
      m_folder(sharedFolder / std::to_string(m_control->processes++))
{
    try {
        std::filesystem::create_directory(m_folder);
        m_ring.emplace(m_folder / eventsFileName, EventRing::Role::Writer);
    } catch (const std::system_error &) {
        ++m_control->lostProcesses;
        throw;
    }
    send(event::Started{api, ownProcessId(), ownProgramName()});
}

std::string Reporter::writeFile(std::string_view bytes)
{
    std::string name = newFileName();
    const SharedFile file(m_folder / name, std::ssize(bytes));
    std::ranges::copy(bytes, file.bytes().begin());
    return name;
}

void Reporter::send(const WatchEvent &event)
{
    const std::scoped_lock lock(m_ringMutex);
    m_message.clear();
    encodeEvent(event, m_message);
    if (std::ssize(m_message) > EventRing::capacity / 2) {
        m_message.clear();
        encodeEvent(event::Missed{"A record was too large to pass on."}, m_message);
    }
    while (!m_ring->tryWrite(m_message) && isEngineAlive())
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void Reporter::checkTraps(const char *call)
{
    std::vector<Trap> traps = unmaskedTraps();
    if (traps.empty())
        return;
    const std::scoped_lock lock(m_namesMutex);
    if (m_callsWithTraps.insert(call).second)
        send(event::TrapsUnmasked{call, std::move(traps)});
}

const WatchedKernel &Reporter::kernelNamed(const std::string &symbol)
{
    const std::scoped_lock lock(m_namesMutex);
    const auto [entry, isNew] = m_kernels.try_emplace(symbol);
    WatchedKernel &kernel = entry->second;
    if (isNew) {
        const std::string name = readableKernelName(symbol);
        kernel = {static_cast<int>(m_kernels.size()) - 1, symbol, name,
                  namesKernel(m_control->chosenKernel.data(), symbol), &counterFor(name)};
        send(event::KernelSeen{name});
    }
    return kernel;
}

std::atomic<std::int64_t> &Reporter::counterFor(const std::string &name)
{
    auto &counters = m_control->counters;
    const std::uint64_t hash = std::hash<std::string>()(name) | 1; // 0 marks a free counter
    for (std::size_t probe = 0; probe < counters.size(); ++probe) {
        WatchControl::Counter &counter = counters[(hash / 2 + probe) % counters.size()];
        std::uint64_t found = 0;
        if (counter.nameHash.compare_exchange_strong(found, hash) || found == hash)
            return counter.launches;
    }
    return *new std::atomic<std::int64_t>(0); // The table is full, so this process counts alone.
}

bool Reporter::isEngineAlive()
{
    if (!m_isEngineGone && !SharedFile::isHeld(m_controlPath)) {
        m_isEngineGone = true;
        // An engine that was killed could not remove the copies of the program's data.
        std::error_code ignored;
        std::filesystem::remove_all(m_folder, ignored);
    }
    return !m_isEngineGone;
}

bool Reporter::isEngineProbablyAlive()
{
    const Clock::time_point now = Clock::now();
    if (now < m_nextEngineCheck.load(std::memory_order_relaxed))
        return true;
    m_nextEngineCheck = now + std::chrono::milliseconds(200);
    return isEngineAlive();
}

} // namespace kwb
