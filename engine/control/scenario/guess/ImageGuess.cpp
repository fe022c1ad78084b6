#include "control/scenario/guess/ImageGuess.h"

#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/scenario/ImageSyntax.h"

#include <algorithm>

namespace kwb {
namespace {

ImageUse imageUseOf(const Parameter &parameter, const KernelUsage &usage)
{
    const auto found = usage.images.find(parameter.name);
    return found != usage.images.end() ? found->second : ImageUse();
}

ImageKind imageKindFor(const Parameter &parameter, const KernelUsage &usage)
{
    return parameter.imageKind.value_or(
        imageUseOf(parameter, usage).kind.value_or(ImageKind::Image2d));
}

/// The length of each side. Reads outside an image are usually clamped on purpose, so only an image
/// that is written, or that stands for a buffer, is made longer than n.
Magnitude imageSideFor(const Parameter &parameter, const KernelUsage &usage)
{
    constexpr double largestScale = 16;
    const bool isLinear = imageKindFor(parameter, usage) == ImageKind::Image1dBuffer;
    const auto reach = usage.reach.find(parameter.name);
    if (reach == usage.reach.end() || reach->second.degree == 0 ||
        (!isLinear && (!usage.written.contains(parameter.name) || reach->second.degree > 1)))
        return {1, 1};
    const double scale = reach->second.factor;
    return {std::min(reach->second.degree, 3), scale <= largestScale ? scale : 1};
}

/// OpenCL's functions say only whether the channels are read as floats or as integers. A CUDA
/// function's type is that of the pixels, unless the texture converts them to floats.
ImageFormat imageFormatFor(const Parameter &parameter, const KernelUsage &usage, Api api)
{
    const std::optional<DataType> value = imageUseOf(parameter, usage).value;
    if (parameter.type.name.find("depth") != std::string::npos)
        return {ChannelOrder::Depth};
    // The compiled code shows a read of integers even where the source hides it in a template.
    const std::vector<Field> &compiled = parameter.type.fields;
    if (!compiled.empty() && !isFloating(compiled[0].scalar) &&
        (!value || isFloating(value->fields[0].scalar)))
        return {ChannelOrder::R, Scalar::UChar};
    if (!value)
        return {api == Api::Cuda ? ChannelOrder::R : ChannelOrder::Rgba};
    const Field &lanes = value->fields[0];
    // CUDA has no pixels of 64-bit scalars, and kernels fetch those as pairs of integers.
    const bool isWide = sizeOf(lanes.scalar) == 8;
    // An OpenCL kernel always writes four channels. Its inputs get four too, so that input and
    // output can be swapped between time steps.
    const bool writesImage = std::ranges::any_of(
        usage.images, [&](const auto &each) { return usage.written.contains(each.first); });
    const std::int64_t channels =
        api == Api::OpenCl && writesImage ? 4 : lanes.count * (isWide ? 2 : 1);
    const ChannelOrder order = channels == 1   ? ChannelOrder::R
                               : channels == 2 ? ChannelOrder::Rg
                                               : ChannelOrder::Rgba;
    if (api == Api::OpenCl && lanes.scalar == Scalar::UInt &&
        parameter.imageKind != ImageKind::Image1dBuffer)
        return {order, Scalar::UChar};
    return {order, isWide ? Scalar::UInt : lanes.scalar};
}

/// A kernel that scales its coordinates to [0, 1] seldom hits the centres of pixels, and so is
/// taken to want interpolation.
Sampler samplerFor(const ImageUse &use)
{
    const bool readsFloats = !use.value || isFloating(use.value->fields[0].scalar);
    return {.linear = use.hasNormalisedCoordinates && readsFloats,
            .normalisedCoordinates = use.hasNormalisedCoordinates};
}

BufferSpec guessImage(const Parameter &parameter, const KernelUsage &usage, Api api)
{
    const ImageKind kind = imageKindFor(parameter, usage);
    const UserText side{.text = imageSideFor(parameter, usage).text(), .guessed = true};
    const bool isOutput = usage.written.contains(parameter.name) && !parameter.readOnly &&
                          !imageUseOf(parameter, usage).isRead;
    BufferSpec buffer{.name = parameter.name,
                      .fill = {.text = isOutput ? "zero" : "random", .guessed = true}};
    buffer.image = {kind, std::vector(dimensionsOf(kind), side)};
    buffer.setImageFormat(imageFormatFor(parameter, usage, api), true);
    if (api == Api::Cuda && parameter.readOnly) {
        // A texture clamps the layer, so a launch that does not run over the layers needs few.
        if (isArray(kind) && usage.dimensions < dimensionsOf(kind))
            buffer.image->size.back().text = "min(n, 16)";
        buffer.image->sampler = samplerFor(imageUseOf(parameter, usage));
        buffer.image->samplerIsGuessed = true;
    }
    return buffer;
}

} // namespace

bool suitsImage(const BufferSpec &buffer, const Parameter &parameter)
{
    return buffer.image && parameter.kind == ParameterKind::Image &&
           parameter.imageKind.value_or(buffer.image->kind) == buffer.image->kind;
}

std::string addGuessedImage(Scenario &scenario, const SourceSpec &source,
                            const Parameter &parameter, const KernelUsage &usage)
{
    const ScenarioBody body = scenario.bodyFor(source);
    BufferSpec image = guessImage(parameter, usage, source.api);
    std::ranges::replace_if(image.name, std::not_fn(isWordCharacter), '_'); // as in a member's name
    for (;; image.name += '_') {
        const BufferSpec *other = findNamed(body.buffers, image.name);
        if (other && suitsImage(*other, parameter))
            return image.name;
        if (!other && image.name != "n" && image.name != "group_size" &&
            !findNamed(body.let, image.name))
            return scenario.body.buffers.emplace_back(image).name;
    }
}

int imageDegree(const Parameter &parameter, const KernelUsage &usage)
{
    return dimensionsOf(imageKindFor(parameter, usage)) * imageSideFor(parameter, usage).degree;
}

std::string guessSamplerArgument(const Parameter &parameter, const KernelUsage &usage)
{
    return samplerArgumentText(samplerFor(imageUseOf(parameter, usage)));
}

} // namespace kwb
