#include "control/watch/Examination.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/OpenClCodes.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/watch/CaptureProgram.h"
#include "control/watch/NonFiniteJudge.h"

namespace kwb {
namespace {

/// Whether a replay shows what the program's launch did, and a sentence on what it showed.
struct ReplayOutcome {
    bool agrees = false;
    std::string text;
    bool needsBinary = false; ///< nothing was replayed, because the linked sources clash
    bool isHarmless = false;  ///< the replay wrote the suspect values too, and they are no fault
};

class Examination
{
public:
    Examination(const Candidate &candidate, const WatchSettings &settings, Replayer &replayer)
        : m_candidate(candidate), m_caught(candidate.caught), m_launch(m_caught.launch),
          m_settings(settings), m_replayer(replayer),
          m_subject(fmt::format("Launch {} of '{}'", digitGrouped(m_launch.number),
                                shortKernelName(m_launch.kernel))),
          m_catch{m_caught.reason, m_launch.kernel, m_launch.number, headline()}
    {
        // The program ran the launch whole, and a replay may be slower beside it.
        m_options.chunk.reset();
        m_options.watchdog = 5 * settings.watchdog.value_or(std::chrono::seconds(12));
    }

    ExaminationResult run()
    {
        try {
            if (!m_launch.whyNotSaved.empty())
                throw InputError("{}", m_launch.whyNotSaved);
            if (m_launch.program.files.empty())
                throw InputError("its inputs could not be kept in the temporary folder");
            ReplayOutcome outcome = saveFromCudaSource();
            if (!outcome.agrees && !outcome.isHarmless)
                outcome = saveAsRecorded(m_launch);
            if (outcome.needsBinary) {
                LaunchRecord linked = m_launch;
                linked.program = {ProgramRecord::Form::DeviceBinary,
                                  {m_launch.program.linkedBinary}};
                outcome = saveAsRecorded(linked);
            }
            return m_catch.path.empty() ? dismissed(outcome.text) : ExaminationResult{m_catch};
        } catch (const std::runtime_error &error) {
            return failed(asInputError(error).message());
        }
    }

private:
    bool needsConfirming() const
    {
        return m_caught.reason == CatchReason::NonFinite || m_candidate.endedWithProcess;
    }

    const char *valuesText() const { return m_caught.suspicion->isNaN ? "NaN" : "infinity"; }

    std::string headline() const
    {
        switch (m_caught.reason) {
        case CatchReason::NonFinite:
            return fmt::format("{} made {} from inputs that had none.", m_subject,
                               m_caught.suspicion->isNaN ? "NaN" : "an infinity");
        case CatchReason::Crash:
            if (m_candidate.endedWithProcess)
                return m_subject + " crashed the program.";
            return fmt::format("{} crashed with {}.", m_subject,
                               m_launch.api == Api::Cuda
                                   ? m_caught.error
                                   : openClErrorText(std::atoi(m_caught.error.c_str())));
        case CatchReason::Timeout:
            return fmt::format("{} was still running after the watchdog's {}.", m_subject,
                               timeText(*m_settings.watchdog));
        case CatchReason::Chosen:
            break;
        }
        return m_subject + " is the chosen one.";
    }

    ExaminationResult dismissed(const std::string &why) const
    {
        if (m_candidate.endedWithProcess)
            return {{},
                    Finding{"ended-in-launch", Severity::Warning,
                            fmt::format("{} was running when its process ended, but a replay of it "
                                        "does not crash.",
                                        m_subject),
                            "The process was stopped, or failed elsewhere. An earlier launch may "
                            "have written outside its buffers."}};
        if (why.empty())
            return {};
        return {{},
                Finding{"not-caught", Severity::Note,
                        fmt::format("{0} wrote {1}, which is no catch: {2}. Later launches are not "
                                    "checked for {1} in that parameter.",
                                    m_subject, valuesText(), why)}};
    }

    ExaminationResult failed(std::string why)
    {
        why.erase(why.find_last_not_of('.') + 1);
        std::vector<Remedy> remedies;
        if (why.ends_with(sizeLimitText))
            remedies = {chooseOption("max-size", "BYTES")};
        if (needsConfirming())
            return {
                {},
                Finding{.kind = "not-confirmed",
                        .severity = Severity::Warning,
                        .message = fmt::format("{} {}, but could not be examined: {}.", m_subject,
                                               m_candidate.endedWithProcess
                                                   ? "was running when its process ended"
                                                   : std::string("may have made ") + valuesText(),
                                               why),
                        .remedies = remedies}};
        m_catch.path.clear();
        m_catch.remarks = {"It could not be saved: " + why + '.'};
        m_catch.remedies = remedies;
        if (why == inputsLostText) {
            m_catch.remarks.emplace_back("To save that launch, choose it and watch again.");
            m_catch.remedies = {{.options = {{"kernel", m_launch.kernel},
                                             {"launch", std::to_string(m_launch.number)}}}};
        }
        return {m_catch};
    }

    const Device &device()
    {
        if (!m_device)
            m_device = m_replayer.deviceNamed(m_launch.api, m_launch.device);
        m_catch.device = m_device->id();
        return *m_device;
    }

    /// A capture that runs from the user's own .cu file can be edited. It is kept only if it
    /// behaves like the program's launch.
    ReplayOutcome saveFromCudaSource()
    {
        if (m_launch.api != Api::Cuda)
            return {};
        CaptureFolder capture(m_settings.outFolder);
        try {
            const std::optional<Scenario> program =
                captureCudaSource(m_launch, *m_candidate.folder, capture);
            if (!program)
                return {};
            m_hasCudaSource = true;
            const Signature signature = describe(*program, capture);
            if (signature.parameters.size() != m_launch.arguments.size())
                return {};
            CapturedLaunch captured =
                captureArguments({*program}, m_launch, signature, *m_candidate.folder, capture);
            ReplayOutcome outcome = replay(captured, capture);
            if (outcome.agrees)
                commit(captured, outcome, capture);
            return outcome;
        } catch (const InputError &) {
            return {}; // The file needs the program's own defines or headers.
        }
    }

    ReplayOutcome saveAsRecorded(const LaunchRecord &launch)
    {
        CaptureFolder capture(m_settings.outFolder);
        const CapturedLaunch program = captureProgram(launch, *m_candidate.folder, capture);
        std::optional<Signature> signature;
        std::string whyNoSignature;
        try {
            signature = describe(program.scenario, capture);
        } catch (const InputError &error) {
            if (!launch.program.linkedBinary.empty())
                return {.needsBinary = true};
            if (needsConfirming())
                throw;
            whyNoSignature = error.message();
        }
        CapturedLaunch captured =
            captureArguments(program, m_launch, signature, *m_candidate.folder, capture);
        if (!signature)
            captured.remarks.push_back("Its program could not be built again: " + whyNoSignature);
        if (launch.program.form == ProgramRecord::Form::DeviceBinary)
            captured.remarks.emplace_back(
                "The capture holds a binary for this driver, because the "
                "program has no source that builds as one text. If the program keeps a cache of "
                "binaries, empty that and watch again.");
        if (m_hasCudaSource)
            captured.remarks.emplace_back(
                "The capture runs the program's binary, so editing the .cu file in it changes "
                "nothing. Without the program's own compiler options, that file does not build or "
                "behaves differently.");
        const bool isReplayed =
            needsConfirming() || (signature && m_caught.reason != CatchReason::Timeout);
        ReplayOutcome outcome = isReplayed ? replay(captured, capture) : ReplayOutcome{true};
        if (outcome.agrees || !needsConfirming())
            commit(captured, outcome, capture);
        return outcome;
    }

    Signature describe(Scenario program, const CaptureFolder &capture)
    {
        program.body.launches[0].size = {{"1"}};
        return m_replayer.describe(capture.loaded(program), device());
    }

    ReplayOutcome replay(CapturedLaunch &captured, const CaptureFolder &capture)
    {
        switch (m_caught.reason) {
        case CatchReason::NonFinite: {
            NonFiniteJudge judge(m_replayer, device(), m_options, capture, m_launch,
                                 *m_caught.suspicion);
            const NonFiniteVerdict verdict = judge.judge(captured);
            if (!verdict.isConfirmed && !verdict.isReproduced && captured.mayLackTexture)
                throw InputError("it may read a texture through a struct, which only a source that "
                                 "builds alone would show");
            return {verdict.isConfirmed, verdict.text, false,
                    !verdict.isConfirmed && verdict.isReproduced};
        }
        case CatchReason::Crash:
            return replayCrash(captured.scenario, capture);
        case CatchReason::Chosen:
            return compareResults(captured.scenario, capture);
        case CatchReason::Timeout:
            break;
        }
        return {true}; // Hanging the device once more would prove little.
    }

    ReplayOutcome replayCrash(Scenario &scenario, const CaptureFolder &capture)
    {
        MeasureOptions options = m_options;
        if (m_candidate.endedWithProcess)
            options.traps = scenario.traps = {m_launch.traps};
        const Point point = m_replayer.run(capture.loaded(scenario), device(), options);
        if (point.status == Status::HostFpTrap)
            return {true, point.findings.at(0).message};
        if (point.status == Status::Crash)
            return {true};
        return {false, "A replay does not crash. The fault may depend on where the buffers lie, or "
                       "may be that of unchecked work in another stream or queue."};
    }

    ReplayOutcome compareResults(Scenario scenario, const CaptureFolder &capture)
    {
        for (BufferSpec &buffer : scenario.body.buffers) {
            const std::string file = buffer.name + ".result.bin";
            // The program's results hold its own addresses.
            if (buffer.pointers.empty() && std::filesystem::exists(capture.path() / file))
                scenario.checks.push_back({Reference::File, {buffer.name}, {}, 0.0, {file}});
        }
        if (scenario.checks.empty())
            return {true};
        allowNonFinite(scenario);
        const Point point = m_replayer.run(capture.loaded(scenario), device(), m_options);
        if (point.status == Status::Ok)
            return {true, "A replay gave the same bits as the program."};
        return {false, point.status == Status::WrongResult
                           ? "A replay gave other bits than the program, as it may if the order of "
                             "atomic operations counts."
                           : fmt::format("A replay ended in {}: {}", nameOf(point.status),
                                         point.findings.empty() ? "" : point.findings[0].message)};
    }

    void commit(CapturedLaunch &captured, const ReplayOutcome &outcome, CaptureFolder &capture)
    {
        if (!outcome.text.empty())
            m_catch.message += ' ' + outcome.text;
        m_catch.remarks = captured.remarks;
        captured.scenario.title = m_subject;
        captured.scenario.description =
            trimmed(fmt::format("Saved from a watched program on {}. {} {}", m_launch.device,
                                m_catch.message, joined(m_catch.remarks, " ")));
        m_catch.path = capture.commit(captured.scenario);
    }

    const Candidate &m_candidate;
    const event::Caught &m_caught;
    const LaunchRecord &m_launch;
    const WatchSettings &m_settings;
    Replayer &m_replayer;
    std::string m_subject;
    Catch m_catch;
    MeasureOptions m_options;
    std::optional<Device> m_device;
    bool m_hasCudaSource = false;
};

/// A finding if the launch's program has variables, which the layer can neither scan nor save.
std::optional<Finding> variablesFinding(const Candidate &candidate)
{
    const LaunchRecord &launch = candidate.caught.launch;
    std::string what;
    try {
        const std::vector<std::string> names = programScopeVariables(launch, *candidate.folder);
        if (names.empty())
            return std::nullopt;
        what = fmt::format("has program-scope variables ({})", joined(names, ", "));
    } catch (const std::runtime_error &) {
        what = "could not be read, and may have program-scope variables";
    }
    return Finding{"not-watched", Severity::Note,
                   fmt::format("The program of '{}' {}. Their values are neither checked for NaN "
                               "nor saved.",
                               shortKernelName(launch.kernel), what)};
}

} // namespace

ExaminationResult examine(const Candidate &candidate, const WatchSettings &settings,
                          Replayer &replayer)
{
    if (candidate.isOnlyProgram)
        return {{}, variablesFinding(candidate)};
    return Examination(candidate, settings, replayer).run();
}

} // namespace kwb
