#include "worker/execution/PointerArguments.h"

#include "common/model/InputError.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "worker/execution/AddressMap.h"
#include "worker/execution/WorkError.h"

#include <cstring>

namespace kwb {
namespace {

WorkError pointerMismatch(const std::string &message)
{
    return {Status::LaunchError, message, "Make the launch's arguments match the kernel."};
}

std::string bytesOfAddress(std::uint64_t address)
{
    return {reinterpret_cast<const char *>(&address), sizeof address};
}

/// Whether a parameter that is passed by value may be meant to hold an address.
bool mayHoldAddress(const Parameter &parameter)
{
    const DataType &type = parameter.type;
    return parameter.kind == ParameterKind::Value &&
           (type.size == pointerBytes || (parameter.isInferred && type.size == 0)) &&
           (parameter.isInferred || type.isStruct() || type.fields[0].scalar == Scalar::ULong);
}

/// A stored pointer to an image is its texture object if it has a sampler, and else its surface
/// object.
void checkImageMember(const DataType &type, const Relocation &pointer, const BufferPlan &target)
{
    const auto field = std::ranges::find(type.fields, pointer.at, &Field::offset);
    if (field == type.fields.end() || field->pointee.empty())
        return;
    if (field->pointee != imagePointee && target.image)
        throw pointerMismatch(fmt::format("'{}' is an image, which has no address.", target.name));
    if (field->pointee == imagePointee &&
        (!target.image || field->pointsToConst != target.sampler.has_value()))
        throw pointerMismatch(
            fmt::format("The member '{}' needs an image {} a sampler, which '{}' is not.",
                        field->name, field->pointsToConst ? "with" : "without", target.name));
}

std::string withDevicePointers(std::string bytes, const DataType &type, const Argument &argument,
                               BufferSet &buffers)
{
    for (const std::string &name : writableThrough(type, argument))
        buffers[name].writable = true;
    const AddressMap *addresses = buffers.addresses();
    for (const Relocation &pointer : placedPointers(type, argument)) {
        if (!pointer.buffer.empty())
            checkImageMember(type, pointer, buffers[pointer.buffer].plan);
        bytes.replace(pointer.at, pointerBytes,
                      bytesOfAddress(addresses ? addresses->toDevice(pointer.address) : 0));
    }
    return bytes;
}

BoundArgument bindRawBytes(const Parameter &parameter, const Argument &argument, BufferSet &buffers,
                           const std::string &subject)
{
    const bool takesPointer = parameter.kind == ParameterKind::Buffer;
    if (!takesPointer && parameter.kind != ParameterKind::Value)
        throw pointerMismatch(subject + " is not passed by value, so it cannot be given as bytes.");
    const std::int64_t size = takesPointer ? pointerBytes : parameter.type.size;
    if (size != std::ssize(argument.bytes) && size > 0)
        throw pointerMismatch(fmt::format("{} has {}, but is given {}.", subject,
                                          countText(size, "byte"),
                                          digitGrouped(std::ssize(argument.bytes))));
    if (!takesPointer)
        return withDevicePointers(argument.bytes, parameter.type, argument, buffers);
    if (argument.pointers.empty())
        return argument.bytes;
    const Relocation &pointer = argument.pointers.back();
    if (pointer.buffer.empty())
        return bytesOfAddress(0);
    buffers[pointer.buffer].writable |= !parameter.readOnly;
    return memoryOfArgument(
        {ArgumentKind::Buffer, pointer.buffer, {}, byteOffsetIn(pointer.address)}, buffers,
        subject);
}

BoundArgument bindAddressAsValue(const Parameter &parameter, const Argument &argument,
                                 BufferSet &buffers, const std::string &subject)
{
    buffers[argument.buffer].writable = true;
    DeviceBuffer *memory = memoryOfArgument(argument, buffers, subject);
    if (!memory || parameter.isInferred)
        return memory;
    if (memory->deviceAddress() == 0)
        throw WorkError(
            Status::LaunchError, subject + " is passed by value, but is given a buffer.",
            fmt::format("To pass the buffer's address, write hex(0000000000000000, 0: {}).",
                        argument.buffer));
    return bytesOfAddress(memory->deviceAddress());
}

} // namespace

std::optional<BoundArgument> bindStoredPointers(const Parameter &parameter,
                                                const Argument &argument, BufferSet &buffers,
                                                const std::string &subject)
{
    if (parameter.kind == ParameterKind::Unsupported)
        return std::nullopt;
    if (argument.kind == ArgumentKind::Buffer && buffers[argument.buffer].plan.image) {
        // A binary may not show that a value is a texture or surface object.
        if (!mayHoldAddress(parameter))
            return std::nullopt;
        BufferSet::Buffer &image = buffers[argument.buffer];
        image.writable = image.writable || !image.plan.sampler;
        return BoundImage{image.memory.get(), image.plan.sampler};
    }
    if (argument.kind == ArgumentKind::Bytes)
        return bindRawBytes(parameter, argument, buffers, subject);
    if (argument.kind == ArgumentKind::Buffer && mayHoldAddress(parameter))
        return bindAddressAsValue(parameter, argument, buffers, subject);
    if (argument.kind == ArgumentKind::Null) {
        if (parameter.kind != ParameterKind::Buffer && !mayHoldAddress(parameter))
            throw pointerMismatch(subject + " is not a pointer to a buffer, so it cannot be null.");
        return bytesOfAddress(0);
    }
    if (argument.kind != ArgumentKind::Members)
        return std::nullopt;
    if (parameter.kind != ParameterKind::Value)
        throw pointerMismatch(subject + " is a pointer, so name its buffer before its members.");
    try {
        return withDevicePointers(encodeMembers(parameter.type, argument.members), parameter.type,
                                  argument, buffers);
    } catch (const InputError &error) {
        throw pointerMismatch(fmt::format("{}: {}.", subject, error.what()));
    }
}

DeviceBuffer *memoryOfArgument(const Argument &argument, BufferSet &buffers,
                               const std::string &subject)
{
    const BufferSet::Buffer &buffer = buffers[argument.buffer];
    if (!isPartOfBuffer(argument))
        return buffer.memory ? &buffer.memory->storage() : nullptr;
    const std::int64_t rest = buffer.plan.bytes() - argument.offset;
    if (argument.partBytes.value_or(0) > rest)
        throw pointerMismatch(fmt::format("{} is given memory past the end of '{}', which has {}.",
                                          subject, buffer.name,
                                          countText(buffer.plan.bytes(), "byte")));
    if (!buffer.memory)
        return nullptr;
    if (const std::int64_t alignment = buffer.memory->partAlignment();
        argument.offset % alignment != 0)
        throw WorkError(
            Status::LaunchError,
            fmt::format("{} is a sub-buffer that starts at byte {} of '{}', but on this device a "
                        "sub-buffer must start at a multiple of {} bytes.",
                        subject, digitGrouped(argument.offset), buffer.name,
                        digitGrouped(alignment)),
            "Move the start, or pass the whole buffer and add the offset in the kernel.");
    return buffers.addresses()->partOf(buffer.memory->storage(), argument.offset,
                                       argument.partBytes.value_or(rest));
}

std::string withPortablePointers(std::string bytes, const DataType &type, const Argument &argument)
{
    if (argument.kind == ArgumentKind::Buffer)
        return bytesOfAddress(0);
    for (const Relocation &pointer : placedPointers(type, argument))
        bytes.replace(pointer.at, pointerBytes, bytesOfAddress(pointer.address));
    return bytes;
}

} // namespace kwb
