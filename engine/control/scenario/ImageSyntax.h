#pragma once

#include "control/scenario/Scenario.h"

// The notation of images and samplers that scenario files, the command line and the window share.
// Errors are thrown as InputError.

namespace kwb {

/// The words that follow an image's name in an expression, for each dimension: "photo.width".
inline constexpr std::array<std::string_view, 3> imageSideNames = {"width", "height", "depth"};

/// Reads "640, 480", or "640x480" as people also write it. An empty text gives an empty list.
std::vector<UserText> parseImageSize(std::string text);
/// Reads "sampler(SETTINGS)". Returns nothing for any other text.
std::optional<Sampler> parseSamplerArgument(std::string_view text);
std::string samplerArgumentText(const Sampler &sampler);

/// Applies a text such as "640,480:rgba-unorm8:random" to an image. Its parts are a size, a kind, a
/// format, a sampler and a fill. Any may be left out, but a size must come first.
void setImage(BufferSpec &buffer, std::string_view text);
/// Throws if the image's size, fill and other settings contradict each other.
void checkImage(const BufferSpec &buffer);
/// The names by which expressions can refer to the image's sides. Empty for a plain buffer.
std::vector<std::string> sideNamesOf(const BufferSpec &buffer);
/// Describes an image for the user, as in "2d image of n x n, rgba-float, random".
std::string imageSummary(const BufferSpec &buffer);

} // namespace kwb
