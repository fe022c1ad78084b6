#pragma once

#include "control/scenario/guess/KernelUsage.h"

namespace kwb {

/// What is known about the value of an expression in a kernel, without running the kernel.
struct Estimate {
    Magnitude bound;           ///< an upper bound of the value
    bool constant = false;     ///< `bound` is the exact value
    bool varies = false;       ///< the value differs between work-items or loop iterations
    bool fromId = false;       ///< the value depends on a work-item id or group id
    bool isGroupId = false;    ///< the value is a plain group id
    bool isPaddedSize = false; ///< the value is a size plus something, such as width + 2
    NameSet parameters;        ///< the scalar parameters that set the value; empty if it varies
    NameSet sizeCandidates;    ///< parameters that act as sizes if the value is used as an index
    NameSet offsetCandidates;  ///< parameters that act as offsets if the value is used as an index
    IndexInputs inputs; ///< the scalar parameters and buffers that the value is computed from
    /// If the value is a row's length, such as starts[i + 1] - starts[i], the name of that buffer.
    std::string rowLengthIn;
    std::string pointer; ///< for a pointer, the buffer or array; `bound` is then the offset
    double unit = 1;     ///< for a pointer p, how many buffer elements p + 1 advances
    bool isDividedBySize = false; ///< the value is computed from an id divided by a size
    /// For a struct whose members are parameters, the name with which theirs begin.
    std::string object;
    std::vector<Estimate> members; ///< of a struct variable: those that were assigned one by one
    std::string memberName;        ///< of an entry in `members`
    bool isThreadBlock = false;    ///< the value is the cooperative group of a CUDA block
    int localAxis = -1;            ///< the axis, if the value is a plain local id
    double rowLength = 0; ///< the constant, if the value is that times the local id of the y axis

    static Estimate exactly(double value) { return {{0, value}, true}; }
    /// An estimate that depends on everything that this one and `other` depend on, with a new
    /// bound.
    Estimate merged(const Estimate &other, Magnitude newBound) const;
    /// The estimate for a binary operation, which is a C operator, "min" or "max".
    Estimate apply(std::string_view operation, const Estimate &right) const;
};

void addAll(NameSet &names, const NameSet &more);

} // namespace kwb
