#include "common/binary/CodeImages.h"

#include "common/binary/ByteReader.h"
#include "common/binary/Cubin.h"
#include "common/model/CodeText.h"
#include "common/model/Text.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>

namespace kwb {
namespace {

constexpr std::uint64_t maxImageBytes = std::uint64_t{1} << 30U;

struct FatbinHeader {
    std::uint32_t magic;
    std::uint16_t version, headerSize;
    std::uint64_t size;
};

struct FatbinEntry {
    std::uint16_t kind, version;
    std::uint32_t headerSize;
    std::uint64_t size;
    std::uint32_t packedSize, optionsAt, codeVersion, architecture, nameAt, nameSize;
    std::uint64_t flags, reserved, unpackedSize;
};

FileView::Pointer checkedPart(const FileView &file, std::int64_t offset, std::uint64_t bytes)
{
    if (offset > file.size() || bytes > static_cast<std::uint64_t>(file.size() - offset))
        throw InputError("the file is truncated or damaged: a part of it reaches past its end");
    return file.part(offset, static_cast<std::int64_t>(bytes));
}

template <class Header>
Header headerAt(const FileView &file, std::int64_t offset)
{
    return ByteReader(file.read(offset, sizeof(Header))).read<Header>();
}

void addFatbinEntries(std::vector<CodeImage> &images, const FileView &entries)
{
    enum : std::uint16_t { PtxKind = 1, CubinKind = 2 };
    enum : std::uint64_t { Lz4 = 0x2000, Zstd = 0x8000, Specific = 0x100000, Family = 0x200000 };
    for (std::int64_t at = 0; at < entries.size();) {
        const auto entry = headerAt<FatbinEntry>(entries, at);
        at += std::max<std::int64_t>(entry.headerSize, sizeof entry);
        const auto has = [&](std::uint64_t flag) { return (entry.flags & flag) != 0; };
        CodeImage image{entry.kind == PtxKind, static_cast<int>(entry.architecture),
                        has(Specific) ? "a"
                        : has(Family) ? "f"
                                      : "",
                        checkedPart(entries, at, entry.size)};
        at += image.stored->size();
        if (has(Lz4) || has(Zstd)) {
            image.packing = has(Lz4) ? CodeImage::Packing::Lz4 : CodeImage::Packing::Zstd;
            image.stored = checkedPart(*image.stored, 0, entry.packedSize);
            image.unpackedBytes = entry.unpackedSize;
        }
        // Other kinds hold intermediate code that only a linker can use.
        if (entry.kind == PtxKind || entry.kind == CubinKind)
            images.push_back(image);
    }
}

std::vector<CodeImage> fatbinImages(const FileView &file)
{
    std::vector<CodeImage> images;
    // A program's .nv_fatbin section has several fatbins in a row, with zeros between them.
    for (std::int64_t at = 0; at < file.size();) {
        const std::string next = file.read(at, 4096);
        if (next[0] == '\0') {
            at += static_cast<std::int64_t>(std::min(next.find_first_not_of('\0'), next.size()));
            continue;
        }
        if (!isFatbin(next))
            throw InputError("the file is damaged: a fatbin is followed by other data");
        const auto header = headerAt<FatbinHeader>(file, at);
        at += std::max<std::int64_t>(header.headerSize, sizeof header);
        const FileView::Pointer entries = checkedPart(file, at, header.size);
        addFatbinEntries(images, *entries);
        at += entries->size();
    }
    return images;
}

std::string unpacked(const CodeImage &image, const std::string &packed)
{
    std::string bytes(image.unpackedBytes, '\0');
    const std::size_t size =
        image.packing == CodeImage::Packing::Zstd
            ? ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size())
            : static_cast<std::size_t>(LZ4_decompress_safe(packed.data(), bytes.data(),
                                                           static_cast<int>(packed.size()),
                                                           static_cast<int>(bytes.size())));
    if (size > bytes.size()) // both libraries report an error as a negative size
        throw InputError("the file is damaged: its code for {} cannot be decompressed",
                         image.target());
    bytes.resize(size);
    return bytes;
}

} // namespace

std::string CodeImage::target() const
{
    return fmt::format("{}_{}{}", isPtx ? "compute" : "sm", architecture, suffix);
}

bool CodeImage::runsOn(int computeCapability) const
{
    if (suffix == "a")
        return architecture == computeCapability;
    const bool sameFamily = architecture / 10 == computeCapability / 10;
    return architecture <= computeCapability && (sameFamily || (isPtx && suffix.empty()));
}

std::string CodeImage::contents() const
{
    if (std::max<std::uint64_t>(unpackedBytes, stored->size()) > maxImageBytes)
        throw InputError("a module in it is too large: the limit is {}", bytesText(maxImageBytes));
    std::string bytes = stored->read(0, stored->size());
    if (packing != Packing::None)
        bytes = unpacked(*this, bytes);
    // CuPy takes a CUBIN for a C string, and drops its last byte, which is zero.
    if (!isPtx && bytes.size() % 8 == 7)
        bytes += '\0';
    if (isPtx) {
        bytes.resize(std::min(bytes.find('\0'), bytes.size()));
        std::erase(bytes, '\r');
        bytes.erase(0, bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
    }
    return bytes;
}

bool isFatbin(std::string_view bytes)
{
    return bytes.starts_with("\x50\xed\x55\xba");
}

bool isPtx(std::string_view bytes)
{
    constexpr std::size_t longestPreamble = 1 << 16;
    bytes.remove_prefix(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
    return trimmed(blankComments(bytes.substr(0, longestPreamble))).starts_with(".version");
}

CodeImage targetOfPtx(std::string_view text)
{
    const std::string code = blankComments(text);
    const std::size_t target = code.find("sm_", findToken(code, ".target"));
    if (target == code.npos)
        throw InputError("the PTX has no .target directive that names a GPU; it may be truncated");
    if (std::ranges::count(code, '{') > std::ranges::count(code, '}') ||
        std::ranges::count(code, '(') > std::ranges::count(code, ')'))
        throw InputError("the PTX is truncated or damaged: a bracket is never closed");
    CodeImage image{.isPtx = true};
    const char *end =
        std::from_chars(&code[target + 3], &code[code.size()], image.architecture).ptr;
    if (*end == 'a' || *end == 'f')
        image.suffix = *end;
    return image;
}

std::vector<CodeImage> codeImagesIn(ProgramForm form, const FileView &file)
{
    if (form == ProgramForm::Fatbin)
        return fatbinImages(file);
    CodeImage image{.isPtx = form == ProgramForm::Ptx, .stored = file.part(0, file.size())};
    const std::string contents = image.contents();
    const CodeImage target = image.isPtx
                                 ? targetOfPtx(contents)
                                 : CodeImage{.architecture = Cubin(contents).architecture()};
    image.architecture = target.architecture;
    image.suffix = target.suffix;
    return {image};
}

std::vector<std::string> kernelsIn(const CodeImage &image, const std::string &contents)
{
    if (!image.isPtx)
        return Cubin(contents).kernels();
    constexpr std::string_view keyword = ".entry";
    const std::string code = blankComments(contents);
    std::vector<std::string> symbols;
    for (std::size_t at = 0; (at = code.find(keyword, at)) != code.npos;) {
        at += keyword.size();
        const std::size_t end = code.find_first_of("({;.", at);
        const std::size_t body = code.find_first_of("{;", at);
        const bool isPrototype = body == code.npos || code[body] == ';';
        if (!isPrototype || code.rfind(".pragma", body) - at < body - at)
            symbols.emplace_back(trimmed(std::string_view(code).substr(at, end - at)));
    }
    return symbols;
}

} // namespace kwb
