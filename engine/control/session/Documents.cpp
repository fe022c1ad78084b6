#include "control/session/Documents.h"

#include "common/model/InputError.h"
#include "control/results/OutputFile.h"
#include "control/scenario/TextFile.h"

#include <algorithm>

namespace kwb {

Documents::Documents()
{
    // Editors save in steps, often by replacing the file, so the folder is watched too.
    m_settleTimer.setSingleShot(true);
    m_settleTimer.setInterval(std::chrono::milliseconds(150));
    m_settleTimer.callOnTimeout(this, &Documents::compareWithDisk);
    for (const auto signal :
         {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged}) {
        connect(&m_watcher, signal, this, [this] {
            if (!m_settleTimer.isActive())
                m_settleTimer.start();
        });
    }
}

void Documents::reset(std::vector<Document> documents)
{
    if (const QStringList watched = m_watcher.files() + m_watcher.directories(); !watched.isEmpty())
        m_watcher.removePaths(watched);
    m_documents = std::move(documents);
    for (const Document &document : m_documents)
        watch(document);
}

bool Documents::isModified() const
{
    return std::ranges::any_of(m_documents, &Document::isModified);
}

Document *Documents::find(const std::filesystem::path &path)
{
    const auto found = std::ranges::find(m_documents, path.lexically_normal(), &Document::path);
    return found != m_documents.end() ? &*found : nullptr;
}

void Documents::watch(const Document &document)
{
    if (document.watched)
        m_watcher.addPaths({QString::fromStdString(document.path.string()),
                            QString::fromStdString(document.path.parent_path().string())});
}

std::string Documents::read(const std::filesystem::path &path)
{
    if (!find(path)) {
        const std::string bytes = readBytes(path, maxTextBytes);
        watch(m_documents.emplace_back(Document{path.lexically_normal(), bytes, bytes}));
    }
    return inContext(path.filename().string(), [&] { return decodeText(find(path)->bytes); });
}

void Documents::showBinary(const std::filesystem::path &path, const FileView &file,
                           const std::function<std::string()> &describe)
{
    if (find(path) && find(path)->binary == file.blob())
        return;
    const std::string text = describe();
    std::error_code ignored;
    Document &document = find(path) ? *find(path) : m_documents.emplace_back();
    document = {.path = path.lexically_normal(),
                .bytes = text,
                .saved = text,
                .binary = file.blob(),
                .binaryTime = last_write_time(path, ignored)};
    watch(document);
}

void Documents::edit(const std::filesystem::path &path, std::string bytes)
{
    if (Document *document = find(path); document && !document->binary)
        document->bytes = std::move(bytes);
}

void Documents::save()
{
    compareWithDisk();
    for (Document &document : m_documents) {
        if (!document.isModified())
            continue;
        if (document.inConflict)
            throw InputError("{} was changed by another program; choose on the Source page which "
                             "version to keep",
                             document.path.filename().string());
        OutputFile::save(document.path, document.bytes);
        document.saved = document.bytes;
    }
}

void Documents::resolve(const std::filesystem::path &path, bool reload)
{
    Document *document = find(path);
    document->inConflict = false;
    if (reload)
        document->bytes = document->saved;
    emit changedOnDisk(document->path);
}

void Documents::compareWithDisk()
{
    std::vector<std::filesystem::path> changed;
    for (Document &document : m_documents) {
        if (!document.watched)
            continue;
        if (document.binary) {
            watch(document);
            std::error_code ignored;
            if (const auto time = last_write_time(document.path, ignored);
                std::exchange(document.binaryTime, time) != time)
                changed.push_back(document.path);
            continue;
        }
        std::string onDisk;
        try {
            onDisk = readBytes(document.path, maxTextBytes);
        } catch (const InputError &) {
            // The file has been deleted, so the document in memory now counts as unsaved work.
            if (!std::exchange(document.saved, {}).empty())
                changed.push_back(document.path);
            continue;
        }
        watch(document);
        if (onDisk == document.saved)
            continue;
        document.inConflict = document.isModified() && document.bytes != onDisk;
        if (!document.inConflict)
            document.bytes = onDisk;
        document.saved = std::move(onDisk);
        changed.push_back(document.path);
    }
    for (const std::filesystem::path &path : changed)
        emit changedOnDisk(path);
}

} // namespace kwb
