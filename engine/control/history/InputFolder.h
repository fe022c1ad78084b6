#pragma once

#include "common/data/FileView.h"

#include <set>

namespace kwb {

/// The folder beside the history's database that holds a copy of each input file, named by its
/// content. Several processes may use the folder at once. The database says which runs need which
/// copy.
class InputFolder
{
public:
    explicit InputFolder(const std::filesystem::path &historyFile);

    const std::filesystem::path &path() const { return m_path; }
    std::filesystem::path pathOf(const Blob &blob) const { return m_path / blob.name; }
    bool contains(const Blob &blob) const;
    /// The room that the copies take.
    std::int64_t bytes() const;

    /// Copies a blob into the folder, unless it is there already. Throws InputError.
    void keep(const Blob &blob, const DataWatcher &watcher) const;
    /// Deletes every copy that is not named in `needed`. Throws InputError.
    void removeAllBut(const std::set<std::string> &needed) const;
    /// Deletes the unfinished copies of processes that were killed.
    void removeAbandonedParts() const;

private:
    /// The folder's files whose name is a hash followed by what the expression `ending` matches.
    std::vector<std::filesystem::path> filesEnding(const char *ending) const;

    std::filesystem::path m_path;
};

} // namespace kwb
