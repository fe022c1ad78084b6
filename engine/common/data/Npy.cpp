#include "common/data/Npy.h"

#include "common/data/FortranOrder.h"
#include "common/data/NpyHeader.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <algorithm>

namespace kwb {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t maxHeaderBytes = 1 << 20;

std::string dtypeText(Scalar scalar)
{
    return fmt::format("'{}{}'", sizeOf(scalar) == 1 ? '|' : '<', npyTypeCode(scalar));
}

/// Formats a struct as a NumPy record type, with unnamed fields for its padding.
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
        parts.push_back(fmt::format("('{}', {}{})", field.name, dtypeText(field.scalar),
                                    field.count > 1 ? fmt::format(", ({},)", field.count) : ""));
        at = field.offset + field.count * sizeOf(field.scalar);
    }
    padTo(type.size);
    return "[" + joined(parts, ", ") + "]";
}

/// NumPy has no bfloat16, so each one is saved as a float, and the later members move up.
DataType savedType(DataType type)
{
    std::int64_t growth = 0;
    for (Field &field : type.fields) {
        field.offset += growth;
        if (field.scalar == Scalar::BFloat16) {
            field.scalar = Scalar::Float;
            growth += 2 * field.count;
        }
    }
    type.size += growth;
    return type;
}

/// Converts elements of `type` to savedType(). A bfloat16 is the upper half of its float.
std::string widened(const DataType &type, std::string_view elements)
{
    const std::vector<Lane> lanes = type.lanes();
    std::string data;
    std::size_t done = 0;
    for (std::size_t element = 0; element < elements.size(); element += type.size) {
        for (const Lane &lane : lanes) {
            if (lane.scalar != Scalar::BFloat16)
                continue;
            const std::size_t at = element + lane.offset;
            data.append(elements.substr(done, at - done)).append(2, '\0');
            done = at;
        }
    }
    return data.append(elements.substr(done));
}

class NpyFile : public DataFile
{
public:
    NpyFile(FileView::Pointer view, NpyHeader header, std::int64_t dataOffset)
        : DataFile(std::move(view), header.item, header.shape), m_header(std::move(header)),
          m_dataOffset(dataOffset)
    {}

private:
    Blob readItems(const DataWatcher &watcher) const override
    {
        Blob items = partOf(file()->blob(watcher), m_dataOffset, file()->size() - m_dataOffset);
        if (!m_header.bigEndian.empty())
            items = toLittleEndian(items, watcher);
        return m_header.fortranOrder ? toCOrder(items, shape(), item().size, watcher) : items;
    }

    Blob toLittleEndian(const Blob &items, const DataWatcher &watcher) const
    {
        const std::int64_t size = item().size;
        const std::vector<Lane> lanes = DataType{"", size, m_header.bigEndian}.lanes();
        const auto swapBytes = [&](std::int64_t, std::string_view from, std::span<char> to) {
            std::ranges::copy(from, to.begin());
            for (const Lane &lane : lanes) {
                const std::int64_t width = sizeOf(lane.scalar);
                for (std::int64_t at = lane.offset; at < std::ssize(to); at += size)
                    std::ranges::reverse(to.subspan(at, width));
            }
        };
        return convertBlob(items, size, size, swapBytes, watcher);
    }

    NpyHeader m_header;
    std::int64_t m_dataOffset;
};

} // namespace

DataFile::Pointer openNpy(FileView::Pointer file)
{
    const std::string start = file->read(0, 12);
    if (start.starts_with("PK"))
        throw InputError("this is an .npz archive; save one array with numpy.save");
    if (!start.starts_with(magic) || start.size() < 12 || start[6] < 1 || start[6] > 3)
        throw InputError("this is not a .npy file");
    const Scalar lengthType = start[6] == 1 ? Scalar::UShort : Scalar::UInt;
    const std::int64_t headerOffset = 8 + sizeOf(lengthType);
    const std::int64_t length = std::get<std::int64_t>(load(lengthType, &start[8]));
    const std::int64_t dataOffset = headerOffset + length;
    if (file->size() < dataOffset)
        throw InputError("the file is cut short");
    if (length > maxHeaderBytes)
        throw InputError("its header is over the limit of {}", bytesText(maxHeaderBytes));
    NpyHeader header = NpyHeader::parse(file->read(headerOffset, length));
    if (saturatingProduct(itemCountOf(header.shape), header.item.size) != file->size() - dataOffset)
        throw InputError("the file is cut short or damaged: its length does not match its shape");
    return std::make_shared<NpyFile>(std::move(file), std::move(header), dataOffset);
}

std::string npyHeader(const DataType &type, std::int64_t count)
{
    return shapedNpyHeader(type, {count});
}

std::string shapedNpyHeader(const DataType &given, std::vector<std::int64_t> shape)
{
    const DataType type = savedType(given);
    if (!type.isStruct() && !type.isScalar())
        shape.push_back(type.fields[0].count);
    const auto axes = mapped(shape, [](std::int64_t axis) { return std::to_string(axis); });
    std::string header =
        fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}",
                    type.isStruct() ? recordText(type) : dtypeText(type.fields[0].scalar),
                    joined(axes, ", "), axes.size() == 1 ? "," : "");
    constexpr std::size_t alignment = 64;
    std::string start = std::string(magic) + std::string("\1\0\0\0", 4);
    header.append(alignment - 1 - (start.size() + header.size()) % alignment, ' ').append("\n");
    store(Scalar::UShort, std::ssize(header), &start[8]);
    return start + header;
}

std::string partialNpyHeader(const DataType &type, std::int64_t count, std::int64_t total)
{
    std::string header = npyHeader(type, total);
    const std::size_t digits = std::to_string(total).size();
    return header.replace(header.rfind('(') + 1, digits, fmt::format("{:>{}}", count, digits));
}

std::string npyData(const DataType &type, std::string elements)
{
    if (contains(type.fields, Scalar::BFloat16, &Field::scalar))
        return npyData(savedType(type), widened(type, elements));
    if (type.isStruct() || type.isDense())
        return elements;
    // The padding lane of OpenCL's 3-vectors is not saved.
    std::string data;
    for (std::size_t at = 0; at < elements.size(); at += type.size)
        data.append(elements, at, type.fields[0].count * sizeOf(type.fields[0].scalar));
    return data;
}

} // namespace kwb
