#include "worker/ptx/InstructionCosts.h"

#include "common/model/Lists.h"

#include <charconv>

namespace kwb {
namespace {

bool isNamedIn(const PtxStatement &instruction, std::initializer_list<std::string_view> names)
{
    return contains(names, instruction.name());
}

/// The product of the sides in a shape such as ".m16n8k16", or 0 if the opcode has none.
std::int64_t matrixVolume(std::string_view opcode)
{
    for (std::size_t at = opcode.find(".m"); at != opcode.npos; at = opcode.find(".m", at + 1)) {
        std::int64_t product = 1;
        const char *next = opcode.data() + at + 1;
        for (const char letter : {'m', 'n', 'k'}) {
            int side = 0;
            if (next != opcode.end() && *next == letter)
                next = std::from_chars(next + 1, opcode.end(), side).ptr;
            product *= side;
        }
        if (product > 0)
            return product;
    }
    return 0;
}

void addFloatingEffort(const PtxStatement &instruction, Effort &effort)
{
    const bool isDouble = instruction.type() == "f64";
    const int width = instruction.type().ends_with("x2") ? 2 : 1;
    const bool isRefined =
        isNamedIn(instruction, {"div", "sqrt", "rcp"}) && !instruction.has("approx");
    const bool isArithmetic =
        isRefined || isNamedIn(instruction, {"add", "sub", "mul", "div", "sqrt", "rcp", "rsqrt",
                                             "sin", "cos", "ex2", "lg2", "tanh"});
    const int flops = isNamedIn(instruction, {"fma", "mad"}) ? 2 : (isArithmetic ? 1 : 0);
    effort.addFloating(std::int64_t{width} * flops, isRefined ? Effort::division : 1, isDouble);
}

PtxAccess accessAt(std::string_view operand, MemorySpace space, AccessSite::Kind kind, int bytes)
{
    constexpr int widest = 16;
    return {{.space = space,
             .kind = kind,
             .bytes = std::min(bytes, widest),
             .parts = std::max(bytes / widest, 1),
             .usedBytes = bytes},
            std::string(operand.substr(1, operand.find(']') - 1))};
}

MemorySpace spaceNamedBy(const PtxStatement &instruction)
{
    if (instruction.has("global"))
        return MemorySpace::Global;
    if (instruction.has("shared"))
        return MemorySpace::Local;
    return instruction.has("local") ? MemorySpace::Private : MemorySpace::Generic;
}

/// The bytes of ld.global.v4.f32 and the like. The vector's size may also come last.
int bytesMovedBy(const PtxStatement &instruction)
{
    int bytes = 1;
    for (const std::string_view type :
         {"b16", "u16", "s16", "f16", "bf16", "f16x2", "bf16x2", "b32", "u32", "s32", "f32", "b64",
          "u64", "s64", "f64", "b128"})
        bytes = instruction.has(type) ? bytesOfType(type) : bytes;
    for (const int width : {2, 4, 8})
        bytes *= instruction.has("v" + std::to_string(width)) ? width : 1;
    return bytes;
}

} // namespace

void addEffortOf(const PtxStatement &instruction, Effort &effort)
{
    const std::string_view type = instruction.type();
    if (isNamedIn(instruction, {"mov", "cvta", "ret"}) || instruction.has("param"))
        return;
    if (isNamedIn(instruction, {"mma", "wgmma"}) || instruction.opcode.starts_with("wmma.mma")) {
        const int lanes = instruction.name() == "wgmma" ? 4 * warpLanes : warpLanes;
        effort.matrixFlops += 2 * matrixVolume(instruction.opcode) / lanes;
    } else if (instruction.name() == "cvt") {
        effort.doubleConversions += instruction.has("f64") && instruction.has("f32") ? 1 : 0;
    } else if (isNamedIn(instruction, {"div", "rem"}) && !type.starts_with('f')) {
        ++effort.integerOperations;
        effort.instructions += Effort::division - 1;
    } else if (isNamedIn(instruction, {"ld", "ldu", "st", "atom", "red", "selp", "tex", "wmma"})) {
        // These name a type, but do no arithmetic in it.
    } else if (type.starts_with('f') || type.starts_with("bf16")) {
        return addFloatingEffort(instruction, effort);
    } else if (bytesOfType(type) > 0 &&
               !isNamedIn(instruction, {"shfl", "vote", "cp", "suld", "sust"})) {
        ++effort.integerOperations;
    }
    ++effort.instructions;
}

std::vector<PtxAccess> accessesOf(const PtxStatement &instruction)
{
    using enum AccessSite::Kind;
    const PtxNames addresses = filtered(
        instruction.operands, [](const std::string &operand) { return operand.starts_with('['); });
    if (addresses.empty() || instruction.has("param") || instruction.has("const") ||
        movesTiles(instruction))
        return {};
    const bool isStore = isNamedIn(instruction, {"st", "sust", "stmatrix"});
    const auto kind = isStore ? Store : Load;
    if (isNamedIn(instruction, {"tex", "tld4", "suld", "sust"}))
        return {accessAt(addresses[0], MemorySpace::Image, kind, bytesMovedBy(instruction))};
    if (isNamedIn(instruction, {"ld", "ldu", "st"}))
        return {accessAt(addresses[0], spaceNamedBy(instruction), kind, bytesMovedBy(instruction))};
    if (isNamedIn(instruction, {"atom", "red"})) {
        PtxAccess access =
            accessAt(addresses[0], spaceNamedBy(instruction), Atomic, bytesMovedBy(instruction));
        access.site.isSum = instruction.has("add") && instruction.type()[0] != 'f' &&
                            !instruction.type().starts_with("bf");
        access.site.addsOne = access.site.isSum && instruction.operands.back() == "1";
        return {access};
    }
    if (isNamedIn(instruction, {"ldmatrix", "stmatrix"})) {
        // Each of the first lanes names a row of 16 bytes, in one of up to four 8 x 8 matrices.
        PtxAccess access = accessAt(addresses[0], spaceNamedBy(instruction), kind, 16);
        access.site.lanes = instruction.has("x4") ? 32 : (instruction.has("x2") ? 16 : 8);
        return {access};
    }
    if (instruction.opcode.starts_with("cp.async") && addresses.size() == 2) {
        const auto bytes =
            static_cast<int>(std::strtol(instruction.operands.at(2).c_str(), nullptr, 0));
        return {accessAt(addresses[1], MemorySpace::Global, Load, std::max(bytes, 4)),
                accessAt(addresses[0], MemorySpace::Local, Store, std::max(bytes, 4))};
    }
    return {};
}

bool movesTiles(const PtxStatement &instruction)
{
    return instruction.opcode.starts_with("wmma.load") ||
           instruction.opcode.starts_with("wmma.store") ||
           (instruction.name() == "cp" && instruction.has("bulk") &&
            instruction.operands.size() > 2);
}

} // namespace kwb
