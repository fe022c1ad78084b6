#pragma once

#include "common/model/Blob.h"
#include "common/platform/File.h"

#include <functional>
#include <mutex>

namespace kwb {

/// Is told of each step of slow work on large data. It may throw, which stops the work.
using DataWatcher = std::function<void(const DataProgress &)>;

/// Data up to this size is held in memory. Larger data stays in its file, or goes to a temporary
/// file on disk.
inline constexpr std::int64_t maxBytesInMemory = std::int64_t{16} << 20;

/// What another process on this machine needs in order to open a FileView.
struct FileAddress {
    std::string path;
    std::string label; ///< names the data in messages
    FileStamp stamp;
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
};

/// Consecutive bytes of a file, as they were when the view was opened. A small file is copied for
/// that purpose. A large file is read in place, and reading fails once the file has changed.
/// Threads may share a view. All functions throw InputError.
class FileView : public std::enable_shared_from_this<FileView>
{
public:
    using Pointer = std::shared_ptr<const FileView>;

    /// Opens a whole file, which is quick at any size. The default label is the file's name.
    static Pointer open(const std::filesystem::path &path, const std::string &label = {});
    /// Opens the view whose address() another process has sent.
    static Pointer open(const FileAddress &address);
    /// Takes over a temporary file that has been written in full.
    static Pointer of(File file, std::string label);

    FileView(std::shared_ptr<const File> file, FileAddress place);

    std::int64_t size() const { return m_place.bytes; }
    /// Fills all of `out`, which must not reach past size().
    void read(std::int64_t offset, std::span<char> out) const;
    /// Reads up to `bytes` bytes, and fewer at the end of the view.
    std::string read(std::int64_t offset, std::int64_t bytes) const;
    /// Calls `visit` for consecutive blocks. `activity` is what the watcher is told, as in
    /// "reading".
    void forEachBlock(const std::function<void(std::string_view)> &visit, std::string_view activity,
                      const DataWatcher &watcher) const;
    Pointer part(std::int64_t offset, std::int64_t bytes) const;
    /// The view as a blob. The first call reads all bytes, to hash them.
    Blob blob(const DataWatcher &watcher = {}) const;

    /// Whether the bytes can still be read.
    bool isIntact() const;
    /// Whether the view shows what the file at `path` holds at present.
    bool shows(const std::filesystem::path &path) const;
    FileAddress address() const;
    const std::string &label() const { return m_place.label; }

private:
    std::shared_ptr<const File> m_file;
    FileAddress m_place; ///< has no path
    mutable std::mutex m_mutex;
    mutable std::string m_hash; ///< empty until blob() has computed it
};

} // namespace kwb
