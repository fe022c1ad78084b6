#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace kwb {

/// Writes a long list to a file that is usable however the writing ends. Until commit(), the file's
/// name says how far it is whole, as in "primes.first-1000-of-78498.npy". Each function throws
/// InputError with the system's reason if it fails.
class GrowingFile
{
public:
    explicit GrowingFile(std::filesystem::path path) : m_finalPath(std::move(path)) {}

    /// Adds `bytes`, after which the file has `count` of `total` elements. The file starts with
    /// `header`, which may change from call to call, but keeps its length.
    void append(std::string_view header, std::string_view bytes, std::int64_t count,
                std::int64_t total);
    /// Gives the file its final name, and replaces any file of that name.
    void commit() { moveTo(m_finalPath); }
    /// The file's present name. It is empty until something has been written.
    const std::filesystem::path &path() const { return m_path; }

private:
    void moveTo(const std::filesystem::path &path);

    std::filesystem::path m_finalPath;
    std::filesystem::path m_path;
};

} // namespace kwb
