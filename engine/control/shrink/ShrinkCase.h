#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// A scenario at one size n, which holds its source and its data itself and reads no file.
struct ShrinkCase {
    Scenario scenario;
    std::int64_t n = 0;
    /// A file of expected values is cut to the length of its buffer.
    bool cutsExpectedValues = false;

    /// Takes from a scenario what the devices use of it, without its titles, comments and guesses.
    /// Checks and results are kept only if `keepsChecks`. Throws InputError.
    static ShrinkCase of(const Scenario &scenario, const std::vector<Device> &devices,
                         std::int64_t n, bool keepsChecks);

    /// False for a binary, and if two devices run different sources.
    bool hasEditableSource() const;
    SourceSpec &source() { return scenario.sources[0]; }
    const SourceSpec &source() const { return scenario.sources[0]; }
    ScenarioBody &body() { return scenario.body; }
    const ScenarioBody &body() const { return scenario.body; }

    /// Throws InputError.
    Plan planFor(const Device &device) const;
    /// A text that is equal for two cases only if they run alike.
    std::string identity() const;
    /// Adds a raw data file, and returns its name.
    std::string addFile(const std::string &stem, const Blob &contents);
    /// Fills a buffer from a raw data file.
    void setContents(BufferSpec &buffer, const Blob &contents);
};

/// Gives a buffer a fixed number of elements.
void setCount(BufferSpec &buffer, std::int64_t count);
/// Gives a launch the sizes that it has in the plan, as plain numbers.
void pinSizes(LaunchSpec &launch, const LaunchPlan &plan);
/// Whether a buffer's contents come from a file or a list, and are not generated.
bool hasSpeltOutContents(const BufferPlan &buffer);
/// The work-items of the plan's largest launch.
std::int64_t mostWorkItems(const Plan &plan);

/// The measures by which a case shrinks.
struct CaseSize {
    std::int64_t lines = 0; ///< of source, without comments and empty lines; 0 for a binary
    std::int64_t launches = 0;
    std::int64_t steps = 0;
    std::int64_t arguments = 0;
    std::int64_t workItems = 0; ///< of all launches together
    std::int64_t bytes = 0;     ///< of all buffers together

    static CaseSize of(const ShrinkCase &measured, const Plan &plan);
};

} // namespace kwb
