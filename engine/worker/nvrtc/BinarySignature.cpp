#include "worker/nvrtc/BinarySignature.h"

#include "common/binary/KernelSymbols.h"
#include "common/model/InputError.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "common/source/Outline.h"
#include "worker/nvrtc/SignatureProbe.h"
#include "worker/ptx/ParameterUses.h"
#include "worker/ptx/SymbolUses.h"

namespace kwb {
namespace {

/// Of the parameters of 8 bytes most are pointers, and of those of 4 bytes most are integers.
Parameter parameterOfSize(std::int64_t bytes, std::size_t index)
{
    Parameter parameter{.name = fmt::format("arg{}", index + 1), .isInferred = true};
    parameter.kind = bytes == 8 ? ParameterKind::Buffer : ParameterKind::Value;
    parameter.type = bytes == 8   ? DataType::fromScalar(Scalar::Float)
                     : bytes == 4 ? DataType::fromScalar(Scalar::Int)
                     : bytes == 2 ? DataType::fromScalar(Scalar::Short)
                     : bytes == 1 ? DataType::fromScalar(Scalar::UChar)
                                  : DataType{fmt::format("Arg{}", index + 1), bytes};
    return parameter;
}

/// Machine code does not show which variables a kernel uses, so it may use any.
std::vector<Variable> variablesIn(const Cubin &cubin)
{
    std::vector<Variable> variables;
    for (const CubinVariable &each : cubin.variables()) {
        if (isCompilersVariable(each.symbol))
            continue;
        Variable &variable = variables.emplace_back(untypedVariable(each.symbol, each.bytes));
        variable.readOnly = each.isConstant;
        variable.hasInitialiser = each.hasInitialiser;
        variable.holdsOwnAddresses = each.holdsAddresses;
    }
    return variables;
}

bool removeSuffix(std::string &text, std::string_view suffix)
{
    const bool found = text.ends_with(suffix);
    text.resize(text.size() - (found ? suffix.size() : 0));
    return found;
}

/// Improves what was inferred with the parameter's type in C++, such as "float const*".
void applyDeclaredType(Parameter &parameter, std::string type)
{
    const std::int64_t bytes = parameter.kind == ParameterKind::Buffer ? 8 : parameter.type.size;
    const bool isPointer = bytes == 8 && removeSuffix(type, "*");
    const bool isConst = removeSuffix(type, " const");
    removeSuffix(type, " volatile");
    std::optional<DataType> builtIn = builtInCudaType(type);
    if (const auto inner = pointerTypeNamed(type))
        builtIn =
            pointerTo(builtInCudaType(inner->fields[0].pointee).value_or(DataType{"uchar"}).name,
                      inner->fields[0].pointsToConst);
    if (isPointer) {
        const bool wasPointer = parameter.kind == ParameterKind::Buffer;
        parameter.readOnly = isConst || parameter.readOnly;
        parameter.type =
            builtIn.value_or(wasPointer ? parameter.type : DataType::fromScalar(Scalar::UChar));
        parameter.kind = ParameterKind::Buffer;
        parameter.isInferred = false;
    } else if (builtIn && builtIn->size == bytes) {
        // An integer that the code uses as an address stays a pointer.
        if (parameter.kind == ParameterKind::Value || parameter.isInferred)
            parameter = {parameter.name, ParameterKind::Value, *builtIn};
    } else if (parameter.type.isStruct()) {
        parameter.type.name = type;
    }
}

} // namespace

CompiledKernel describeBinaryKernel(const Program &program, const std::string &symbol,
                                    const PtxModule &module, const std::optional<Cubin> &cubin)
{
    CompiledKernel kernel{.loweredName = symbol};
    Signature &signature = kernel.signature;
    const PtxFunction *function = module.definition(symbol);
    if (function) {
        signature = ParameterUses(*function).signature();
        kernel.coupling = couplingOf(module, symbol);
        kernel.textureUses = textureUsesOf(module, symbol);
        signature.variables = variablesOf(module, symbol);
    } else if (cubin) {
        const CubinKernel recorded = cubin->kernel(symbol);
        signature.variables = variablesIn(*cubin);
        for (const std::int64_t bytes : recorded.parameterBytes)
            signature.parameters.push_back(parameterOfSize(bytes, signature.parameters.size()));
        signature.requiredLocal = recorded.requiredBlock;
        signature.maxGroupSize = recorded.maxBlockSize;
        kernel.coupling = recorded.usesClusters ? Coupling::Clusters : Coupling::None;
    } else {
        throw InputError("the PTX of '{}' is damaged", symbol);
    }

    const DemangledKernel declared = demangledKernel(symbol);
    for (std::size_t i = 0; i < signature.parameters.size() &&
                            declared.parameterTypes.size() == signature.parameters.size();
         ++i)
        applyDeclaredType(signature.parameters[i], declared.parameterTypes[i]);

    signature.kernel = declared.name;
    const Outline outline(program, Api::Cuda);
    const Declaration *source = outline.function(declared.name);
    if (source && source->parameters.size() == signature.parameters.size())
        completeSignature(signature, outline);
    else if (function)
        signature.sketch = sketchOf(module, *function, signature);
    markImages(signature, kernel.textureUses);
    return kernel;
}

} // namespace kwb
