#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

// A capture holds copies of a program's sources, and a driver is never told which files they came
// from. These functions find the user's own files by their contents, and carry edits back to them.

namespace kwb {

/// A file of the user's from which a copy was made. The file may hold more than the copy, as a host
/// program with the kernel in a raw string does, or less, if the program joins several files.
struct SourceOrigin {
    std::filesystem::path copy;
    std::filesystem::path file;
    std::string copyText; ///< the version of the copy that agrees with the file
    std::string fileText;

    /// The file's text with the edits that made `edited` of the copy. Empty if there are no edits,
    /// or if some lie outside this file.
    std::optional<std::string> fileTextFor(const std::string &edited) const;
    /// Writes those edits to the file. Throws InputError, and leaves the file as it is, if it has
    /// changed meanwhile in a way that would be lost.
    void save(const std::string &edited);
};

/// Searches source files in `folders` and a few levels below, nearest first. `copies` gives each
/// copy's text by its path. The search is bounded, and leaves out hidden folders and captures.
std::vector<SourceOrigin> findOrigins(const std::map<std::filesystem::path, std::string> &copies,
                                      const std::vector<std::filesystem::path> &folders,
                                      const std::stop_token &stop = {});

} // namespace kwb
