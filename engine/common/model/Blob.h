#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace kwb {

class FileView;

/// Refers to data that is too large to stand in a message or in a row of the history. The name is a
/// hash of the bytes, so equal data is sent and stored only once. common/data/Blobs.h makes and
/// reads blobs.
struct Blob {
    std::string name;
    std::int64_t bytes = 0;
    /// Where this process finds the bytes. A temporary file lasts until its last Blob is destroyed.
    std::shared_ptr<const FileView> content;

    bool operator==(const Blob &other) const { return name == other.name && bytes == other.bytes; }
};

/// How far some slow work on large data has come.
struct DataProgress {
    std::string activity; ///< such as "reading a.npy"
    std::int64_t doneBytes = 0;
    std::int64_t totalBytes = 0;
};

} // namespace kwb
