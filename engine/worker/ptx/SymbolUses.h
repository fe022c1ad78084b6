#pragma once

#include "common/model/Signature.h"

// Reads from a kernel's PTX which variables and images it uses, and how.

namespace kwb {

struct PtxModule;

/// The name that a variable has in the source, with its namespaces: "ns::acc" for _ZN2ns3accE.
std::string variableNameOf(const std::string &symbol);
/// Whether the compiler made the variable, as it does for a string or a table of virtual functions.
bool isCompilersVariable(std::string_view symbol);
/// Describes a variable of which only the symbol and the size are known.
Variable untypedVariable(const std::string &symbol, std::int64_t bytes);

/// The global and constant variables that the kernel may reach. Their elements are bytes.
std::vector<Variable> variablesOf(const PtxModule &module, std::string_view kernel);

/// An instruction that goes through a texture or surface object.
struct TextureUse {
    std::optional<std::size_t> parameter; ///< the kernel's parameter that holds the object
    std::string symbol;                   ///< of that parameter, or of a variable
    std::int64_t offset = 0;              ///< of the object in a struct
    std::optional<ImageKind> kind;        ///< empty for a cube map or a multisampled texture
    bool isSurface = false;
    bool readsFloats = false; ///< for a texture
};

/// The uses whose object can be traced to a parameter or a variable within one function. A debug
/// build has none, since it passes each object to a library function.
std::vector<TextureUse> textureUsesOf(const PtxModule &module, std::string_view kernel);
/// Makes an image of each parameter and each variable that is nothing but the object of a use. The
/// type of a texture gets one field, which says whether the kernel reads floats or integers from
/// it.
void markImages(Signature &signature, const std::vector<TextureUse> &uses);

} // namespace kwb
