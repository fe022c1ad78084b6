#pragma once

#include "common/model/Signature.h"
#include "worker/ptx/TrailPass.h"
#include "worker/trail/TrailSearch.h"

#include <span>

namespace kwb {

/// Replays the events that one thread has listed on the GPU (see TrailPass.h) into a history of its
/// values, and offers each of its faults to a TrailSearch.
class TrailReader
{
public:
    /// A fault as the checks record it.
    struct RecordedFault {
        std::uint32_t site = 0;
        int record = 0; ///< which of the site's records counts the fault
        std::array<std::uint64_t, 3> details{};
    };
    /// What a RecordedFault means.
    struct Meaning {
        Fault fault;
        SourceLocation place;
        FaultMessage message;
    };
    using Interpreter = std::function<std::optional<Meaning>(const RecordedFault &)>;

    /// `buffers` are those that the kernel can reach. The references must outlive the reader.
    TrailReader(const std::vector<TrailPoint> &points, const Signature &signature,
                const std::vector<NamedMemory> &buffers, Interpreter interpret,
                TrailSearch &search);

    /// Reads the events until the search is done.
    void read(std::span<const TrailEvent> events);

private:
    /// One call of a function.
    struct Frame {
        std::map<std::string, ValueId> registers;
        std::map<TrailPoint::Slot, ValueId> arguments;
        const TrailPoint *call = nullptr; ///< the call that the function is making
        ValueIds returned;
    };

    void begin(const TrailPoint &point, std::uint64_t payload);
    void resume(const TrailPoint &call);
    void takeFault(const RecordedFault &recorded);
    /// Applies the current point, once all its values have arrived.
    void finishPoint();
    void declareVariables(const TrailPoint &point, std::uint64_t value);
    ValueId resultOf(const TrailPoint &point, const RawValue &value);
    ValueId resultOfCall(const TrailPoint &call, const RawValue &value);
    ValueId argumentOf(const TrailPoint &point, const RawValue &value);
    void assign(const TrailPoint::Register &target, ValueId id, const RawValue &value);
    ValueIds valuesIn(const PtxNames &registers) const;

    const std::vector<TrailPoint> &m_points;
    const Signature &m_signature;
    Interpreter m_interpret;
    TrailSearch &m_search;
    ValueHistory m_history;
    TracedMemory m_memory{m_history};
    std::vector<Frame> m_frames{1};

    // These describe the instruction that is running.
    const TrailPoint *m_point = nullptr;
    bool m_awaitsReturn = false;
    std::uint64_t m_payload = 0;
    std::vector<std::uint64_t> m_bits;
    std::optional<Fault> m_badLoad;
    ValueIds m_returned;
};

} // namespace kwb
