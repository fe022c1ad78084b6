#include "control/scenario/PixelFit.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/formats/PictureFile.h"
#include "control/formats/PixelCoding.h"
#include "control/scenario/BufferResolver.h"
#include "control/scenario/GuessedCount.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// How many elements of a scalar buffer the kernel uses for each pixel, or 0 if nothing tells.
std::int64_t guessedElementsPerPixel(const Scenario &scenario, const BufferSpec &buffer,
                                     std::int64_t pixels, bool isIndexedByRows)
{
    if (!buffer.count.guessed && !buffer.count.text.empty() && namesIn(buffer.count.text).empty())
        return std::clamp<std::int64_t>(evaluate(buffer.count.text, {}) / pixels, 1, 4);
    const GuessedCount guess(buffer);
    const bool isToldChannels =
        std::ranges::any_of(scenario.body.launches.at(0).arguments, [](const Binding &argument) {
            return lowered(argument.name).ends_with("channels");
        });
    if (guess.factor == 3 || guess.factor == 4)
        return guess.factor;
    return isIndexedByRows && !isToldChannels && guess.degree < 3 ? 1 : 0;
}

/// A format for a file's values that the kernel can access in the same way as the `guess`.
ImageFormat withChannelType(ImageFormat guess, Scalar inFile, Api api)
{
    const bool isNarrowInteger = !isFloating(inFile) && sizeOf(inFile) <= 2;
    const ImageFormat exact{guess.order, inFile,
                            isNarrowInteger && accessType(guess) == Scalar::Float};
    // A CUDA kernel names the exact type of an integer texture's channels.
    const bool isFree = api == Api::OpenCl || accessType(guess) == Scalar::Float;
    return isFree && sizeOf(inFile) <= 4 && accessType(exact) == accessType(guess) ? exact : guess;
}

bool hasGuessedSize(const ImageSpec &image)
{
    return std::ranges::all_of(image.size, &UserText::guessed);
}

void setImageSize(ImageSpec &image, const FileUse &file)
{
    const Extent size = imageSizeFor(image.kind, file);
    image.size = extentTexts(size, dimensionsOf(image.kind));
}

} // namespace

std::vector<UserText> numberTexts(const Shape &numbers)
{
    return mapped(numbers, [](std::int64_t number) { return UserText{std::to_string(number)}; });
}

std::vector<UserText> extentTexts(const Extent &extent, int dimensions)
{
    return numberTexts({extent.begin(), extent.begin() + dimensions});
}

std::vector<std::string> fitChannels(Scenario &scenario, const FileUse &file, bool isIndexedByRows)
{
    BufferSpec &buffer = *findNamed(scenario.body.buffers, file.buffer);
    const PictureFile &picture = *file.picture;
    if (!buffer.shape.empty())
        return {};
    Destination destination(resolveType(scenario, buffer.type.text, scenario.sources.at(0).api));
    destination.buffer = buffer.name;
    if (destination.type.isScalar())
        destination.elementsPerPixel = guessedElementsPerPixel(
            scenario, buffer, picture.shape()[0] * picture.shape()[1], isIndexedByRows);
    const Shape shape = inContext(file.name, [&] { return picture.shapeAs(destination); });
    buffer.shape = numberTexts(shape);

    const PixelCoding coding = PixelCoding::of(destination, shape.size() > 2 ? shape[2] : 1);
    const Scalar channel = coding.channels[0].scalar;
    std::vector<std::string> changes;
    if (coding.mayBePacked() && picture.channels() > 1)
        changes.emplace_back(
            "with red, green, blue and alpha packed into each element, from the lowest byte up");
    else if (coding.has('y') && picture.channels() > 1)
        changes.emplace_back("in grey, since the kernel seems to use no colour channels");
    else if (!coding.has('a') && picture.channels() == 4)
        changes.emplace_back("without its alpha channel");
    if (isFloating(channel))
        changes.emplace_back("as values from 0 to 1");
    else if (sizeOf(channel) < picture.item().size)
        changes.emplace_back("reduced from 16 bits to 8");
    if (changes.empty())
        return {};
    return {
        fmt::format("{} is read for '{}' {}.", file.name, buffer.name, joined(changes, ", and "))};
}

void fitImageFormat(Scenario &scenario, const FileUse &file)
{
    BufferSpec &buffer = *findNamed(scenario.body.buffers, file.buffer);
    const DataFile &data = *scenario.arrays.at(file.name);
    const Api api = scenario.sources.at(0).api;
    const std::ptrdiff_t extraAxes = std::ssize(data.shape()) - dimensionsOf(buffer.image->kind);
    // A CUDA surface is addressed in bytes, so the kernel fixes its format. A picture of expected
    // values is converted to whatever format the image gets.
    if (!buffer.image->formatIsGuessed || (api == Api::Cuda && !buffer.image->sampler) ||
        (file.picture && !file.isInput) || !data.item().isScalar() || !data.describesItems())
        return;
    ImageFormat format = withChannelType(buffer.image->format, data.item().fields[0].scalar, api);
    const std::int64_t channels = file.picture || extraAxes > 0 ? data.shape().back() : 1;
    if (api == Api::OpenCl)
        format.order = channels == 1   ? ChannelOrder::R
                       : channels == 2 ? ChannelOrder::Rg
                                       : ChannelOrder::Rgba;
    buffer.setImageFormat(format, true);
}

void adoptImageSize(BufferSpec &buffer, FileUse &file)
{
    if (!buffer.image)
        return;
    if (file.isInput && hasGuessedSize(*buffer.image))
        return setImageSize(*buffer.image, file);
    Shape stated = mapped(buffer.image->size, [](const UserText &side) {
        return parseWholeNumber(side.text).value_or(0);
    });
    std::ranges::reverse(stated);
    if (file.shape.size() < stated.size() && itemCountOf(stated) > 0)
        file.shape = stated;
}

void fitOutputImages(Scenario &scenario, const FileUse &main)
{
    const std::optional<ImageSpec> model = findNamed(scenario.body.buffers, main.buffer)->image;
    for (BufferSpec &buffer : scenario.body.buffers) {
        if (!buffer.image || buffer.file())
            continue;
        const int dimensions = dimensionsOf(buffer.image->kind);
        if (hasGuessedSize(*buffer.image) && dimensions > 1) {
            FileUse lastAxes = main;
            if (std::ssize(main.shape) > dimensions)
                lastAxes.shape.assign(main.shape.end() - dimensions, main.shape.end());
            setImageSize(*buffer.image, lastAxes);
        }
        const bool hasOwnFile = std::ranges::any_of(scenario.checks, [&](const CheckSpec &check) {
            const auto file = scenario.arrays.find(check.file.text);
            return check.actual.text == buffer.name && file != scenario.arrays.end() &&
                   file->second->describesItems() &&
                   !dynamic_cast<const PictureFile *>(file->second.get());
        });
        if (model && buffer.image->formatIsGuessed && !hasOwnFile &&
            scenario.sources.at(0).api == Api::OpenCl &&
            accessType(model->format) == accessType(buffer.image->format))
            buffer.setImageFormat(model->format, true);
    }
}

void undoPixelFit(BufferSpec &buffer, const BufferSpec &before, const BufferSpec &after)
{
    if (textsOf(buffer.shape) == textsOf(after.shape))
        buffer.shape = before.shape;
    if (!buffer.image || !before.image)
        return;
    if (textsOf(buffer.image->size) == textsOf(after.image->size))
        buffer.image->size = before.image->size;
    if (buffer.image->formatIsGuessed)
        buffer.setImageFormat(before.image->format, true);
}

} // namespace kwb
