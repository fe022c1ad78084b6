#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace kwb {

/// A file that is mapped into memory, so that other processes see each write at once, and the
/// contents outlive a crash. The object keeps no file descriptor open, and a forked child does not
/// inherit the mapping. The functions throw std::system_error.
class SharedFile
{
public:
    /// Creates a file of zeros that only the user can read. Its disk space is reserved at once, so
    /// a later write cannot fail. The file appears under its name only when it is complete.
    SharedFile(const std::filesystem::path &path, std::int64_t bytes);
    /// Maps a file that another process has created.
    explicit SharedFile(const std::filesystem::path &path);
    ~SharedFile();
    SharedFile(const SharedFile &) = delete;
    SharedFile &operator=(const SharedFile &) = delete;

    std::span<char> bytes() const { return m_bytes; }
    /// Whether the process that created the file still has it mapped.
    static bool isHeld(const std::filesystem::path &path);

private:
    std::span<char> m_bytes;
};

} // namespace kwb
