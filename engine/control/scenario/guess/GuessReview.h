#pragma once

#include "common/model/Finding.h"
#include "control/scenario/Scenario.h"
#include "control/scenario/guess/KernelUsage.h"

namespace kwb {

/// Whether the scenario has a single launch whose arguments started as guesses. A guess is a value
/// that the program chose because the user did not give one.
bool usesGuesses(const Scenario &scenario);

/// The guessed parameters that may have caused a finding.
struct Suspects {
    std::vector<std::string> scalars;
    std::vector<std::string> data;    ///< buffers whose contents are guessed
    std::vector<std::string> indices; ///< the buffers in `data` whose values go into an index
};

/// Relates the findings of one run to the guessed arguments of that run, by analysing which
/// parameters each source line depends on.
class GuessReview
{
public:
    /// usesGuesses() must hold for the scenario, and the scenario must outlive the review. Throws
    /// InputError if the scenario cannot be resolved.
    GuessReview(const Scenario &scenario, const Device &device, std::int64_t n);

    const Scenario &scenario() const { return m_scenario; }
    const Device &device() const { return m_device; }
    const Plan &plan() const { return m_plan; }
    const KernelUsage &usage() const { return m_usage; }
    const LaunchSpec &launch() const { return m_scenario.body.launches[0]; }
    /// The kernel's parameters, followed by those that stand for variables.
    const std::vector<Parameter> &parameters() const { return m_signature.parameters; }

    /// The parameter's argument as an expression.
    const UserText &argumentText(const std::string &parameter) const;
    /// The parameter's argument as evaluated at this run's n.
    const Argument &argumentOf(const std::string &parameter) const;
    /// The buffer that is passed for the parameter, or null if the parameter is not a buffer.
    const BufferSpec *bufferOf(const std::string &parameter) const;
    /// The parameter that points to the finding's buffer or local memory, or null.
    const Parameter *parameterFor(const Finding &finding) const;

    /// The parameters that the finding's line depends on. If that line was not analysed, those of
    /// the whole kernel.
    StatementInputs inputsOf(const Finding &finding) const;
    /// The local arrays and local pointers that the finding's line indexes.
    NameSet localMemoryAt(const Finding &finding) const;
    /// Whether the parameter has the value n, and the kernel treats it as the end of the data.
    bool statesSize(const std::string &parameter) const;
    /// Whether a local array has exactly one element for each work-item of a group, and is not
    /// indexed far beyond its end.
    bool groupMatchesArray() const;
    /// Whether a wrongly guessed group shape may have caused the finding. The finding must be of a
    /// kind that a wrong shape can cause, and no local array may match the shape. There must also
    /// be a sign that the shape is wrong: a local tile that is far wider than the group, or
    /// `groupsWereWrong`, which says that the first guess of the shape already had to be replaced.
    bool mayComeFromGroupShape(const Finding &finding, bool groupsWereWrong) const;
    Suspects suspectsOf(const Finding &finding) const;

    /// If the finding depends on too many guesses to be called a fault, returns the parameters that
    /// the user should set. Returns an empty list if the finding should be reported as it is.
    std::vector<std::string> uncertainArguments(const Finding &finding) const;

private:
    /// How likely a scalar is to have the intended value, from least to most. NamedSize is a scalar
    /// that was set to n only because of its name.
    enum class Confidence { Arbitrary, NamedSize, Certain };

    void addVariablesAsArguments();
    /// The variable or buffer to set, if the finding may come from a pointer in a variable.
    std::optional<std::string> doubtfulVariable(const Finding &finding) const;
    /// The variables that are zero for want of a value, and that can cause the finding.
    std::vector<std::string> unsetCausesOf(const Finding &finding) const;
    bool mayNeedGlobalOffset(const Finding &finding) const;
    bool mayNeedLargerImage(const Finding &finding) const;
    std::vector<std::string> doubtfulPointers(const Finding &finding) const;
    Confidence confidenceIn(const std::string &scalar) const;
    /// The parameters that all accesses to `arrays` depend on, through their indices or through the
    /// bounds checks and loop bounds around them.
    StatementInputs accessesTo(const NameSet &arrays) const;
    StatementInputs causesOf(const Finding &finding) const;

    const Scenario &m_scenario;
    Device m_device;
    Plan m_plan;
    Signature m_signature;
    std::vector<Binding> m_argumentTexts; ///< for each of parameters()
    std::vector<Argument> m_arguments;    ///< for each of parameters()
    KernelUsage m_usage;
    /// Maps a file name and line number to the offsets at which that line begins and ends in the
    /// program's text.
    std::multimap<std::pair<std::string, std::int64_t>, std::pair<std::size_t, std::size_t>>
        m_lines;
};

} // namespace kwb
