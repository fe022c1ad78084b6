#include "common/data/DataFile.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace kwb {
namespace {

/// Normalises the name of a vector component: "v.y" and "v.s1" both become "v[1]".
std::string indexedName(const std::string &name)
{
    const std::size_t start = name.rfind('.') + 1;
    const std::string last = name.substr(start);
    std::size_t index = last.size() == 1 ? std::string_view("xyzw").find(last[0]) : name.npos;
    if (last.size() == 2 && last[0] == 's')
        index = std::string_view("0123456789abcdef").find(last[1]);
    return index == name.npos
               ? name
               : fmt::format("{}[{}]", name.substr(0, start > 0 ? start - 1 : 0), index);
}

/// For each lane (single scalar) of `type`, finds the lane of the file's record that holds its
/// value.
std::vector<Lane> matchingLanes(const DataType &record, const DataType &type)
{
    std::vector<Lane> given = record.lanes();
    const std::vector<Lane> wanted = type.lanes();
    std::map<std::string, const Lane *> byName;
    for (const Lane &lane : given) {
        byName[lane.name] = &lane;
        byName.emplace(indexedName(lane.name), &lane);
    }
    std::vector<Lane> matches;
    bool matchesByPosition = std::ranges::equal(given, wanted, {}, &Lane::scalar, &Lane::scalar);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        auto found = byName.find(wanted[i].name);
        found = found != byName.end() ? found : byName.find(indexedName(wanted[i].name));
        if (found == byName.end())
            continue;
        matches.push_back(*found->second);
        matchesByPosition = matchesByPosition && found->second == &given[i];
    }
    if (matches.size() == wanted.size())
        return matches;
    // Different names are accepted if the types match in order and no name suggests another order.
    if (matchesByPosition)
        return given;

    const auto fieldsText = [](const DataType &owner) {
        std::vector<std::string> parts;
        parts.reserve(owner.fields.size());
        for (const Field &field : owner.fields)
            parts.push_back(fmt::format("{}{}{}{}", nameOf(field.scalar),
                                        field.name.empty() ? "" : " ", field.name,
                                        field.count > 1 ? fmt::format("[{}]", field.count) : ""));
        return joined(parts, ", ");
    };
    throw InputError("its records hold ({}), but {} holds ({}); save a field for each member, "
                     "under that member's name",
                     fieldsText(record), type.name, fieldsText(type));
}

/// Whether the last axis includes the unused fourth lane of OpenCL's 3-vectors.
bool holdsPaddingLane(const std::vector<std::int64_t> &shape, const DataType &type)
{
    return !type.isStruct() && !type.isDense() && !shape.empty() && shape.back() == 4;
}

bool hasNoPadding(const DataType &type)
{
    std::int64_t bytes = 0;
    for (const Field &field : type.fields)
        bytes += field.count * sizeOf(field.scalar);
    return bytes == type.size;
}

[[noreturn]] void throwMisfit(const Number &value, std::int64_t index, const DataType &type,
                              const Lane &lane)
{
    throw InputError("its value {} at index {} does not fit the {} {}", toText(value), index,
                     type.isStruct() ? "member '" + lane.name + "', of type" : "buffer's type",
                     nameOf(lane.scalar));
}

class RawFile : public DataFile
{
public:
    explicit RawFile(const FileView::Pointer &view)
        : DataFile(view, DataType::fromScalar(Scalar::UChar), {view->size()})
    {}

    bool describesItems() const override { return false; }

    std::vector<std::int64_t> shapeAs(const Destination &destination) const override
    {
        const DataType &type = destination.type;
        if (file()->size() % type.size != 0)
            throw InputError("it has {}, which do not make whole elements of type {}, with {} each",
                             countText(file()->size(), "byte"), type.name,
                             countText(type.size, "byte"));
        return {file()->size() / type.size};
    }

private:
    Blob convert(const Destination & /*destination*/, const DataWatcher &watcher) const override
    {
        return readItems(watcher);
    }
};

} // namespace

DataFile::Pointer openRaw(const FileView::Pointer &file)
{
    return std::make_shared<RawFile>(file);
}

DataFile::DataFile(FileView::Pointer file, DataType item, std::vector<std::int64_t> shape)
    : m_file(std::move(file)), m_item(std::move(item)), m_shape(std::move(shape))
{}

std::vector<std::int64_t> DataFile::shapeAs(const Destination &destination) const
{
    const DataType &type = destination.type;
    std::vector<std::int64_t> axes = m_shape;
    std::erase(axes, 1);
    if (m_item.isStruct() || itemCountOf(m_shape) == 0)
        return axes;
    const std::int64_t lanes = holdsPaddingLane(axes, type) ? 4 : std::ssize(type.lanes());
    if (lanes == 0)
        throw InputError("the members of {} could not be read, so it needs an array of records",
                         type.name);

    std::int64_t itemsInLastAxes = 1;
    for (auto axis = axes.end(); itemsInLastAxes <= lanes; itemsInLastAxes *= *--axis) {
        if (itemsInLastAxes == lanes)
            return {axes.begin(), axis};
        if (axis == axes.begin())
            break;
    }
    if (axes.size() == 2 && axes[0] == lanes)
        throw InputError("its shape is {0} x {1}, which may be a row for each of the {0} values "
                         "of a {2}; transpose it if so, and otherwise flatten it",
                         lanes, axes[1], type.name);
    if (axes.empty() || axes.back() % lanes != 0)
        throw InputError("its last axis has {}, which do not make whole elements of type {}, with "
                         "{} each",
                         countText(axes.empty() ? 1 : axes.back(), "value"), type.name, lanes);
    axes.back() /= lanes;
    return axes;
}

std::optional<Blob> DataFile::convertedBefore(const Destination &destination) const
{
    const std::lock_guard lock(m_mutex);
    const auto found =
        std::ranges::find(m_conversions, destination, &std::pair<Destination, Blob>::first);
    return found != m_conversions.end() ? std::optional(found->second) : std::nullopt;
}

Blob DataFile::as(const Destination &destination, const DataWatcher &watcher) const
{
    if (const std::optional<Blob> known = convertedBefore(destination))
        return *known;
    Blob converted = convert(destination, watcher);
    const std::lock_guard lock(m_mutex);
    m_conversions.emplace_back(destination, converted);
    return converted;
}

Blob DataFile::convert(const Destination &destination, const DataWatcher &watcher) const
{
    const DataType &type = destination.type;
    const std::int64_t elements = itemCountOf(shapeAs(destination));
    if (m_item.isStruct() && type.fields.empty() && m_item.size != type.size)
        throw InputError("its records are not of {} bytes, as {} is", type.size, type.name);
    if (elements == 0 || type.fields.empty() ||
        (m_item.isScalar() && type.isDense() && type.fields[0].scalar == m_item.fields[0].scalar) ||
        (m_item.size == type.size && m_item.fields == type.fields && hasNoPadding(type)))
        return readItems(watcher);

    const std::vector<Lane> to = type.lanes();
    std::vector<Lane> from;
    if (m_item.isStruct())
        from = matchingLanes(m_item, type);
    while (from.size() < to.size())
        from.push_back({"", m_item.fields[0].scalar, std::ssize(from) * m_item.size});

    const Blob items = readItems(watcher);
    const std::int64_t stride = items.bytes / elements;
    const auto convertBlock = [&](std::int64_t first, std::string_view in, std::span<char> out) {
        for (std::int64_t element = 0; element * stride < std::ssize(in); ++element) {
            for (std::size_t i = 0; i < to.size(); ++i) {
                const std::int64_t at = element * stride + from[i].offset;
                const Number value = load(from[i].scalar, &in[at]);
                if (!fits(to[i].scalar, value))
                    throwMisfit(value, (first * stride + at) / m_item.size, type, to[i]);
                store(to[i].scalar, value, &out[element * type.size + to[i].offset]);
            }
        }
    };
    return convertBlob(items, stride, type.size, convertBlock, watcher);
}

std::int64_t itemCountOf(const std::vector<std::int64_t> &shape)
{
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, saturatingProduct);
}

} // namespace kwb
