#pragma once

#include "worker/checks/CheckedSource.h"

// What a checked kernel and the host share. DeviceRuntime.cpp declares the same structs in OpenCL
// C.

namespace kwb {

/// The low bits of a taint name the records of the faults that a value was computed from.
inline constexpr int taintBits = 20;
/// The shadow of a stored pointer has 10 bits for its region and its kind of address.
inline constexpr std::size_t maxRegionsOfStoredPointers = 512;
/// The key of a record is 1 + (site << variantBits | variant).
inline constexpr int variantBits = 13;
/// The variant of a fault in memory is the number of its region, plus this if it is misaligned.
inline constexpr std::uint32_t misalignedVariant = 1U << (variantBits - 1);

/// The variants of a shift whose count is out of range.
enum class ShiftVariant { Wraps, Needs64Bits, FarBeyondWidth };

/// The occurrences in one chunk of one variant of a site's fault. Each of the last three members
/// only grows, so that zero can stand for no occurrence.
struct DeviceRecord {
    std::uint32_t key = 0;
    std::uint32_t count = 0;
    std::uint32_t firstItem = 0;    ///< inverted, and counted from DeviceState::firstItem
    std::uint32_t lowestIndex = 0;  ///< inverted, after adding 2^31
    std::uint32_t highestIndex = 0; ///< after adding 2^31
    std::uint32_t unused = 0;
};

/// An occurrence in a lower work-item than any that its record had seen before.
struct DeviceEvent {
    std::uint64_t item = 0;
    std::array<std::uint64_t, 3> values{};
    std::uint64_t record = 0;
};

/// Where a region lies. The address is 0 unless the kernel may need it.
struct DeviceExtent {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t elementBytes = 1;
};

/// The start of the checks' buffer. It is followed by `maxEvents` events, of which each record owns
/// one, and by a DeviceExtent for each region.
struct DeviceState {
    static constexpr std::size_t maxRecords = 256;
    static constexpr std::size_t maxEvents = 16384;

    std::uint64_t firstItem = 0;   ///< the lowest work-item of the chunk
    std::uint32_t confirmed = 0;   ///< the taints of the values that the kernel used
    std::uint32_t laterEvents = 0; ///< the events after those that the records own
    std::uint32_t lostFaults = 0;  ///< is set if the records ran out
    std::uint32_t regionCount = 0;
    std::uint32_t hasOtherMemory = 0; ///< a pointer may lead to a variable that no extent lists
    std::uint32_t unused = 0;
    std::array<DeviceRecord, maxRecords> records{}; ///< in order of first occurrence
};

/// The sizes by which a checked kernel numbers its work-items and its groups.
struct LaunchShape {
    std::array<std::uint64_t, 2> items{}; ///< one more than the highest global id in x and y
    std::array<std::uint64_t, 2> groups{};
    std::uint64_t shadowWords = 0; ///< of the local memory of one group
    std::uint64_t shadowCount = 1; ///< how many groups have a shadow in global memory at once
    std::array<std::uint64_t, 2> unused{};
};

/// The OpenCL C that the source's inserted code calls. The shadow of local memory lies in global
/// memory unless it `fitsInLocalMemory`.
std::string deviceRuntime(const CheckedSource &source, bool fitsInLocalMemory);

} // namespace kwb
