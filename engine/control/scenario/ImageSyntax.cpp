#include "control/scenario/ImageSyntax.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/scenario/Syntax.h"

#include <regex>

namespace kwb {
namespace {

/// Applies `part` if it is a kind, a format or a sampler, and returns whether it was.
bool setImageProperty(BufferSpec &buffer, std::string_view part)
{
    if (const auto kind = fromName<ImageKind>(lowered(part))) {
        ImageSpec &image = *buffer.image;
        image.kind = *kind;
        if (!image.size.empty() && image.size[0].guessed)
            image.size.resize(dimensionsOf(*kind), image.size[0]);
    } else if (const auto sampler = parseSamplerArgument(part)) {
        buffer.image->sampler = sampler;
        buffer.image->samplerIsGuessed = false;
    } else if (looksLikeImageFormat(part)) {
        buffer.setImageFormat(parseImageFormat(part), false);
    } else {
        return false;
    }
    return true;
}

/// Splits at colons, but not at the colon of a ?: operator.
std::vector<std::string> imageParts(std::string_view text)
{
    std::vector<std::string> parts;
    for (const std::string &part : splitList(text, ':')) {
        if (!parts.empty() &&
            std::ranges::count(parts.back(), '?') > std::ranges::count(parts.back(), ':'))
            parts.back() += ':' + part;
        else
            parts.push_back(part);
    }
    return parts;
}

} // namespace

std::vector<UserText> parseImageSize(std::string text)
{
    if (text.empty())
        return {};
    static const std::regex crossed(R"([1-9]\d{0,18}( ?[xX] ?\d{1,19}){1,2})");
    if (text.size() < 80 && std::regex_match(text, crossed))
        std::ranges::replace_if(
            text, [](char c) { return c == 'x' || c == 'X'; }, ',');
    return mapped(splitList(text), [](const std::string &side) { return UserText{side}; });
}

std::optional<Sampler> parseSamplerArgument(std::string_view text)
{
    constexpr std::string_view word = "sampler";
    text = trimmed(text);
    const std::string_view rest = trimmed(text.substr(std::min(word.size(), text.size())));
    if (!text.starts_with(word) || !rest.starts_with('('))
        return std::nullopt;
    if (!rest.ends_with(')'))
        throw InputError("'{}' lacks its closing ')'", text.substr(0, 60));
    return parseSampler(rest.substr(1, rest.size() - 2));
}

std::string samplerArgumentText(const Sampler &sampler)
{
    return "sampler(" + toText(sampler) + ")";
}

void setImage(BufferSpec &buffer, std::string_view text)
{
    // A file's name may hold any character, so it runs up to the properties at the text's end.
    std::string_view file = text.substr(std::min(text.find('@'), text.size()));
    text.remove_suffix(file.size());
    while (file.rfind(':') != file.npos &&
           setImageProperty(buffer, trimmed(file.substr(file.rfind(':') + 1))))
        file = file.substr(0, file.rfind(':'));
    if (!file.empty()) {
        buffer.fill = {std::string(file)};
        buffer.image->size.clear();
    }

    const std::vector<std::string> parts = imageParts(text);
    bool hasFill = !file.empty();
    for (const std::string &part : parts) {
        if (part.empty() || setImageProperty(buffer, part))
            continue;
        const bool isNamedFill =
            part == "zero" || FillSyntax::parse(part).kind != FillKind::Constant;
        if (&part == parts.data() && !isNamedFill)
            buffer.image->size = parseImageSize(part);
        else if (!std::exchange(hasFill, true))
            buffer.fill = {part};
        else
            throw InputError("an image is given as W,H[:FORMAT][:FILL], and '{}' is neither a "
                             "format, such as rgba-unorm8, nor its only fill",
                             part);
    }
}

void checkImage(const BufferSpec &buffer)
{
    static constexpr std::array examples = {"W", "W", "W,LAYERS", "W,H", "W,H,LAYERS", "W,H,D"};
    const ImageSpec &image = *buffer.image;
    const int dimensions = dimensionsOf(image.kind);
    if (image.size.empty() ? !buffer.file() : std::ssize(image.size) != dimensions)
        throw InputError(
            "the size of a {} image has {} ({}), but {} given", nameOf(image.kind),
            countText(dimensions, "number"), examples.at(static_cast<std::size_t>(image.kind)),
            image.size.empty() ? "none is" : "'" + joined(textsOf(image.size), ",") + "' is");
    if (isGenerator(FillSyntax::parse(buffer.fill.text).kind))
        throw InputError("{} decides the number of elements, so it cannot fill an image",
                         buffer.fill.text);
}

std::vector<std::string> sideNamesOf(const BufferSpec &buffer)
{
    if (!buffer.image)
        return {};
    return mapped(std::span(imageSideNames).first(dimensionsOf(buffer.image->kind)),
                  [&](std::string_view side) { return fmt::format("{}.{}", buffer.name, side); });
}

std::string imageSummary(const BufferSpec &buffer)
{
    const ImageSpec &image = *buffer.image;
    return fmt::format("{} image{}{}, {}, {}{}", nameOf(image.kind),
                       image.size.empty() ? "" : " of ", joined(textsOf(image.size), " x "),
                       toText(image.format), buffer.fill.text,
                       image.sampler ? ", " + samplerArgumentText(*image.sampler) : "");
}

} // namespace kwb
