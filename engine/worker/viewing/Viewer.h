#pragma once

#include "worker/execution/Measurement.h"
#include "worker/viewing/KernelStores.h"
#include "worker/viewing/ViewedBuffer.h"

#include <map>

namespace kwb {

/// Runs a measurement so that its buffers can be viewed, and answers the questions about them.
///
/// To find the elements that are never written, the launches first run with other contents in each
/// buffer that no kernel reads. An element is unwritten if it keeps its contents in both runs.
class Viewer
{
public:
    /// The arguments must outlive this object, and the measurement must not have run yet.
    Viewer(Context &context, Monitor &monitor, Measurement &measurement);

    Point run();
    ViewAnswer answer(const ViewBuffer &request);

private:
    /// What the runs have shown about one buffer.
    struct Outcome {
        ComparisonRecord record;
        bool isOnlyWritten = false;
        ElementSet unwritten;
        std::int64_t viewedCount = 0; ///< fewer than all elements, if the buffer is a list
    };

    void runWithOtherContents();
    /// The elements that the last step added to a list. The rest of its buffer means nothing.
    std::int64_t lastPartOf(const BufferPlan &list);
    ListAnswer list();
    WriterAnswer findWriterOf(const std::string &buffer, std::int64_t index);
    const ViewedBuffer &viewed(const ViewBuffer &request);

    Context &m_context;
    Monitor &m_monitor;
    Measurement &m_measurement;
    BufferSet &m_buffers;
    KernelStores m_stores;
    std::map<std::string, Outcome> m_outcomes;
    std::map<std::pair<std::string, BufferVersion>, ViewedBuffer> m_viewed;
};

} // namespace kwb
