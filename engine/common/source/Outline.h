#pragma once

#include "common/model/Signature.h"
#include "common/source/Preprocessor.h"

namespace kwb {

/// A declaration of a function, a type or a variable. Its spans point into an Outline's tokens.
struct Declaration {
    Tokens tokens;
    std::string scope; ///< the enclosing namespaces, as in "ns::inner::"
    /// The function's name, or the names of the types, enumerators and variables that are declared.
    std::vector<std::string> names;
    std::optional<Tokens> templateParameters;

    bool isFunction = false;
    Tokens head; ///< the tokens before a function's parameter list
    std::vector<Tokens> parameters;
    std::optional<Tokens> body;

    bool isKernel() const;
    std::string fullName() const { return scope + names.at(0); }
};

/// A kernel that a file defines, as it is offered to the user.
struct KernelName {
    std::string name;
    std::string templateParameters; ///< "int BLOCK_SIZE"; empty unless the kernel is a template

    /// The name with any template parameters, as in "matmul<int BLOCK_SIZE>".
    std::string text() const
    {
        return templateParameters.empty() ? name : name + '<' + templateParameters + '>';
    }
};

/// The declarations at the top level of a kernel file, read without a compiler. An outline may be
/// wrong. Use it to find names and to propose arguments that the user did not give, but never for
/// the size or layout of data that a kernel receives.
class Outline
{
public:
    /// `computeCapability` is that of a CUDA device (90 for sm_90), or 0 if no device is known.
    Outline(const Program &program, Api api, int computeCapability = 0);
    Outline(const Outline &) = delete;
    Outline &operator=(const Outline &) = delete;

    Api api() const { return m_api; }
    const std::vector<Declaration> &declarations() const { return m_declarations; }
    std::vector<KernelName> kernels() const;
    /// Finds a function's definition, or returns null. `name` may include or omit namespaces and
    /// template arguments.
    const Declaration *function(std::string_view name) const;
    /// The tokens of a text such as "matmul<TILE>", with the program's macros expanded.
    std::vector<Token> expanded(std::string_view text) const { return m_source.expand(text); }

private:
    Api m_api;
    Preprocessed m_source;
    std::vector<Declaration> m_declarations;
};

/// Reads the declaration at the front of `tokens`, in a file or in a class.
Declaration readDeclaration(Tokens tokens);
/// Whether a token is a keyword whose parenthesis is not a parameter list, like __attribute__.
bool isAttribute(const Token &token);
/// Whether the tokens name the type of a CUDA texture or surface: an object, or an old reference.
bool namesTexture(Tokens type);
/// Describes a parameter or a variable for whose type namesTexture() holds.
Parameter imageParameter(const std::string &name, Tokens type);
/// The name of the parameter, member or variable that `declarator` declares, or an empty string.
std::string declaredName(Tokens declarator);

/// Adds what NVRTC does not report: the names of the parameters, and which of them are textures.
void completeSignature(Signature &signature, const Outline &outline);

} // namespace kwb
