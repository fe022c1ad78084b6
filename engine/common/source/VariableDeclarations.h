#pragma once

#include "common/source/Outline.h"

namespace kwb {

/// The declaration of one variable outside any function, as the tolerant reader sees it.
struct VariableDeclaration {
    std::string name;
    std::string scope; ///< the enclosing namespaces, as in "ns::inner::"
    Tokens type;       ///< the tokens before the declaration's first name, with their qualifiers
    int arrayDimensions = 0;
    bool isPointer = false;
    std::optional<Tokens> initialiser;
};

/// The results point into the outline.
std::vector<VariableDeclaration> variableDeclarations(const Outline &outline);

/// Whether an OpenCL source asks for a language version that has program-scope variables.
bool mayHaveOpenClVariables(const Program &program);
/// The program-scope variables of an OpenCL program that are not constant.
std::vector<VariableDeclaration> openClVariables(const Outline &outline);

/// A name without its namespaces and template arguments: "gain" for "ns::gain<float>".
std::string unqualifiedName(std::string_view name);

} // namespace kwb
