#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

#include <filesystem>

namespace kwb {

/// A file as its bytes, so that saving changes nothing but what was edited.
struct Document {
    std::filesystem::path path;
    std::string bytes;
    std::string saved;       ///< as last read or written
    bool watched = true;     ///< false for a copy that has no file of its own yet
    bool inConflict = false; ///< edited here and changed on disk

    bool isModified() const { return bytes != saved; }
};

/// The files of the open scenario, with their unsaved edits. Notices changes by other editors.
class Documents : public QObject
{
    Q_OBJECT

public:
    Documents();

    const std::vector<Document> &all() const { return m_all; }
    void reset(std::vector<Document> documents);
    bool isModified() const;

    /// The text, as edited. Opens the file if it is new. Throws InputError.
    std::string read(const std::filesystem::path &path);
    void edit(const std::filesystem::path &path, std::string bytes);
    /// Writes the modified ones in place. Throws InputError.
    void save();
    /// Settles a conflict, for the file on disk or for the edits.
    void resolve(const std::filesystem::path &path, bool reload);

signals:
    void changedOnDisk(const std::filesystem::path &path);

private:
    Document *find(const std::filesystem::path &path);
    void watch(const Document &document);
    void compareWithDisk();

    std::vector<Document> m_all;
    QFileSystemWatcher m_watcher;
    QTimer m_settle;
};

} // namespace kwb
