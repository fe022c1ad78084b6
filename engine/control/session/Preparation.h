#pragma once

#include "control/scenario/DataFit.h"
#include "control/scenario/guess/Guess.h"
#include "control/session/Describer.h"
#include "control/session/UserRequest.h"

namespace kwb {

/// How a session is driven.
enum class SessionMode {
    Batch,      ///< one request is carried out as it stands, and any doubt is an error
    Interactive ///< a user edits the scenario, and sees and corrects what was chosen for them
};

/// Makes an opened scenario ready to run: asks the device's compiler for the kernels' signatures,
/// guesses the sizes and arguments that the user did not give, applies options such as --arg,
/// validates, and lets data files set the sizes. The work is repeated after each edit, and keeps
/// what the user has corrected.
class Preparation
{
public:
    Preparation(Engine &engine, Scenario &scenario, SessionMode mode);

    /// Starts over, after another scenario has been opened for `request`.
    void reset(const UserRequest &request);
    /// Returns false while the compiler's answer is awaited; call the function again after
    /// Describer::answered. `corrected` says that the user has changed the launches. Throws
    /// InputError if the scenario cannot run.
    bool advance(bool corrected);

    /// Sets the device whose compiler is asked. Returns whether the device changed.
    bool setDevice(const std::optional<Device> &device);
    /// Sets the range that the user gave, if any. Returns whether advance() must run again, to
    /// match the sizes to the data files.
    bool setUserRange(const std::optional<Range> &range);
    /// Makes advance() ask for the kernels' signatures even if nothing needs guessing. Returns
    /// false if it did so already.
    bool requestSignatures() { return !std::exchange(m_needsSignatures, true); }
    /// Makes the next advance() add a check that compares the output with this kernel's.
    void addReferenceCheck(const std::string &kernel) { m_pendingReference = kernel; }

    /// The source for the device, or else the scenario's first source.
    const SourceSpec &source() const;
    /// The launches that apply to source().
    std::vector<LaunchSpec> &launches();
    const std::vector<KernelName> &kernels() const { return m_kernels; }
    const Describer &describer() const { return m_describer; }
    /// Whether the scenario was guessed from a kernel file, and not read from a scenario file.
    bool isGuessed() const { return m_scenario.path.empty(); }
    /// Whether a scenario file's launches were changed to suit its kernels' parameters.
    bool differsFromFile() const { return m_differsFromFile; }
    /// Whether the size of a data file has set the scenario's range.
    bool hasRangeFromData() const { return m_dataFit && m_dataFit->fit.n; }
    /// Notes for the user about the guesses.
    std::vector<std::string> remarks() const;

private:
    /// The sizes that the data files imply, with the scenario's buffers and launches before and
    /// after those sizes were applied.
    struct AppliedDataFit {
        DataFit fit;
        ScenarioBody before;
        ScenarioBody after;
    };

    bool isInteractive() const { return m_mode == SessionMode::Interactive; }
    bool listBinaryKernels(const Program &program);
    std::string kernelNamed(const Outline &outline, const std::string &wanted,
                            const std::string &fileName) const;
    std::string defaultKernel() const;
    std::vector<std::string> chooseKernels(const Outline &outline, const std::string &fileName);
    void checkBuild() const;
    void fitLaunches(const Outline &outline, bool corrected);
    void fitToDataFiles(const Outline &outline);

    Scenario &m_scenario;
    SessionMode m_mode;
    Describer m_describer;
    std::optional<Device> m_device;
    std::optional<Range> m_userRange;
    std::optional<UserRequest> m_pendingOverrides;
    std::string m_pendingReference;
    bool m_needsSignatures = false;
    bool m_differsFromFile = false;
    std::vector<KernelName> m_kernels;
    /// If the source is a binary, its kernels' symbols, in the order of `m_kernels`.
    std::vector<std::string> m_symbols;
    Blob m_listedBinary; ///< the binary that `m_symbols` belongs to, if any
    /// Each kernel's signature at the time when its launch's arguments were last matched to it.
    std::map<std::string, Signature> m_fittedSignatures;
    std::vector<std::string> m_guessRemarks;
    std::optional<AppliedDataFit> m_dataFit;
};

} // namespace kwb
