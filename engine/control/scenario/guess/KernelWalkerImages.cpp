#include "common/model/Text.h"
#include "common/source/SourceType.h"
#include "control/scenario/guess/KernelWalker.h"
#include "control/scenario/guess/Roles.h"

#include <algorithm>

namespace kwb {
namespace {

/// The kind of image that a CUDA function such as tex2DLayered or surf3Dwrite works on.
ImageKind imageKindInName(const std::string &function)
{
    const auto has = [&](const char *part) { return function.find(part) != function.npos; };
    if (has("1D"))
        return has("fetch")     ? ImageKind::Image1dBuffer
               : has("Layered") ? ImageKind::Image1dArray
                                : ImageKind::Image1d;
    if (has("3D"))
        return ImageKind::Image3d;
    return has("Layered") || has("Cubemap") ? ImageKind::Image2dArray : ImageKind::Image2d;
}

/// The type of the values that a function such as read_imageui or write_imagef passes.
/// `following` holds the tokens after the call.
DataType valueTypeInName(const std::string &function, Tokens following)
{
    const bool onlyFirstChannel =
        following.size() > 1 && following[0] == "." && isOneOf(following[1], {"x", "s0"});
    const std::string scalar = function.ends_with("ui")  ? "uint"
                               : function.ends_with('i') ? "int"
                               : function.ends_with('h') ? "half"
                                                         : "float";
    return DataType::builtIn(scalar + (onlyFirstChannel ? "" : "4"), Api::OpenCl).value();
}

/// The type of an expression such as `make_uchar4(...)`, `(float)x`, `tex2D<int>(...)` or `&pixel`.
/// A variable's type is taken from the last declaration of its name before the expression.
std::optional<DataType> typeOfValue(Tokens value, const Outline &outline)
{
    if (!value.empty() && value[0] == "&")
        value = value.subspan(1);
    if (value.empty())
        return std::nullopt;
    if (value[0] == "(")
        return guessType(inside(value, 0), outline);
    if (value.size() > 1 && value[1] == "<")
        return guessType(inside(value, 1), outline);
    if (value[0].text.starts_with("make_"))
        return DataType::builtIn(value[0].text.substr(5), Api::Cuda);
    std::optional<DataType> type;
    for (const Declaration &each : outline.declarations()) {
        const Tokens tokens = each.tokens;
        for (std::size_t at = 2; at < tokens.size() && &tokens[at] < value.data(); ++at) {
            const std::size_t end = at - (tokens[at - 1] == "*" ? 1 : 0);
            if (tokens[at].text != value[0].text || !isIdentifier(tokens[end - 1].text))
                continue;
            const std::size_t words = end > 1 && tokens[end - 2] == "unsigned" ? 2 : 1;
            if (const auto declared = guessType(tokens.subspan(end - words, words), outline))
                type = declared;
        }
    }
    return type;
}

/// The type between the angle brackets of a call such as tex2D<T>. If T is itself the parameter of
/// a template, it is mostly the type that the kernel also writes.
std::optional<DataType> templateType(Tokens type, const Signature &signature,
                                     const Outline &outline)
{
    if (std::optional<DataType> named = guessType(type, outline))
        return named;
    for (const Parameter &each : signature.parameters) {
        if (each.kind == ParameterKind::Buffer && !each.readOnly)
            return each.type;
    }
    return std::nullopt;
}

bool startsWithAny(const std::string &name, std::initializer_list<std::string_view> starts)
{
    return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

/// The most common type of a surface's pixels among those of this many bytes.
DataType typeOfPixelSize(double bytes)
{
    static const std::map<double, const char *> names = {
        {1, "uchar"}, {2, "ushort"}, {8, "float2"}, {16, "float4"}};
    return DataType::builtIn(names.contains(bytes) ? names.at(bytes) : "float", Api::Cuda).value();
}

void noteValueType(ImageUse &use, const std::optional<DataType> &type)
{
    if (type && !type->isStruct() && (!use.value || type->size > use.value->size))
        use.value = type;
}

} // namespace

std::optional<Estimate> KernelWalker::imageCall(const std::string &name, Tokens templateList,
                                                Tokens list, Tokens following)
{
    const bool isOpenCl = startsWithAny(name, {"read_image", "write_image"});
    const bool isQuery = name.starts_with("get_image_");
    const bool isSurface = startsWithAny(name, {"surf1D", "surf2D", "surf3D"});
    const bool isTexture = startsWithAny(name, {"tex1D", "tex2D", "tex3D", "texCubemap"});
    if (!(isOpenCl || isQuery || isSurface || isTexture) || m_outline.function(name))
        return std::nullopt;

    const std::vector<Estimate> arguments = values(list);
    const auto isOfKind = [&](const Estimate &argument, ParameterKind kind) {
        const Parameter *parameter = findNamed(m_signature.parameters, argument.pointer);
        return parameter && parameter->kind == kind;
    };
    const auto image = std::ranges::find_if(
        arguments, [&](const Estimate &each) { return isOfKind(each, ParameterKind::Image); });
    if (image == arguments.end() || (image + 1 == arguments.end() && !isQuery))
        return Estimate{.varies = true};
    const NameSet imageName{image->pointer};
    if (isQuery)
        return name.starts_with("get_image_channel")
                   ? Estimate()
                   : Estimate{.bound = {1, 1}, .parameters = imageName, .inputs = {imageName}};

    ImageUse &use = m_usage.images[image->pointer];
    const bool writes = name.find("write") != name.npos;
    std::span coordinates(image + 1, arguments.end());
    if (isOpenCl) {
        noteValueType(use, valueTypeInName(name, following));
        coordinates = writes ? coordinates.first(1) : coordinates.last(1);
    } else {
        use.kind = imageKindInName(name);
        noteValueType(use, templateList.empty()
                               ? typeOfValue(splitTokens(list, ",")[0], m_outline)
                               : templateType(templateList, m_signature, m_outline));
    }

    // The x coordinate of a CUDA surface counts bytes.
    Estimate at = coordinates[0];
    if (isSurface) {
        use.value = use.value.value_or(typeOfPixelSize(at.bound.factor));
        at.bound.factor /= static_cast<double>(use.value->size);
    }
    for (const Estimate &other : coordinates.subspan(1))
        at = at.apply("max", other);
    // An id that was divided by a size runs from 0 to 1.
    const bool isNormalised = !writes && use.kind != ImageKind::Image1dBuffer && !isSurface &&
                              coordinates[0].isDividedBySize && coordinates[0].bound.degree == 0;
    use.isRead |= !writes;
    use.hasNormalisedCoordinates |= isNormalised;
    if (isOfKind(image[1], ParameterKind::Sampler)) {
        ImageUse &sampler = m_usage.images[image[1].pointer];
        sampler.hasNormalisedCoordinates |= isNormalised;
        noteValueType(sampler, use.value);
    }

    at.pointer = image->pointer;
    Estimate pixel = load(at);
    if (writes)
        m_usage.written.insert(at.pointer);
    // Floats and integers alike serve as coordinates. Generated integers are below n.
    pixel.inputs.loaded = imageName;
    pixel.bound = {use.value && holdsIntegers(*use.value) ? 1 : 0, 1};
    return writes ? Estimate() : pixel;
}

} // namespace kwb
