#pragma once

#include "worker/faults/SyncChecker.h"
#include "worker/ptx/CheckSite.h"
#include "worker/ptx/CheckState.h"

#include <map>
#include <span>

namespace kwb {

/// Reads what the checks in a kernel wrote on the GPU during one chunk (part of a launch), and adds
/// the faults to a FaultLog. The records count the faults of each check. The trace lists the memory
/// accesses and the synchronisation, from which the host finds races.
class CheckReader
{
public:
    /// `arguments` has an entry for each kernel parameter, which is empty unless the parameter is a
    /// buffer. `checks`, `launch` and `log` must outlive the reader.
    CheckReader(const InsertedChecks &checks, const LaunchPlan &launch,
                std::vector<Region> arguments, FaultLog &log,
                std::vector<Region> behindPointers = {});

    /// A loop is reported as a hang only if `looksForHang` is set and the time ran out.
    void readRecords(const CheckState &state, std::span<const SiteRecord> records,
                     bool looksForHang);
    /// Logs a single fault of the chunk's first thread, from the arguments of the runtime's
    /// record(). Does nothing unless the fault is one of an instruction's operands.
    void readFault(const CheckState &state, U32 site, int recordIndex,
                   const std::array<std::uint64_t, 3> &details);
    /// Collects what a survey has recorded about running sums.
    void readSums(const CheckState &state, std::span<const SiteRecord> records);
    /// Logs the sums that lost a noticeable share of their terms in the chunks read so far.
    void reportStalledSums();
    /// A long trace may be passed in several pieces, in their order.
    void readTrace(const CheckState &state, std::span<const TraceRecord> trace);
    /// Looks for barriers that some threads missed. The whole trace of these groups must be read
    /// first.
    void endGroups(std::int64_t first, std::int64_t count);
    /// The host memory that the race detector uses.
    std::int64_t bytes() { return m_sync.raceDetector().bytes(); }

    /// The images of the entries of kwb_surfaces, in order.
    void setSurfaces(std::vector<BufferPlan> images) { m_surfaces = std::move(images); }

private:
    /// How often one addition stalled in one chunk.
    struct Stalls {
        SourceLocation place;
        Extent workItem;
        FaultMessage message;
        std::int64_t count;
    };

    struct Sum {
        U64 additions = 0;
        U64 stalls = 0;
        std::vector<Stalls> reports;
    };

    WorkItemId workItemOf(const CheckState &state, U32 thread) const;
    Region regionOf(const CheckState &state, U64 number, int elementBytes) const;
    void logFault(const CheckState &state, const CheckSite &site, const SiteRecord &record,
                  int recordIndex);

    const InsertedChecks &m_checks;
    const LaunchPlan &m_launch;
    std::vector<Region> m_arguments;
    std::vector<BufferPlan> m_surfaces;
    std::vector<Region> m_behindPointers; ///< numbered after the arguments and the variables
    std::map<std::size_t, Sum> m_sums;    ///< by CheckSite::sum
    FaultLog &m_log;
    SyncChecker m_sync;
};

} // namespace kwb
