#pragma once

#include "worker/checks/DeviceState.h"

#include <map>
#include <span>

namespace kwb {

/// Turns what a checked kernel has recorded into faults.
class RecordReader
{
public:
    /// `regions` are those of the source, with their sizes in this launch, and then any others. The
    /// source must outlive the reader. log() adds the faults to a copy of `emptyLog`.
    RecordReader(const CheckedSource &source, std::vector<SourceRegion> regions,
                 const LaunchShape &shape, FaultLog emptyLog)
        : m_source(source), m_regions(std::move(regions)), m_shape(shape),
          m_emptyLog(std::move(emptyLog))
    {}

    /// Adds the records of one chunk.
    void read(const DeviceState &state, std::span<const DeviceEvent> events);
    /// The faults so far.
    FaultLog log() const;

private:
    /// The occurrences of one variant of a site's fault, in all chunks.
    struct Occurrences {
        std::size_t site = 0;
        std::uint32_t variant = 0;
        std::int64_t count = 0;
        std::optional<DeviceEvent> first;
        std::optional<IndexRange> indices;
    };

    std::pair<Fault, FaultMessage> describe(const Occurrences &fault) const;
    std::pair<Fault, FaultMessage> describeAccess(const Occurrences &fault) const;
    bool isIntended(const Occurrences &fault) const;

    const CheckedSource &m_source;
    std::vector<SourceRegion> m_regions;
    LaunchShape m_shape;
    FaultLog m_emptyLog;
    std::vector<Occurrences> m_faults; ///< by record
    Taint m_confirmed = 0;
};

} // namespace kwb
