#include "watch/channel/WatchEvents.h"

#include "common/protocol/Reflection.h"

#include <cstring>
#include <stdexcept>

// Both ends run on one machine, so values are copied as they lie in memory. The workers' CBOR would
// need Qt, which must not be loaded into the user's program.

namespace kwb {
namespace {

template <class T>
concept Sequence = requires(T value) { value.resize(0); };

template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
void put(std::string &bytes, const T &value)
{
    if constexpr (std::is_trivially_copyable_v<T>) {
        bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
    } else if constexpr (Optional<T>) {
        put(bytes, value.has_value());
        if (value)
            put(bytes, *value);
    } else if constexpr (std::is_same_v<T, std::string>) {
        put(bytes, value.size());
        bytes += value;
    } else if constexpr (Sequence<T>) {
        put(bytes, value.size());
        for (const auto &item : value)
            put(bytes, item);
    } else {
        std::apply([&](const auto &...members) { (put(bytes, members), ...); },
                   reflection::membersOf(value));
    }
}

void requireBytes(std::string_view bytes, std::size_t count)
{
    if (bytes.size() < count)
        throw std::runtime_error("an event is cut short");
}

template <class T>
void take(std::string_view &bytes, T &value)
{
    if constexpr (std::is_trivially_copyable_v<T>) {
        requireBytes(bytes, sizeof value);
        std::memcpy(static_cast<void *>(&value), bytes.data(), sizeof value);
        bytes.remove_prefix(sizeof value);
    } else if constexpr (Optional<T>) {
        char isSet = 0;
        take(bytes, isSet);
        if (isSet != 0)
            take(bytes, value.emplace());
    } else if constexpr (Sequence<T>) {
        std::size_t count = 0;
        take(bytes, count);
        requireBytes(bytes, count);
        if constexpr (std::is_same_v<T, std::string>) {
            value = bytes.substr(0, count);
            bytes.remove_prefix(count);
        } else {
            value.resize(count);
            for (auto &item : value)
                take(bytes, item);
        }
    } else {
        std::apply([&](auto &...members) { (take(bytes, members), ...); },
                   reflection::membersOf(value));
    }
}

template <std::size_t Index = 0>
WatchEvent takeAlternative(std::size_t index, std::string_view bytes)
{
    if constexpr (Index == std::variant_size_v<WatchEvent>) {
        throw std::runtime_error("an event is of an unknown kind");
    } else {
        if (index != Index)
            return takeAlternative<Index + 1>(index, bytes);
        std::variant_alternative_t<Index, WatchEvent> event;
        take(bytes, event);
        return event;
    }
}

} // namespace

void encodeEvent(const WatchEvent &event, std::string &bytes)
{
    put(bytes, static_cast<std::uint8_t>(event.index()));
    std::visit([&](const auto &alternative) { put(bytes, alternative); }, event);
}

WatchEvent decodeEvent(std::string_view bytes)
{
    std::uint8_t index = 0;
    take(bytes, index);
    return takeAlternative(index, bytes);
}

} // namespace kwb
