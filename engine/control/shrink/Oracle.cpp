#include "control/shrink/Oracle.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "control/scenario/Validator.h"

#include <cmath>

namespace kwb {
namespace {

/// The first time limit for an instrument. The work-group that has the fault runs first, so this
/// is nearly always enough.
constexpr Milliseconds usualPassTime{3000};
/// An instrument runs an endless loop for all of its time.
constexpr Milliseconds hangPassTime{1200};
/// A smaller case must overrun the watchdog by this factor if the original does, so that it does
/// not end up at the very limit, where it would time out only sometimes.
constexpr double timeoutMargin = 1.5;
constexpr int mostRepeats = 30;
constexpr std::size_t mostKeptCases = 24;

std::optional<Finding> findingAt(const std::vector<Finding> &findings,
                                 const std::optional<Finding> &wanted)
{
    for (const Finding &each : findings) {
        if (wanted && isSameSite(each, *wanted))
            return each;
    }
    return std::nullopt;
}

bool shows(const Sighting &sighting, const ShrinkGoal &goal)
{
    return (!goal.symptom || sighting.symptom) && (!goal.fault || sighting.fault);
}

/// The runs after which a finding with this tally has shown with a probability of 95%.
int repeatsFor(const Tally &tally)
{
    if (tally.hits == tally.runs)
        return 1;
    const double missRate = 1 - static_cast<double>(tally.hits) / tally.runs;
    return std::clamp(static_cast<int>(std::ceil(std::log(0.05) / std::log(missRate))), 2,
                      mostRepeats);
}

} // namespace

Oracle::Oracle(Probe &probe, ShrinkStart start, std::optional<int> repeats)
    : m_probe(probe), m_goal(std::move(start.goal)), m_givenRepeats(repeats)
{
    for (const ShrinkCase &original : start.cases) {
        if (findInstruments(original) && calibrate(original))
            return;
    }
    throw InputError(
        "Nothing was shrunk: the {} showed once, but not when the run was repeated. If it is rare, "
        "ask for more runs.",
        m_goal.finding().kind)
        .withRemedies({chooseOption("repeats", "K")});
}

Sighting Oracle::observe(const ShrinkCase &observed, const ShrinkGoal &goal, const Screen &screen)
{
    const Plan plan = observed.planFor(m_probe.device());
    Sighting sighting;
    Examining examining = m_examining;
    const auto runPlainly = [&] {
        PlainRun run = goal.hasSymptom(differenceKind) ? m_probe.compare(observed)
                                                       : m_probe.run(plan, m_patience);
        sighting.symptom = findingAt(run.findings, goal.symptom);
        sighting.expected = std::move(run.expected);
        examining.hungGroup = run.hungGroup;
    };
    // An instrument is much quicker than a driver's compiler, so it goes first. But it looks for an
    // endless loop only in a work-group that has timed out.
    const bool hangs = goal.hasSymptom(nameOf(Status::Timeout));
    if (hangs)
        runPlainly();
    if (!examining.instruments.empty() && (!hangs || sighting.symptom))
        sighting.faults = m_probe.examine(plan, examining);
    sighting.fault = findingAt(sighting.faults.findings, goal.fault);
    if (goal.symptom && !hangs && (!screen || screen(sighting)))
        runPlainly();
    return sighting;
}

/// An instrument that knows source lines always runs, since it also shows that an edit has made no
/// new fault. Of the lists of instruments, the first that is enough is the cheapest.
bool Oracle::findInstruments(const ShrinkCase &original)
{
    using enum Instrument;
    using Lists = std::vector<std::vector<Instrument>>;
    const Lists lists = m_probe.device().api == Api::Cuda
                            ? Lists{{PtxChecks}, {PtxChecks, Patterns}, {PtxChecks, Sanitizer}}
                            : Lists{{Oclgrind}, {SourceChecks}, {Oclgrind, Patterns}};
    const bool hangs = m_goal.hasSymptom(nameOf(Status::Timeout));
    m_examining = {lists[0], hangs ? hangPassTime : usualPassTime, {}, m_goal.fault};
    if (const Finding &finding = m_goal.fault ? *m_goal.fault : *m_goal.symptom; finding.step)
        m_examining.symptoms.push_back({.step = finding.step});
    const std::string nonFinite(nameOf(Status::NonFiniteOutput));
    if (const auto symptom = std::ranges::find(m_goal.known, nonFinite, &Finding::kind);
        symptom != m_goal.known.end())
        m_examining.symptoms.push_back(*symptom);

    const Examining first = m_examining;
    for (const Milliseconds time : {first.time, m_probe.setup().budget.time}) {
        for (const std::vector<Instrument> &instruments : lists) {
            m_examining.time = time;
            m_examining.instruments = instruments;
            const Sighting seen = observe(original, m_goal, [](const Sighting &) { return false; });
            if (m_goal.fault ? seen.fault.has_value() : seen.faults.wereSought)
                return true;
            if (m_goal.isInBuild())
                break;
        }
        if (!m_goal.fault)
            break;
    }
    m_examining = first;
    if (!m_goal.fault)
        m_examining.instruments.clear();
    if (m_goal.symptom)
        m_goal.fault.reset();
    return m_goal.symptom.has_value();
}

bool Oracle::calibrate(const ShrinkCase &original)
{
    const bool hangs = m_goal.hasSymptom(nameOf(Status::Timeout));
    if (hangs) {
        m_patience = timeoutMargin;
        m_patience = observe(original, m_goal).symptom ? timeoutMargin : 1;
    }
    // Instruments and compilers repeat themselves, but a kernel's threads may not.
    const int fewestRuns = hangs ? 1 : !m_goal.symptom || m_goal.isInBuild() ? 2 : 5;
    const int mostRuns = std::max(m_givenRepeats.value_or(0), mostRepeats);
    constexpr int enoughHits = 4;
    std::optional<Sighting> first;
    Tally &tally = m_originalTally = {};
    while (tally.runs < fewestRuns ||
           (tally.hits < tally.runs && tally.hits < enoughHits && tally.runs < mostRuns)) {
        ++tally.runs;
        const Sighting sighting = observe(original, m_goal);
        append(m_goal.known, sighting.faults.findings);
        if (!shows(sighting, m_goal))
            continue;
        ++tally.hits;
        first = first.value_or(sighting);
        if (m_goal.symptom)
            m_steadySymptom.restrictTo(*first->symptom, *sighting.symptom);
        if (m_goal.fault && !(first->faults.areComplete && sighting.faults.areComplete))
            first->fault->count = sighting.fault->count;
        if (m_goal.fault)
            m_steadyFault.restrictTo(*first->fault, *sighting.fault);
    }
    if (!first)
        return false;
    if (hangs) // Where a loop is interrupted is a matter of chance.
        m_steadyFault = {MessageMatch::None, false, false};
    m_goal.isUnchecked = !first->faults.wereSought && !m_goal.isInBuild();
    m_repeats = m_givenRepeats.value_or(repeatsFor(tally));
    m_withOriginalSource = *first;
    accept(original, std::move(*first));
    return true;
}

bool Oracle::hasSameFaults(const Sighting &before, const Sighting &after, Likeness likeness) const
{
    if ((before.faults.wereSought && !after.faults.wereSought) ||
        (before.faults.areComplete && !after.faults.areComplete))
        return false;
    const bool hasNewFault =
        std::ranges::any_of(after.faults.findings, [this](const Finding &each) {
            // Any case that has lost code or work-items leaves outputs unwritten.
            return each.kind != nameOf(Fault::UnwrittenOutput) && !findingAt(m_goal.known, each);
        });
    return !hasNewFault &&
           (!m_goal.fault ||
            (after.fault && isSameFinding(*before.fault, *after.fault, likeness, m_steadyFault,
                                          before.faults.areComplete)));
}

Oracle::Answer Oracle::judge(const ShrinkCase &candidate, const Sighting &before, Likeness likeness,
                             Sighting &after)
{
    const Screen screen = [&](const Sighting &sighting) {
        return hasSameFaults(before, sighting, likeness);
    };
    // A finding that comes only sometimes must show twice, or it would grow ever rarer.
    int hitsNeeded = m_originalTally.hits < m_originalTally.runs ? 2 : 1;
    for (int misses = 0; misses < m_repeats;) {
        after = observe(candidate, m_goal, screen);
        const bool hasTimedOut = after.symptom || !m_goal.hasSymptom(nameOf(Status::Timeout));
        const bool lacksFault = m_goal.fault && !after.fault;
        if (hasTimedOut && !screen(after) && !(lacksFault && !m_goal.symptom))
            return Answer::Rejected;
        if (!shows(after, m_goal)) {
            ++misses;
            continue;
        }
        if (m_goal.symptom &&
            !isSameFinding(*before.symptom, *after.symptom, likeness, m_steadySymptom, true))
            return Answer::Rejected;
        if (--hitsNeeded == 0)
            return Answer::Accepted;
        misses = 0;
    }
    return m_goal.symptom ? Answer::Lost : Answer::Rejected;
}

Oracle::Answer Oracle::test(ShrinkCase candidate, Likeness likeness)
{
    const std::string identity = candidate.identity();
    if (identity == best().identity())
        return Answer::Accepted;
    const std::size_t hash =
        std::hash<std::string>()(identity) + static_cast<std::size_t>(likeness);
    if (m_rejected.contains(hash))
        return Answer::Rejected;
    try {
        validate(candidate.scenario);
        for (const Device &device : m_probe.setup().devices)
            candidate.planFor(device);
    } catch (const InputError &) {
        return Answer::Rejected;
    }
    // A file of expected values is right at another size only for elements that keep their value.
    if (contains(candidate.scenario.checks, Reference::File, &CheckSpec::reference))
        likeness = std::max(likeness, Likeness::SameEvent);

    ++m_candidatesRun;
    Sighting after;
    Answer answer = judge(candidate, sighting(), likeness, after);
    const std::string &originalText = m_accepted[0].shrunk.source().text;
    Sighting withOriginal = candidate.source().text == originalText ? after : m_withOriginalSource;
    if (answer == Answer::Accepted && likeness == Likeness::Similar &&
        candidate.source().text != originalText) {
        ShrinkCase control = candidate;
        control.source().text = originalText;
        answer = judge(control, m_withOriginalSource, likeness, withOriginal);
    }
    if (answer != Answer::Accepted) {
        m_rejected.insert(hash);
        return answer;
    }
    m_withOriginalSource = std::move(withOriginal);
    accept(std::move(candidate), std::move(after));
    return answer;
}

void Oracle::accept(ShrinkCase candidate, Sighting sighting)
{
    m_examining.focus = sighting.fault;
    if (sighting.fault && sighting.fault->step && !m_examining.symptoms.empty())
        m_examining.symptoms[0].step = sighting.fault->step;
    // A candidate that takes far longer than the best case has a loop that does not end.
    if (sighting.faults.areComplete)
        m_examining.time = std::max(usualPassTime, 3 * sighting.faults.longestPass);
    if (!m_accepted.empty())
        m_accepted.back().sighting.expected.clear();
    // Each case may hold data files of its own, so the earlier ones are thinned out.
    if (m_accepted.size() == mostKeptCases) {
        for (std::ptrdiff_t i = 1; i < std::ssize(m_accepted) / 2; ++i)
            m_accepted.erase(m_accepted.begin() + i);
    }
    ++m_improvements;
    m_accepted.push_back({std::move(candidate), std::move(sighting)});
    m_bestSize = CaseSize::of(best(), plan());
}

Tally Oracle::confirm(const ShrinkCase &finished, const ShrinkGoal &moved, Sighting &sighting)
{
    m_patience = 1;
    if (!moved.symptom) {
        // A diagnosis goes no further than a plain run that the device refuses.
        for (const Finding &finding : m_probe.run(finished.planFor(m_probe.device())).findings) {
            if (finding.kind == nameOf(Status::BuildError) ||
                finding.kind == nameOf(Status::LaunchError))
                return {0, 1};
        }
    }
    Tally tally;
    const int runs = m_repeats > 1 ? 2 * m_repeats : 1;
    for (; tally.runs < runs; ++tally.runs) {
        if (Sighting seen = observe(finished, moved); shows(seen, moved)) {
            ++tally.hits;
            sighting = std::move(seen);
        }
    }
    return tally;
}

} // namespace kwb
