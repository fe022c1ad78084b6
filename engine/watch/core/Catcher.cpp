#include "watch/core/Catcher.h"

#include "common/platform/Guest.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace kwb {
namespace {

bool isChosenLaunch(const WatchControl &control, const WatchedKernel &kernel, std::int64_t number)
{
    return kernel.isChosen && number == control.chosenLaunch && control.wants(CatchReason::Chosen);
}

/// Runs `step`, and returns why it failed as the end of a sentence, or an empty text.
template <class Step>
std::string failureOf(const Step &step)
{
    try {
        step();
        return {};
    } catch (const std::system_error &error) {
        return "its data could not be written to the temporary folder (" + error.code().message() +
               "), which TMPDIR can move";
    } catch (const std::exception &error) {
        return error.what();
    }
}

} // namespace

bool Catcher::isNeeded(Reporter &reporter, const WatchedKernel &kernel, std::int64_t number)
{
    const WatchControl &control = reporter.control();
    return (control.wants(CatchReason::NonFinite) || control.wants(CatchReason::Crash) ||
            control.wants(CatchReason::Timeout) || isChosenLaunch(control, kernel, number)) &&
           reporter.isEngineProbablyAlive();
}

Catcher::Catcher(Reporter &reporter, const WatchedKernel &kernel, std::int64_t number,
                 ObservedLaunch &launch)
    : m_reporter(reporter), m_control(reporter.control()), m_launch(launch),
      m_isChosen(isChosenLaunch(m_control, kernel, number))
{
    LaunchRecord &record = launch.record;
    record.symbol = kernel.symbol;
    record.kernel = kernel.name;
    record.number = number;
    record.traps = unmaskedTraps();
    const MaskedTraps masked;
    if (const char *reason = launch.whyNotAwaitable()) {
        m_isAwaited = false;
        noteMissed(reason);
        record.whyNotSaved = "waiting for it could have blocked the program";
        if (m_isChosen)
            report(CatchReason::Chosen, {});
        return;
    }
    record.whyNotSaved = failureOf([&] { prepare(); });
    if (!record.whyNotSaved.empty())
        noteMissed("A launch was not checked for NaN, and could not have been saved, because " +
                   record.whyNotSaved + '.');
    if (m_isChosen)
        save(Completion::State::Finished);
    m_isAnnounced = m_isChosen;
    if (!m_isChosen && m_control.wants(CatchReason::Crash))
        failureOf([&] { m_isAnnounced = launch.prepareForCrash(); });
    if (m_isAnnounced)
        reporter.send(event::Begun{record, m_isChosen});
}

void Catcher::prepare()
{
    m_launch.describe(m_isChosen);
    m_isDescribed = true;
    std::int64_t bytes = 0;
    for (const RegionRecord &region : m_launch.record.regions)
        bytes += region.bytes;
    if (bytes > m_control.maxCaptureBytes)
        throw CannotSave(std::string("its data is larger ") + sizeLimitText);
    m_launch.keepCopies();
}

bool Catcher::startChecks()
{
    if (m_isAwaited && !m_scanned) {
        const MaskedTraps masked;
        m_scanned = enqueueScans();
    }
    return m_isAwaited;
}

void Catcher::finish(bool wasAccepted)
{
    const MaskedTraps masked;
    if (wasAccepted && startChecks()) {
        if (const std::string error = failureOf([&] { awaitAndJudge(); }); !error.empty())
            noteMissed("A launch was not checked, because " + error + '.');
    } else if (m_isChosen && m_isAwaited) {
        report(CatchReason::Chosen, {});
    }
    m_launch.markWritten(!m_isDescribed);
    if (m_isAnnounced)
        m_reporter.send(event::Ended{m_launch.record.kernel, m_launch.record.number});
}

void Catcher::awaitAndJudge()
{
    const std::int64_t limit = m_control.watchdogNanoseconds;
    const Completion completion = m_launch.await(limit > 0 && m_control.wants(CatchReason::Timeout)
                                                     ? std::chrono::nanoseconds(limit)
                                                     : std::chrono::nanoseconds::max());
    if (completion.state == Completion::State::Running)
        report(CatchReason::Timeout, completion);
    else if (completion.state == Completion::State::Failed && m_control.wants(CatchReason::Crash))
        report(CatchReason::Crash, completion);
    else if (completion.state == Completion::State::Finished)
        judgeScans(*m_scanned);
    if (!m_isChosen)
        return;
    LaunchRecord &record = m_launch.record;
    for (int i = 0; record.whyNotSaved.empty() && i < std::ssize(record.regions); ++i) {
        if (completion.state == Completion::State::Finished && m_launch.uses[i].suspects)
            failureOf([&] { record.regions[i].resultFile = m_launch.saveResult(i); });
    }
    report(CatchReason::Chosen, completion);
}

std::vector<int> Catcher::enqueueScans()
{
    std::vector<int> regions;
    if (!m_launch.record.whyNotSaved.empty() || !m_control.wants(CatchReason::NonFinite))
        return regions;
    for (int i = 0; i < std::ssize(m_launch.uses); ++i) {
        if (m_launch.uses[i].suspects && m_launch.uses[i].suspects->isWorthScanning())
            regions.push_back(i);
    }
    const std::string error = failureOf([&] { m_launch.enqueueScans(regions); });
    if (!error.empty()) {
        noteMissed("A launch was not checked for NaN, because " + error + '.');
        regions.clear();
    }
    return regions;
}

void Catcher::judgeScans(const std::vector<int> &regions)
{
    if (regions.empty())
        return;
    const std::vector<std::uint32_t> results = m_launch.scanResults();
    for (std::size_t i = 0; i < regions.size(); ++i) {
        Suspects &suspects = *m_launch.uses[regions[i]].suspects;
        // A region may hold both new NaNs and new infinities, which are judged one after the other.
        while (const std::optional<Suspicion> suspicion = suspects.judge(results[i], regions[i])) {
            if (takeTurnWithJudge())
                report(CatchReason::NonFinite, {}, suspicion);
        }
    }
}

/// Waits until the engine has judged the previous suspect. Returns false if that one was confirmed.
bool Catcher::takeTurnWithJudge()
{
    while (m_control.wants(CatchReason::NonFinite) && m_reporter.isEngineProbablyAlive()) {
        if (!m_control.isJudging.exchange(true))
            return m_control.wants(CatchReason::NonFinite);
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return false;
}

void Catcher::save(Completion::State state)
{
    if (m_launch.record.whyNotSaved.empty() && !std::exchange(m_isSaved, true))
        m_launch.record.whyNotSaved = failureOf([&] { m_launch.saveInputs(state); });
}

void Catcher::report(CatchReason reason, const Completion &completion,
                     const std::optional<Suspicion> &suspicion)
{
    // Only the first launch of each reason is kept. The engine decides about a suspected NaN.
    if (reason != CatchReason::NonFinite &&
        !m_control.wanted[static_cast<int>(reason)].exchange(false))
        return;
    save(completion.state);
    m_isSaved = m_isChosen; // The engine removes the files of a suspect that it has judged.
    m_reporter.send(
        event::Caught{m_launch.record, reason, suspicion, completion.error, m_isChosen});
}

void Catcher::noteMissed(const std::string &what)
{
    m_reporter.send(event::Missed{what, m_launch.record.kernel});
}

} // namespace kwb
