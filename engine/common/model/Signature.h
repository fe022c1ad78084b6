#pragma once

#include "common/model/Image.h"

namespace kwb {

enum class ParameterKind { Value, Buffer, LocalMemory, Unsupported, Image, Sampler };
template <>
inline constexpr std::array enumNames<ParameterKind> = {"value",       "buffer", "local",
                                                        "unsupported", "image",  "sampler"};

/// A parameter of a kernel.
struct Parameter {
    std::string name;
    ParameterKind kind = ParameterKind::Value;
    /// The type of the value, or the type that a pointer points to. For an unsupported parameter,
    /// the type's name is a description, such as "a pipe". An image or a sampler has only a name.
    DataType type;
    bool readOnly = false; ///< in CUDA, such an image is a texture, and any other is a surface
    bool inConstantMemory = false;
    std::optional<ImageKind> imageKind; ///< empty in CUDA, whose types do not tell the kind
    /// A binary did not state the kind and the type, so they were inferred, and an argument of
    /// another kind is accepted. The type's size is 0 if even the size of a value is unknown.
    bool isInferred = false;

    bool operator==(const Parameter &) const = default;
};

/// A variable outside any function that a kernel uses: a __constant__, __device__ or __managed__
/// variable in CUDA, or a program-scope __global variable in OpenCL.
struct Variable {
    std::string name;   ///< as the source has it, with its namespaces
    std::string symbol; ///< the name in the compiled code, which may be mangled
    /// Describes one element as if it were a parameter. If the type is unknown, it is a byte.
    Parameter element;
    std::int64_t count = 1; ///< the number of elements, in all dimensions together
    std::int64_t bytes = 0;
    bool isArray = false;
    bool readOnly = false;       ///< the kernel certainly does not write to the variable
    bool hasInitialiser = false; ///< otherwise the variable starts as zero bytes
    /// The initial value has addresses of code or of other variables, which suit only one build.
    bool holdsOwnAddresses = false;
    /// Empty unless the driver lets no other code read or write the variable. A whole sentence.
    std::string whyUnreachable;

    bool operator==(const Variable &) const = default;
};

/// A kernel's name and parameters, as the device's compiler reports them.
struct Signature {
    std::string kernel;
    std::vector<Parameter> parameters;
    std::optional<Extent> requiredLocal; ///< the group size that reqd_work_group_size demands
    std::int64_t maxGroupSize = 0;       ///< from the kernel's launch bounds; 0 if it has none
    /// For a binary: C source that indexes the parameters as the kernel does, for guessing sizes.
    std::string sketch;
    std::vector<Variable> variables;
    /// The types that stored pointers lead to, at any depth, under the names in Field::pointee.
    std::vector<DataType> pointees;

    bool operator==(const Signature &) const = default;
};

} // namespace kwb
