#pragma once

#include "control/shrink/Probe.h"

namespace kwb {

/// Which finding to keep, and how often to look for it.
struct ShrinkOptions {
    std::string kind; ///< empty for the first error, or else the first warning
    std::optional<std::int64_t> line;
    std::string file; ///< of the line; empty for any
    /// The most runs in which a case must show the finding; empty to measure how many are needed.
    std::optional<int> repeats;
};

/// The finding that every smaller case must keep. It has at least one of the two parts.
struct ShrinkGoal {
    /// How the ordinary run ends, if that is to be kept: a crash, a trap, a wrong result...
    std::optional<Finding> symptom;
    /// The fault that an instrument finds. With a symptom, it is the fault that explains it.
    std::optional<Finding> fault;
    /// All that the original's diagnosis has found. No other fault may appear.
    std::vector<Finding> known;
    /// The kernel runs, but no instrument can tell whether an edit has given it a new fault.
    bool isUnchecked = false;

    const Finding &finding() const { return symptom ? *symptom : *fault; }
    bool hasSymptom(std::string_view kind) const { return symptom && symptom->kind == kind; }
    /// Whether the compiler fails, so that no kernel runs.
    bool isInBuild() const { return symptom && symptom->stage <= Stage::Build; }
};

/// The case from which shrinking starts, and its finding.
struct ShrinkStart {
    ShrinkGoal goal;
    /// The cases that may have the finding, most likely first. A diagnosis of guessed arguments
    /// also reports what it finds with harsher data.
    std::vector<ShrinkCase> cases;
};

/// Diagnoses the probe's set-up, and picks the finding. Throws InputError, with a sentence if the
/// original does not have the finding.
ShrinkStart findStart(Probe &probe, const ShrinkOptions &options);

} // namespace kwb
