#pragma once

#include "control/scenario/Includes.h"
#include "control/scenario/Scenario.h"

namespace kwb {

/// Takes the text of a scenario's sources apart into the files that it was spliced from, with every
/// line at its own number. A run keeps that text, so these are the files as the run used them. An
/// #include line is written anew, or left empty if its header had been included before.
std::vector<SourceText> sourceFilesOf(const Scenario &scenario);

/// The file that a finding names, or null.
const SourceText *findSourceFile(const std::vector<SourceText> &files, const std::string &name);

/// A source file as a run used it.
struct RunFile {
    enum class State {
        Unchanged,
        Edited,
        Lost ///< the file cannot be read, or is no longer included
    };

    SourceText used;
    std::filesystem::path path;
    State state = State::Unchanged;
};

/// The files of a run's scenario, each compared with what `read` gives for it now.
std::vector<RunFile> filesOfRun(const Scenario &scenario, const TextReader &read);

} // namespace kwb
