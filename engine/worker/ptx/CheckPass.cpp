#include "worker/ptx/CheckPass.h"

#include "common/model/Lists.h"
#include "worker/ptx/FloatOperations.h"
#include "worker/ptx/TrailPass.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kwb {
namespace {

void putPrologue(CheckWriter &out)
{
    out.put(".reg .pred %kwb_p, %kwb_q, %kwb_watching");
    out.put(".reg .b16 %kwb_h");
    out.put(".reg .b32 %kwb_w, %kwb_t, %kwb_mask, %kwb_site");
    out.put(".reg .b64 %kwb_at, %kwb_bits, %kwb_x<4>, %kwb_iterations<{}>", out.loops.size() + 1);
    out.put(".reg .f64 %kwb_f<4>");
    out.put("ld.const.u32 %kwb_w, [{}]", boundsTableName);
    out.put("setp.ne.b32 %kwb_watching, %kwb_w, 0");
    if (out.isLibraryCopy) {
        out.put(".reg .b32 %kwb_caller");
        return out.put("ld.param.u32 %kwb_caller, [kwb_sites]");
    }
    for (std::size_t loop = 0; loop < out.loops.size(); ++loop)
        out.put("mov.b64 %kwb_iterations{}, 0", loop);
    if (out.context.request.isOptimised)
        putOriginPrologue(out);
    putTaintPrologue(out);
    putSumPrologue(out);
    if (!out.function.isKernel)
        return;
    // The kernel tells CheckRuntime.cu where its variables are. That code fills the shared
    // variables with a marker value (the poison), which reveals reads of unwritten memory.
    const CheckContext &context = out.context;
    out.put("call kwb_begin");
    out.put("@%kwb_watching call kwb_begin_watching");
    if (context.request.looksForHang)
        out.put("call kwb_join_warp");
    for (std::size_t region = context.request.signature.parameters.size();
         region < context.regions.size(); ++region) {
        const PtxVariable &variable = context.module.variables.at(context.regions[region]);
        out.put("cvta.{}.u64 %kwb_x0, {}", variable.space, context.regions[region]);
        out.put("mov.u32 %kwb_w, %dynamic_smem_size");
        out.put("cvt.u64.u32 %kwb_x1, %kwb_w");
        out.put("call kwb_variable, ({}, %kwb_x0, {})", region,
                variable.bytes > 0 ? std::to_string(variable.bytes) : "%kwb_x1");
    }
    out.put("barrier.sync 0");
}

/// Appends the statement with the checks that library code gets too.
void putGuardedStatement(CheckWriter &out, const std::optional<MemoryAccess> &access)
{
    const PtxStatement &statement = out.statement();
    if (givesShortFloat(out.function, out.index))
        putShortFloatOperation(out);
    else if (access && access->base != "%SP")
        out.output.statements.push_back(checkBounds(out, *access));
    else if (!putCheckedCopy(out))
        out.output.statements.push_back(callOfLibraryCopy(out).value_or(statement));
}

/// Appends an instruction of a debug build of the user's code, with all its checks.
void putUsersInstruction(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    checkDefined(out);
    const auto access = memoryAccessOf(out);
    const auto usersAccess = statement.isUserCode ? access : std::nullopt;
    const auto surfaceAccess = statement.isUserCode ? surfaceAccessOf(out) : std::nullopt;
    // A fault is reported once its bad value has an effect: when the value reaches memory, an
    // address, a branch or a user's function.
    const bool hasEffect = usersAccess || surfaceAccess || statement.name() == "st" ||
                           statement.isBranch() ||
                           (statement.name() == "call" && !out.callsLibrary());
    if (hasEffect)
        confirmTaints(out, access);
    checkControl(out);
    followRunningSum(out);

    const std::optional<PtxStatement> warpFunction = checkWarpFunction(out);
    if (warpFunction)
        out.output.statements.push_back(*warpFunction);
    else if (surfaceAccess)
        putCheckedSurfaceAccess(out, *surfaceAccess);
    else
        putGuardedStatement(out, access);

    if (!warpFunction || !isShuffle(statement))
        propagateTaints(out, hasEffect);
    passOnWarpTaints(out);
    if (statement.opcode == "cvta.local.u64" && statement.operands.at(0) == "%SP")
        out.put("call kwb_frame, (%SP, {})", frameBytes(out.function, out.context.module));
    if (usersAccess)
        checkForPoison(out, *usersAccess);
    else if (statement.isUserCode)
        checkArithmetic(out);
}

/// Appends the current statement with all its checks.
void putCheckedStatement(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    noteUncheckedAccess(out);
    if (out.context.request.isOptimised)
        return putOptimisedStatement(out);
    // In a debug build, only inline assembly predicates an instruction that is not a branch.
    if (statement.opcode.empty() || (!statement.guard.empty() && !statement.isBranch())) {
        if (!out.isLibraryCopy)
            propagateTaints(out, true);
        out.output.statements.push_back(statement);
    } else if (out.isLibraryCopy) {
        traceSynchronisation(out);
        putGuardedStatement(out, memoryAccessOf(out));
    } else {
        putUsersInstruction(out);
    }
}

PtxFunction prototypeOf(const PtxFunction &function)
{
    return {.prefix = function.prefix,
            .name = function.name,
            .parameters = function.parameters,
            .attributes = function.attributes};
}

} // namespace

PtxFunction withChecks(CheckContext &context, const PtxFunction &function, int callOrder,
                       bool isLibraryCopy)
{
    PtxFunction numberedOnly = function;
    std::erase_if(numberedOnly.registers, [&](const auto &each) {
        return !context.request.isOptimised &&
               (each.second.count == 0 || each.second.scopeDepth > 0);
    });
    CheckWriter out{context, std::move(numberedOnly), function, callOrder, isLibraryCopy};
    out.output.statements.clear();
    TrailWriter *trail = isLibraryCopy ? nullptr : context.request.trail;
    for (bool inDeclarations = true; out.index < function.statements.size(); ++out.index) {
        if (out.statement().kind != PtxStatement::Kind::Directive &&
            std::exchange(inDeclarations, false)) {
            putPrologue(out);
            if (trail)
                trail->putPrologue(out);
        }
        if (trail)
            trail->putAround(out, [&] { putCheckedStatement(out); });
        else
            putCheckedStatement(out);
    }
    return std::move(out.output);
}

bool CheckWriter::callsLibrary() const
{
    if (statement().callee.empty() || statement().isIndirectCall)
        return false;
    const PtxFunction *callee = context.module.definition(statement().callee);
    return !callee || callee->isLibraryCode;
}

std::size_t CheckWriter::addSite(CheckSite::Kind kind, bool reportsOnlyIfUsed)
{
    // A site's taint is the bit that marks values computed from a fault at that site. The sites
    // take the bits below warpTaints in turn, and share them when they run out. Bit 31 marks an
    // undefined register.
    constexpr int firstWarpBit = std::countr_zero(warpTaints);
    Taint taint = 0;
    if (reportsOnlyIfUsed)
        taint = Taint{1} << (kind == CheckSite::Kind::Warp
                                 ? firstWarpBit + context.warpSites++ % std::popcount(warpTaints)
                                 : context.taintingSites++ % firstWarpBit);
    context.checks.sites.push_back({kind, statement().userLine, taint});
    return context.checks.sites.size() - 1;
}

std::string CheckWriter::siteOperand(std::size_t number)
{
    if (!isLibraryCopy)
        return std::to_string(number);
    put("add.u32 %kwb_site, %kwb_caller, {}", number);
    return "%kwb_site";
}

void CheckWriter::putIf(const std::string &predicate, const std::function<void()> &putBody)
{
    const std::string label = fmt::format("$kwb_skip{}", labelCount++);
    put("@{} bra {}", predicate.starts_with('!') ? predicate.substr(1) : '!' + predicate, label);
    putBody();
    appendPtx(output, label + ':');
}

InsertedChecks runCheckPass(PtxModule &module, const PtxModule &runtime,
                            const CheckRequest &request, const SourceFiles &sources)
{
    prepareForChecks(module, sources);
    if (request.isOptimised)
        std::ranges::for_each(module.functions, [](PtxFunction &each) {
            if (each.hasBody)
                reshapeOptimised(each);
        });
    CheckContext context{module, request, sources};
    // Unknown instructions are refused even in library code. One of them could
    // be a barrier, and overlooking a barrier would lead to a false report of a race.
    for (const PtxStatement *statement : module.statementsReachedFrom(request.kernel))
        requireKnown(*statement);
    findRegions(context);
    std::vector<PtxFunction> added = checkedLibraryCopies(context);
    added.push_back(regionTestFunction(context));
    const std::vector<const PtxFunction *> reached = module.reachableFrom(request.kernel);
    for (PtxFunction &function : module.functions) {
        const auto order = std::ranges::find(reached, &function);
        if (order != reached.end() && (function.isKernel || !function.isLibraryCode))
            function =
                withChecks(context, function, static_cast<int>(order - reached.begin()), false);
    }
    std::vector<PtxFunction> functions = runtime.functions;
    append(functions, mapped(added, prototypeOf));
    append(functions, module.functions);
    append(functions, added);
    module.functions = std::move(functions);
    module.header.push_back(fmt::format(".visible .const .align 8 .b64 {}[{}];", boundsTableName,
                                        1 + 2 * request.signature.parameters.size()));
    if (request.trail)
        TrailWriter::finish(module);
    return std::move(context.checks);
}

} // namespace kwb
