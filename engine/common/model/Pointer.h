#pragma once

#include "common/model/DataType.h"

// A buffer's address on the device changes from run to run, so the host sees a stored pointer only
// as a portable address: the number of the buffer times 2^48, plus the offset in bytes.

namespace kwb {

inline constexpr std::int64_t pointerBytes = 8;

/// Says that pointers into a buffer stand in a value, or in another buffer.
struct Relocation {
    std::int64_t at = 0;       ///< the first pointer's position, in bytes
    std::string buffer;        ///< what the pointers point into; empty if they are null
    std::uint64_t address = 0; ///< the first pointer's portable address
    std::int64_t count = 1;
    std::int64_t stride = pointerBytes; ///< the bytes from one pointer's position to the next one's
    std::int64_t step = 0;              ///< the bytes from one pointer's target to the next one's
    /// If set, the pointer is this member of a struct, and the device's compiler supplies `at`.
    std::string member;

    bool operator==(const Relocation &) const = default;
};

/// The value of a struct's member that is not a pointer.
struct MemberValue {
    std::string name;
    std::vector<Number> values;

    bool operator==(const MemberValue &) const = default;
};

} // namespace kwb
