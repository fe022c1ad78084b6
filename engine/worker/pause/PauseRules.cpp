#include "worker/pause/PauseRules.h"

#include "common/binary/CodeImages.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/symbols/KernelNames.h"
#include "worker/pause/FlatKernel.h"

#include <fmt/core.h>

namespace kwb {
namespace {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words)
{
    return contains(words, word);
}

bool isBarrierInstruction(const PtxStatement &statement)
{
    return isOneOf(statement.name(), {"bar", "barrier"}) && !statement.operands.empty();
}

bool takesLaneMask(const PtxStatement &statement)
{
    return isOneOf(statement.name(), {"shfl", "vote", "match", "redux", "elect"});
}

/// The reason why a kernel with this instruction cannot pause, or null.
const char *objectionTo(const PtxStatement &statement)
{
    const std::string_view name = statement.name();
    if (name == "activemask" || (takesLaneMask(statement) && !statement.has("sync")))
        return "depends on which lanes of a warp happen to run together";
    if (isOneOf(name, {"mapa", "getctarank", "clusterlaunchcontrol"}) ||
        (name == "barrier" && statement.has("cluster")))
        return "uses thread block clusters";
    if (isBarrierInstruction(statement) && !barrierOf(statement) && !warpMaskOf(statement))
        return "uses a barrier for a part of its block";
    if (isOneOf(name, {"mbarrier", "wgmma", "tcgen05", "tensormap", "setmaxnreg"}) ||
        (name == "cp" && (statement.has("bulk") || statement.has("mbarrier"))))
        return "keeps state in the hardware that cannot be saved";
    if (isOneOf(name, {"alloca", "stacksave", "stackrestore"}))
        return "allocates stack memory at run time";
    if (name == "cvta" && statement.has("param"))
        return "takes the address of a parameter, which moves with each launch";
    return nullptr;
}

/// Whether a resumed thread reads from the special register what it would have read anyway.
bool survivesPause(std::string_view name)
{
    return isOneOf(name, {"%tid", "%ntid", "%ctaid", "%nctaid", "%laneid", "%nsmid", "%nwarpid",
                          "%nclusterid", "%is_explicit_cluster", "%dynamic_smem_size"}) ||
           name.starts_with("%lanemask_") || name.starts_with("%envreg") ||
           name.starts_with("%cluster") || name.starts_with("%globaltimer");
}

void requireSafeStatement(const PtxModule &module, const PtxFunction &function,
                          const PtxStatement &statement)
{
    try {
        requireKnown(statement);
    } catch (const PassDeclined &) {
        throw PassDeclined(fmt::format("has an unknown instruction ({})", statement.opcode));
    }
    if (const char *objection = objectionTo(statement))
        throw PassDeclined(fmt::format("{} ({})", objection, statement.opcode));
    for (const std::string &operand : statement.operands) {
        for (const std::string_view name : identifiersIn(operand)) {
            if (name[0] == '%' && function.typeOf(name).empty() && !survivesPause(name))
                throw PassDeclined(fmt::format("reads {}, which a pause may change", name));
        }
    }
    if (!statement.callee.empty() && !statement.isIndirectCall &&
        !module.definition(statement.callee) &&
        !isOneOf(statement.callee, {"vprintf", "malloc", "free", "__assertfail"}))
        throw PassDeclined(
            fmt::format("calls '{}', whose code is not in the program", statement.callee));
    for (const PtxStatement &part : statement.callSequence)
        requireSafeStatement(module, function, part);
}

/// The carry flag is no register, so it must not be live where a thread may pause.
void requireLocalCarries(const FlatBlock &block)
{
    bool isSet = false;
    for (const PtxStatement &statement : block.code) {
        if (!isSet && isOneOf(statement.name(), {"addc", "subc", "madc"}))
            throw PassDeclined(
                fmt::format("keeps the carry flag across a branch ({})", statement.opcode));
        isSet = isSet || (statement.has("cc") && statement.guard.empty());
    }
}

/// Old code lets the lanes of a warp exchange values through volatile shared memory, with no
/// barrier. A lane that had left a loop would then read the place of one that paused in the loop.
void requireExplicitWarpSync(const FlatKernel &flat)
{
    std::vector<std::size_t> pending;
    bool hasGenericPointers = false;
    for (const FlatBlock &block : flat.blocks) {
        if (block.role == FlatBlock::Role::DeadlineTest)
            append(pending, block.targets);
        hasGenericPointers =
            hasGenericPointers || std::ranges::any_of(block.code, [](const PtxStatement &each) {
                return each.name() == "cvta" && each.has("shared");
            });
    }
    const auto mayReadShared = [&](const PtxStatement &each) {
        return each.name() == "ld" && each.has("volatile") &&
               (each.has("shared") || (hasGenericPointers && !each.has("global")));
    };
    const auto readsShared = [&](const PtxStatement &each) {
        return mayReadShared(each) ||
               (!each.callee.empty() && std::ranges::any_of(flat.called, [&](auto *function) {
                   return std::ranges::any_of(function->statements, mayReadShared);
               }));
    };
    for (std::set<std::size_t> seen; !pending.empty();) {
        const std::size_t index = pending.back();
        pending.pop_back();
        const FlatBlock &block = flat.blocks[index];
        if (!seen.insert(index).second || block.role != FlatBlock::Role::Plain)
            continue;
        if (std::ranges::any_of(block.code, readsShared))
            throw PassDeclined("reads volatile shared memory in or after a loop without a barrier "
                               "first, as code does that counts on a warp running in step");
        append(pending, block.targets);
    }
}

} // namespace

std::optional<std::string> barrierOf(const PtxStatement &statement)
{
    if (!isBarrierInstruction(statement) || statement.has("warp") || statement.has("arrive"))
        return std::nullopt;
    // A further operand would be the number of threads that take part.
    const bool reduces = statement.has("red");
    if (statement.operands.size() != (reduces ? 3U : 1U))
        return std::nullopt;
    return statement.operands[reduces ? 1 : 0];
}

bool isMatrixOperation(const PtxStatement &statement)
{
    return isOneOf(statement.name(), {"mma", "wmma", "ldmatrix", "stmatrix", "movmatrix"});
}

std::optional<std::string> warpMaskOf(const PtxStatement &statement)
{
    if (isMatrixOperation(statement))
        return "-1";
    const bool hasMask = isBarrierInstruction(statement)
                             ? statement.has("warp")
                             : takesLaneMask(statement) && statement.has("sync");
    if (!hasMask || statement.operands.empty())
        return std::nullopt;
    return statement.operands.back();
}

bool concernsOtherThreads(const PtxStatement &statement)
{
    return barrierOf(statement) || warpMaskOf(statement) || statement.name() == "exit";
}

bool hasOwnLoop(const PtxFunction &function)
{
    if (function.name.starts_with("__internal_"))
        return false;
    // Of the branches in a cycle, one must go backwards, to a label that has been seen.
    std::set<std::string_view> labels;
    for (const PtxStatement &statement : function.statements) {
        if (statement.kind == PtxStatement::Kind::Label)
            labels.insert(statement.text);
        else if (statement.isBranch() && !statement.operands.empty() &&
                 labels.contains(statement.operands.back()))
            return true;
    }
    return false;
}

bool isRecursive(const PtxModule &module, const PtxFunction &function)
{
    return contains(module.statementsReachedFrom(function.name), function.name,
                    &PtxStatement::callee);
}

void requirePausable(const PtxModule &module, std::string_view symbol, const FlatKernel &flat)
{
    if (!contains(module.header, ".address_size 64"))
        throw PassDeclined("has addresses of 32 bits");
    for (const PtxFunction *function : module.reachableFrom(symbol)) {
        for (const PtxStatement &statement : function->statements)
            requireSafeStatement(module, *function, statement);
    }
    for (const PtxFunction *function : flat.called) {
        if (std::ranges::any_of(function->statements, concernsOtherThreads))
            throw PassDeclined(fmt::format(
                "synchronises or ends threads in '{}', which recursion or a function pointer "
                "may reach",
                readableKernelName(function->name)));
    }
    requireExplicitWarpSync(flat);
    // Only from this architecture on may the threads of a warp reach a barrier separately.
    constexpr int independentThreads = 70;
    const bool isOld = targetOfPtx(joined(module.header, "\n")).architecture < independentThreads;
    for (const FlatBlock &block : flat.blocks) {
        requireLocalCarries(block);
        if (isOld && block.role > FlatBlock::Role::DeadlineTest)
            throw PassDeclined("synchronises threads, and was compiled for a GPU before sm_70");
    }
}

} // namespace kwb
