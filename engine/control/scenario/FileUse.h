#pragma once

#include "control/formats/Shapes.h"
#include "control/scenario/Scenario.h"

// Connects a scenario's open data files with its buffers. All functions throw InputError.

namespace kwb {

class PictureFile;

/// A file that fills a buffer, or that the buffer is checked against.
struct FileUse {
    std::string name;
    std::string buffer;
    bool isInput = true;                  ///< false for a file of expected values
    const PictureFile *picture = nullptr; ///< the file, if it is a picture
    Shape shape;                          ///< counted in elements of the buffer
    std::int64_t elements = 0;
    std::int64_t channels = 1; ///< the length of a channel axis that was removed from `shape`
};

/// The files that the body and the scenario's checks use, inputs first and without their shapes.
std::vector<FileUse> fileUsesOf(const Scenario &scenario, const ScenarioBody &body);
/// The scenario's data files with their shapes, largest first.
std::vector<FileUse> dataFilesOf(const Scenario &scenario, const SourceSpec &source);

/// The size of an image that holds the file.
Extent imageSizeFor(ImageKind kind, const FileUse &file);

/// Converts the data files to their buffers' types, so that resolving the scenario is quick, and a
/// file that does not fit is reported before any kernel runs. Of a file that gives more than
/// `maxBytes`, only the shape is checked.
void convertDataFiles(const Scenario &scenario, const SourceSpec &source, std::int64_t maxBytes,
                      const DataWatcher &watcher = {});

/// Sets the fill of a buffer to a file's contents. Unless `hasSize`, the file also sets the
/// buffer's count or the image's size.
void fillFromFile(BufferPlan &buffer, const Scenario &scenario, const std::string &file,
                  bool hasSize);
/// Sets the expected values of a check of `buffer` to a file's contents.
void expectFile(CheckPlan &check, const BufferPlan &buffer, const Scenario &scenario,
                const std::string &file);

} // namespace kwb
