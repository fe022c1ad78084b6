// Runs a kernel whose threads may take longer than a launch should. The kernel has been rewritten
// (pausable1.ptx for the first launch) so that, `sliceMs` after a launch has begun, its threads
// save their state and return. The next launch of the same grid resumes them.
#pragma once

#include "chunk_loop.h"
#include "data.h"
#include "pause_state.h"

#include <chrono>
#include <functional>

/// Launches a box of work-groups until all of them have finished.
template <class Kernel, class Buffer>
void resumeUntilFinished(Kernel &kernel, const Extent &origin, const Extent &size,
                         kwb::PauseSchedule &schedule, const Buffer &state,
                         const std::function<void(double)> &afterLaunch)
{
    state.write(0, Bytes(schedule.tableBytes(), '\0'));
    for (kwb::PauseHeader header = schedule.firstLaunch();; header = schedule.launchAfter(header)) {
        state.write(0, Bytes(reinterpret_cast<const char *>(&header), sizeof header));
        const double ms = kernel.launch(origin, size);
        state.read(0, sizeof header, &header);
        if (header.fault != kwb::PauseHeader::NoFault)
            finish("launch-error", kernel.name + " could not be paused and resumed");
        afterLaunch(ms);
        if (schedule.isFinished(header))
            return;
    }
}

/// The zeroed buffer for the kernel's saved state.
template <class Device>
auto allocatePauseState(const Device &device, const kwb::PauseSchedule &schedule)
{
    const auto state = device.allocate(scalar<uint8_t>(), schedule.bytes());
    state.write(0, Bytes(schedule.bytes(), '\0'));
    return state;
}

/// Runs the whole launch, and gives up after `limitMs`. The user's arguments must have been added.
template <class Kernel, class Buffer>
void runWithPauses(Kernel &kernel, kwb::PauseSchedule &schedule, const Buffer &state,
                   double limitMs)
{
    kernel.add(state);
    const auto start = std::chrono::steady_clock::now();
    size_t launches = 0;
    double totalMs = 0;
    const auto afterLaunch = [&](double ms) {
        ++launches;
        totalMs += ms;
        if (std::chrono::steady_clock::now() - start >
            std::chrono::duration<double, std::milli>(limitMs))
            finish("timeout", kernel.name + " had not ended when its total time was up");
    };
    const size_t groups = kernel.groups[0] * kernel.groups[1] * kernel.groups[2];
    for (size_t done = 0; done < groups;) {
        const auto [origin, size] = boxAt(kernel.groups, done, schedule.maxGroups);
        resumeUntilFinished(kernel, origin, size, schedule, state, afterLaunch);
        done += size[0] * size[1] * size[2];
    }
    report(kernel, launches, totalMs);
}
