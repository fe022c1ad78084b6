#include "control/shrink/Searches.h"

namespace kwb {

void makeCaseEdits(Oracle &oracle, const std::vector<CaseEdit> &edits, Likeness likeness)
{
    const ShrinkCase base = oracle.best();
    std::vector<CaseEdit> made;
    makeMostEdits<CaseEdit>(edits, made, [&](const std::vector<CaseEdit> &all, std::size_t) {
        ShrinkCase candidate = base;
        for (const CaseEdit &edit : all)
            edit(candidate);
        // Edits only mark a launch as deleted, so that the other edits' indices stay right.
        std::erase_if(candidate.body().launches,
                      [](const LaunchSpec &launch) { return launch.kernel.text.empty(); });
        return oracle.accepts(std::move(candidate), likeness);
    });
}

void repeatWhileImproving(const Oracle &oracle, const std::function<void()> &round)
{
    for (std::int64_t before = -1; before != oracle.improvements();) {
        before = oracle.improvements();
        round();
    }
}

void lowerValue(std::int64_t lowest, std::int64_t current, int refinements,
                const std::function<bool(std::int64_t)> &works)
{
    std::int64_t failed = lowest - 1;
    const auto narrow = [&](std::int64_t value) { (works(value) ? current : failed) = value; };
    if (lowest < current)
        narrow(lowest);
    // Many faults need a size that is no multiple of the group's, so the remainder is kept.
    for (std::int64_t base = 4; base <= current / 2; base *= 4) {
        if (const std::int64_t value = base + current % base; value > failed)
            narrow(value);
    }
    for (; refinements > 0 && current - failed > 1; --refinements)
        narrow(failed + (current - failed) / 2);
}

} // namespace kwb
