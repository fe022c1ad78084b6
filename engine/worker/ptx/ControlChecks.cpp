// Checks of synchronisation and of loops. The host looks for races and divergent barriers in a
// trace of accesses and synchronisation events. A loop that outlasts the time allowed is a hang.

#include "worker/ptx/Checks.h"

#include <span>

namespace kwb {
namespace {

using SiteKind = CheckSite::Kind;

std::optional<SiteKind> synchronisationByLibrary(const std::string &callee, const PtxModule &module)
{
    const std::string name = demangledName(callee);
    if (name.starts_with("__syncthreads") || name == "__barrier_sync")
        return SiteKind::Barrier;
    std::set<SiteKind> inside;
    bool hasAtomic = false;
    for (const PtxStatement *inner : module.statementsReachedFrom(callee)) {
        if (const auto kind = synchronisationByInstruction(*inner))
            inside.insert(*kind);
        hasAtomic = hasAtomic || inner->name() == "atom";
    }
    if (inside.contains(SiteKind::Signal) || (hasAtomic && inside.contains(SiteKind::Fence)))
        return SiteKind::Signal;
    if (inside.empty())
        return std::nullopt;
    // The call counts as the strongest synchronisation inside it, but at most as a partial barrier,
    // because it is unknown whether all threads must reach a barrier in a library function.
    return std::max(*inside.begin(), SiteKind::PartialBarrier);
}

/// Whether the loop from `begin` to the current statement polls memory, and stores nothing else.
bool onlyWaits(const CheckWriter &out, std::size_t begin)
{
    int polls = 0;
    for (const PtxStatement &each :
         std::span(out.function.statements).subspan(begin, out.index - begin)) {
        const bool isAtomic =
            each.name() == "atom" || demangledName(each.callee).starts_with("atomic");
        if (isAtomic || (each.name() == "ld" &&
                         (each.has("volatile") || each.has("acquire") || each.has("relaxed"))))
            polls += std::ranges::any_of(each.operands,
                                         [](auto &operand) { return operand.starts_with("[%SP"); })
                         ? 0
                         : 1;
        else if (each.name() == "st" || each.name() == "red")
            return false;
    }
    return polls == 1;
}

void checkLoop(CheckWriter &out)
{
    const auto loop = out.loops.find(out.index);
    if (loop == out.loops.end())
        return;
    const auto number = std::distance(out.loops.begin(), loop);
    const std::size_t site = out.addSite(SiteKind::Loop);
    out.site(site).nesting = {out.callOrder, -static_cast<int>(out.index - loop->second)};
    out.site(site).isVolatile = onlyWaits(out, loop->second);
    out.put("add.u64 %kwb_iterations{0}, %kwb_iterations{0}, 1", number);
    // Reading the clock is slow, so only every 64th iteration does that, unless a hang is sought.
    out.put("and.b64 %kwb_x0, %kwb_iterations{}, {}", number,
            out.context.request.looksForHang ? 0 : 63);
    out.put("setp.eq.b64 %kwb_p, %kwb_x0, 0");
    out.putIf("%kwb_p", [&] {
        out.put("call (%kwb_w), kwb_loop, ({}, %kwb_iterations{})", site, number);
        out.put("setp.ne.b32 %kwb_p, %kwb_w, 0");
        out.put("@%kwb_p exit");
    });
}

} // namespace

std::optional<CheckSite::Kind> synchronisationByInstruction(const PtxStatement &statement)
{
    const std::string_view name = statement.name();
    if (statement.opcode.starts_with("bar.warp") || name == "shfl" || name == "vote" ||
        name == "match" || name == "redux")
        return SiteKind::WarpBarrier;
    if (name == "bar" || name == "barrier") {
        const bool isForWholeBlock =
            statement.has("red") || (statement.has("sync") && statement.operands.size() == 1);
        return isForWholeBlock ? SiteKind::Barrier : SiteKind::PartialBarrier;
    }
    if (name == "mbarrier")
        return SiteKind::PartialBarrier;
    if (statement.has("acquire") || statement.has("release") ||
        (statement.has("acq_rel") && name != "fence"))
        return SiteKind::Signal;
    return name == "membar" || name == "fence" ? std::optional(SiteKind::Fence) : std::nullopt;
}

void traceSynchronisation(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    if (out.context.copiedFunctions.contains(statement.callee))
        return;
    auto kind = out.callsLibrary() ? synchronisationByLibrary(statement.callee, out.context.module)
                                   : synchronisationByInstruction(statement);
    if (!kind)
        return;
    if (out.isLibraryCopy)
        kind = std::max(*kind, SiteKind::PartialBarrier);
    const SyncEvent event = kind == SiteKind::Barrier          ? SyncEvent::Barrier
                            : kind == SiteKind::PartialBarrier ? SyncEvent::PartialBarrier
                            : kind == SiteKind::WarpBarrier    ? SyncEvent::WarpBarrier
                                                               : SyncEvent::Other;
    out.put("@%kwb_watching call kwb_event, ({}, {})", out.siteOperand(out.addSite(*kind)),
            static_cast<int>(event));
}

void checkControl(CheckWriter &out)
{
    traceSynchronisation(out);
    checkLoop(out);
    const std::string_view name = out.statement().name();
    if (name != "exit" && !(name == "ret" && out.function.isKernel))
        return;
    out.put("@%kwb_watching call kwb_end");
    if (out.context.request.looksForHang)
        out.put("call kwb_leave_warp");
}

} // namespace kwb
