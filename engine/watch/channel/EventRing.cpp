#include "watch/channel/EventRing.h"

#include <algorithm>
#include <cstring>

namespace kwb {
namespace {

using MessageLength = std::uint32_t;

} // namespace

EventRing::EventRing(const std::filesystem::path &path, Role role)
    : m_file(role == Role::Writer ? SharedFile(path, sizeof(Positions) + capacity)
                                  : SharedFile(path))
{}

template <class Copy>
void EventRing::forEachPiece(std::uint64_t position, std::size_t count, const Copy &copy) const
{
    const std::span<char> ring = m_file.bytes().subspan(sizeof(Positions));
    const std::size_t start = position % ring.size();
    const std::size_t first = std::min(count, ring.size() - start);
    copy(ring.subspan(start, first), 0);
    copy(ring.first(count - first), first);
}

bool EventRing::tryWrite(std::string_view message)
{
    std::uint64_t end = positions().written.load(std::memory_order_relaxed);
    const auto length = static_cast<MessageLength>(message.size());
    if (end + sizeof length + length > positions().read.load(std::memory_order_acquire) + capacity)
        return false;
    for (const std::string_view part :
         {std::string_view(reinterpret_cast<const char *>(&length), sizeof length), message}) {
        forEachPiece(end, part.size(), [&](std::span<char> piece, std::size_t offset) {
            std::memcpy(piece.data(), part.data() + offset, piece.size());
        });
        end += part.size();
    }
    positions().written.store(end, std::memory_order_release);
    return true;
}

bool EventRing::tryRead(std::string &message)
{
    std::uint64_t start = positions().read.load(std::memory_order_relaxed);
    const std::uint64_t end = positions().written.load(std::memory_order_acquire);
    if (start == end)
        return false;
    const auto read = [&](char *target, std::size_t count) {
        forEachPiece(start, count, [&](std::span<char> piece, std::size_t offset) {
            std::memcpy(target + offset, piece.data(), piece.size());
        });
        start += count;
    };
    MessageLength length = 0;
    read(reinterpret_cast<char *>(&length), sizeof length);
    if (length > capacity || start + length > end)
        throw std::runtime_error("the queue of events was overwritten");
    message.resize(length);
    read(message.data(), length);
    positions().read.store(start, std::memory_order_release);
    return true;
}

} // namespace kwb
