#include "control/history/InputFolder.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <QFile>
#include <QLockFile>
#include <QRegularExpression>
#include <QScopeGuard>
#include <QUuid>

// A copy is written as HASH.UUID.part, and renamed to HASH once it is complete. The lock file
// HASH.UUID.lock exists meanwhile, and tells other processes whether the writer is still alive.

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// A copy must leave this much of the disk free, or as much as its own size if that is less.
constexpr std::int64_t reservedDiskBytes = std::int64_t{1} << 30;

fs::path partFor(fs::path lock)
{
    return lock.replace_extension(".part");
}

} // namespace

InputFolder::InputFolder(const fs::path &historyFile)
    : m_path(historyFile.parent_path() / historyFile.stem().concat("-inputs"))
{}

std::vector<fs::path> InputFolder::filesEnding(const char *ending) const
{
    const QRegularExpression pattern(QString("^[0-9a-f]{32}%1$").arg(ending));
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator entry(m_path, error); entry != fs::directory_iterator();
         entry.increment(error)) {
        if (pattern.match(entry->path().filename().c_str()).hasMatch())
            files.push_back(entry->path());
    }
    return files;
}

bool InputFolder::contains(const Blob &blob) const
{
    std::error_code error;
    return std::cmp_equal(fs::file_size(pathOf(blob), error), blob.bytes);
}

std::int64_t InputFolder::bytes() const
{
    std::int64_t total = 0;
    for (const fs::path &file : filesEnding("")) {
        std::error_code error;
        const auto size = static_cast<std::int64_t>(fs::file_size(file, error));
        total += error ? 0 : size;
    }
    return total;
}

void InputFolder::keep(const Blob &blob, const DataWatcher &watcher) const
{
    removeAbandonedParts();
    if (contains(blob))
        return;
    const auto failure = [&](const std::string &reason) {
        return InputError("cannot copy {} to {}: {}", blob.content->label(), m_path.string(),
                          reason);
    };
    std::error_code error;
    if (fs::create_directory(m_path, error))
        fs::permissions(m_path, fs::perms::owner_all, error);
    const auto room = static_cast<std::int64_t>(error ? 0 : fs::space(m_path, error).available);
    if (error)
        throw failure(error.message());
    if (room - blob.bytes < std::min(blob.bytes, reservedDiskBytes))
        throw failure(fmt::format("it has {}, and the disk has only {} free", bytesText(blob.bytes),
                                  bytesText(room)));

    const fs::path lockPath = pathOf(blob).concat(
        '.' + QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".lock");
    QLockFile lock(QString::fromStdString(lockPath.string()));
    lock.tryLock();
    QFile part(partFor(lockPath));
    const auto removePart = qScopeGuard([&] { part.remove(); });
    if (!part.open(QIODevice::WriteOnly | QIODevice::Unbuffered))
        throw failure(part.errorString().toStdString());
    blob.content->forEachBlock(
        [&](std::string_view block) {
            if (part.write(block.data(), std::ssize(block)) != std::ssize(block))
                throw failure(part.errorString().toStdString());
        },
        "keeping a copy of", watcher);
    part.close();
    if (fs::rename(partFor(lockPath), pathOf(blob), error); error)
        throw failure(error.message());
}

void InputFolder::removeAllBut(const std::set<std::string> &needed) const
{
    removeAbandonedParts();
    for (const fs::path &file : filesEnding("")) {
        if (std::error_code error;
            !needed.contains(file.filename().string()) && !fs::remove(file, error) && error)
            throw InputError("cannot delete {}: {}", file.string(), error.message());
    }
}

void InputFolder::removeAbandonedParts() const
{
    for (const fs::path &lockPath : filesEnding(R"(\.\w+\.lock)")) {
        QLockFile lock(QString::fromStdString(lockPath.string()));
        // A writer on another machine cannot be seen, and is given up only after this time.
        lock.setStaleLockTime(std::chrono::hours(24));
        if (std::error_code ignored; lock.tryLock())
            fs::remove(partFor(lockPath), ignored);
    }
}

} // namespace kwb
