// A thread that has paused has exited, so a barrier or a warp operation would go ahead without it.
// The guards that this file places make the remaining threads pause before that happens.

#include "common/model/Lists.h"
#include "worker/pause/FlatKernel.h"
#include "worker/pause/PauseRules.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

bool synchronises(const PtxStatement &statement)
{
    return barrierOf(statement) || warpMaskOf(statement);
}

/// The additions that follow a barrier or a warp operation, and that the assembler would fuse with
/// the product at `index`. It fuses within a block, if it can do so for every use of the product.
std::vector<std::size_t> fusedBeyondGuard(const FlatKernel &kernel,
                                          const std::vector<PtxStatement> &code, std::size_t index,
                                          const RegisterSet &liveOut)
{
    const std::string &product = code[index].operands[0];
    std::vector<std::size_t> uses;
    bool isBeyond = false;
    for (std::size_t i = index + 1; i < code.size(); ++i) {
        isBeyond = isBeyond || synchronises(code[i]);
        if (contains(kernel.function.registersRead(code[i]), product)) {
            if (!isFusable(code[i], "add") && !isFusable(code[i], "sub") &&
                !isFusable(code[i], "neg"))
                return {};
            if (isBeyond)
                uses.push_back(i);
        }
        if (contains(kernel.function.registersWritten(code[i]), product))
            return uses;
    }
    return liveOut.contains(product) ? std::vector<std::size_t>() : uses;
}

/// A guard splits its block, which would part a product from its addition and change the rounding.
/// So such a product is computed again just before the addition.
void repeatFusedProducts(FlatKernel &kernel, std::vector<PtxStatement> &code,
                         const RegisterSet &liveOut)
{
    std::vector<std::vector<PtxStatement>> before(code.size());
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (!isFusable(code[i], "mul") || !code[i].guard.empty() || code[i].operands.size() != 3)
            continue;
        const std::vector<std::size_t> uses = fusedBeyondGuard(kernel, code, i, liveOut);
        PtxStatement again = code[i];
        for (std::size_t k = 1; k <= 2 && !uses.empty(); ++k) {
            const std::string type(kernel.function.typeOf(again.operands[k]));
            if (type.empty())
                continue;
            again.operands[k] = kernel.newRegister(type);
            before[i].push_back({.opcode = fmt::format("mov.b{}", 8 * bytesOfType(type)),
                                 .operands = {again.operands[k], code[i].operands[k]}});
        }
        for (const std::size_t use : uses)
            before[use].push_back(again);
    }
    std::vector<PtxStatement> original = std::exchange(code, {});
    for (std::size_t i = 0; i < original.size(); ++i) {
        append(code, before[i]);
        code.push_back(std::move(original[i]));
    }
}

/// `constants` has the value of each register that is only ever set to one number.
void splitAtGuards(FlatKernel &kernel, std::size_t index,
                   const std::map<std::string, std::string> &constants)
{
    FlatBlock whole = kernel.blocks[index];
    kernel.blocks[index] = {.place = whole.place};
    const auto addGuard = [&](FlatBlock::Role role, const std::string &operand) {
        const std::size_t guard = kernel.blocks.size();
        kernel.blocks[index].targets = {guard};
        kernel.add({{}, {guard + 1}, operand, false, role, whole.place});
        index = kernel.add({.place = whole.place});
    };
    // A shuffle or a vote may meet one in another branch, whose lanes may pause before it, so each
    // needs its own guard. All lanes reach a matrix operation through this block and its guards.
    std::string guardedMask;
    for (PtxStatement &statement : whole.code) {
        if (const auto barrier = barrierOf(statement)) {
            addGuard(FlatBlock::Role::BarrierGuard, *barrier);
            guardedMask.clear();
            if (!statement.has("red"))
                continue;
        } else if (const auto operand = warpMaskOf(statement)) {
            const std::string mask =
                constants.contains(*operand) ? constants.at(*operand) : *operand;
            if (mask != std::exchange(guardedMask, mask) || !isMatrixOperation(statement))
                addGuard(FlatBlock::Role::WarpGuard, mask);
        }
        if (contains(kernel.function.registersWritten(statement), guardedMask))
            guardedMask.clear();
        kernel.blocks[index].code.push_back(std::move(statement));
    }
    whole.code = std::move(kernel.blocks[index].code);
    kernel.blocks[index] = std::move(whole);
}

} // namespace

void addSyncGuards(FlatKernel &kernel)
{
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < kernel.blocks.size(); ++i) {
        if (std::ranges::any_of(kernel.blocks[i].code, synchronises))
            indices.push_back(i);
    }
    if (indices.empty())
        return;
    std::map<std::string, std::string> constants;
    for (const auto &[name, writers] : kernel.definitions()) {
        const PtxStatement &only = *writers[0];
        if (writers.size() == 1 && only.name() == "mov" && only.operands[0] == name &&
            contains(std::string_view("-0123456789"), only.operands.back()[0]))
            constants[name] = only.operands.back();
    }
    const std::vector<RegisterSet> live = kernel.liveRegisters();
    for (const std::size_t index : indices) {
        RegisterSet liveOut;
        for (const std::size_t target : kernel.blocks[index].targets)
            liveOut.insert(live[target].begin(), live[target].end());
        repeatFusedProducts(kernel, kernel.blocks[index].code, liveOut);
        splitAtGuards(kernel, index, constants);
    }
}

} // namespace kwb
