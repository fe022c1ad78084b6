#include "control/scenario/SizedImages.h"

#include "common/model/Numbers.h"
#include "common/model/Text.h"
#include "control/scenario/guess/KernelUsage.h"

#include <algorithm>

namespace kwb {
namespace {

/// The image's sides, slowest first, with 0 for a side that is not a plain number.
Shape fixedShapeOf(const ImageSpec &image)
{
    Shape shape;
    for (const UserText &side : image.size)
        shape.insert(shape.begin(), side.guessed ? 0 : parseWholeNumber(side.text).value_or(0));
    return shape;
}

} // namespace

bool hasFixedSize(const BufferSpec &buffer)
{
    return buffer.image && buffer.image->size.size() > 1 &&
           std::ranges::min(fixedShapeOf(*buffer.image)) > 0;
}

std::vector<FileUse> sizedImagesOf(const Scenario &scenario, const Outline &outline)
{
    const LaunchSpec &launch = scenario.body.launches.at(0);
    if (!launch.guessedFrom || std::ranges::none_of(scenario.body.buffers, hasFixedSize))
        return {};
    const KernelUsage usage = usageOf(outline, *launch.guessedFrom, {});
    StatementInputs kernel = usage.inputsBetween(0, SIZE_MAX).value_or(StatementInputs());
    std::vector<FileUse> images;
    for (const auto &[parameter, value] : launch.arguments) {
        const BufferSpec *buffer = findNamed(scenario.body.buffers, value.text);
        if (!buffer || !hasFixedSize(*buffer) || buffer->file() ||
            !kernel.indices[parameter].followsId)
            continue;
        // A work-item that writes at twice its coordinates stands for several pixels.
        const bool isWritten = usage.written.contains(parameter);
        if (isWritten && usage.reach.at(parameter).factor >= 2)
            continue;
        const Shape shape = fixedShapeOf(*buffer->image);
        images.push_back({"'" + buffer->name + "'", buffer->name, !isWritten, nullptr, shape,
                          itemCountOf(shape)});
    }
    return images;
}

} // namespace kwb
