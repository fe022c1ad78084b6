#include "control/shrink/SourceReducer.h"

#include "common/model/CodeText.h"
#include "common/syntax/Parser.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/Resolver.h"
#include "control/shrink/Hazards.h"
#include "control/shrink/LexicalEdits.h"
#include "control/shrink/Searches.h"
#include "control/shrink/TreeEdits.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Describes an edit in a way that stays the same while other lines change.
std::string editKey(const ParsedSource &source, const SourceEdit &edit)
{
    const std::string &text = source.tree().text;
    std::string key;
    for (const Cut &cut : edit.cuts)
        key += fmt::format("{} {} {}\n",
                           std::count(text.begin(), text.begin() + cut.range.begin, '\n'),
                           textIn(text, cut.range), cut.text);
    if (edit.variable != noNode)
        key += fmt::format("{} {} {}", source[edit.variable].line, source[edit.variable].name,
                           source[edit.substitute].name);
    return key;
}

/// The order in which edits are tried, so that most of a batch work together.
enum class Rank {
    Unrelated, ///< the finding's line does not depend on the code
    Feeding,   ///< it does
    Barrier,   ///< can go only after the accesses that it separates
    Output,    ///< the code holds KeptCode::lastOutput()
    OwnLine    ///< may change nothing that the finding's message says
};

Rank rankOf(const SourceEdit &edit, const ParsedSource &source, const KeptCode &kept,
            NodeId lastOutput)
{
    const TextRange range = edit.cuts.empty() ? TextRange() : edit.cuts[0].range;
    if (kept.touchesFinding(edit))
        return Rank::OwnLine;
    if (lastOutput != noNode && range.contains(source[lastOutput].range))
        return Rank::Output;
    if (kept.feedsFinding(range))
        return Rank::Feeding;
    return source.synchronises(range) ? Rank::Barrier : Rank::Unrelated;
}

/// A scenario may not set a variable that the source has lost.
void deleteLostVariables(ShrinkCase &shrunk)
{
    std::erase_if(shrunk.body().buffers, [&](const BufferSpec &buffer) {
        const std::vector<Word> words = wordsOf(buffer.variable.text);
        return !words.empty() &&
               findToken(shrunk.source().text, words.back().text) == std::string::npos;
    });
}

void deleteArguments(Scenario &scenario, const std::vector<SourceEdit> &edits)
{
    for (LaunchSpec *launch : scenario.allLaunches()) {
        const std::vector<std::size_t> positions = parameterPositionsOf(launch->arguments);
        for (std::size_t i = positions.size(); i-- > 0;) {
            if (std::ranges::any_of(edits, [&](const SourceEdit &edit) {
                    return !edit.kernel.empty() && edit.position == positions[i] &&
                           findToken(launch->kernel.text, edit.kernel) != std::string::npos;
                }))
                launch->arguments.erase(launch->arguments.begin() + static_cast<std::ptrdiff_t>(i));
        }
    }
}

} // namespace

Program SourceReducer::programOf(const ShrinkCase &shrunk) const
{
    return resolveProgram(shrunk.scenario, shrunk.source(), m_oracle.probe().device(), shrunk.n);
}

std::vector<std::string> SourceReducer::kernelWords() const
{
    Scenario scenario = m_oracle.best().scenario;
    std::vector<std::string> names =
        mapped(scenario.checks, [](const CheckSpec &check) { return check.kernel.text; });
    for (const LaunchSpec *launch : scenario.allLaunches())
        names.push_back(launch->kernel.text);
    std::vector<std::string> words;
    for (const std::string &name : names) {
        for (const Word &word : wordsOf(name))
            words.emplace_back(word.text);
    }
    return words;
}

std::shared_ptr<const ParsedSource> SourceReducer::parsedBest()
{
    const ShrinkCase &best = m_oracle.best();
    try {
        if (!m_parsed || m_parsed->tree().text != best.source().text)
            m_parsed = std::make_shared<ParsedSource>(programOf(best), best.source().api);
        m_whyLimited.clear();
    } catch (const SourceDeclined &error) {
        m_parsed.reset();
        m_whyLimited = error.what();
    }
    return m_parsed;
}

void SourceReducer::makeLexicalEdits(
    const std::function<std::vector<SourceEdit>(const Program &)> &propose)
{
    const ShrinkCase base = m_oracle.best();
    const std::vector<SourceEdit> edits = propose(programOf(base));
    std::vector<SourceEdit> made;
    makeMostEdits<SourceEdit>(edits, made, [&](const std::vector<SourceEdit> &all, std::size_t) {
        std::vector<Cut> cuts;
        for (const SourceEdit &edit : all)
            append(cuts, edit.cuts);
        ShrinkCase candidate = base;
        candidate.source().text = withCuts(base.source().text, std::move(cuts));
        return m_oracle.accepts(std::move(candidate), Likeness::Identical);
    });
}

bool SourceReducer::makeTreeEdits(const Proposal &propose)
{
    const std::shared_ptr<const ParsedSource> base = parsedBest();
    if (!base)
        return false;
    const KeptCode kept(*base, m_oracle.best().source().file.text, m_oracle.goal(), kernelWords());
    std::vector<SourceEdit> edits = propose(*base, kept);
    const bool hasAny = !edits.empty();
    std::erase_if(edits, [&](const SourceEdit &edit) {
        return !kept.allows(edit) || m_failedEdits.contains(editKey(*base, edit));
    });
    tryTreeEdits(*base, kept, edits);
    return hasAny;
}

void SourceReducer::tryTreeEdits(const ParsedSource &base, const KeptCode &kept,
                                 const std::vector<SourceEdit> &edits)
{
    const ShrinkCase parent = m_oracle.best();
    const ShrinkGoal &goal = m_oracle.goal();
    const std::vector<std::string> kernels = kernelWords();
    const std::set<std::string> hazards = hazardsOf(base, kept, goal);
    Likeness likeness = Likeness::SameEvent;
    const auto works = [&](const std::vector<SourceEdit> &all, std::size_t added) {
        ShrinkCase candidate = parent;
        std::string &text = candidate.source().text = base.edited(all, kept.ranges());
        if (std::ranges::any_of(all, &SourceEdit::deletesListItems))
            text = withoutTrailingCommas(text);
        deleteArguments(candidate.scenario, all);
        deleteLostVariables(candidate);
        if (text == m_oracle.best().source().text)
            return true;
        m_oracle.probe().stayResponsive();
        std::shared_ptr<const ParsedSource> parsed;
        try {
            parsed = std::make_shared<ParsedSource>(programOf(candidate), parent.source().api);
        } catch (const SourceDeclined &) {
            return false;
        }
        // Clang gives no warnings about values while there are errors, so those are not new.
        std::set<std::string> found =
            hazardsOf(*parsed, KeptCode(*parsed, parent.source().file.text, goal, kernels), goal);
        for (const std::string &warning : parsed->tree().warnings)
            found.erase(base.tree().errors.empty() ? "" : warning);
        if (!std::ranges::includes(hazards, found))
            return false;
        const Oracle::Answer answer = m_oracle.test(std::move(candidate), likeness);
        if (answer == Oracle::Answer::Accepted)
            m_parsed = parsed;
        if (answer == Oracle::Answer::Lost && added == 1)
            m_failedEdits.insert(editKey(base, all.back()));
        return answer == Oracle::Answer::Accepted;
    };
    const NodeId lastOutput = kept.lastOutput();
    std::vector<SourceEdit> made;
    for (const Rank rank :
         {Rank::Unrelated, Rank::Feeding, Rank::Barrier, Rank::Output, Rank::OwnLine}) {
        likeness = rank == Rank::OwnLine ? Likeness::Identical : Likeness::SameEvent;
        const auto hasRank = [&](const SourceEdit &edit) {
            return rankOf(edit, base, kept, lastOutput) == rank;
        };
        makeMostEdits<SourceEdit>(filtered(edits, hasRank), made, works);
    }
}

void SourceReducer::dropUnreachable()
{
    if (!m_oracle.best().hasEditableSource())
        return;
    const Device &device = m_oracle.probe().device();
    std::vector<std::string> roots = kernelWords();
    for (const Binding &define : m_oracle.best().body().defines) {
        for (const Word &word : wordsOf(define.value.text))
            roots.emplace_back(word.text);
    }
    makeLexicalEdits([&](const Program &program) { return conditionalEdits(program, device); });
    for (const BufferSpec &buffer : m_oracle.best().body().buffers) {
        for (const Word &word : wordsOf(buffer.variable.text))
            roots.emplace_back(word.text);
    }
    makeLexicalEdits(
        [&](const Program &program) { return unreachableEdits(program, device, roots); });
    repeatWhileImproving(m_oracle, [&] {
        makeLexicalEdits(
            [&](const Program &program) { return directiveEdits(program.text, roots); });
    });
}

void SourceReducer::deleteStatements()
{
    makeTreeEdits([](const ParsedSource &source, auto &) { return unusedEdits(source); });
    // A depth may have nothing to delete although the next has, if it has only declarations.
    for (int depth = 0, emptyDepths = 0; emptyDepths < 2; ++depth) {
        const bool hasAny =
            makeTreeEdits([depth](const ParsedSource &source, const KeptCode &kept) {
                return statementEdits(source, kept, depth);
            });
        emptyDepths = hasAny ? 0 : emptyDepths + 1;
    }
}

void SourceReducer::simplifyExpressions()
{
    makeTreeEdits([](const ParsedSource &source, auto &) { return joiningEdits(source); });
    for (const auto propose : {unwrappingEdits, substitutionEdits}) {
        for (int choice = 0; choice < editChoices; ++choice)
            makeTreeEdits(
                [=](const ParsedSource &source, auto &) { return propose(source, choice); });
    }
    makeTreeEdits([](const ParsedSource &source, auto &) { return literalEdits(source); });
    for (int choice = 0; choice < editChoices; ++choice)
        makeTreeEdits(
            [=](const ParsedSource &source, auto &) { return operandEdits(source, choice); });
    makeTreeEdits([this](const ParsedSource &source, auto &) {
        return parameterEdits(source, kernelWords(), false);
    });
}

void SourceReducer::reduceCode()
{
    if (!m_oracle.best().hasEditableSource())
        return;
    repeatWhileImproving(m_oracle, [this] {
        deleteStatements();
        simplifyExpressions();
        dropUnreachable();
        repeatWhileImproving(m_oracle, [this] {
            makeLexicalEdits([](const Program &program) { return expansionEdits(program.text); });
        });
        makeTreeEdits([](const ParsedSource &source, auto &) { return tidyingEdits(source); });
    });
}

void SourceReducer::dropKernelParameters()
{
    if (!m_oracle.best().hasEditableSource())
        return;
    makeTreeEdits([this](const ParsedSource &source, auto &) {
        return parameterEdits(source, kernelWords(), true);
    });
    dropUnreachable();
}

} // namespace kwb
