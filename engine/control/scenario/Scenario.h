#pragma once

#include "common/model/Plan.h"

#include <filesystem>

// A scenario as it is written: sizes and values are still expressions. docs/scenario-format.md
// describes each part.

namespace kwb {

inline constexpr int scenarioFormat = 1;

/// A text that the user wrote, and its line in the scenario file if it came from one.
struct Entry {
    std::string text;
    int line = 0;
};

struct Binding {
    std::string name;
    Entry value;
};

struct BufferSpec {
    std::string name;
    Entry type;
    Entry count; ///< empty if the fill decides it
    Entry fill{"zero"};
    bool pad = false;
    bool allowNonFinite = false;
};

struct LaunchSpec {
    Entry kernel;
    std::vector<Entry> size;
    bool sizeInGroups = false;
    std::vector<Entry> local; ///< empty for the default
    Entry shared;
    std::vector<Binding> arguments; ///< in order; a name is only a label, and may be empty
};

/// The part of a scenario that a source may override.
struct Body {
    std::vector<Binding> let;
    std::vector<Binding> defines;
    std::vector<std::string> options;
    std::vector<BufferSpec> buffers;
    std::vector<LaunchSpec> launches;
};

struct SourceSpec {
    Api api = Api::OpenCl;
    std::optional<DeviceType> deviceType;
    Entry file;
    Body overrides;
    std::string text; ///< the file as it was read, with its includes
};

struct ResultSpec {
    std::string name;
    Entry buffer;
    Reduction reduction = Reduction::Element;
    Entry index{"0"};
    Entry noneIf;
};

struct CheckSpec {
    Reference reference = Reference::PrimeCount;
    Entry actual;
    std::vector<Entry> arguments;
    std::optional<double> tolerance;
};

struct Scenario {
    std::string id;             ///< "sieve/tuned", or the file as the user named it
    std::filesystem::path path; ///< of the scenario file, if there is one
    std::filesystem::path base; ///< the folder that relative paths start from
    std::string title;
    std::string description;
    Entry range{"auto"};
    std::vector<std::string> includeFolders;
    std::vector<SourceSpec> sources;
    Body body;
    std::vector<ResultSpec> results;
    std::vector<CheckSpec> checks;

    /// The first that suits the device, or null.
    const SourceSpec *sourceFor(const Device &device) const;
    Body bodyFor(const SourceSpec &source) const;
    std::vector<Api> apis() const;
    /// Reads each source's file, with its includes.
    void loadSources();
};

/// From the ending of a file's name.
std::optional<Api> apiOfFile(const std::filesystem::path &file);

/// Replaces the item of the same name, or appends.
template <class Item>
void assign(std::vector<Item> &items, const Item &item)
{
    for (Item &each : items) {
        if (each.name == item.name) {
            each = item;
            return;
        }
    }
    items.push_back(item);
}

} // namespace kwb
