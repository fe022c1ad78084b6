#pragma once

#include "common/protocol/Messages.h"

// The messages between the engine and a relay, the program that starts workers on another machine.
// The relay first prints a greeting in plain text, which every version can read and which marks
// the end of any output from a login script. Frames follow the greeting.

namespace kwb {

inline constexpr std::string_view relayProgram = "kwb-relay";

/// The relay's first line, such as "kwb-relay 1.0.0, protocol 3".
inline std::string relayGreeting()
{
    return std::string(relayProgram) + " " KWB_VERSION ", protocol " +
           std::to_string(protocolVersion);
}

/// Both ends send KeepAlive while they are idle, so that a dead connection is noticed.
struct KeepAlive {
};

/// Asks the other end for the part of a blob that starts at `offset`.
struct BlobRequest {
    std::string name;
    std::int64_t offset = 0;
};

/// The answer to a BlobRequest.
struct BlobPart {
    std::string name;
    std::int64_t offset = 0;
    std::string label; ///< names the data in messages
    std::string bytes;
    std::optional<std::string> error; ///< why the blob cannot be read
};

/// Both ends send these messages. BlobExchange.h describes their use.
using BlobMessage = std::variant<BlobRequest, BlobPart>;

/// A request for one of the relay's workers. The replies carry the same job number.
struct RelayJob {
    int job = 0;
    Api api = Api::OpenCl;
    Pool pool = Pool::Main;
    Request request;
    /// The blobs that the engine may use again. The relay deletes its copies of all others.
    std::vector<std::string> blobsToKeep;
};

/// Asks the relay to abandon a job, or tells it that the blobs of the job's reply have arrived.
struct RelayCancel {
    int job = 0;
};

using RelayRequest = std::variant<KeepAlive, RelayJob, RelayCancel, BlobMessage>;

/// A worker's reply to a job.
struct RelayReply {
    int job = 0;
    Reply reply;
    Milliseconds wallTime{}; ///< measured by the relay, so network delay is not included
};

/// Text that a kernel or a driver printed on the remote machine.
struct RelayOutput {
    std::string text;
};

using RelayEvent = std::variant<KeepAlive, RelayReply, RelayOutput, BlobMessage>;

} // namespace kwb
