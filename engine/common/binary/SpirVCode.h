#pragma once

#include "common/model/Signature.h"

#include <map>

// The instructions of a SPIR-V module, for SpirV.cpp and SpirVSketch.cpp.

namespace kwb {

/// The opcodes that are read, with their numbers in the SPIR-V specification.
enum class SpirVOp : std::uint16_t {
    Name = 5,
    MemberName = 6,
    ExtInst = 12,
    MemoryModel = 14,
    EntryPoint = 15,
    ExecutionMode = 16,
    TypeVoid = 19,
    TypeInt = 21,
    TypeFloat = 22,
    TypeVector = 23,
    TypeImage = 25,
    TypeSampler = 26,
    TypeArray = 28,
    TypeStruct = 30,
    TypePointer = 32,
    TypePipe = 38,
    Constant = 43,
    ConstantNull = 46,
    Function = 54,
    FunctionParameter = 55,
    FunctionEnd = 56,
    FunctionCall = 57,
    Variable = 59,
    Load = 61,
    Store = 62,
    AccessChain = 65,
    InBoundsAccessChain = 66,
    PtrAccessChain = 67,
    InBoundsPtrAccessChain = 70,
    Decorate = 71,
    VectorExtractDynamic = 77,
    CompositeExtract = 81,
    ConvertFToU = 109,
    Bitcast = 124,
    IAdd = 128,
    Select = 169,
    IEqual = 170,
    SLessThanEqual = 179,
    AtomicExchange = 229,
    AtomicIIncrement = 232,
    AtomicIAdd = 234,
    AtomicXor = 242,
    Phi = 245
};

/// One instruction. An operand that is missing reads as 0, which is no valid id.
struct SpirVInstruction {
    SpirVOp op{};
    std::vector<std::uint32_t> operands;

    std::uint32_t operator[](std::size_t index) const
    {
        return index < operands.size() ? operands[index] : 0;
    }
    /// The string literal that begins at an operand.
    std::string text(std::size_t first) const;
};

/// A module's instructions, indexed by the ids that they define or describe.
struct SpirVCode {
    using Id = std::uint32_t;

    std::vector<SpirVInstruction> instructions;
    std::map<Id, SpirVInstruction> definitions; ///< of types and constants
    std::map<Id, std::vector<SpirVInstruction>> functions;
    std::multimap<Id, SpirVInstruction> annotations; ///< names, decorations and execution modes
    std::map<Id, DataType> layouts;                  ///< of the types that are plain data

    /// The annotation of `id` with this opcode and second operand, or null.
    const SpirVInstruction *annotation(Id id, SpirVOp op, std::uint32_t kind) const;
};

/// Translates the integer and address arithmetic of a kernel, and of the functions that it calls,
/// into C. See Signature::sketch.
std::string sketchOf(const SpirVCode &code, SpirVCode::Id function, const Signature &signature);

} // namespace kwb
