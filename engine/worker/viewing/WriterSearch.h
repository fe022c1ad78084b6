#pragma once

#include "worker/execution/BufferSet.h"
#include "worker/viewing/KernelStores.h"

namespace kwb {

/// Finds who gave an element its value, by running the plan again in parts, on buffers of its own.
class WriterSearch
{
public:
    /// All arguments must outlive this object.
    WriterSearch(Context &context, Monitor &monitor, const Plan &plan,
                 const MeasureOptions &options, const KernelStores &stores);

    /// `buffer` holds the outcome of the whole plan.
    WriterAnswer find(const BufferSet::Buffer &buffer, std::int64_t index) const;

private:
    /// An element, and the bytes that it ends up with.
    struct Target {
        std::string buffer;
        std::int64_t index;
        std::string bytes;
    };

    WriterAnswer findGroups(const Plan &plan, const Target &target) const;
    /// Runs the work-items of one group singly.
    std::optional<Extent> findWorkItem(Plan plan, const Target &target,
                                       const GroupSpan &group) const;

    Context &m_context;
    Monitor &m_monitor;
    const Plan &m_plan;
    const MeasureOptions &m_options;
    const KernelStores &m_stores;
};

} // namespace kwb
