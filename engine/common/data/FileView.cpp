#include "common/data/FileView.h"

#include "common/model/InputError.h"

#include <xxhash.h>

#include <algorithm>
#include <system_error>

namespace kwb {
namespace {

/// Runs `action`, and turns a failure of the system into a message about the file `label`.
template <class Action>
auto whileReading(const std::string &label, Action action)
{
    try {
        return action();
    } catch (const std::system_error &error) {
        throw InputError("cannot read {}: {}", label, error.code().message());
    }
}

} // namespace

FileView::FileView(std::shared_ptr<const File> file, FileAddress place)
    : m_file(std::move(file)), m_place(std::move(place))
{}

FileView::Pointer FileView::open(const std::filesystem::path &path, const std::string &label)
{
    return whileReading(path.string(), [&] {
        // Asking for the size refuses a folder, and a pipe, which would block when it is opened.
        static_cast<void>(std::filesystem::file_size(path));
        Pointer original =
            of(File::openForReading(path), label.empty() ? path.filename().string() : label);
        if (original->size() > maxBytesInMemory)
            return original;
        File copy = File::temporaryInMemory();
        copy.write(0, original->read(0, original->size()));
        return of(std::move(copy), original->label());
    });
}

FileView::Pointer FileView::open(const FileAddress &address)
{
    return whileReading(address.label, [&] {
        return std::make_shared<FileView>(
            std::make_shared<File>(File::openForReading(address.path)),
            FileAddress{"", address.label, address.stamp, address.offset, address.bytes});
    });
}

FileView::Pointer FileView::of(File file, std::string label)
{
    const FileStamp stamp = whileReading(label, [&] { return file.stamp(); });
    return std::make_shared<FileView>(std::make_shared<File>(std::move(file)),
                                      FileAddress{"", std::move(label), stamp, 0, stamp.bytes});
}

void FileView::read(std::int64_t offset, std::span<char> out) const
{
    if (offset < 0 || std::ssize(out) > size() - offset)
        throw InputError("{} is cut short", label());
    const std::int64_t count =
        whileReading(label(), [&] { return m_file->read(m_place.offset + offset, out); });
    // The stamp is compared after reading, so that it also shows a write during the read.
    if (count < std::ssize(out) || !isIntact())
        throw InputError("{} was changed while it was in use", label());
}

std::string FileView::read(std::int64_t offset, std::int64_t bytes) const
{
    offset = std::min(offset, size());
    std::string out(std::min(bytes, size() - offset), '\0');
    read(offset, out);
    return out;
}

void FileView::forEachBlock(const std::function<void(std::string_view)> &visit,
                            std::string_view activity, const DataWatcher &watcher) const
{
    constexpr std::int64_t blockBytes = std::int64_t{1} << 20;
    std::string block;
    for (std::int64_t done = 0; done < size(); done += blockBytes) {
        if (watcher)
            watcher({fmt::format("{} {}", activity, label()), done, size()});
        block.resize(std::min(blockBytes, size() - done));
        read(done, block);
        visit(block);
    }
}

FileView::Pointer FileView::part(std::int64_t offset, std::int64_t bytes) const
{
    if (offset < 0 || bytes < 0 || bytes > size() - offset)
        throw InputError("{} is cut short", label());
    return std::make_shared<FileView>(
        m_file, FileAddress{"", label(), m_place.stamp, m_place.offset + offset, bytes});
}

Blob FileView::blob(const DataWatcher &watcher) const
{
    std::unique_lock lock(m_mutex);
    if (m_hash.empty()) {
        lock.unlock();
        const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                             XXH3_freeState);
        XXH3_128bits_reset(state.get());
        forEachBlock(
            [&](std::string_view block) {
                XXH3_128bits_update(state.get(), block.data(), block.size());
            },
            "reading", watcher);
        const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
        lock.lock();
        m_hash = fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
    }
    return {m_hash, size(), shared_from_this()};
}

bool FileView::isIntact() const
{
    return whileReading(label(), [&] { return m_file->stamp().isUnchangedSince(m_place.stamp); });
}

bool FileView::shows(const std::filesystem::path &path) const
{
    if (size() <= maxBytesInMemory) {
        const Pointer present = open(path);
        return present->size() == size() && present->blob() == blob();
    }
    return m_file->isAt(path) && isIntact();
}

FileAddress FileView::address() const
{
    FileAddress address = m_place;
    address.path = whileReading(label(), [&] { return m_file->pathForOtherProcesses().string(); });
    return address;
}

} // namespace kwb
