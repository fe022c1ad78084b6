#pragma once

#include "control/scenario/Scenario.h"

// A scenario's source that is a binary. The functions throw InputError.

namespace kwb {

/// Settles the form and the API of a source whose files are set. What the user has stated takes
/// precedence over the files' extensions. Returns false if neither tells the API.
bool classifySource(SourceSpec &source, std::optional<Api> api, std::optional<ProgramForm> form);

/// Opens the binary as one of the scenario's inputs, and checks it. The source files that it names
/// are looked for under their recorded paths, and by name beside the binary and the scenario. Those
/// that are found are read with `read`, and make up the source's text.
void loadBinarySource(Scenario &scenario, SourceSpec &source, const TextReader &read);

/// Reads a source file with `read`. If the file is a binary, the error says so.
std::string readSourceText(const std::filesystem::path &path, const TextReader &read);

/// Refuses defines that no source would see.
void checkDefinesApply(const Scenario &scenario);

/// Notes for the user on what a binary leaves unknown about a kernel whose launch was guessed.
/// `hasCode` says that the guesses could draw on the kernel's source or on its sketch.
std::vector<std::string> binaryRemarks(const SourceSpec &source, const Signature &signature,
                                       bool hasCode);

/// Replaces a position at the front of "2=SPEC" or "arg2=SPEC" by that argument's label, and gives
/// the argument a label if it has none. Any other text is returned as it is.
std::string withPositionNamed(Scenario &scenario, const std::string &assignment);

} // namespace kwb
