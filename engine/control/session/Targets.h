#pragma once

#include "control/session/UserRequest.h"

namespace kwb {

/// The scenario for a request whose operands are kernel files, or nothing if they name a scenario.
/// It has one launch, whose size and arguments are guessed later, and its sources are not loaded.
/// `forEditor` makes the first file's folder the scenario's base, and takes the API and the form of
/// a file with an unknown extension from its contents. Throws InputError.
std::optional<Scenario> scenarioForKernelFiles(const UserRequest &request, bool forEditor);

/// The scenario file in `target` if that is a folder that holds one, and otherwise `target` itself.
std::string scenarioIn(const std::string &target);
/// A scenario file's name for lists. That of a folder's scenario, as in a capture, has the folder.
std::string shortNameOf(const std::filesystem::path &scenarioFile);

/// Sets the operands and the options that name a kernel file's source.
void nameSourceIn(UserRequest &request, const Scenario &scenario);

} // namespace kwb
