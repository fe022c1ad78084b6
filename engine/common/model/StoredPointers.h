#pragma once

#include "common/model/Plan.h"
#include "common/model/Signature.h"

#include <functional>
#include <span>

// Pointers that stand in a struct or in a buffer. Pointer.h defines their portable addresses.

namespace kwb {

inline constexpr int portableOffsetBits = 48;
/// A CUDA texture object in a struct counts as a const pointer to this type, and a surface object
/// as a plain one.
inline constexpr std::string_view imagePointee = "cuda_image";

constexpr std::uint64_t portableAddress(int bufferNumber, std::int64_t offset)
{
    return (static_cast<std::uint64_t>(bufferNumber) << portableOffsetBits) +
           static_cast<std::uint64_t>(offset);
}

constexpr int bufferNumberIn(std::uint64_t portable)
{
    return static_cast<int>(portable >> portableOffsetBits);
}

constexpr std::int64_t byteOffsetIn(std::uint64_t portable)
{
    return static_cast<std::int64_t>(portable - portableAddress(bufferNumberIn(portable), 0));
}

/// The type of a pointer to the type of that name.
DataType pointerTo(const std::string &pointee, bool pointsToConst);
/// Reads a name such as "const float *" or "Node**". Returns nothing unless it names a pointer.
std::optional<DataType> pointerTypeNamed(std::string_view name);
bool isPointer(const DataType &type);
bool holdsPointers(const DataType &type);
bool holdsPointers(const BufferPlan &buffer);
/// The type of the scalars or pointers of a field, as a scenario names it.
std::string elementNameOf(const Field &field);

/// Calls `visit(position, index)` for each of the relocation's pointers that lies wholly in the
/// bytes from `begin` up to `end`.
void forEachPointer(const Relocation &relocation, std::int64_t begin, std::int64_t end,
                    const std::function<void(std::int64_t, std::int64_t)> &visit);
/// The places where the buffer's type or its plan has pointers. Only the positions are set.
std::vector<Relocation> pointerPlacesIn(const BufferPlan &buffer);
/// Whether the field is overwritten after the fill: with its value in `members`, or with null if it
/// is a pointer that does not come from a file.
bool isSetInEachElement(const BufferPlan &buffer, const Field &field);
/// Completes a block of filled elements, of which `first` is the first: sets the plan's members,
/// and gives each of its pointers its portable address.
void writeMembersAndPointers(const BufferPlan &buffer, std::int64_t first, std::span<char> block);

/// The field of that name. Throws InputError if there is none, or if it is a pointer and should not
/// be, or the reverse.
const Field &memberOf(const DataType &type, const std::string &name, bool asPointer);
/// The bytes of a struct, which are 0 unless a member sets them. Throws InputError.
std::string encodeMembers(const DataType &type, const std::vector<MemberValue> &members);
/// The argument's pointers, with the positions that they have in `type`. Throws InputError.
std::vector<Relocation> placedPointers(const DataType &type, const Argument &argument);

/// The buffers that a kernel may write through the pointers in a buffer.
std::vector<std::string> writableThrough(const BufferPlan &buffer);
/// The buffers that a kernel may write through the pointers in an argument of that type.
std::vector<std::string> writableThrough(const DataType &type, const Argument &argument);
/// Whether the launch takes the buffer as an argument, or may reach it in another way: as a
/// variable, or through a stored pointer.
bool mayReach(const LaunchPlan &launch, const BufferPlan &buffer);
/// Whether a swap must rewrite pointers in the buffer `holder`, so that they follow the names.
bool swapMovesPointersIn(const BufferPlan &holder, const Swap &swap);
bool swapsMoveStoredPointers(const Plan &plan);
/// Whether the argument is a sub-buffer, or a pointer to an offset in a buffer.
bool isPartOfBuffer(const Argument &argument);

} // namespace kwb
