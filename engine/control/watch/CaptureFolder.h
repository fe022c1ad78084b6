#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// A capture while it is being made, in a hidden folder inside its destination. It has no
/// scenario.toml before commit(), so an unfinished capture never looks whole. The functions throw
/// InputError.
class CaptureFolder
{
public:
    /// A folder in the capture for the files of replays, which commit() leaves out.
    static inline const std::filesystem::path scratch = "scratch";

    /// Throws unless the captures of a watch can go into `destination`. Changes nothing.
    static void checkDestination(const std::filesystem::path &destination);

    explicit CaptureFolder(std::filesystem::path destination);
    ~CaptureFolder();
    CaptureFolder(const CaptureFolder &) = delete;
    CaptureFolder &operator=(const CaptureFolder &) = delete;

    const std::filesystem::path &path() const { return m_path; }
    /// Copies a file to `name`, which may have folders.
    void copyIn(const std::filesystem::path &file, const std::filesystem::path &name) const;
    /// Like copyIn(), for a file of the watch's own that nothing will change. If it can, the
    /// capture shares the file's storage.
    void takeIn(const std::filesystem::path &file, const std::filesystem::path &name) const;
    /// Reads a scenario back from its text, with its files, exactly as a user's run will.
    Scenario loaded(const Scenario &draft) const;
    /// Moves the files to the destination, or to a numbered folder in it if that holds a capture
    /// already. Returns the folder.
    std::filesystem::path commit(const Scenario &scenario);

private:
    std::filesystem::path m_destination;
    std::vector<std::filesystem::path> m_madeFolders; ///< the destination, and then its parents
    std::filesystem::path m_path;
};

} // namespace kwb
