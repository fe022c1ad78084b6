#include "watch/channel/WatchEvents.h"

#include "common/protocol/Reflection.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

// Both ends run on one machine, so values are copied as they lie in memory. The workers' CBOR would
// need Qt, which must not be loaded into the user's program. A faulty program can write over an
// event, so the reader trusts nothing in it.

namespace kwb {
namespace {

template <class T>
concept Sequence = requires(T value) { value.resize(0); };

template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
concept Primitive = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
void put(std::string &bytes, const T &value)
{
    if constexpr (Primitive<T>) {
        bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
    } else if constexpr (Optional<T>) {
        put(bytes, value.has_value());
        if (value)
            put(bytes, *value);
    } else if constexpr (std::is_same_v<T, std::string>) {
        put(bytes, value.size());
        bytes += value;
    } else if constexpr (std::ranges::range<T>) {
        if constexpr (Sequence<T>)
            put(bytes, value.size());
        for (const auto &item : value)
            put(bytes, item);
    } else {
        std::apply([&](const auto &...members) { (put(bytes, members), ...); },
                   reflection::membersOf(value));
    }
}

void requireSound(bool isSound)
{
    if (!isSound)
        throw std::runtime_error("an event is damaged");
}

template <class T>
void take(std::string_view &bytes, T &value);

/// Reads the length of a sequence, each of whose items takes at least a byte.
std::size_t takeCount(std::string_view &bytes)
{
    std::size_t count = 0;
    take(bytes, count);
    requireSound(count <= bytes.size());
    return count;
}

template <class T>
void take(std::string_view &bytes, T &value)
{
    if constexpr (Primitive<T>) {
        requireSound(bytes.size() >= sizeof value);
        if constexpr (std::is_same_v<T, bool>)
            requireSound(bytes[0] == 0 || bytes[0] == 1);
        std::memcpy(&value, bytes.data(), sizeof value);
        bytes.remove_prefix(sizeof value);
        if constexpr (requires { enumNames<T>.size(); })
            requireSound(static_cast<std::size_t>(value) < enumNames<T>.size());
    } else if constexpr (Optional<T>) {
        bool isSet = false;
        take(bytes, isSet);
        if (isSet)
            take(bytes, value.emplace());
    } else if constexpr (std::is_same_v<T, std::string>) {
        const std::size_t count = takeCount(bytes);
        value = bytes.substr(0, count);
        bytes.remove_prefix(count);
    } else if constexpr (std::ranges::range<T>) {
        if constexpr (Sequence<T>)
            value.resize(takeCount(bytes));
        for (auto &item : value)
            take(bytes, item);
    } else {
        std::apply([&](auto &...members) { (take(bytes, members), ...); },
                   reflection::membersOf(value));
    }
}

bool isIndexOf(int region, const LaunchRecord &launch)
{
    return region >= 0 && region < std::ssize(launch.regions);
}

/// Whether the engine can rely on the record's indices. The launch's sizes are the program's own,
/// and may be invalid.
bool isConsistent(const LaunchRecord &launch)
{
    const auto isSound = [&](const ArgumentRecord &argument) {
        const auto isInValue = [&](const HandleRecord &handle) {
            return isIndexOf(handle.region, launch) && handle.offset >= 0 &&
                   handle.offset <= std::ssize(argument.bytes) - 8;
        };
        return (!argument.region || isIndexOf(*argument.region, launch)) &&
               std::ranges::all_of(argument.handles, isInValue);
    };
    return launch.dimensions >= 1 && launch.dimensions <= 3 &&
           std::ranges::all_of(launch.arguments, isSound);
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
        if constexpr (requires { event.launch; })
            requireSound(!event.launch.whyNotSaved.empty() || isConsistent(event.launch));
        if constexpr (requires { event.suspicion; })
            requireSound(event.suspicion ? isIndexOf(event.suspicion->region, event.launch)
                                         : event.reason != CatchReason::NonFinite);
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
