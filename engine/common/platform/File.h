#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

namespace kwb {

/// The facts about a file that any write to the file changes.
struct FileStamp {
    std::int64_t bytes = 0;
    std::int64_t modifiedNs = 0;
    /// The time of the last change of any kind, which no program can set back. It is 0 for a file
    /// that has been deleted, because deleting counts as such a change.
    std::int64_t changedNs = 0;

    /// Whether the file still holds the bytes that it held when `earlier` was taken.
    bool isUnchangedSince(const FileStamp &earlier) const
    {
        return bytes == earlier.bytes && modifiedNs == earlier.modifiedNs &&
               (changedNs == 0 || changedNs == earlier.changedNs);
    }
};

/// An open file that is read and written by offset, so that threads can share it. All functions
/// throw std::system_error.
class File
{
public:
    static File openForReading(const std::filesystem::path &path);
    /// Creates a file without a name, which only this user can reach. The system frees the file
    /// when the last process that has it open ends, in whatever way.
    static File temporaryIn(const std::filesystem::path &folder);
    /// Like temporaryIn(), for a file that is held in memory.
    static File temporaryInMemory();
    /// The folder for temporary files that are too large for memory.
    static std::filesystem::path temporaryFolder();

    File(File &&other) noexcept : m_descriptor(std::exchange(other.m_descriptor, -1)) {}
    ~File();

    /// Returns the number of bytes read, which is less than `out` holds only at the file's end.
    std::int64_t read(std::int64_t offset, std::span<char> out) const;
    void write(std::int64_t offset, std::string_view bytes) const;
    FileStamp stamp() const;
    /// Whether `path` leads to this very file. Does not throw.
    bool isAt(const std::filesystem::path &path) const;
    /// A path with which this user's other processes can call openForReading() for the file, as
    /// long as this object lives.
    std::filesystem::path pathForOtherProcesses() const;

private:
    explicit File(int descriptor);

    int m_descriptor; ///< or a handle on Windows, where handles have 32 significant bits
};

} // namespace kwb
