#include "worker/trail/TracedMemory.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <utility>

namespace kwb {
namespace {

using Role = ValueHistory::Role;

constexpr std::size_t maxLanesShown = 8;

/// A single lane as it is, and several in parentheses.
std::string listText(std::vector<std::string> lanes)
{
    if (lanes.size() > maxLanesShown) {
        lanes.resize(maxLanesShown);
        lanes.emplace_back("...");
    }
    return lanes.size() == 1 ? lanes[0] : '(' + joined(lanes, ", ") + ')';
}

std::string scalarText(Scalar scalar, const char *bytes)
{
    const Number number = load(scalar, bytes);
    return std::isnan(toDouble(number)) ? "nan" : toText(scalar, number);
}

/// What follows an element's name to select one lane: ".x", ".mass" or ".position[2]".
std::string laneSuffix(const Field &field, std::int64_t lane)
{
    if (!field.name.empty())
        return '.' + field.name + (field.count > 1 ? fmt::format("[{}]", lane) : "");
    if (field.count == 1)
        return "";
    return field.count <= 4 ? std::string(".") + "xyzw"[lane] : fmt::format(".s{:x}", lane);
}

std::string elementName(const NamedMemory &memory, std::int64_t index)
{
    return memory.isArray ? fmt::format("{}[{}]", memory.name, index) : memory.name;
}

/// The lanes of an element that lie within `bytes` from `offset`, up to a few more than are shown.
std::vector<std::pair<const Field *, std::int64_t>>
lanesWithin(const DataType &type, std::int64_t offset, std::int64_t bytes)
{
    std::vector<std::pair<const Field *, std::int64_t>> lanes;
    for (const Field &field : type.fields) {
        const std::int64_t size = sizeOf(field.scalar);
        for (std::int64_t lane = ceilDiv(std::max<std::int64_t>(offset - field.offset, 0), size);
             lane < field.count && field.offset + (lane + 1) * size <= offset + bytes &&
             lanes.size() <= maxLanesShown;
             ++lane)
            lanes.emplace_back(&field, lane);
    }
    return lanes;
}

} // namespace

RawValue RawValue::of(std::string bytes, std::int64_t laneBytes, bool isFloat)
{
    static const std::map<std::pair<std::int64_t, bool>, Scalar> scalars = {
        {{2, true}, Scalar::Half},   {{4, true}, Scalar::Float}, {{8, true}, Scalar::Double},
        {{2, false}, Scalar::Short}, {{4, false}, Scalar::Int},  {{8, false}, Scalar::Long}};
    const auto found = scalars.find({laneBytes, isFloat});
    const bool fits = found != scalars.end() && std::ssize(bytes) % laneBytes == 0;
    return {std::move(bytes), fits ? found->second : Scalar::Char};
}

bool RawValue::isNonFinite() const
{
    for (std::int64_t at = 0; isFloating(lane) && at < std::ssize(bytes); at += sizeOf(lane)) {
        if (!std::isfinite(toDouble(kwb::load(lane, &bytes[at]))))
            return true;
    }
    return false;
}

void TracedMemory::declare(NamedMemory memory)
{
    if (const NamedMemory *old = memoryAt(memory.address))
        m_declared.erase(std::uint64_t{old->address});
    m_declared.erase(m_declared.lower_bound(memory.address),
                     m_declared.lower_bound(memory.address + memory.bytes));
    m_declared[memory.address] = std::move(memory);
}

void TracedMemory::forgetStores(std::uint64_t address, std::int64_t bytes)
{
    for (std::int64_t i = 0; i < bytes; ++i)
        m_stored.erase(address + i);
}

const NamedMemory *TracedMemory::memoryAt(std::uint64_t address) const
{
    auto next = m_declared.upper_bound(address);
    if (next == m_declared.begin())
        return nullptr;
    const NamedMemory &memory = (--next)->second;
    return std::cmp_less(address - memory.address, memory.bytes) ? &memory : nullptr;
}

/// Names what a pointer points to, or returns nothing if that is not known.
std::string TracedMemory::pointerText(std::uint64_t address) const
{
    const NamedMemory *memory = memoryAt(address);
    if (!memory || memory->name.empty())
        return {};
    const auto offset = static_cast<std::int64_t>(address - memory->address);
    const std::int64_t size = memory->element.size;
    return size > 0 && offset % size == 0
               ? '&' + elementName(*memory, offset / size)
               : fmt::format("the address of byte {} of '{}'", offset, memory->name);
}

std::string TracedMemory::laneText(const Field &field, const char *bytes) const
{
    if (field.pointee.empty())
        return scalarText(field.scalar, bytes);
    std::uint64_t address = 0;
    std::memcpy(&address, bytes, sizeof address);
    const std::string text = pointerText(address);
    return address == 0 ? "null" : text.empty() ? "an address outside the known arrays" : text;
}

std::string TracedMemory::textOf(const RawValue &value) const
{
    std::vector<std::string> lanes;
    const std::int64_t size = sizeOf(value.lane);
    for (std::int64_t at = 0; at < std::ssize(value.bytes) && lanes.size() <= maxLanesShown;
         at += size) {
        std::string text = scalarText(value.lane, &value.bytes[at]);
        std::uint64_t bits = 0;
        std::memcpy(&bits, &value.bytes[at], size);
        if (const std::string pointer = value.lane == Scalar::Long ? pointerText(bits) : "";
            !pointer.empty())
            text = pointer;
        else if (!isFloating(value.lane) && text.starts_with('-'))
            text += fmt::format(" ({} if unsigned)", bits);
        lanes.push_back(text);
    }
    return listText(lanes);
}

std::string TracedMemory::factAbout(const NamedMemory &memory, std::int64_t offset,
                                    const RawValue &value) const
{
    const std::int64_t bytes = std::ssize(value.bytes);
    const std::int64_t size =
        memory.element.size > 0 ? memory.element.size : std::max<std::int64_t>(bytes, 1);
    const std::int64_t within = offset % size;
    const bool isAll = memory.element.size == 0 && bytes == memory.bytes;
    const std::string name = isAll ? memory.name : elementName(memory, offset / size);
    const bool isWhole = within == 0 && bytes == size;
    const auto lanes = lanesWithin(memory.element, within, bytes);
    std::vector<std::string> texts;
    texts.reserve(lanes.size());
    for (const auto &[field, lane] : lanes)
        texts.push_back(
            laneText(*field, &value.bytes[field->offset + lane * sizeOf(field->scalar) - within]));

    if (isWhole)
        return name + " = " + (texts.empty() ? textOf(value) : listText(texts));
    if (lanes.size() == 1 && sizeOf(lanes[0].first->scalar) == bytes)
        return name + laneSuffix(*lanes[0].first, lanes[0].second) + " = " + texts[0];
    if (const Field *field = lanes.empty() ? nullptr : lanes[0].first;
        field && field->offset == within && field->count * sizeOf(field->scalar) == bytes &&
        !field->name.empty())
        return name + '.' + field->name + " = " + listText(texts);
    // Debug information gives a float3 four components.
    if (const Field *field = lanes.size() == 3 ? lanes[0].first : nullptr;
        field && field->offset == within && field->count == 4 && 3 * sizeOf(field->scalar) == bytes)
        return name + (field->name.empty() ? ".xyz" : '.' + field->name + "[0..2]") + " = " +
               listText(texts);
    if (memory.isArray && memory.element.isScalar() && memory.element.isDense() && within == 0 &&
        bytes % size == 0) {
        texts.clear();
        for (std::int64_t at = 0; at < bytes && texts.size() <= maxLanesShown; at += size)
            texts.push_back(laneText(memory.element.fields[0], &value.bytes[at]));
        return fmt::format("{}[{}..{}] = {}", memory.name, offset / size,
                           (offset + bytes) / size - 1, listText(texts));
    }
    return fmt::format("the {} at {}{} = {}", countText(bytes, "byte"),
                       within == 0 ? "" : fmt::format("byte {} of ", within), name, textOf(value));
}

ValueId TracedMemory::load(const void *site, std::uint64_t address, const RawValue &value,
                           ValueIds inputs, std::optional<Fault> fault)
{
    std::erase(inputs, noValue);
    if (fault == Fault::OutOfBounds)
        return m_history.add({Role::Origin, site, "a read is out of bounds", inputs});
    if (value.bytes.empty())
        return m_history.join(inputs);
    const NamedMemory *memory = memoryAt(address);
    const bool isNamed = memory && !memory->name.empty();
    const auto offset = static_cast<std::int64_t>(memory ? address - memory->address : 0);
    // A vector is loaded whole, with its padding and with components that are not set yet.
    bool isPartlySet = false;
    for (std::size_t i = 0; fault && i < value.bytes.size(); ++i)
        isPartlySet = isPartlySet || m_stored.contains(address + i);
    if (fault && !isPartlySet) {
        const std::string fact = isNamed ? factAbout(*memory, offset, value) : "what is read";
        return m_history.add(
            {Role::Origin, site, fact.substr(0, fact.find(" = ")) + " is uninitialised", inputs});
    }

    // Another work-item may have overwritten a store, which counts only if its bytes still fit.
    ValueIds stores;
    ValueIds overwritten;
    bool isOwn = true;
    for (std::size_t i = 0; i < value.bytes.size(); ++i) {
        const auto found = m_stored.find(address + i);
        const StoredByte stored = found != m_stored.end() ? found->second : StoredByte();
        const bool fits = stored.contents == value.bytes[i];
        isOwn = isOwn && fits && stored.storeBytes == value.bytes.size();
        if (ValueIds &list = fits ? stores : overwritten; !contains(list, stored.value))
            list.push_back(stored.value);
    }
    std::erase_if(stores, [&](ValueId id) { return contains(overwritten, id); });
    append(inputs, stores);
    if ((isOwn && stores.size() == 1) || isPartlySet || (memory && !isNamed))
        return m_history.join(inputs);
    return m_history.add(
        {Role::Origin, site,
         isNamed ? factAbout(*memory, offset, value) : "a read gives " + textOf(value), inputs,
         value.isNonFinite()});
}

void TracedMemory::store(const void *site, std::uint64_t address, const RawValue &value,
                         const ValueIds &inputs)
{
    const NamedMemory *memory = memoryAt(address);
    if (value.bytes.empty())
        return;
    ValueId id = m_history.join(inputs);
    if (memory && !memory->name.empty()) {
        std::string fact =
            factAbout(*memory, static_cast<std::int64_t>(address - memory->address), value);
        // Compilers copy each argument to a variable of the same name.
        if (id == noValue || m_history.textOf(id) != fact)
            id = m_history.add({Role::Assigned, site, std::move(fact), {id}, value.isNonFinite()});
    }
    for (std::size_t i = 0; i < value.bytes.size(); ++i)
        m_stored[address + i] = {id, value.bytes[i], value.bytes.size()};
}

} // namespace kwb
