#pragma once

#include "common/model/InputError.h"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace kwb {

/// Reads little-endian values from the front of a file's bytes. Reading past the end throws
/// InputError, so a parser need not trust any size or offset in the file.
class ByteReader
{
public:
    explicit ByteReader(std::string_view bytes, std::uint64_t offset = 0) : m_rest(bytes)
    {
        take(offset);
    }

    bool atEnd() const { return m_rest.empty(); }
    std::string_view rest() const { return m_rest; }

    std::string_view take(std::uint64_t count)
    {
        if (count > m_rest.size())
            throw InputError("the file is truncated or damaged: a part of it reaches past its end");
        const std::string_view taken = m_rest.substr(0, count);
        m_rest.remove_prefix(count);
        return taken;
    }

    template <class T>
    T read()
    {
        T value;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

    /// Reads a string and the zero byte that ends it.
    std::string_view text()
    {
        const std::string_view taken = take(m_rest.find('\0'));
        take(1);
        return taken;
    }

    /// Reads a number in DWARF's LEB128 encoding. A negative number wraps around.
    std::uint64_t variableLength(bool isSigned = false)
    {
        std::uint64_t value = 0;
        for (unsigned shift = 0;;) {
            const std::uint64_t byte = read<std::uint8_t>();
            value |= shift < 64 ? (byte & 0x7f) << shift : 0;
            shift += 7;
            if (byte < 0x80)
                return isSigned && byte >= 0x40 && shift < 64 ? value | ~0ULL << shift : value;
        }
    }

private:
    std::string_view m_rest;
};

} // namespace kwb
