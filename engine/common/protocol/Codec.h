#pragma once

#include "common/protocol/RelayMessages.h"

#include <stdexcept>

// A frame is a 32-bit little-endian length, then that many bytes of CBOR.

namespace kwb {

struct SyntaxRequest;
struct SyntaxTree;

inline constexpr std::size_t frameHeaderBytes = 4;
inline constexpr std::size_t maxFrameBytes = std::size_t{1} << 30;

/// Thrown when received bytes are not a message of this protocol.
class ProtocolError : public std::runtime_error
{
public:
    using std::runtime_error::runtime_error;
};

/// Encodes a message as a whole frame, header included.
std::string toFrame(const Request &request);
std::string toFrame(const Reply &reply);
std::string toFrame(const RelayRequest &request);
std::string toFrame(const RelayEvent &event);
std::string toFrame(const SyntaxRequest &request);
std::string toFrame(const SyntaxTree &tree);

/// Decodes a frame without its header as one of the messages above. Throws
/// ProtocolError if the frame is invalid.
template <class Message>
Message decode(std::string_view payload);

/// The blobs that a message holds at any depth, without the empty ones.
std::vector<Blob *> blobsIn(Request &request);
std::vector<Blob *> blobsIn(Reply &reply);

} // namespace kwb
