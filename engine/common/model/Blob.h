#pragma once

#include <cstdint>
#include <string>

namespace kwb {

/// Refers to data that is too large to stand in a message or in a row of the history. The name is a
/// hash of the bytes, so equal data is sent and stored only once.
struct Blob {
    std::string name;
    std::int64_t bytes = 0;

    bool operator==(const Blob &) const = default;
};

} // namespace kwb
