#pragma once

#include "common/model/Lists.h"
#include "control/shrink/Oracle.h"

#include <span>

// The searches that all reducers use. Each try may cost a build, so they try boldly first.

namespace kwb {

/// Makes as many of the edits as can be made, by delta debugging: all at once, and failing that
/// each half in turn. The later half goes first, since code is used after it is defined. `works`
/// gets the edits made so far followed by the new ones, and the number of new ones.
template <class Edit, class Works>
void makeMostEdits(std::span<const Edit> edits, std::vector<Edit> &made, const Works &works)
{
    if (edits.empty())
        return;
    std::vector<Edit> all = made;
    all.insert(all.end(), edits.begin(), edits.end());
    if (works(all, edits.size())) {
        made = std::move(all);
    } else if (edits.size() > 1) {
        const std::size_t part = edits.size() <= 4 ? 1 : (edits.size() + 1) / 2;
        for (; !edits.empty(); edits = edits.first(edits.size() - std::min(part, edits.size())))
            makeMostEdits(edits.last(std::min(part, edits.size())), made, works);
    }
}

using CaseEdit = std::function<void(ShrinkCase &)>;

/// Makes as many of the edits to the best case as keep its finding.
void makeCaseEdits(Oracle &oracle, const std::vector<CaseEdit> &edits, Likeness likeness);

/// Calls `round` until it leaves the best case as it is.
void repeatWhileImproving(const Oracle &oracle, const std::function<void()> &round);

/// Looks for a value from `lowest` up to, but not including, `current` that `works`. The values
/// that it accepts fall. After the order of magnitude is known, it bisects `refinements` times.
void lowerValue(std::int64_t lowest, std::int64_t current, int refinements,
                const std::function<bool(std::int64_t)> &works);

} // namespace kwb
