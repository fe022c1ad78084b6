#include "control/scenario/SizedImages.h"

#include "common/model/Expression.h"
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

void scaleOutputImages(Scenario &scenario, const std::vector<BufferSpec> &guessed,
                       const FileUse &main)
{
    for (const BufferSpec &before : guessed) {
        if (!before.image || before.file() || before.image->size.size() != main.shape.size() ||
            !before.image->size[0].guessed)
            continue;
        const std::int64_t scale = evaluate(before.image->size[0].text, [](auto &) { return 1; });
        std::vector<UserText> &size = findNamed(scenario.body.buffers, before.name)->image->size;
        for (std::size_t d = 0; scale > 1 && d < size.size(); ++d)
            size[d] = {std::to_string(scale * main.shape[size.size() - 1 - d])};
    }
}

bool toleratesSurplusItems(const Scenario &scenario, const Outline &outline)
{
    const std::optional<Signature> &signature = scenario.body.launches.at(0).guessedFrom;
    const KernelUsage usage = signature ? usageOf(outline, *signature, {}) : KernelUsage();
    const auto isGuard = [&](const std::string &name) { return usage.has(name, Use::Guard); };
    const auto isOutput = [&](const auto &index) {
        return usage.written.contains(index.first) && findNamed(signature->parameters, index.first);
    };
    return usage.complete && !usage.readsGridSize &&
           std::ranges::all_of(usage.statements, [&](const auto &each) {
               return std::ranges::none_of(each.second.indices, isOutput) ||
                      std::ranges::any_of(each.second.bounds, isGuard);
           });
}

} // namespace kwb
