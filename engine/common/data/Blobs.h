#pragma once

#include "common/data/FileView.h"

// Makes and reads blobs, in any process. A Blob in a request or a reply can be read by its
// receiver, on this machine or on another. All functions throw InputError.

namespace kwb {

/// Copies bytes into a new blob.
Blob blobOf(std::string_view bytes);
/// Consecutive bytes of a blob, which are neither copied nor read.
Blob partOf(const Blob &blob, std::int64_t offset, std::int64_t bytes);

/// Fills `out` with the bytes from `offset` on, and with zeros past the blob's end.
void readBlob(const Blob &blob, std::int64_t offset, std::span<char> out);
/// Reads a whole blob that is known to be small, such as a compiled program.
std::string readBlob(const Blob &blob);

/// Converts whole elements, of which the first has the index `first`. `to` starts as zeros.
using BlockConverter =
    std::function<void(std::int64_t first, std::string_view from, std::span<char> to)>;
/// Makes a blob with an element of `toBytes` for each element of `fromBytes` in `blob`, a block at
/// a time.
Blob convertBlob(const Blob &blob, std::int64_t fromBytes, std::int64_t toBytes,
                 const BlockConverter &convert, const DataWatcher &watcher);

/// Writes a new blob, in pieces, to a temporary file.
class BlobWriter
{
public:
    /// `label` names the data in messages. `expectedBytes` chooses between memory and disk, and
    /// lets a disk without enough room be reported at once.
    BlobWriter(std::string label, std::int64_t expectedBytes);

    void append(std::string_view bytes) { write(m_size, bytes); }
    void write(std::int64_t offset, std::string_view bytes);
    /// The end of the bytes written so far.
    std::int64_t size() const { return m_size; }

    /// Hashes the bytes, and ends the writer's use.
    Blob finish(const DataWatcher &watcher = {});
    /// Like finish(), for a copy of a blob whose name is known.
    Blob finishAs(std::string name);

private:
    File createFile() const;
    [[noreturn]] void throwWriteError(const std::string &reason) const;

    std::string m_label;
    std::int64_t m_expectedBytes;
    File m_file;
    std::int64_t m_size = 0;
};

} // namespace kwb
