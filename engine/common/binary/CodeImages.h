#pragma once

#include "common/data/FileView.h"
#include "common/model/ProgramForm.h"

#include <cstdint>
#include <string>
#include <vector>

namespace kwb {

/// One CUBIN or one PTX module. A fatbin holds any number of them, for different GPUs and from
/// different source files.
struct CodeImage {
    enum class Packing { None, Lz4, Zstd };

    bool isPtx = false;
    int architecture = 0; ///< 90 for sm_90 and for compute_90
    /// "a" for code that runs only on that very architecture, and "f" for code for its family.
    std::string suffix;
    FileView::Pointer stored; ///< the bytes in the file
    Packing packing = Packing::None;
    std::uint64_t unpackedBytes = 0;

    /// "sm_90a", or for PTX "compute_90a".
    std::string target() const;
    bool runsOn(int computeCapability) const;
    /// The CUBIN, or the text of the PTX. Throws InputError.
    std::string contents() const;
};

bool isFatbin(std::string_view bytes);
/// Whether the first thing after any comments is a .version directive.
bool isPtx(std::string_view bytes);

/// The images in a file of the form Ptx, Cubin or Fatbin. A fatbin's images are not read yet, so it
/// may be of any size. Throws InputError.
std::vector<CodeImage> codeImagesIn(ProgramForm form, const FileView &file);
/// An image with the target of this PTX, and no contents. Throws InputError.
CodeImage targetOfPtx(std::string_view text);
/// The symbols of the kernels that an image defines, given its contents().
std::vector<std::string> kernelsIn(const CodeImage &image, const std::string &contents);

} // namespace kwb
