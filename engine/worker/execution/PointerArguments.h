#pragma once

#include "worker/execution/BufferSet.h"

// Binds the arguments that are addresses or hold them. Before the buffers are allocated, these
// functions only check the arguments. They throw WorkError, and `subject` names the parameter.

namespace kwb {

/// Binds null, raw bytes, a struct that is given by its members, or a buffer that is passed to a
/// parameter of pointer size. Returns nothing for any other argument.
std::optional<BoundArgument> bindStoredPointers(const Parameter &parameter,
                                                const Argument &argument, BufferSet &buffers,
                                                const std::string &subject);

/// The memory that a buffer argument stands for: the whole buffer, or a sub-buffer.
DeviceBuffer *memoryOfArgument(const Argument &argument, BufferSet &buffers,
                               const std::string &subject);

/// The bytes of a bound value, with portable addresses in place of the device's.
std::string withPortablePointers(std::string bytes, const DataType &type, const Argument &argument);

} // namespace kwb
