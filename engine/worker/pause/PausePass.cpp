#include "worker/pause/PausePass.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/symbols/KernelNames.h"
#include "worker/pause/PauseRules.h"
#include "worker/pause/PauseRuntime.h"
#include "worker/pause/ResumableBody.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// A function's shared variables move to the module, where the kernel can save them, and where an
/// inlined copy of the function finds the same ones.
void moveSharedVariablesOut(PtxModule &module)
{
    const auto isShared = [](const PtxStatement &each) { return each.isDirective(".shared"); };
    for (PtxFunction &function : module.functions) {
        if (function.isKernel)
            continue;
        append(module.header, mapped(filtered(function.statements, isShared), &PtxStatement::text));
        std::erase_if(function.statements, isShared);
    }
}

/// The declarations of the module's own shared variables that the kernel may use.
PtxNames usedSharedDeclarations(const PtxModule &module, const std::string &symbol)
{
    std::set<std::string_view> used;
    for (const PtxStatement *statement : module.statementsReachedFrom(symbol)) {
        for (const std::string &operand : statement->operands) {
            for (const std::string_view name : identifiersIn(operand))
                used.insert(name);
        }
    }
    PtxNames directives = module.header;
    for (const PtxFunction &function : module.functions)
        append(directives, function.precedingDirectives);
    return filtered(directives, [&](const std::string &text) {
        return findToken(text.substr(0, text.find_first_of("\"={")), ".shared") != text.npos &&
               used.contains(PtxDeclaration::parse(text).name);
    });
}

std::vector<SharedRegion> sharedRegionsOf(const PtxModule &module, const FlatKernel &flat,
                                          const PauseTarget &target)
{
    PtxNames declarations = usedSharedDeclarations(module, target.symbol);
    append(declarations, flat.sharedDeclarations);
    std::vector<SharedRegion> regions;
    constexpr const char *dynamicSize = "%dynamic_smem_size";
    for (const std::string &text : declarations) {
        const PtxDeclaration variable = PtxDeclaration::parse(text);
        const std::string address = fmt::format("mov.u64 %kwb_a, {};", variable.name);
        // All arrays without a size are the same memory.
        if (variable.bytes > 0)
            regions.push_back({address, std::to_string(variable.bytes), variable.bytes});
        else if (!contains(regions, dynamicSize, &SharedRegion::size))
            regions.push_back({address, dynamicSize, target.dynamicSharedBytes});
    }
    const PtxNames &parameters = module.definition(target.symbol)->parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].find(".shared") == std::string::npos)
            continue;
        const auto size = target.sharedArguments.find(i);
        if (size == target.sharedArguments.end())
            throw PassDeclined("has a pointer to shared memory whose size is not known");
        regions.push_back({fmt::format("ld.param.u{} %kwb_a, [{}];",
                                       8 * PtxDeclaration::parse(parameters[i]).bytes,
                                       identifiersIn(parameters[i]).back()),
                           std::to_string(size->second), size->second});
    }
    return regions;
}

/// Pausing takes a few registers. This keeps a large block launchable, at the price of spills.
std::string registerLimit(const std::string &attributes, std::int64_t groupSize)
{
    constexpr std::int64_t registersPerBlock = 65536;
    constexpr std::int64_t maxPerThread = 255;
    // Registers are given out by eights, to warps that are counted by fours.
    const std::int64_t limit = registersPerBlock / (ceilDiv(groupSize, 128) * 128) / 8 * 8;
    const bool hasLimit = attributes.find("ntid") != std::string::npos ||
                          attributes.find(".maxnreg") != std::string::npos;
    return hasLimit || limit > maxPerThread ? "" : fmt::format("\n.maxnreg {}", limit);
}

/// The functions that stay calls and that may run for long.
PtxNames unpausedFunctionsOf(const PtxModule &module, const FlatKernel &flat)
{
    PtxNames names;
    for (const PtxFunction *function : flat.called) {
        if (hasOwnLoop(*function) || isRecursive(module, *function))
            names.push_back(readableKernelName(function->name));
    }
    return names;
}

PausableKernel addPausableKernel(PtxModule &module, const PauseTarget &target)
{
    const std::vector<const PtxFunction *> reached = module.reachableFrom(target.symbol);
    if (!reached.empty() && std::ranges::none_of(reached, [&](const PtxFunction *each) {
            return hasOwnLoop(*each) || isRecursive(module, *each);
        }))
        return {};
    if (reached.empty() || !target.whyNot.empty())
        throw PassDeclined(target.whyNot.empty() ? "has no PTX" : target.whyNot);

    const PtxFunction &kernel = *reached[0];
    FlatKernel flat = flattenKernel(module, kernel);
    PausableKernel result{.unpausedFunctions = unpausedFunctionsOf(module, flat)};
    addSyncGuards(flat);
    if (!addDeadlineTests(flat)) {
        if (result.unpausedFunctions.empty())
            return {};
        throw PassDeclined(fmt::format(
            "can run for long only in '{}', which it reaches by recursion or a function pointer",
            result.unpausedFunctions[0]));
    }
    requirePausable(module, target.symbol, flat);

    PauseRuntime runtime{
        0, sharedRegionsOf(module, flat, target),
        contains(module.statementsReachedFrom(target.symbol), "cp", &PtxStatement::name)};
    const ResumableBody body(std::move(flat));
    runtime.localBytes = body.localBytes();
    result.groupBytes = runtime.groupBytes(target.groupSize);
    result.symbol = kernel.name + "_pausable";
    while (module.definition(result.symbol))
        result.symbol += '_';

    PtxFunction pausable{.prefix = kernel.prefix,
                         .name = result.symbol,
                         .parameters = kernel.parameters,
                         .attributes =
                             kernel.attributes + registerLimit(kernel.attributes, target.groupSize),
                         .isKernel = true,
                         .hasBody = true};
    PtxNames &parameters = pausable.parameters;
    const bool isChunked =
        !parameters.empty() && findToken(parameters.back(), "kwb_chunk") != std::string::npos;
    parameters.insert(parameters.end() - (isChunked ? 1 : 0),
                      fmt::format(".param .u64 .ptr .global .align 16 {}", pauseParameter));
    body.writeStart(pausable);
    appendPtx(pausable, runtime.prologue());
    body.writeBlocks(pausable);
    appendPtx(pausable, runtime.epilogue());
    module.functions.push_back(std::move(pausable));
    return result;
}

} // namespace

std::vector<PausableKernel> runPausePass(PtxModule &module, const std::vector<PauseTarget> &targets)
{
    moveSharedVariablesOut(module);
    std::vector<PausableKernel> results;
    for (const PauseTarget &target : targets) {
        const auto first =
            static_cast<std::size_t>(std::ranges::find(targets, target) - targets.begin());
        try {
            results.push_back(first < results.size() ? results[first]
                                                     : addPausableKernel(module, target));
        } catch (const PassDeclined &declined) {
            results.push_back({.whyNot = declined.what()});
        }
    }
    const std::string ptx = printPtx(module);
    for (PausableKernel &result : results) {
        if (!result.symbol.empty())
            result.ptx = ptx;
    }
    return results;
}

std::string notAssembledReason(std::string_view error)
{
    return fmt::format("has PTX that was refused after the rewrite ({})", error);
}

} // namespace kwb
