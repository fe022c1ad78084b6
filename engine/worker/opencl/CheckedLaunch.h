#pragma once

#include "worker/checks/RecordReader.h"
#include "worker/diagnosis/GroupRunner.h"

namespace kwb {

/// Runs one launch on the real device, with checks written into its kernel's source.
class CheckedLaunch
{
public:
    /// Builds the checked kernel, and runs the earlier launches. Throws SourceDeclined if the
    /// kernel cannot be rewritten.
    CheckedLaunch(Context &context, Monitor &monitor, const Diagnose &request);

    /// Runs as many of the launch's groups as the budget allows.
    Diagnosis run();
    BufferSet &buffers() { return m_runner.buffers(); }

private:
    /// Returns the regions with their sizes, and adds the arguments that tell the kernel of them.
    std::vector<SourceRegion> placeRegions();
    void allocateState(const std::vector<SourceRegion> &regions);
    /// Adds the argument for the shadow of local memory. Returns whether that is local memory too.
    bool allocateShadow();
    Milliseconds runChunk(const Chunk &chunk, Milliseconds limit);

    Context &m_context;
    Monitor &m_monitor;
    const Diagnose &m_request;
    CheckedSource m_source;
    GroupRunner m_runner;
    const LaunchPlan &m_launch;
    LaunchShape m_shape;
    DeviceState m_state;
    std::vector<DeviceExtent> m_extents;
    std::unique_ptr<DeviceBuffer> m_stateMemory;
    std::unique_ptr<DeviceBuffer> m_shadowMemory;
    std::vector<BoundArgument> m_furtherArguments;
    std::optional<RecordReader> m_reader;
};

/// Diagnoses the request's launch with a CheckedLaunch. If that is not possible, the coverage says
/// why.
Diagnosis checkOnDevice(Context &context, Monitor &monitor, const Diagnose &request);

} // namespace kwb
