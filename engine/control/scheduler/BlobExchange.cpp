#include "control/scheduler/BlobExchange.h"

#include "common/model/InputError.h"
#include "common/protocol/Codec.h"

namespace kwb {
namespace {

constexpr std::int64_t blobPartBytes = std::int64_t{128} << 10;
/// Twice the window of an ssh channel, so that ssh is never left waiting for data.
constexpr std::int64_t maxBytesInFlight = std::int64_t{4} << 20;

} // namespace

BlobExchange::BlobExchange(std::string verb, std::function<void(BlobMessage)> send)
    : m_verb(std::move(verb)), m_send(std::move(send))
{}

void BlobExchange::offer(const std::vector<Blob *> &blobs)
{
    for (const Blob *blob : blobs) {
        const auto [first, last] = m_contents.equal_range(blob->name);
        if (std::none_of(first, last,
                         [&](const auto &entry) { return entry.second.lock() == blob->content; }))
            m_contents.emplace(blob->name, blob->content);
    }
}

std::vector<std::string> BlobExchange::heldNames()
{
    std::erase_if(m_contents, [](const auto &entry) { return entry.second.expired(); });
    std::vector<std::string> names;
    for (auto entry = m_contents.begin(); entry != m_contents.end();
         entry = m_contents.upper_bound(entry->first))
        names.push_back(entry->first);
    return names;
}

/// Several files may have held the same bytes, so a file that has not changed is preferred.
FileView::Pointer BlobExchange::find(const std::string &name) const
{
    FileView::Pointer changed;
    for (auto [entry, last] = m_contents.equal_range(name); entry != last; ++entry) {
        FileView::Pointer content = entry->second.lock();
        if (content && content->isIntact())
            return content;
        changed = content ? content : changed;
    }
    return changed;
}

void BlobExchange::fetch(int id, std::vector<Blob *> blobs, Completion done, DataWatcher watcher)
{
    if (std::ranges::any_of(blobs, [](const Blob *blob) { return blob->bytes < 0; }))
        throw ProtocolError("a blob has a negative size");
    m_fetches[id] = {std::move(blobs), std::move(done), std::move(watcher)};
    advance(id);
}

void BlobExchange::cancel(int id)
{
    m_fetches.erase(id);
    std::erase_if(m_downloads,
                  [this](const auto &entry) { return waitingFor(entry.first).empty(); });
}

std::vector<int> BlobExchange::waitingFor(const std::string &name) const
{
    std::vector<int> ids;
    for (const auto &[id, each] : m_fetches) {
        if (each.missing.back()->name == name)
            ids.push_back(id);
    }
    return ids;
}

void BlobExchange::advance(int id)
{
    const auto entry = m_fetches.find(id);
    if (entry == m_fetches.end())
        return;
    std::vector<Blob *> &missing = entry->second.missing;
    std::erase_if(missing, [this](Blob *blob) {
        blob->content = find(blob->name);
        return blob->content != nullptr;
    });
    if (missing.empty())
        return m_fetches.extract(entry).mapped().done(std::nullopt);
    const Blob &next = *missing.back();
    askForMore(next.name, m_downloads.try_emplace(next.name, Download{next.bytes}).first->second);
}

void BlobExchange::askForMore(const std::string &name, Download &download)
{
    const std::int64_t received = download.writer ? download.writer->size() : 0;
    for (; download.askedBytes < std::min(download.bytes, received + maxBytesInFlight);
         download.askedBytes += blobPartBytes)
        m_send(BlobRequest{name, download.askedBytes});
}

void BlobExchange::receive(const BlobMessage &message)
{
    if (const auto *request = std::get_if<BlobRequest>(&message))
        answer(*request);
    else
        store(std::get<BlobPart>(message));
}

void BlobExchange::answer(const BlobRequest &request)
{
    BlobPart part{request.name, request.offset};
    try {
        const FileView::Pointer content = find(request.name);
        if (!content)
            throw InputError("the other machine no longer has the data {}", request.name);
        part.label = content->label();
        part.bytes = content->read(request.offset, blobPartBytes);
    } catch (const InputError &error) {
        part.error = error.what();
    }
    m_send(std::move(part));
}

void BlobExchange::store(const BlobPart &part)
{
    // Parts that a cancelled download asked for still arrive, and are dropped.
    const auto entry = m_downloads.find(part.name);
    if (entry == m_downloads.end())
        return;
    Download &download = entry->second;
    if (part.offset != (download.writer ? download.writer->size() : 0))
        return;
    if (part.error)
        return fail(part.name, *part.error);
    if (std::ssize(part.bytes) != std::min(blobPartBytes, download.bytes - part.offset))
        throw ProtocolError("a part of a blob has the wrong length");

    Blob complete;
    try {
        if (!download.writer)
            download.writer = std::make_unique<BlobWriter>(part.label, download.bytes);
        download.writer->append(part.bytes);
        if (download.writer->size() == download.bytes)
            complete = download.writer->finishAs(part.name);
    } catch (const InputError &error) {
        return fail(part.name, fmt::format("while {} {}: {}", m_verb, part.label, error.what()));
    }
    if (!complete.content) {
        for (const int id : waitingFor(part.name))
            m_fetches[id].watcher({m_verb + ' ' + part.label, part.offset, download.bytes});
        return askForMore(part.name, download);
    }
    m_downloads.erase(entry);
    offer({&complete});
    for (const int id : waitingFor(part.name))
        advance(id);
}

void BlobExchange::fail(const std::string &name, const std::string &reason)
{
    m_downloads.erase(name);
    for (const int id : waitingFor(name)) {
        if (const auto failed = m_fetches.extract(id))
            failed.mapped().done(reason);
    }
}

} // namespace kwb
