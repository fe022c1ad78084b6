#include "worker/nvrtc/TextureReferences.h"

#include "common/source/VariableDeclarations.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

/// kwb_texel is the type that a read returns: the declared type, or as many floats as that type has
/// channels if the reference normalises. A surface needs no overloads, since it converts to an
/// object, and the toolkit's functions take the pixel's type from elsewhere.
constexpr std::string_view referenceTypes = R"(
template <class kwb_T, int = 1, cudaTextureReadMode = cudaReadModeElementType>
struct texture { cudaTextureObject_t kwb_object; };
template <class kwb_T, int = 1> struct surface {
    cudaSurfaceObject_t kwb_object;
    operator cudaSurfaceObject_t() const { return kwb_object; }
};
template <class kwb_T, cudaTextureReadMode> struct kwb_texel { typedef kwb_T kwb_type; };
template <class kwb_T> struct kwb_texel<kwb_T, cudaReadModeNormalizedFloat> { typedef float kwb_type; };
)";

constexpr std::string_view normalisedTexel =
    "template <> struct kwb_texel<{0}{1}, cudaReadModeNormalizedFloat> "
    "{{ typedef float{1} kwb_type; }};\n";

constexpr std::string_view readOverload = R"(
template <class kwb_T, int kwb_D, cudaTextureReadMode kwb_M, class... kwb_A>
__forceinline__ typename kwb_texel<kwb_T, kwb_M>::kwb_type {0}(texture<kwb_T, kwb_D, kwb_M> kwb_t, kwb_A... kwb_a)
{{ return {0}<typename kwb_texel<kwb_T, kwb_M>::kwb_type>(kwb_t.kwb_object, kwb_a...); }}
)";

} // namespace

std::string textureReferencePrelude(const Outline &outline)
{
    const auto isReference = [](const VariableDeclaration &each) {
        return namesTexture(each.type) && hasAnyToken(each.type, {"texture", "surface"});
    };
    if (std::ranges::none_of(variableDeclarations(outline), isReference))
        return "";
    std::string prelude(referenceTypes);
    for (const char *channel : {"char", "uchar", "short", "ushort"}) {
        for (const int channels : {1, 2, 4})
            prelude += fmt::format(normalisedTexel, channel, channels);
    }
    for (const char *function : {"tex1Dfetch", "tex1D", "tex2D", "tex3D", "tex1DLayered",
                                 "tex2DLayered", "tex1DLod", "tex2DLod", "tex3DLod", "texCubemap"})
        prelude += fmt::format(readOverload, function);
    return prelude;
}

} // namespace kwb
