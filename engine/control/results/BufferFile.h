#pragma once

#include "common/protocol/Messages.h"
#include "control/formats/PictureWriter.h"
#include "control/results/OutputFile.h"
#include "control/scenario/DataFormats.h"

namespace kwb {

/// Saves a buffer or an image, slice by slice, in the format that the file's name stands for. All
/// functions throw InputError.
class BufferFile
{
public:
    BufferFile(const std::filesystem::path &path, const Plan &plan, const std::string &buffer);

    /// Throws if the buffer cannot be saved in the file's format. Changes no file.
    static void check(const std::filesystem::path &path, const Plan &plan,
                      const std::string &buffer);

    /// The slices must come in order.
    void write(const Slice &slice);
    /// Completes the file. Returns a remark for the user, or an empty text.
    std::string commit();

private:
    DataFormat m_format;
    Shape m_shape;
    bool m_isImage;
    char m_separator;
    std::optional<PictureWriter> m_picture;
    OutputFile m_file;
};

/// The slice's values as text, with `perLine` elements on each line.
std::string sliceText(const Slice &slice, char separator, std::int64_t perLine = 1);

} // namespace kwb
