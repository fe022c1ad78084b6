#include "common/data/Blobs.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <algorithm>
#include <system_error>

namespace kwb {
namespace {

const FileView &contentOf(const Blob &blob)
{
    if (!blob.content)
        throw InputError("the data {} is not on this machine", blob.name);
    return *blob.content;
}

} // namespace

Blob blobOf(std::string_view bytes)
{
    BlobWriter writer("data", std::ssize(bytes));
    writer.append(bytes);
    return writer.finish();
}

Blob partOf(const Blob &blob, std::int64_t offset, std::int64_t bytes)
{
    if (offset == 0 && bytes == blob.bytes)
        return blob;
    // The whole's hash and the range determine the bytes, so the part needs no hash of its own.
    return {fmt::format("{}-{}-{}", blob.name, offset, bytes), bytes,
            contentOf(blob).part(offset, bytes)};
}

void readBlob(const Blob &blob, std::int64_t offset, std::span<char> out)
{
    const std::int64_t available =
        std::clamp<std::int64_t>(blob.bytes - offset, 0, std::ssize(out));
    if (available > 0)
        contentOf(blob).read(offset, out.first(available));
    std::ranges::fill(out.subspan(available), 0);
}

std::string readBlob(const Blob &blob)
{
    std::string bytes(blob.bytes, '\0');
    readBlob(blob, 0, bytes);
    return bytes;
}

Blob convertBlob(const Blob &blob, std::int64_t fromBytes, std::int64_t toBytes,
                 const BlockConverter &convert, const DataWatcher &watcher)
{
    const FileView &content = contentOf(blob);
    const std::int64_t count = blob.bytes / fromBytes;
    const std::int64_t perBlock = ceilDiv(std::int64_t{1} << 20, std::max(fromBytes, toBytes));
    BlobWriter writer(content.label(), saturatingProduct(count, toBytes));
    for (std::int64_t first = 0; first < count; first += perBlock) {
        if (watcher)
            watcher({"converting " + content.label(), first * fromBytes, blob.bytes});
        const std::int64_t inBlock = std::min(perBlock, count - first);
        std::string converted(inBlock * toBytes, '\0');
        convert(first, content.read(first * fromBytes, inBlock * fromBytes), converted);
        writer.append(converted);
    }
    return writer.finish(watcher);
}

BlobWriter::BlobWriter(std::string label, std::int64_t expectedBytes)
    : m_label(std::move(label)), m_expectedBytes(expectedBytes), m_file(createFile())
{}

File BlobWriter::createFile() const
{
    try {
        if (m_expectedBytes <= maxBytesInMemory)
            return File::temporaryInMemory();
        const std::uintmax_t room = std::filesystem::space(File::temporaryFolder()).available;
        if (std::cmp_less(room, m_expectedBytes))
            throwWriteError(fmt::format("the disk has only {} free",
                                        bytesText(static_cast<std::int64_t>(room))));
        return File::temporaryIn(File::temporaryFolder());
    } catch (const std::system_error &error) {
        throwWriteError(error.code().message());
    }
}

void BlobWriter::write(std::int64_t offset, std::string_view bytes)
{
    try {
        m_file.write(offset, bytes);
    } catch (const std::system_error &error) {
        throwWriteError(error.code().message());
    }
    m_size = std::max(m_size, offset + std::ssize(bytes));
}

Blob BlobWriter::finish(const DataWatcher &watcher)
{
    return FileView::of(std::move(m_file), m_label)->blob(watcher);
}

Blob BlobWriter::finishAs(std::string name)
{
    return {std::move(name), m_size, FileView::of(std::move(m_file), m_label)};
}

void BlobWriter::throwWriteError(const std::string &reason) const
{
    if (m_expectedBytes <= maxBytesInMemory)
        throw InputError("cannot hold {} in memory: {}", m_label, reason);
    throw InputError(
        "cannot write a temporary file of {} for {} in {}: {}; make room there, or set "
        "TMPDIR to another folder",
        bytesText(m_expectedBytes), m_label, File::temporaryFolder().string(), reason);
}

} // namespace kwb
