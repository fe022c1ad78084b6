#include "control/watch/StoredAddresses.h"

#include "common/model/InputError.h"

#include <cstring>
#include <fstream>

namespace kwb {
namespace {

/// Adds the address to the run if it continues it.
bool extend(AddressRun &run, const StoredAddress &next)
{
    const std::int64_t distance = next.position - run.first.position;
    const std::int64_t advance = next.offset - run.first.offset;
    if (next.region != run.first.region || advance < 0)
        return false;
    if (run.count == 1)
        run = {run.first, 1, distance, advance};
    const bool continues = distance == run.count * run.stride && advance == run.count * run.step;
    run.count += continues ? 1 : 0;
    return continues;
}

} // namespace

AddressFinder::AddressFinder(const std::vector<RegionRecord> &regions)
{
    for (int i = 0; i < std::ssize(regions); ++i) {
        if (regions[i].address != 0)
            m_regions[regions[i].address] = {i, regions[i].bytes};
    }
}

std::vector<StoredAddress> AddressFinder::inValue(std::string_view bytes) const
{
    std::vector<StoredAddress> found;
    std::uint64_t word = 0;
    for (std::size_t at = 0; !m_regions.empty() && at + sizeof word <= bytes.size();
         at += sizeof word) {
        std::memcpy(&word, bytes.data() + at, sizeof word);
        if (word < m_regions.begin()->first)
            continue;
        const auto &[start, region] = *std::prev(m_regions.upper_bound(word));
        // An address just past the end is kept too, since loops end at such pointers.
        if (word - start <= std::uint64_t(region.second))
            found.push_back({std::int64_t(at), region.first, std::int64_t(word - start)});
    }
    return found;
}

std::vector<AddressRun> AddressFinder::inFile(const std::filesystem::path &file) const
{
    constexpr std::size_t maxRuns = 50'000;
    std::vector<AddressRun> runs;
    std::ifstream in(file, std::ios::binary);
    std::string block(std::size_t{1} << 20, '\0');
    for (std::int64_t start = 0; in && !m_regions.empty(); start += std::ssize(block)) {
        in.read(block.data(), std::ssize(block));
        for (StoredAddress each : inValue({block.data(), std::size_t(in.gcount())})) {
            each.position += start;
            if (runs.empty() || !extend(runs.back(), each))
                runs.push_back({each});
        }
        if (runs.size() > maxRuns)
            throw InputError("its memory holds more pointers than a scenario has room for");
    }
    return runs;
}

} // namespace kwb
