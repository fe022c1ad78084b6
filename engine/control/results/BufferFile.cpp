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
    return PictureWriter(plan, buffer);
}

} // namespace

BufferFile::BufferFile(const std::filesystem::path &path, const Plan &plan,
                       const std::string &buffer)
    : m_format(dataFormatOf(path.string())), m_shape(shapeOf(plan, bufferToSave(plan, buffer))),
      m_isImage(bufferToSave(plan, buffer).image),
      m_separator(lowered(path.extension().string()) == ".csv" ? ',' : '\t'),
      m_picture(writerFor(m_format, plan, buffer)), m_file(path)
{}

void BufferFile::check(const std::filesystem::path &path, const Plan &plan,
                       const std::string &buffer)
{
    writerFor(dataFormatOf(path.string()), plan, buffer);
}

void BufferFile::write(const Slice &slice)
{
    const DataType &type = slice.type;
    if (m_picture) {
        m_picture->add(slice.bytes);
    } else if (m_format == DataFormat::Raw) {
        m_file.write(slice.bytes);
    } else if (m_format == DataFormat::Csv) {
        if (slice.first == 0 && !type.isScalar())
            m_file.write(joined(namesOf(type.lanes()), std::string{m_separator}) + '\n');
        const bool isMatrix = type.isScalar() && m_shape.size() > 1;
        m_file.write(sliceText(slice, m_separator, isMatrix ? m_shape.back() : 1));
    } else {
        if (slice.first == 0)
            m_file.write(shapedNpyHeader(type, m_isImage ? m_shape : Shape{slice.bufferCount}));
        m_file.write(npyData(type, slice.bytes));
    }
}

std::string BufferFile::commit()
{
    if (m_picture)
        m_file.write(m_picture->encoded(m_format == DataFormat::Png ? "PNG" : "JPEG"));
    m_file.commit();
    return m_picture ? m_picture->remark() : "";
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
