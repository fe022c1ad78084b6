// Avoids a timeout by running one launch as many short launches, called chunks. The same
// work-groups run in the same order, and each chunk takes about `targetMs`. The kernel must have
// been built with its prelude (prelude1.h for the first launch) in front of its source. The prelude
// makes the kernel see the indices and sizes of the whole launch.
#pragma once

#include "guards.h"

#include <algorithm>

/// The origin and the size of a chunk of at most `wanted` groups, after `done` of the `groups`. A
/// chunk is a box: part of a row, whole rows, or whole planes.
inline std::array<Extent, 2> boxAt(const Extent &groups, size_t done, size_t wanted)
{
    const auto [width, height, depth] = groups;
    const size_t plane = width * height;
    const Extent origin{done % width, done / width % height, done / plane};
    Extent size{width, height, std::min(wanted / plane, depth - origin[2])};
    if (origin[0] != 0 || wanted < width)
        size = {std::min(wanted, width - origin[0]), 1, 1};
    else if (origin[1] != 0 || wanted < plane)
        size = {width, std::min(wanted / width, height - origin[1]), 1};
    return {origin, size};
}

template <class Kernel>
void runInChunks(Kernel &kernel, double targetMs, size_t firstGroups, size_t maxGroups = SIZE_MAX)
{
    const size_t allGroups = kernel.groups[0] * kernel.groups[1] * kernel.groups[2];
    size_t wanted = std::min(firstGroups, maxGroups);
    size_t launches = 0;
    double totalMs = 0;
    for (size_t done = 0; done < allGroups; ++launches) {
        const auto [origin, size] = boxAt(kernel.groups, done, wanted);

        // launch() waits for the chunk to end. That matters, because a driver's watchdog may count
        // queued launches as one.
        const double ms = kernel.launch(origin, size);
        const size_t groups = size[0] * size[1] * size[2];
        done += groups;
        totalMs += ms;

        // Grow at most fourfold, since the next groups may cost more than these did.
        const double factor = std::min(4.0, targetMs / std::max(ms, 1e-6));
        wanted = std::min(std::max(size_t(double(groups) * factor), firstGroups), maxGroups);
    }
    report(kernel, launches, totalMs);
}
