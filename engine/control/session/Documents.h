#pragma once

#include "common/data/FileView.h"

#include <QFileSystemWatcher>
#include <QTimer>

#include <filesystem>

namespace kwb {

/// An open file. It is held as bytes, so that saving keeps its encoding and its line endings.
struct Document {
    std::filesystem::path path;
    std::string bytes;
    std::string saved;          ///< the bytes as they were last read from or written to disk
    bool watched = true;        ///< false for a new kernel or a built-in, which has no file yet
    bool inConflict = false;    ///< the file has unsaved edits, and has also changed on disk
    std::optional<Blob> binary; ///< if set, the file is a binary, and `bytes` only describe it
    std::filesystem::file_time_type binaryTime; ///< when the binary was written

    bool isModified() const { return bytes != saved; }
};

/// The files of the open scenario, with their unsaved edits. Notices changes by other editors.
class Documents : public QObject
{
    Q_OBJECT

public:
    Documents();

    const std::vector<Document> &all() const { return m_documents; }
    void reset(std::vector<Document> documents);
    bool isModified() const;

    /// Returns a file's text with its edits, and opens the file if needed. Throws InputError.
    std::string read(const std::filesystem::path &path);
    /// Adds or renews the document for a binary. `describe` is called only if the contents are new.
    void showBinary(const std::filesystem::path &path, const FileView &file,
                    const std::function<std::string()> &describe);
    void edit(const std::filesystem::path &path, std::string bytes);
    /// Writes the modified documents to their files. Throws InputError.
    void save();
    /// Settles a conflict: `reload` takes the version on disk, and otherwise the edits are kept.
    void resolve(const std::filesystem::path &path, bool reload);

signals:
    void changedOnDisk(const std::filesystem::path &path);

private:
    Document *find(const std::filesystem::path &path);
    void watch(const Document &document);
    void compareWithDisk();

    std::vector<Document> m_documents;
    QFileSystemWatcher m_watcher;
    QTimer m_settleTimer; ///< delays the comparison until another editor has finished saving
};

} // namespace kwb
