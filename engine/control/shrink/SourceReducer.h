#pragma once

#include "control/shrink/Oracle.h"
#include "control/shrink/ParsedSource.h"

namespace kwb {

class KeptCode;

/// Cuts down the source of the oracle's best case. Every line keeps its number. A binary, and a
/// pair of sources for two devices, are left as they are.
class SourceReducer
{
public:
    explicit SourceReducer(Oracle &oracle) : m_oracle(oracle) {}

    /// Resolves conditionals, and deletes what the kernels cannot reach.
    void dropUnreachable();
    /// Deletes and simplifies code until no edit is left that keeps the finding.
    void reduceCode();
    /// Deletes the kernels' unused parameters, and their arguments in the scenario.
    void dropKernelParameters();
    /// Why the syntax tree could not be used, as a sentence; empty if it could.
    const std::string &whyLimited() const { return m_whyLimited; }

private:
    using Proposal = std::function<std::vector<SourceEdit>(const ParsedSource &, const KeptCode &)>;

    Program programOf(const ShrinkCase &shrunk) const;
    /// The words in the names of the launched kernels, with those of template arguments.
    std::vector<std::string> kernelWords() const;
    /// The best case's source, or null if Clang cannot read it.
    std::shared_ptr<const ParsedSource> parsedBest();

    void makeLexicalEdits(const std::function<std::vector<SourceEdit>(const Program &)> &propose);
    /// Returns whether there was any edit to try.
    bool makeTreeEdits(const Proposal &propose);
    void tryTreeEdits(const ParsedSource &base, const KeptCode &kept,
                      const std::vector<SourceEdit> &edits);
    void deleteStatements();
    void simplifyExpressions();

    Oracle &m_oracle;
    std::shared_ptr<const ParsedSource> m_parsed; ///< of the best case, or of an earlier one
    std::string m_whyLimited;
    /// The edits that have lost the symptom by themselves. Trying them again would cost a build.
    std::set<std::string> m_failedEdits;
};

} // namespace kwb
