#pragma once

#include "common/data/Blobs.h"
#include "common/protocol/RelayMessages.h"

#include <map>

namespace kwb {

/// Moves blobs over the connection between an engine and a relay, each of which has one exchange.
/// A message crosses with only the names of its blobs. Its receiver then asks for the blobs that it
/// lacks, a few parts at a time, so neither end holds much in memory, and other messages pass
/// between the parts.
class BlobExchange
{
public:
    /// Gets the reason if the blobs could not be fetched.
    using Completion = std::function<void(const std::optional<std::string> &error)>;

    /// `verb` describes a fetch to the user, and is "sending" or "receiving".
    BlobExchange(std::string verb, std::function<void(BlobMessage)> send);

    /// Lets the other end read the blobs, for as long as something in this process holds them.
    void offer(const std::vector<Blob *> &blobs);
    /// The names of the offered and fetched blobs that this process still holds.
    std::vector<std::string> heldNames();

    /// Gives each of `blobs` its content, and then calls `done`, at once if nothing is missing. The
    /// blobs must stay in place until then.
    void fetch(int id, std::vector<Blob *> blobs, Completion done, DataWatcher watcher);
    /// Drops a fetch without calling its completion.
    void cancel(int id);
    /// Handles a message from the other end. Throws ProtocolError.
    void receive(const BlobMessage &message);

private:
    /// The blobs of one message.
    struct Fetch {
        std::vector<Blob *> missing; ///< the last one is being downloaded
        Completion done;
        DataWatcher watcher;
    };

    /// One blob on its way here, for which several fetches may be waiting.
    struct Download {
        std::int64_t bytes = 0;
        std::int64_t askedBytes = 0;
        std::unique_ptr<BlobWriter> writer; ///< null until the first part arrives
    };

    FileView::Pointer find(const std::string &name) const;
    /// The fetches that are waiting for the blob.
    std::vector<int> waitingFor(const std::string &name) const;
    void advance(int id);
    void askForMore(const std::string &name, Download &download);
    void answer(const BlobRequest &request);
    void store(const BlobPart &part);
    void fail(const std::string &name, const std::string &reason);

    std::string m_verb;
    std::function<void(BlobMessage)> m_send;
    std::multimap<std::string, std::weak_ptr<const FileView>> m_contents; ///< by blob name
    std::map<int, Fetch> m_fetches;
    std::map<std::string, Download> m_downloads; ///< by blob name
};

} // namespace kwb
