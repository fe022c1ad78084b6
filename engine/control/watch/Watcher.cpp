#include "control/watch/Watcher.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/history/History.h"
#include "control/results/Run.h"
#include "control/watch/CaptureFolder.h"
#include "control/watch/WatchEnvironment.h"

#include <QDir>

namespace kwb {
namespace {

namespace fs = std::filesystem;

constexpr const char *temporaryPrefix = "kwb-watch-";
/// A second name of the control file. It stays after the watch has finished, for as long as the
/// Watcher may still read the folder's log and output.
constexpr const char *ownerFileName = "owner";

/// Removes the folders of watches that were killed, since they hold copies of a program's data.
void removeAbandonedFolders()
{
    for (const QFileInfo &each : QDir::temp().entryInfoList({temporaryPrefix + QString('*')},
                                                            QDir::Dirs | QDir::NoSymLinks)) {
        const fs::path owner = each.filesystemAbsoluteFilePath() / ownerFileName;
        if (std::error_code ignored; fs::exists(owner, ignored) && !SharedFile::isHeld(owner))
            fs::remove_all(owner.parent_path(), ignored);
    }
}

} // namespace

Watcher::Watcher(WatchSettings settings, const EngineConfig &config)
    : m_settings(std::move(settings)),
      m_temporary(QDir::temp().absoluteFilePath(temporaryPrefix + QString("XXXXXX"))),
      m_folder(m_temporary.path().toStdString()),
      m_log(m_temporary.isValid() ? m_folder / "launches" : fs::path())
{
    if (!m_temporary.isValid())
        throw InputError("cannot write to {}: {}; TMPDIR can name another folder",
                         QDir::tempPath().toStdString(), m_temporary.errorString().toStdString());
    removeAbandonedFolders();
    m_report.id = Run::newId();
    if (m_settings.outFolder.empty())
        m_settings.outFolder = History::defaultFile().parent_path() / "captures" / m_report.id;
    if (!m_settings.reasons.empty() || !m_settings.chosenKernel.empty())
        inContext("--out", [&] { CaptureFolder::checkDestination(m_settings.outFolder); });
    createControl(config.workerFolder);
    const QProcessEnvironment environment = watchEnvironment(config.workerFolder, m_folder);
    try {
        m_program.emplace(m_settings.command, environment, m_settings.folder,
                          m_settings.collectsOutput ? outputFile() : fs::path());
    } catch (const std::system_error &error) {
        const std::string &name = m_settings.command[0];
        const bool isHere = name.find('/') == name.npos && fs::exists(m_settings.folder / name);
        throw InputError("cannot start '{}': {}{}", name, error.code().message(),
                         isHere ? "; write ./" + name + " for a program in the current folder"
                                : "");
    }
    m_examiner.emplace(m_settings, config);
    m_timer.callOnTimeout(this, &Watcher::poll);
    m_timer.start(std::chrono::milliseconds(20));
}

void Watcher::createControl(const fs::path &binFolder)
{
    try {
        m_control.emplace(m_folder / controlFileName, sizeof(WatchControl));
    } catch (const std::system_error &error) {
        throw InputError("cannot write to {}: {}; TMPDIR can name another folder",
                         QDir::tempPath().toStdString(), error.code().message());
    }
    std::error_code ignored;
    fs::create_hard_link(m_folder / controlFileName, m_folder / ownerFileName, ignored);
    WatchControl &orders = control();
    const std::chrono::duration<double, std::nano> limit =
        m_settings.watchdog.value_or(Milliseconds());
    orders.watchdogNanoseconds = std::llround(limit.count());
    for (const CatchReason reason : m_settings.reasons)
        orders.setWanted(reason, reason != CatchReason::Timeout || m_settings.watchdog);
    orders.setWanted(CatchReason::Chosen, !m_settings.chosenKernel.empty());
    orders.chosenLaunch = m_settings.chosenLaunch;
    orders.maxCaptureBytes = m_settings.maxCaptureBytes;
    m_settings.chosenKernel.copy(orders.chosenKernel.data(), orders.chosenKernel.size() - 1);
    (binFolder / "kwb-rescue-cuda")
        .string()
        .copy(orders.rescueProgram.data(), orders.rescueProgram.size() - 1);
}

void Watcher::poll()
{
    // The program's end is read first, so that the rings then hold all that it wrote.
    const bool hasEnded = m_program->poll().has_value();
    if (hasEnded)
        m_report.exitStatus = m_program->shellStatus();
    findNewProcesses();
    const bool hasNews = readProcesses();
    if (takeOutcomes() || hasNews)
        emit changed();
    if (hasEnded && !isExamining())
        finish();
}

void Watcher::findNewProcesses()
{
    while (m_knownProcesses < control().processes)
        m_unopened.push_back(m_knownProcesses++);
    std::erase_if(m_unopened, [this](int number) {
        const fs::path folder = m_folder / std::to_string(number);
        if (std::error_code ignored; !fs::exists(folder / eventsFileName, ignored))
            return false;
        try {
            m_processes.emplace_back(folder, m_report, m_log, m_startTime);
        } catch (const std::system_error &) {
            ++control().lostProcesses;
        }
        return true;
    });
}

bool Watcher::readProcesses()
{
    bool hasNews = false;
    std::erase_if(m_processes, [&](WatchedProcess &process) {
        const bool hasEnded = process.hasEnded();
        hasNews = process.read() || hasNews;
        const bool isProgram = process.processId() == m_program->processId();
        if (hasEnded)
            process.finish(isProgram && m_program->wasStoppedFromOutside());
        for (Candidate &candidate : process.takeCandidates())
            submit(std::move(candidate));
        // The process may have ended between taking its turn with the judge and reporting.
        if (hasEnded && !isExamining())
            control().isJudging = false;
        return hasEnded;
    });
    return hasNews;
}

void Watcher::submit(Candidate candidate)
{
    const event::Caught &caught = candidate.caught;
    if (candidate.endedWithProcess && !control().wants(CatchReason::Crash))
        return;
    if (caught.reason == CatchReason::Timeout)
        emit suspected(QString::fromStdString(fmt::format(
            "Launch {} of '{}' has overrun the watchdog, and is being saved.",
            digitGrouped(caught.launch.number), shortKernelName(caught.launch.kernel))));
    m_examiner->add(std::move(candidate));
}

bool Watcher::takeOutcomes()
{
    const std::vector<Examiner::Outcome> outcomes = m_examiner->takeOutcomes();
    for (const auto &[reason, result] : outcomes) {
        if (result.caught)
            control().setWanted(reason, false);
        if (reason == CatchReason::NonFinite)
            control().isJudging = false;
        if (result.finding)
            m_report.add(*result.finding);
        if (result.caught)
            emit caught(m_report.catches.emplace_back(*result.caught));
    }
    return !outcomes.empty();
}

void Watcher::abandon()
{
    if (m_isFinished)
        return;
    takeOutcomes();
    if (isExamining())
        m_report.add({"not-confirmed", Severity::Warning,
                      "The watch was stopped while a launch was being examined, so that launch is "
                      "not saved."});
    finish();
}

void Watcher::finish()
{
    m_timer.stop();
    m_examiner.reset();
    const auto note = [this](Severity severity, std::string message, std::string advice) {
        m_report.add({"not-watched", severity, std::move(message), std::move(advice)});
    };
    if (control().lostProcesses > 0)
        note(Severity::Warning, "A process was not watched, because the temporary folder is full.",
             "Free some room, or name another folder in TMPDIR.");
    else if (m_knownProcesses == 0)
        note(
            Severity::Warning, "No use of OpenCL or CUDA was seen.",
            "A program is not seen if it clears its environment, runs in a container or as another "
            "user, or has an OpenCL loader from before 2021 built in.");
    if (!m_processes.empty() && m_report.exitStatus)
        note(Severity::Note, "Processes that outlive the program are not watched any further.",
             "Have the program wait for them.");
    if (m_log.isIncomplete())
        note(Severity::Note,
             fmt::format("The timeline and the exports hold only the first {} launches.",
                         digitGrouped(m_log.size())),
             "");
    if (!m_settings.chosenKernel.empty() &&
        !contains(m_report.catches, CatchReason::Chosen, &Catch::reason))
        m_report.add(
            missedChoiceWarning(m_report, m_settings.chosenKernel, m_settings.chosenLaunch));
    for (Finding &warning : watchdogWarnings(m_report, m_settings.watchdog))
        m_report.add(std::move(warning));
    m_processes.clear();
    // Without the control file, the libraries in any remaining process stop watching.
    std::error_code ignored;
    fs::remove(m_folder / controlFileName, ignored);
    m_isFinished = true;
    emit finished();
}

} // namespace kwb
