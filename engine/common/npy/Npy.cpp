#include "common/npy/Npy.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <algorithm>
#include <charconv>

namespace kwb {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
/// In the order of Scalar.
constexpr std::array<std::string_view, 11> typeCodes = {"i1", "u1", "i2", "u2", "i4", "u4",
                                                        "i8", "u8", "f2", "f4", "f8"};

std::string typeText(Scalar scalar)
{
    return fmt::format("'{}{}'", sizeOf(scalar) == 1 ? '|' : '<',
                       typeCodes[static_cast<std::size_t>(scalar)]);
}

/// The header is a Python dict. This gives the text from a key's value on.
std::string_view valueOf(std::string_view header, std::string_view key)
{
    const std::size_t colon = header.find(':', header.rfind(key));
    if (colon == header.npos)
        throw InputError("its header has no {}", key);
    return trimmed(header.substr(colon + 1));
}

std::vector<std::int64_t> shapeOf(std::string_view text)
{
    constexpr std::size_t mostAxes = 64;
    std::vector<std::int64_t> shape;
    text = text.substr(0, text.find(')'));
    for (std::size_t at = 0; (at = text.find_first_not_of("(, L", at)) != text.npos;) {
        std::int64_t size = -1;
        at = std::from_chars(&text[at], text.data() + text.size(), size).ptr - text.data();
        if (size < 0 || shape.size() == mostAxes)
            throw InputError("its header has no valid shape");
        shape.push_back(size);
    }
    return shape;
}

Scalar scalarOf(std::string_view description)
{
    const std::string_view code = description.substr(std::min<std::size_t>(2, description.size()));
    const std::string_view name = code.substr(0, code.find_first_of("'\""));
    const auto *known = std::ranges::find(typeCodes, name == "b1" ? "u1" : name);
    if (known == typeCodes.end())
        throw InputError("its type '{}' is not supported; save integers or floats",
                         name.substr(0, 20));
    return static_cast<Scalar>(known - typeCodes.begin());
}

std::string inCOrder(const std::string &bytes, const std::vector<std::int64_t> &shape,
                     std::int64_t items)
{
    const std::int64_t size = std::ssize(bytes) / items;
    std::string ordered(bytes.size(), '\0');
    for (std::int64_t from = 0; from < items; ++from) {
        std::int64_t to = 0;
        std::int64_t rest = from;
        for (const std::int64_t axis : shape) {
            to = to * axis + rest % axis;
            rest /= axis;
        }
        bytes.copy(&ordered[to * size], size, from * size);
    }
    return ordered;
}

std::string recordText(const DataType &type)
{
    std::vector<std::string> parts;
    std::int64_t at = 0;
    const auto padTo = [&](std::int64_t offset) {
        if (offset > at)
            parts.push_back(fmt::format("('', '|V{}')", offset - at));
    };
    for (const Field &field : type.fields) {
        padTo(field.offset);
        parts.push_back(fmt::format("('{}', {}{})", field.name, typeText(field.scalar),
                                    field.count > 1 ? fmt::format(", ({},)", field.count) : ""));
        at = field.offset + field.count * sizeOf(field.scalar);
    }
    padTo(type.size);
    return "[" + joined(parts, ", ") + "]";
}

} // namespace

NpyArray NpyArray::parse(std::string_view file)
{
    if (file.starts_with("PK"))
        throw InputError("this is an .npz archive; save one array with numpy.save");
    if (!file.starts_with(magic) || file.size() < 12 || file[6] < 1 || file[6] > 3)
        throw InputError("this is not a .npy file");
    const Scalar lengthType = file[6] == 1 ? Scalar::UShort : Scalar::UInt;
    const std::size_t start = 8 + sizeOf(lengthType);
    const std::size_t length = std::get<std::int64_t>(load(lengthType, &file[8]));
    if (file.size() < start + length)
        throw InputError("the file is cut short");
    const std::string_view header = file.substr(start, length);

    NpyArray array{std::nullopt, 1, std::string(file.substr(start + length))};
    const std::vector<std::int64_t> shape = shapeOf(valueOf(header, "'shape'"));
    for (const std::int64_t axis : shape)
        array.items = saturatingProduct(array.items, axis);
    const std::string_view description = valueOf(header, "'descr'");
    if (!description.starts_with('['))
        array.scalar = scalarOf(description);
    const std::int64_t size =
        array.scalar ? sizeOf(*array.scalar)
                     : std::ssize(array.bytes) / std::max<std::int64_t>(array.items, 1);
    if (saturatingProduct(array.items, size) != std::ssize(array.bytes) ||
        (size == 0 && array.items > 0))
        throw InputError("the file is cut short or damaged: its length does not match its shape");

    if (array.scalar && description[1] == '>') {
        for (auto item = array.bytes.begin(); item != array.bytes.end(); item += size)
            std::reverse(item, item + size);
    }
    if (valueOf(header, "fortran_order").starts_with("True") && array.items > 0)
        array.bytes = inCOrder(array.bytes, shape, array.items);
    return array;
}

std::string NpyArray::as(const DataType &type) const
{
    if (!scalar) {
        if (saturatingProduct(items, type.size) != std::ssize(bytes))
            throw InputError("its records are not of {} bytes, as {} is", type.size, type.name);
        return bytes;
    }
    const std::vector<Lane> lanes = type.lanes();
    if (lanes.empty() || items % std::ssize(lanes) != 0)
        throw InputError("its {} do not make whole elements of type {}", counted(items, "value"),
                         type.name);
    if (type.isDense() && lanes[0].scalar == *scalar)
        return bytes;

    std::string converted(items / std::ssize(lanes) * type.size, '\0');
    for (std::int64_t i = 0; i < items; ++i) {
        const Lane &lane = lanes[i % std::ssize(lanes)];
        const Number value = load(*scalar, &bytes[i * sizeOf(*scalar)]);
        if (!fits(lane.scalar, value))
            throw InputError("its value {} at index {} does not fit the buffer's type {}",
                             toText(value), i, nameOf(lane.scalar));
        store(lane.scalar, value, &converted[i / std::ssize(lanes) * type.size + lane.offset]);
    }
    return converted;
}

std::string npyHeader(const DataType &type, std::int64_t count)
{
    const std::int64_t width = type.isStruct() ? 1 : type.fields[0].count;
    std::string header =
        fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({},{}), }}",
                    type.isStruct() ? recordText(type) : typeText(type.fields[0].scalar), count,
                    width > 1 ? fmt::format(" {}", width) : "");
    constexpr std::size_t alignment = 64;
    std::string start = std::string(magic) + std::string("\1\0\0\0", 4);
    header.append(alignment - 1 - (start.size() + header.size()) % alignment, ' ').append("\n");
    store(Scalar::UShort, std::ssize(header), &start[8]);
    return start + header;
}

std::string npyData(const DataType &type, std::string elements)
{
    if (type.isStruct() || type.isDense())
        return elements;
    // OpenCL's 3-vectors lose their padding lane.
    std::string data;
    for (std::size_t at = 0; at < elements.size(); at += type.size)
        data.append(elements, at, type.fields[0].count * sizeOf(type.fields[0].scalar));
    return data;
}

} // namespace kwb
