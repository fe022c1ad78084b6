#include "worker/profile/LineCounts.h"

namespace kwb {
namespace {

constexpr std::int64_t allRegisterBytes = std::int64_t{255} * 4;

/// A block's counts, with the issues estimated from the sample if the device has no warps to count.
/// There are no issues if the sample missed the block.
BlockCount withIssues(const BlockCount &exact, const BlockCount &sampled)
{
    if (exact.issues > 0 || sampled.lanes == 0)
        return exact;
    const double scale = exact.lanes / sampled.lanes;
    return {exact.lanes, sampled.issues * scale, sampled.scatteredIssues * scale};
}

void addPiece(LineCounts &line, const Effort &effort, const BlockCount &block)
{
    const auto times = [](std::int64_t each, double count) {
        return static_cast<double>(each) * count;
    };
    const double issues = block.issues > 0 ? block.issues : block.lanes / warpLanes;
    line.issues += times(effort.instructions, issues);
    line.warpRuns = std::max(line.warpRuns, issues);
    if (block.issues > 0) {
        // A line such as `int sum = 0;` has lanes, although it takes no instruction of its own.
        const double weight = std::max(static_cast<double>(effort.instructions), 1e-6);
        line.knownIssues += weight * block.issues;
        line.activeLanes += weight * block.lanes;
        line.scatteredIssues += weight * block.scatteredIssues;
    }
    line.integerOperations += times(effort.integerOperations, block.lanes);
    line.flops += times(effort.flops, block.lanes);
    line.doubleFlops += times(effort.doubleFlops, block.lanes);
    line.matrixFlops += times(effort.matrixFlops, block.lanes);
    line.doubleIssues += times(effort.doubleInstructions, issues);
    line.conversionIssues += times(effort.doubleConversions, issues);
}

/// Among many sectors, the one that a sample meets most often owes much of that to chance. Three
/// standard deviations are taken off, so that chance alone shows no contention.
double busiestSector(const SectorUpdates &updates, double scale)
{
    std::int64_t most = 0;
    for (const auto &[sector, count] : updates)
        most = std::max(most, count);
    const auto seen = static_cast<double>(most);
    return scale > 1 ? std::max(0.0, seen - 3 * std::sqrt(seen)) * scale : seen;
}

void addBytes(LineCounts &line, const AccessSite &site, MemorySpace space, double lanes)
{
    const double bytes = lanes * site.usedBytes * site.lanes / warpLanes;
    if (space == MemorySpace::Local) {
        line.localBytes += bytes;
    } else if (space == MemorySpace::Private) {
        line.privateSectors += bytes / sectorBytes;
    } else {
        line.loadedBytes += site.kind != AccessSite::Kind::Store ? bytes : 0;
        line.storedBytes += site.kind != AccessSite::Kind::Load ? bytes : 0;
    }
}

void addSite(LineCounts &line, const AccessSite &site, double lanes, const Sample::Site &seen)
{
    double seenLanes = 0;
    for (const AccessCost &cost : seen.costs)
        seenLanes += cost.lanes;
    line.isEstimate = line.isEstimate || (site.hasAddresses() && seenLanes != lanes);
    if (seenLanes == 0) {
        line.lacksLocalSample = line.lacksLocalSample || site.space == MemorySpace::Local;
        return addBytes(line, site, site.space, lanes);
    }
    const double scale = lanes / seenLanes;
    // What a generic pointer reaches of private memory may well be in registers.
    for (const MemorySpace space : {MemorySpace::Global, MemorySpace::Local})
        addBytes(line, site, space, seen.costs[static_cast<int>(space)].lanes * scale);
    const bool isAtomic = site.kind == AccessSite::Kind::Atomic;
    const AccessCost &global = seen.costs[static_cast<int>(MemorySpace::Global)];
    const AccessCost &local = seen.costs[static_cast<int>(MemorySpace::Local)];
    (isAtomic ? line.globalAtomics : line.global).add(global, scale);
    (isAtomic ? line.localAtomics : line.local).add(local, scale);
    // An access of few sectors costs no more than a full, coalesced one, however few lanes share
    // it.
    if (!isAtomic && global.neededUnits <= 0.6 * global.units && global.units > 5 * global.accesses)
        line.poorGlobal.add(global, scale);
    if (local.units > 1.4 * local.neededUnits)
        line.poorLocal.add(local, scale);
    line.busiestSectorUpdates += busiestSector(seen.updates, scale);
}

double hundredths(double value)
{
    return std::round(100 * value) / 100;
}

} // namespace

void LineCounts::add(const LineCounts &other)
{
    using L = LineCounts;
    for (const auto member :
         {&L::executions, &L::issues, &L::knownIssues, &L::activeLanes, &L::scatteredIssues,
          &L::warpRuns, &L::integerOperations, &L::flops, &L::doubleFlops, &L::matrixFlops,
          &L::doubleIssues, &L::conversionIssues, &L::loadedBytes, &L::storedBytes, &L::localBytes,
          &L::privateSectors, &L::busiestSectorUpdates})
        this->*member += other.*member;
    for (const auto member : {&L::global, &L::globalAtomics, &L::local, &L::localAtomics,
                              &L::poorGlobal, &L::poorLocal})
        (this->*member).add(other.*member);
    lacksLocalSample = lacksLocalSample || other.lacksLocalSample;
    isEstimate = isEstimate || other.isEstimate;
}

CountsByLine countsByLine(const CodeMap &code, const std::vector<BlockCount> &blocks,
                          const Sample &sample, std::int64_t privateBytes)
{
    CountsByLine lines;
    std::map<std::pair<SourceLocation, int>, double> runsOfCopies;
    for (const CodePiece &piece : code.pieces) {
        const BlockCount block = withIssues(blocks[piece.block], sample.blocks[piece.block]);
        if (block.lanes == 0)
            continue;
        LineCounts &line = lines[piece.place];
        addPiece(line, piece.effort, block);
        line.isEstimate = line.isEstimate ||
                          (!code.hasRealWarps && sample.blocks[piece.block].lanes != block.lanes);
        if (piece.copy != CodePiece::noCopy) {
            double &runs = runsOfCopies[{piece.place, piece.copy}];
            runs = std::max(runs, block.lanes);
        }
    }
    for (const auto &[copy, runs] : runsOfCopies)
        lines[copy.first].executions += runs;
    for (std::size_t i = 0; i < code.sites.size(); ++i) {
        const AccessSite &site = code.sites[i];
        const bool isInRegisters =
            site.arrayBytes > privateBytes && site.arrayBytes <= allRegisterBytes;
        if (blocks[site.block].lanes > 0 && !isInRegisters)
            addSite(lines[site.place], site, blocks[site.block].lanes, sample.sites[i]);
    }
    return lines;
}

LineProfile profileOf(const SourceLocation &place, const LineCounts &counts, double allIssues)
{
    LineProfile line{place.file, place.line, "", std::llround(counts.executions),
                     hundredths(100 * counts.issues / std::max(allIssues, 1e-9))};
    if (counts.knownIssues > 0)
        line.activeLanesPercent = hundredths(100 * counts.activeShare());
    AccessCost global = counts.global;
    global.add(counts.globalAtomics);
    if (global.units > 0) {
        line.coalescingPercent = hundredths(100 * global.neededUnits / global.units);
        line.sectors = std::llround(global.units);
    }
    AccessCost local = counts.local;
    local.add(counts.localAtomics);
    if (local.units > 0) {
        line.bankWays = hundredths(local.units / local.neededUnits);
        line.localPasses = std::llround(local.units);
    }
    if (local.units > 0 || !counts.lacksLocalSample)
        line.bankConflicts = std::llround(local.excess());
    line.globalBytes = std::llround(counts.loadedBytes + counts.storedBytes);
    line.flops = std::llround(counts.flops + counts.matrixFlops);
    return line;
}

} // namespace kwb
