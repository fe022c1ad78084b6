#pragma once

#include "worker/faults/FaultMessages.h"
#include "worker/trail/ValueHistory.h"

#include <unordered_map>

namespace kwb {

/// A buffer, an array or a variable, with its place and its type.
struct NamedMemory {
    std::string name; ///< empty for one of the compiler's temporaries
    std::uint64_t address = 0;
    std::int64_t bytes = 0;
    DataType element; ///< has no fields if it is not known
    bool isArray = true;
};

/// The bytes of a value, and what its instruction says about their type.
struct RawValue {
    std::string bytes;
    /// The type of each lane. Instructions do not say whether an integer is signed.
    Scalar lane = Scalar::Int;

    static RawValue of(std::string bytes, std::int64_t laneBytes, bool isFloat);
    bool isNonFinite() const;
};

/// Follows one work-item's values through memory, and puts values into words. All address spaces
/// must have addresses of their own.
class TracedMemory
{
public:
    /// `history` must outlive this object.
    explicit TracedMemory(ValueHistory &history) : m_history(history) {}

    /// Replaces whatever was declared at the same addresses before.
    void declare(NamedMemory memory);
    /// For a new variable, which may lie where an earlier one did.
    void forgetStores(std::uint64_t address, std::int64_t bytes);
    /// Returns the loaded value. It depends on the `inputs` of its address, and on what the
    /// work-item itself has stored there. `fault` is set if the load is out of bounds or
    /// uninitialised.
    ValueId load(const void *site, std::uint64_t address, const RawValue &value, ValueIds inputs,
                 std::optional<Fault> fault);
    void store(const void *site, std::uint64_t address, const RawValue &value,
               const ValueIds &inputs);

    /// Words a part of a variable, as in "points[7].x = 0.5". `offset` counts bytes.
    std::string factAbout(const NamedMemory &memory, std::int64_t offset,
                          const RawValue &value) const;
    /// Words a value whose declared type is not known.
    std::string textOf(const RawValue &value) const;

private:
    /// A byte that the work-item has stored.
    struct StoredByte {
        ValueId value = noValue;
        char contents = 0;
        std::size_t storeBytes = 0; ///< the size of the whole store
    };

    const NamedMemory *memoryAt(std::uint64_t address) const;
    std::string pointerText(std::uint64_t address) const;
    std::string laneText(const Field &field, const char *bytes) const;

    ValueHistory &m_history;
    std::map<std::uint64_t, NamedMemory> m_declared; ///< by address
    std::unordered_map<std::uint64_t, StoredByte> m_stored;
};

} // namespace kwb
