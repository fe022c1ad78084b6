#include "common/binary/Binary.h"

#include "common/binary/CodeImages.h"
#include "common/binary/LineTables.h"
#include "common/binary/SpirV.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/RecordedPaths.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"

#include <iomanip>
#include <set>
#include <sstream>

namespace kwb {
namespace {

/// The bytes by which a file's form is recognised.
std::string startOf(const FileView &file)
{
    return file.read(0, 1 << 16);
}

SpirVModule spirVIn(const FileView &file)
{
    if (constexpr std::int64_t limit = 64 << 20; file.size() > limit)
        throw InputError("the SPIR-V is too large: the limit is {}", bytesText(limit));
    return readSpirV(file.read(0, file.size()));
}

/// Says what a file that has none of the known forms seems to be. Empty if there is no telling.
std::string otherContents(std::string_view bytes)
{
    if (bytes.starts_with("\177ELF") && bytes.size() >= 20)
        return ": it is a program, library or object file for the host. Take its kernels out with "
               "'objcopy -O binary --only-section=.nv_fatbin FILE kernels.fatbin'";
    if (bytes.starts_with("\xb1\x43\x62\x46"))
        return ": it is the wrapper that points to a fatbin in a program's memory";
    if (bytes.starts_with("BC\xc0\xde"))
        return ": it is LLVM bitcode, which llvm-spirv translates to SPIR-V";
    if (bytes.starts_with("; SPIR-V"))
        return ": it is SPIR-V assembly, which spirv-as turns into a module";
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
        return ": it is UTF-16 text; save it as UTF-8";
    if (bytes.starts_with("version https://git-lfs"))
        return ": it is a Git LFS pointer, and 'git lfs pull' fetches the file itself";
    if (bytes.find("__global__") != bytes.npos || bytes.find("__kernel ") != bytes.npos)
        return ": it looks like source code. Give it the extension .cl or .cu";
    return "";
}

/// NVIDIA's OpenCL binaries are PTX, and are read as that.
ProgramForm readableForm(ProgramForm form, const FileView &file)
{
    return form == ProgramForm::DeviceBinary && isPtx(startOf(file)) ? ProgramForm::Ptx : form;
}

std::vector<std::string> filesNamedIn(const std::string &ptx)
{
    std::vector<std::string> paths;
    for (const std::string_view line : linesOf(ptx)) {
        if (!trimmed(line).starts_with(".file"))
            continue;
        std::string skipped;
        std::istringstream(std::string(line)) >> skipped >> skipped >>
            std::quoted(paths.emplace_back());
    }
    return paths;
}

} // namespace

ProgramForm formOfFile(const std::filesystem::path &file)
{
    const std::string extension = lowered(file.extension().string());
    return extension == ".ptx"      ? ProgramForm::Ptx
           : extension == ".cubin"  ? ProgramForm::Cubin
           : extension == ".fatbin" ? ProgramForm::Fatbin
           : extension == ".spv"    ? ProgramForm::SpirV
                                    : ProgramForm::Source;
}

std::optional<ProgramForm> formOfContents(const FileView &file)
{
    const std::string bytes = startOf(file);
    if (Cubin::isCubin(bytes))
        return ProgramForm::Cubin;
    if (isFatbin(bytes))
        return ProgramForm::Fatbin;
    if (isSpirV(bytes))
        return ProgramForm::SpirV;
    return isPtx(bytes) ? std::optional(ProgramForm::Ptx) : std::nullopt;
}

std::optional<Api> apiOfForm(ProgramForm form)
{
    if (form == ProgramForm::Source)
        return std::nullopt;
    return form < ProgramForm::SpirV ? Api::Cuda : Api::OpenCl;
}

std::string_view titleOf(ProgramForm form)
{
    static constexpr std::array<std::string_view, enumNames<ProgramForm>.size()> titles = {
        "source code", "PTX", "a CUBIN", "a fatbin", "SPIR-V", "an OpenCL device binary"};
    return titles.at(static_cast<std::size_t>(form));
}

void checkForm(ProgramForm form, const FileView &file)
{
    const std::optional<ProgramForm> found = formOfContents(file);
    const bool isNvidiaBinary = form == ProgramForm::DeviceBinary && found == ProgramForm::Ptx;
    if (found && found != form && !isNvidiaBinary)
        throw InputError("this is {}, not {}. Give the file the extension of that form",
                         titleOf(*found), titleOf(form))
            .withRemedies({tryOption("form", std::string(nameOf(*found)))});
    if (form == ProgramForm::Source)
        return;
    if (file.size() == 0)
        throw InputError("the file is empty");
    if (!found && form != ProgramForm::DeviceBinary) {
        const std::string other = otherContents(startOf(file));
        throw InputError("this is not {}{}", titleOf(form),
                         other.empty() ? ", or it is truncated or damaged" : other);
    }
    if (found == ProgramForm::SpirV)
        spirVIn(file);
    else if (found && codeImagesIn(*found, file).empty())
        throw InputError("the fatbin holds neither machine code nor PTX; code that was compiled "
                         "for link-time optimisation must be linked first");
}

std::optional<std::vector<std::string>> kernelSymbols(ProgramForm form, const FileView &file)
{
    form = readableForm(form, file);
    if (form == ProgramForm::DeviceBinary)
        return std::nullopt;
    if (form == ProgramForm::SpirV)
        return mapped(spirVIn(file).kernels, &Signature::kernel);
    std::set<std::string> symbols;
    for (const CodeImage &image : codeImagesIn(form, file)) {
        for (std::string &symbol : kernelsIn(image, image.contents()))
            symbols.insert(std::move(symbol));
    }
    return std::vector(symbols.begin(), symbols.end());
}

std::vector<std::string> sourcePaths(ProgramForm form, const FileView &file)
{
    if (apiOfForm(form) != Api::Cuda)
        return {};
    // Unpacking all the code of a library would take seconds, and its sources are not at hand.
    constexpr std::size_t mostImages = 64;
    std::vector<CodeImage> images = codeImagesIn(form, file);
    std::ranges::stable_partition(images, &CodeImage::isPtx);
    images.resize(std::min(images.size(), mostImages));
    std::vector<std::string> paths;
    for (const CodeImage &image : images) {
        const std::string contents = image.contents();
        for (const std::string &path :
             image.isPtx ? filesNamedIn(contents) : recordedPaths(Cubin(contents))) {
            if (!isLibraryPath(path) && !contains(paths, path))
                paths.push_back(path);
        }
    }
    return paths;
}

std::string contentsText(ProgramForm form, const FileView &file)
{
    form = readableForm(form, file);
    if (form == ProgramForm::DeviceBinary)
        return "code that only its OpenCL driver can read";
    if (form == ProgramForm::SpirV)
        return "SPIR-V " + spirVIn(file).version;
    std::vector<CodeImage> images = codeImagesIn(form, file);
    std::ranges::stable_sort(images, {}, &CodeImage::architecture);
    std::vector<std::string> parts;
    for (const bool ptx : {false, true}) {
        std::vector<std::string> targets;
        for (const CodeImage &image : images) {
            if (image.isPtx == ptx && !contains(targets, image.target()))
                targets.push_back(image.target());
        }
        if (!targets.empty())
            parts.push_back((ptx ? "PTX for " : "machine code for ") + joined(targets, ", "));
    }
    return joined(parts, ", and ");
}

} // namespace kwb
