#pragma once

#include "worker/faults/SourceFiles.h"

namespace kwb {

/// Identifies a value in a ValueHistory. A later value has a higher number.
using ValueId = int;
/// Stands for a constant, or for any other value that has no history.
inline constexpr ValueId noValue = -1;
using ValueIds = std::vector<ValueId>;

/// The values that one work-item has computed so far, each with the values that it was computed
/// from. Oclgrind and the GPU both fill it, and trailTo() turns it into a finding's trail.
class ValueHistory
{
public:
    /// How a value appears in a trail.
    enum class Role {
        Intermediate, ///< has no name, and is not shown
        Buffer,       ///< a kernel's pointer argument, which is not shown either
        Argument,     ///< a kernel's argument, which is shown on each line that reads it
        Origin,       ///< a work-item's id, or a value from memory
        Assigned,     ///< a value that was given to a variable or an element
        Result        ///< of a function
    };

    /// What a work-item has just computed.
    struct Value {
        Role role = Role::Intermediate;
        /// Identifies the instruction. Of the values of one instruction, a trail shows the latest.
        const void *site = nullptr;
        std::string text; ///< such as "j = 42"
        ValueIds inputs;
        bool isNonFinite = false;
    };

    /// The work-item moves on to this line. Does nothing for a place outside the user's files.
    void enterLine(const SourceLocation &place);
    /// Adds a value at the current line. An intermediate value of constants gets no number.
    ValueId add(Value value);
    /// Joins values without computing anything, as a vector or a copy does.
    ValueId join(const ValueIds &parts);
    const std::string &textOf(ValueId id) const { return m_values.at(id).text; }
    bool isFull() const { return m_values.size() >= maxValues; }

    /// The few lines through which the `operands` of a faulty operation at the current line came
    /// about. `outcome` ends the last line. The trail is empty if only constants are involved.
    std::vector<TrailLine> trailTo(const ValueIds &operands, const std::string &outcome,
                                   const SourceFiles &sources) const;

private:
    static constexpr std::size_t maxValues = 1 << 20;

    /// One execution of a line. It lasts until another line computes a value.
    using Visit = int;
    struct Entry : Value {
        Visit visit = 0;
    };
    struct Slice;

    ValueIds causesOf(const Entry &entry) const;
    Slice sliceFrom(const ValueIds &operands) const;
    std::vector<Visit> chooseVisits(const Slice &slice) const;
    std::string factsOf(Visit visit, const Slice &slice, const std::vector<Visit> &shown) const;

    std::vector<Entry> m_values;
    std::vector<SourceLocation> m_visits{SourceLocation()}; ///< the line of each visit
};

} // namespace kwb
