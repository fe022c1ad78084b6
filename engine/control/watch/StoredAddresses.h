#pragma once

#include "watch/channel/LaunchRecord.h"

#include <filesystem>
#include <map>

// Finds the addresses of a launch's regions in its values and in its memory. A replay has other
// addresses, so a scenario states each of them as a buffer and an offset.

namespace kwb {

/// An address at the byte `position` of a value or a file.
struct StoredAddress {
    std::int64_t position = 0;
    int region = 0;
    std::int64_t offset = 0;
};

/// Addresses at even distances that lead into one region at even distances, like a table of rows.
struct AddressRun {
    StoredAddress first;
    std::int64_t count = 1;
    std::int64_t stride = 0;
    std::int64_t step = 0;
};

class AddressFinder
{
public:
    explicit AddressFinder(const std::vector<RegionRecord> &regions);

    std::vector<StoredAddress> inValue(std::string_view bytes) const;
    /// Throws InputError if there are more runs than a scenario has room for.
    std::vector<AddressRun> inFile(const std::filesystem::path &file) const;

private:
    /// The regions that have addresses, by their start: each one's index and size.
    std::map<std::uint64_t, std::pair<int, std::int64_t>> m_regions;
};

} // namespace kwb
