#include "control/results/BufferFile.h"

#include "common/data/Npy.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"

namespace kwb {
namespace {

const BufferPlan &bufferToSave(const Plan &plan, const std::string &name)
{
    const BufferPlan *buffer = findNamed(plan.buffers, name);
    if (!buffer)
        throw InputError("unknown buffer '{}'{}", name, suggestion(name, namesOf(plan.buffers)));
    return *buffer;
}

/// Returns a writer if the format is a picture's. Throws if the buffer does not suit the format.
std::optional<PictureWriter> writerFor(DataFormat format, const Plan &plan, const std::string &name)
{
    const BufferPlan &buffer = bufferToSave(plan, name);
    if (format == DataFormat::Csv && buffer.type.fields.empty())
        throw InputError("the members of {} could not be read, so save '{}' as .npy or .bin",
                         buffer.type.name, name);
    if (format != DataFormat::Png && format != DataFormat::Jpeg)
        return std::nullopt;
    if (!buffer.lengthResult.empty())
        throw InputError("'{}' is a list, so save it as .npy, .csv or .bin", name);
    return PictureWriter(plan, buffer);
}

} // namespace

BufferFile::BufferFile(const std::filesystem::path &path, const Plan &plan,
                       const std::string &buffer)
    : m_format(dataFormatOf(path.string())), m_shape(shapeOf(plan, bufferToSave(plan, buffer))),
      m_isImage(bufferToSave(plan, buffer).image),
      m_separator(lowered(path.extension().string()) == ".csv" ? ',' : '\t'),
      m_picture(writerFor(m_format, plan, buffer))
{
    if (bufferToSave(plan, buffer).lengthResult.empty() || isPipeOrDevice(path))
        m_file.emplace(path);
    else
        m_listFile.emplace(path);
}

void BufferFile::check(const std::filesystem::path &path, const Plan &plan,
                       const std::string &buffer)
{
    writerFor(dataFormatOf(path.string()), plan, buffer);
}

std::string BufferFile::header(const Slice &slice, std::int64_t count) const
{
    if (m_format == DataFormat::Csv && !slice.type.isScalar())
        return joined(namesOf(slice.type.lanes()), std::string{m_separator}) + '\n';
    if (m_format == DataFormat::Csv || m_format == DataFormat::Raw)
        return {};
    if (m_isImage)
        return shapedNpyHeader(slice.type, m_shape);
    return partialNpyHeader(slice.type, count, slice.bufferCount);
}

std::string BufferFile::encoded(const Slice &slice) const
{
    if (m_format == DataFormat::Raw)
        return slice.bytes;
    if (m_format != DataFormat::Csv)
        return npyData(slice.type, slice.bytes);
    const bool isMatrix = slice.type.isScalar() && m_shape.size() > 1;
    return sliceText(slice, m_separator, isMatrix ? m_shape.back() : 1);
}

void BufferFile::write(const Slice &slice)
{
    if (m_picture) {
        m_picture->add(slice.bytes);
    } else if (m_listFile) {
        const std::int64_t end = slice.first + slice.count();
        m_listFile->append(header(slice, end), encoded(slice), end, slice.bufferCount);
        if (slice.count() > 0) {
            const std::string last = slice.bytes.substr(slice.bytes.size() - slice.type.size);
            m_lastElement = trimmed(sliceText({slice.type, 1, 0, last}, ' '));
        }
    } else {
        if (slice.first == 0)
            m_file->write(header(slice, slice.bufferCount));
        m_file->write(encoded(slice));
    }
}

std::string BufferFile::commit()
{
    if (m_picture)
        m_file->write(m_picture->encoded(m_format == DataFormat::Png ? "PNG" : "JPEG"));
    if (m_listFile)
        m_listFile->commit();
    else
        m_file->commit();
    return m_picture ? m_picture->remark() : "";
}

std::string BufferFile::whatIsKept() const
{
    return m_lastElement.empty() ? ""
                                 : fmt::format("{} holds the list whole up to the element {}.",
                                               m_listFile->path().string(), m_lastElement);
}

std::string sliceText(const Slice &slice, char separator, std::int64_t perLine)
{
    std::string text;
    const std::vector<Lane> lanes = slice.type.lanes();
    for (std::int64_t i = 0; i < slice.count(); ++i) {
        const bool endsLine = (slice.first + i + 1) % perLine == 0;
        for (const Lane &lane : lanes) {
            text += toText(lane.scalar,
                           load(lane.scalar, &slice.bytes[i * slice.type.size + lane.offset]));
            text += endsLine && &lane == &lanes.back() ? '\n' : separator;
        }
    }
    return text;
}

} // namespace kwb
