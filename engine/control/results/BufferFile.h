#pragma once

#include "common/protocol/Messages.h"
#include "control/formats/PictureWriter.h"
#include "control/results/GrowingFile.h"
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
    /// A list keeps what was written even without commit(). This sentence says where, and how far
    /// the list got. It is empty if nothing is kept.
    std::string whatIsKept() const;

private:
    /// What precedes the elements, in a file that has the first `count` of them.
    std::string header(const Slice &slice, std::int64_t count) const;
    std::string encoded(const Slice &slice) const;

    DataFormat m_format;
    Shape m_shape;
    bool m_isImage;
    char m_separator;
    std::optional<PictureWriter> m_picture;
    std::optional<OutputFile> m_file;
    std::optional<GrowingFile> m_listFile; ///< takes the place of m_file for a list
    std::string m_lastElement;             ///< of those in m_listFile, as text
};

/// The slice's values as text, with `perLine` elements on each line.
std::string sliceText(const Slice &slice, char separator, std::int64_t perLine = 1);

} // namespace kwb
