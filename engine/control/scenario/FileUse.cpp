#include "control/scenario/FileUse.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Pixels.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/formats/PictureFile.h"
#include "control/scenario/BufferResolver.h"
#include "control/scenario/VariableSpecs.h"

namespace kwb {
namespace {

/// How far storing a value of up to 1 in a floating-point type may move that value.
double roundingOfPictureValues(Scalar scalar)
{
    return scalar == Scalar::BFloat16 ? 4e-3 : scalar == Scalar::Half ? 1e-3 : 1e-6;
}

const DataFile &openedFile(const Scenario &scenario, const std::string &file)
{
    const auto found = scenario.arrays.find(file);
    if (found == scenario.arrays.end())
        throw InputError("{} has not been read", file);
    return *found->second;
}

/// What can be told of a buffer without a value for n. An axis that is an expression has length 0.
BufferPlan unresolvedBuffer(const Scenario &scenario, const SourceSpec &source,
                            const std::string &name)
{
    const ScenarioBody body = scenario.bodyFor(source);
    const BufferSpec &spec = *findNamed(body.buffers, name);
    const auto lengthOf = [](const UserText &axis) {
        return parseWholeNumber(axis.text).value_or(0);
    };
    BufferPlan buffer{name, resolveType(scenario, spec.type.text, source.api)};
    buffer.shape = mapped(spec.shape, lengthOf);
    if (spec.image) {
        buffer.image = {spec.image->kind, {0, 1, 1}, spec.image->format};
        std::ranges::transform(spec.image->size, buffer.image->size.begin(), lengthOf);
    }
    return buffer;
}

/// Throws unless a file's shape is that of a buffer whose shape is known.
void requireShape(const BufferPlan &buffer, const std::string &file, const DataFile &data,
                  const Shape &shape)
{
    if (areCompatible(shape, ownShape(buffer)))
        return;
    // Pictures and images are described by their width first, and arrays by their rows first.
    const std::string own =
        buffer.image ? "a " + toText(*buffer.image) : "of the shape " + shapeText(ownShape(buffer));
    const std::string given =
        dynamic_cast<const PictureFile *>(&data)
            ? fmt::format("is {} pixels wide and {} high, with {} for each pixel",
                          digitGrouped(shape[1]), digitGrouped(shape[0]),
                          countText(shape.size() > 2 ? shape[2] : 1, "element"))
            : fmt::format("has the shape {} in elements of type {}",
                          shape.empty() ? "1" : shapeText(shape), buffer.type.name);
    throw InputError("the shape does not fit: {} {}, but '{}' is {}", file, given, buffer.name,
                     own);
}

bool hasShape(const BufferPlan &buffer)
{
    return buffer.image || !buffer.shape.empty();
}

} // namespace

Extent imageSizeFor(ImageKind kind, const FileUse &file)
{
    const int dimensions = dimensionsOf(kind);
    if (dimensions == 1)
        return {itemCountOf(file.shape), 1, 1};
    const std::ptrdiff_t axes = std::ssize(file.shape);
    if (axes > dimensions || axes < 2)
        throw InputError("the shape does not fit: {} has {} of pixels, but '{}' is a {} image; "
                         "give the image's size",
                         file.name, axes < 2 ? "only one axis" : fmt::format("{} axes", axes),
                         file.buffer, nameOf(kind))
            .withRemedies({chooseOption("arg", file.buffer + "=640,480:@" + file.name)});
    Extent size{1, 1, 1};
    std::ranges::reverse_copy(file.shape, size.begin());
    return size;
}

std::vector<FileUse> fileUsesOf(const Scenario &scenario, const ScenarioBody &body)
{
    std::vector<FileUse> files;
    for (const BufferSpec &buffer : body.buffers) {
        if (buffer.file() && (!isVariable(buffer) || buffer.image))
            files.push_back({*buffer.file(), buffer.name});
    }
    for (const CheckSpec &check : scenario.checks) {
        if (check.reference == Reference::File)
            files.push_back({check.file.text, check.actual.text, false});
    }
    for (FileUse &file : files)
        file.picture = dynamic_cast<const PictureFile *>(&openedFile(scenario, file.name));
    return files;
}

std::vector<FileUse> dataFilesOf(const Scenario &scenario, const SourceSpec &source)
{
    std::vector<FileUse> files = fileUsesOf(scenario, scenario.bodyFor(source));
    for (FileUse &file : files) {
        const Destination destination =
            destinationOf(unresolvedBuffer(scenario, source, file.buffer));
        file.shape = inContext(
            file.name, [&] { return openedFile(scenario, file.name).shapeAs(destination); });
        file.elements = itemCountOf(file.shape);
    }
    std::ranges::stable_sort(files, std::greater(), &FileUse::elements);
    return files;
}

void convertDataFiles(const Scenario &scenario, const SourceSpec &source, std::int64_t maxBytes,
                      const DataWatcher &watcher)
{
    for (const FileUse &file : dataFilesOf(scenario, source)) {
        const DataFile &data = openedFile(scenario, file.name);
        const BufferPlan buffer = unresolvedBuffer(scenario, source, file.buffer);
        if (hasShape(buffer) && itemCountOf(ownShape(buffer)) > 0)
            requireShape(buffer, file.name, data, file.shape);
        if (saturatingProduct(file.elements, buffer.type.size) <= maxBytes)
            inContext(file.name, [&] { data.as(destinationOf(buffer), watcher); });
    }
}

void fillFromFile(BufferPlan &buffer, const Scenario &scenario, const std::string &file,
                  bool hasSize)
{
    const DataFile &data = openedFile(scenario, file);
    const Destination destination = destinationOf(buffer);
    const Shape shape = inContext(file, [&] { return data.shapeAs(destination); });
    const std::int64_t available = itemCountOf(shape);
    if (!hasSize)
        buffer.count = available;
    if (!hasSize && buffer.image)
        buffer.image->size =
            imageSizeFor(buffer.image->kind, {file, buffer.name, true, nullptr, shape});
    if (hasShape(buffer))
        requireShape(buffer, file, data, shape);
    else if (buffer.count > available)
        throw InputError("its count is {}, but {} has only {}", digitGrouped(buffer.count), file,
                         countText(available, "element"));
    else if (buffer.count == available && shape.size() > 1)
        buffer.shape = shape;
    buffer.fill = {FillKind::Data, {}, inContext(file, [&] { return data.as(destination); })};
}

void expectFile(CheckPlan &check, const BufferPlan &buffer, const Scenario &scenario,
                const std::string &file)
{
    const DataFile &data = openedFile(scenario, file);
    const bool isPicture = dynamic_cast<const PictureFile *>(&data) != nullptr;
    const Destination destination = destinationOf(buffer);
    // A buffer that is filled from a file has that file's shape, but its output may have another.
    if (isPicture || buffer.image)
        requireShape(buffer, file, data,
                     inContext(file, [&] { return data.shapeAs(destination); }));
    check.expected = inContext(file, [&] { return data.as(destination); });
    // A picture has rounded each value to the nearest of its levels.
    if (isPicture && !check.maxDifference && isFloating(buffer.type.fields[0].scalar))
        check.maxDifference = 0.5 / toDouble(largestOf(data.item().fields[0].scalar)) +
                              roundingOfPictureValues(buffer.type.fields[0].scalar);
}

} // namespace kwb
