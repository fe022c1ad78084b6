#pragma once

#include "worker/ptx/DebugVariables.h"
#include "worker/ptx/PtxModule.h"

// Makes one thread of a checked kernel list what it executes, with the values that it computes and
// the faults that the checks find. TrailReader replays that list on the host. Only the build that
// follows a finding has this code.

namespace kwb {

struct CheckWriter;

/// The device variable that says which thread is recorded, and where. The host writes it.
struct TrailControl {
    static constexpr const char *symbol = "kwb_trail";

    std::uint64_t next = 0; ///< the address of the next TrailEvent
    std::uint64_t end = 0;
    std::array<std::uint32_t, 3> block{};
    std::array<std::uint32_t, 3> thread{};
};

/// One entry of the thread's list.
struct TrailEvent {
    enum class Kind : std::uint32_t {
        Begin,  ///< of the point `number`; `bits` has its address or its condition
        Resume, ///< the call at the point `number` has returned
        Value,  ///< the next of the current point's values
        Fault,  ///< at the check site `number`; `bits` says which of the site's records counts it
        Detail  ///< one of the three that follow a fault
    };

    Kind kind = Kind::Begin;
    std::uint32_t number = 0;
    std::uint64_t bits = 0;
};

/// An instruction that the thread reports, with what the host needs to follow its data.
struct TrailPoint {
    enum class Kind {
        Enter,   ///< the start of the function `name`
        Declare, ///< gives the address and the size of the one of `variables`
        Frame,   ///< gives the address that those of `variables` count from
        Compute,
        Divide,
        Copy,
        Select,
        Id,      ///< reads the built-in variable `name`
        Foreign, ///< gets a value from a texture, another thread or memory without an address
        Load,
        Store,     ///< its values are those stored
        Argument,  ///< reads the kernel's parameter
        Parameter, ///< reads a device function's parameter
        Return,
        Call ///< of the function `name`
    };

    /// A register whose value is reported.
    struct Register {
        std::string name;
        int bytes = 0; ///< that hold the value; 0 if it is not reported
        bool isFloat = false;
        std::optional<NamedMemory> variable; ///< that the register holds
    };

    /// A position within a function's parameters.
    using Slot = std::pair<std::size_t, std::int64_t>;

    Kind kind = Kind::Compute;
    SourceLocation place;
    PtxNames inputs; ///< for a load or a store, those of the address
    std::vector<Register> values;
    std::string name;
    std::vector<NamedMemory> variables;
    Slot slot;                          ///< for Argument and Parameter
    std::map<Slot, PtxNames> arguments; ///< for Call
    bool callsLibrary = false;
    bool isWholeResult = false; ///< for Return: the result is no struct
};

/// Writes the recording code around the statements of the check pass.
class TrailWriter
{
public:
    explicit TrailWriter(DebugVariables variables) : m_variables(std::move(variables)) {}

    void putPrologue(CheckWriter &out);
    /// Calls `putChecked`, which appends the current statement, and reports that statement.
    void putAround(CheckWriter &out, const std::function<void()> &putChecked);
    /// Adds the recorder to the module, which must already have the checks' runtime.
    static void finish(PtxModule &module);

    const std::vector<TrailPoint> &points() const { return m_points; }

private:
    std::optional<TrailPoint> pointOf(const CheckWriter &out);
    void putEvent(CheckWriter &out, TrailEvent::Kind kind) const;

    DebugVariables m_variables;
    std::vector<TrailPoint> m_points;
};

} // namespace kwb
