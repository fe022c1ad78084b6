#pragma once

#include "control/shrink/ShrinkStudy.h"

// Describes and saves the result of shrinking. The window and the terminal both use this.

namespace kwb {

/// Throws InputError unless `folder` is new or empty, and can be written. Changes nothing.
void checkShrinkFolder(const std::filesystem::path &folder);
/// Writes the scenario with its source, its data and a README.md. The folder has no scenario.toml
/// until it is complete. Throws InputError.
void writeShrinkFolder(const ShrinkResult &result, const std::filesystem::path &folder,
                       const DataWatcher &watcher = {});

/// Paragraphs that give the finding, the sizes before and after, how sure the result is, and
/// whether any of the user's data is left.
std::vector<std::string> shrinkSummary(const ShrinkResult &result);
/// The kwb command that shows the finding in `folder`.
std::string commandToShow(const ShrinkResult &result, const std::string &folder);
std::string shrinkJson(const ShrinkResult &result, const std::filesystem::path &folder);

} // namespace kwb
