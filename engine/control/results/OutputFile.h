#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

class QFileDevice;

namespace kwb {

/// A file that takes the place of an older one only once it is whole. Each step throws InputError
/// with the system's reason.
class OutputFile
{
public:
    explicit OutputFile(std::filesystem::path path);
    ~OutputFile();

    void write(std::string_view bytes);
    void commit();

    static void save(const std::filesystem::path &path, std::string_view bytes);
    /// Finds out before a long run whether its results could be saved. Changes nothing.
    static void probe(const std::filesystem::path &path);

private:
    [[noreturn]] void fail() const;

    std::filesystem::path m_path;
    std::unique_ptr<QFileDevice> m_file;
};

} // namespace kwb
