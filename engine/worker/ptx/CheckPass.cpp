#include "worker/ptx/CheckPass.h"

#include "worker/ptx/Checks.h"

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

void putPrologue(CheckWriter &out)
{
    out.put(".reg .pred %kwb_p");
    out.put(".reg .b32 %kwb_w, %kwb_t");
    out.put(".reg .b64 %kwb_at, %kwb_x<4>, %kwb_iterations<{}>", out.loops.size() + 1);
    out.put(".reg .f64 %kwb_f<4>");
    for (std::size_t loop = 0; loop < out.loops.size(); ++loop)
        out.put("mov.b64 %kwb_iterations{}, 0", loop);
    if (out.context.request.isOptimised)
        putOriginPrologue(out);
    else
        putTaintPrologue(out);
    if (!out.function.isKernel)
        return;
    // The kernel tells CheckRuntime.cu where its variables are. That code fills the shared
    // variables with a marker value (the poison), which reveals reads of unwritten memory.
    const CheckContext &context = out.context;
    out.put("call kwb_begin");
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

/// Appends the current statement with all its checks.
void putCheckedStatement(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    if (out.context.request.isOptimised)
        return putOptimisedStatement(out);
    // In a debug build, only inline assembly predicates an instruction that is not a branch.
    if (statement.opcode.empty() || (!statement.guard.empty() && !statement.isBranch())) {
        propagateTaints(out, true);
        out.output.statements.push_back(statement);
        return;
    }
    checkDefined(out);
    const auto access = statement.isUserCode ? memoryAccessOf(out) : std::nullopt;
    const auto surfaceAccess = statement.isUserCode ? surfaceAccessOf(out) : std::nullopt;
    // A fault is reported once its bad value has an effect: when the value reaches memory, an
    // address, a branch or a user's function.
    const bool hasEffect = access || surfaceAccess || statement.name() == "st" ||
                           statement.isBranch() ||
                           (statement.name() == "call" && !out.callsLibrary());
    if (hasEffect)
        confirmTaints(out);
    traceSynchronisation(out);
    checkLoop(out);

    if (surfaceAccess)
        putCheckedSurfaceAccess(out, *surfaceAccess);
    else
        out.output.statements.push_back(access && access->base != "%SP" ? checkBounds(out, *access)
                                                                        : statement);

    propagateTaints(out, hasEffect);
    if (statement.opcode == "cvta.local.u64" && statement.operands.at(0) == "%SP")
        out.put("call kwb_frame, (%SP, {})", frameBytes(out.function, out.context.module));
    if (access)
        checkForPoison(out, *access);
    else if (statement.isUserCode)
        checkArithmetic(out);
}

PtxFunction withChecks(CheckContext &context, const PtxFunction &function, int callOrder)
{
    PtxFunction numberedOnly = function;
    std::erase_if(numberedOnly.registers, [&](const auto &each) {
        return !context.request.isOptimised &&
               (each.second.count == 0 || each.second.scopeDepth > 0);
    });
    CheckWriter out{context, std::move(numberedOnly), function, callOrder};
    out.output.statements.clear();
    for (bool inDeclarations = true; out.index < function.statements.size(); ++out.index) {
        if (out.statement().kind != PtxStatement::Kind::Directive &&
            std::exchange(inDeclarations, false))
            putPrologue(out);
        putCheckedStatement(out);
    }
    return std::move(out.output);
}

} // namespace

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
    // take bits 0 to 30 in turn, and share them when they run out. Bit 31 marks an undefined
    // register.
    const Taint taint = reportsOnlyIfUsed ? Taint{1} << (context.taintingSites++ % 31) : 0;
    context.checks.sites.push_back({kind, statement().userLine, taint});
    return context.checks.sites.size() - 1;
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
    // Unknown instructions are refused even in library code, which gets no checks. One of them
    // could be a barrier, and overlooking a barrier would lead to a false report of a race.
    for (const PtxStatement *statement : module.statementsReachedFrom(request.kernel))
        requireKnown(*statement);
    findRegions(context);
    const std::vector<const PtxFunction *> reached = module.reachableFrom(request.kernel);
    for (PtxFunction &function : module.functions) {
        const auto order = std::ranges::find(reached, &function);
        if (order != reached.end() && (function.isKernel || !function.isLibraryCode))
            function = withChecks(context, function, static_cast<int>(order - reached.begin()));
    }
    module.functions.insert(module.functions.begin(), runtime.functions.begin(),
                            runtime.functions.end());
    return std::move(context.checks);
}

} // namespace kwb
