#pragma once

#include "common/platform/SharedFile.h"

#include <atomic>
#include <string>

namespace kwb {

/// A queue of messages in a shared file, with one writing and one reading process. Writing makes no
/// system call, and what was written survives the writer's crash.
class EventRing
{
public:
    static constexpr std::int64_t capacity = std::int64_t{4} << 20;
    enum class Role { Writer, Reader };

    /// The writer creates the file. Throws std::system_error.
    EventRing(const std::filesystem::path &path, Role role);

    /// Returns false if the ring has no room for the message at present.
    bool tryWrite(std::string_view message);
    /// Returns false if there is no message. Throws std::runtime_error if the ring is damaged.
    bool tryRead(std::string &message);
    /// Drops all messages that have been written.
    void discard() { positions().read = positions().written.load(); }

private:
    /// Both positions count bytes since the start, and only grow.
    struct Positions {
        alignas(64) std::atomic<std::uint64_t> written;
        alignas(64) std::atomic<std::uint64_t> read;
    };

    Positions &positions() const { return *reinterpret_cast<Positions *>(m_file.bytes().data()); }
    /// Calls `copy(ringBytes, offsetInMessage)` for the one or two pieces of a span of the ring.
    template <class Copy>
    void forEachPiece(std::uint64_t position, std::size_t count, const Copy &copy) const;

    SharedFile m_file;
};

} // namespace kwb
