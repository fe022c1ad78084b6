// Stores pointers and other members in buffers and in arguments.
#pragma once

#include "guards.h"

#include <cstdint>
#include <cstring>
#include <sstream>
#include <vector>

constexpr uint64_t nullPointer = 0;

/// The bytes that pairs of hexadecimal digits stand for.
inline Bytes hex(const std::string &digits)
{
    Bytes bytes(digits.size() / 2, '\0');
    for (size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = char(std::stoi(digits.substr(2 * i, 2), nullptr, 16));
    return bytes;
}

/// A value with addresses at the given byte offsets.
inline Bytes withPointers(Bytes value, const std::vector<std::pair<size_t, uint64_t>> &pointers)
{
    for (const auto &[at, address] : pointers)
        value.replace(at, sizeof address, reinterpret_cast<const char *>(&address), sizeof address);
    return value;
}

/// Calls `edit` with a copy of `size` bytes of the buffer from `offset` on, and writes it back.
template <class Buffer, class Edit>
void editBytes(const Buffer &buffer, size_t offset, size_t size, const Edit &edit)
{
    Bytes bytes(size, '\0');
    buffer.read(offset, size, bytes.data());
    edit(bytes);
    buffer.write(offset, bytes);
}

/// Sets one member in every element.
template <class Buffer>
void setInEach(const Buffer &buffer, size_t at, const Bytes &value)
{
    if (const size_t size = (buffer.count + buffer.spare) * buffer.type.size; size > 0)
        editBytes(buffer, 0, size, [&](Bytes &bytes) {
            for (; at < size; at += buffer.type.size)
                bytes.replace(at, value.size(), value);
        });
}

/// Stores `count` pointers, `stride` bytes apart. Each leads `step` bytes further than the last.
template <class Buffer>
void setPointers(const Buffer &buffer, size_t at, uint64_t address, int64_t count = 1,
                 size_t stride = 8, uint64_t step = 0)
{
    if (count > 0)
        editBytes(buffer, at, (count - 1) * stride + sizeof address, [&](Bytes &bytes) {
            for (size_t next = 0; next < bytes.size(); next += stride, address += step)
                std::memcpy(&bytes[next], &address, sizeof address);
        });
}

/// Stores the pointers of a table. Each line has the arguments of setPointers(), with an index into
/// `addresses` and an offset in place of the address.
template <class Buffer>
void loadPointers(const Buffer &buffer, const std::string &table,
                  const std::vector<uint64_t> &addresses)
{
    std::istringstream lines(table);
    for (size_t at, target, offset, count, stride, step;
         lines >> at >> target >> offset >> count >> stride >> step;)
        setPointers(buffer, at, addresses.at(target) + offset, count, stride, step);
}
