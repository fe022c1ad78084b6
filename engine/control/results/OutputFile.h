#pragma once

#include "common/data/FileView.h"

#include <filesystem>
#include <memory>
#include <string_view>

class QFileDevice;

namespace kwb {

/// A pipe or a device must be written to, not replaced.
bool isPipeOrDevice(const std::filesystem::path &path);

/// Writes a file so that an existing file is replaced only by commit(), when the new one is
/// complete. Each function throws InputError with the system's reason if it fails.
class OutputFile
{
public:
    explicit OutputFile(std::filesystem::path path);
    ~OutputFile();

    void write(std::string_view bytes);
    void commit();

    /// Writes and commits a whole file.
    static void save(const std::filesystem::path &path, std::string_view bytes);
    static void save(const std::filesystem::path &path, const Blob &blob,
                     const DataWatcher &watcher = {});
    /// Throws if `path` cannot be written, so that a long run can fail early. Changes no file.
    static void checkWritable(const std::filesystem::path &path);

private:
    [[noreturn]] void throwError() const;

    std::filesystem::path m_path;
    std::unique_ptr<QFileDevice> m_file;
};

} // namespace kwb
