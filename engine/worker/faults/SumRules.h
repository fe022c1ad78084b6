#pragma once

// The rules that decide whether a floating-point running sum has stopped growing. NVRTC also
// compiles this file for the checks that run on a GPU, so it must not include any header.

namespace kwb {

/// A statement is reported only if more than this share of its additions stall. Terms that are tiny
/// by chance stall the sums of a few work-items, which is harmless.
constexpr double minStallShare = 0.02;

/// The recent terms of one running sum. A term is lost if rounding leaves the sum unchanged.
struct SumHistory {
    /// A sum must lose at least this many terms in a row to count as stalled.
    static constexpr int minLostTerms = 8;
    /// Lost terms are of similar size if none is more than this many times their mean.
    static constexpr double maxSpread = 5;
    /// Lost terms are harmless if the terms have shrunk gradually, as in a Taylor series. That is
    /// assumed if two earlier terms were over this many times the mean of the lost terms, while the
    /// last term that changed the sum was already below that limit.
    static constexpr double seriesDecay = 100;

    double largest = 0; ///< the largest magnitude of any term
    double secondLargest = 0;
    double lastKept = 0; ///< the size of the last term that changed the sum
    // These describe the terms that were lost since the sum last changed.
    double lostCount = 0;
    double lostTotal = 0;
    double largestLost = 0;

    /// Records a term, and returns whether the sum has stalled. `mayConverge` says that the terms
    /// depend on the sum.
    constexpr bool add(double term, bool isLost, double unitInLastPlace, bool mayConverge)
    {
        const double size = term < 0 ? -term : term;
        if (size > secondLargest)
            secondLargest = size < largest ? size : largest;
        largest = size > largest ? size : largest;
        if (!isLost) {
            *this = {largest, secondLargest, size};
            return false;
        }
        lostTotal += term;
        largestLost = size > largestLost ? size : largestLost;
        const double total = lostTotal < 0 ? -lostTotal : lostTotal;
        const double mean = total / ++lostCount;
        const bool isDecaying =
            secondLargest > seriesDecay * mean && (mayConverge || lastKept <= seriesDecay * mean);
        return lostCount >= minLostTerms && total >= unitInLastPlace &&
               largestLost <= maxSpread * mean && !isDecaying;
    }
};

} // namespace kwb
