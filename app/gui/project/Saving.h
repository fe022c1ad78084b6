#pragma once

#include "control/scenario/Scenario.h"
#include "gui/project/Documents.h"

// These throw InputError.

namespace kwb {

inline constexpr std::string_view untitledStem = "untitled";

/// Gives sources that have no files yet a place beside `scenarioFile`, and points the scenario at
/// them. An untitled kernel takes the scenario's name. No file with other contents is replaced.
void saveSourcesBeside(const std::filesystem::path &scenarioFile, Scenario &scenario,
                       const std::vector<Document> &documents);

void saveScenario(const std::filesystem::path &file, const Scenario &scenario);

} // namespace kwb
