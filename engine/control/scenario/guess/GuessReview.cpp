#include "control/scenario/guess/GuessReview.h"

#include "common/model/CodeText.h"
#include "common/model/Diagnosis.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/VariableSpecs.h"
#include "control/scenario/guess/Estimate.h"
#include "control/scenario/guess/FlatSignature.h"
#include "control/scenario/guess/Roles.h"

#include <algorithm>

namespace kwb {
namespace {

/// Whether this kind of fault tends to appear only at large sizes, so that a smaller size argument
/// would hide a real fault. An empty `fault` stands for a failed run, such as a crash.
bool needsLargeSize(std::optional<Fault> fault)
{
    return fault == Fault::Misaligned || fault == Fault::UnwrittenOutput ||
           fault == Fault::IntegerOverflow || fault == Fault::BarrierDivergence ||
           fault >= Fault::FpUnderflow || !fault;
}

} // namespace

bool usesGuesses(const Scenario &scenario)
{
    const std::vector<LaunchSpec> &launches = scenario.body.launches;
    return launches.size() == 1 && launches[0].guessedFrom &&
           namesOf(launches[0].guessedFrom->parameters) == namesOf(launches[0].arguments) &&
           std::ranges::all_of(scenario.sources, [](const SourceSpec &source) {
               return source.overrides.launches.empty() && source.overrides.buffers.empty();
           });
}

GuessReview::GuessReview(const Scenario &scenario, const Device &device, std::int64_t n)
    : m_scenario(scenario), m_device(device), m_plan(resolve(scenario, device, n, Members::Apart)),
      m_signature(*launch().guessedFrom), m_argumentTexts(launch().arguments),
      m_arguments(m_plan.launches[0].arguments)
{
    addVariablesAsArguments();
    UsageAssumptions assumptions{.group = m_plan.launches[0].local};
    for (const Parameter &each : parameters()) {
        const std::string &text = argumentText(each.name).text;
        const std::vector<Number> &values = argumentOf(each.name).values;
        if (each.kind == ParameterKind::Value && !values.empty())
            assumptions.values[each.name] = findToken(text, "n") != text.npos
                                                ? Magnitude{1, 1}
                                                : Magnitude{0, std::abs(toDouble(values[0]))};
    }
    const Outline outline(m_plan.program, device.api, device.computeCapability);
    m_usage = usageOf(outline, m_signature, assumptions);

    if (!launch().guessedFrom->sketch.empty())
        m_plan.program.text = launch().guessedFrom->sketch;
    const std::string &text = m_plan.program.text;
    std::pair<std::string, std::int64_t> place{m_plan.program.fileName, 1};
    for (const std::string_view line : linesOf(text)) {
        const std::size_t begin = line.data() - text.data();
        m_lines.emplace(place, std::pair(begin, begin + line.size()));
        ++place.second;
        if (line.starts_with("#line ")) {
            const auto [file, number] = originalLocation(line, 2);
            place = {file.empty() ? place.first : file, number};
        }
    }
}

const UserText &GuessReview::argumentText(const std::string &parameter) const
{
    return findNamed(m_argumentTexts, parameter)->value;
}

const Argument &GuessReview::argumentOf(const std::string &parameter) const
{
    return m_arguments.at(findNamed(parameters(), parameter) - parameters().data());
}

const BufferSpec *GuessReview::bufferOf(const std::string &parameter) const
{
    return argumentOf(parameter).kind == ArgumentKind::Buffer
               ? findNamed(m_scenario.body.buffers, argumentOf(parameter).buffer)
               : nullptr;
}

const Parameter *GuessReview::parameterFor(const Finding &finding) const
{
    for (const Parameter &each : parameters()) {
        const BufferSpec *buffer = bufferOf(each.name);
        // An array variable's size is no guess.
        if (each.kind != ParameterKind::Value &&
            !(buffer && isVariable(*buffer) && !buffer->image) &&
            (buffer ? buffer->name : each.name) == finding.buffer)
            return &each;
    }
    return nullptr;
}

StatementInputs GuessReview::inputsOf(const Finding &finding) const
{
    const auto [first, last] = m_lines.equal_range({finding.file, finding.line.value_or(0)});
    for (auto line = first; line != last; ++line) {
        if (auto inputs = m_usage.inputsBetween(line->second.first, line->second.second))
            return std::move(*inputs);
    }
    return m_usage.inputsBetween(0, m_plan.program.text.size()).value_or(StatementInputs());
}

NameSet GuessReview::localMemoryAt(const Finding &finding) const
{
    NameSet arrays;
    for (const auto &[name, index] : inputsOf(finding).indices) {
        const Parameter *parameter = findNamed(parameters(), name);
        if (parameter ? parameter->kind == ParameterKind::LocalMemory
                      : m_usage.localArrays.contains(name))
            arrays.insert(name);
    }
    return arrays;
}

bool GuessReview::statesSize(const std::string &parameter) const
{
    const Argument &argument = argumentOf(parameter);
    return argument.kind == ArgumentKind::Value && contains(argument.values, Number(m_plan.n)) &&
           (m_usage.has(parameter, Use::Guard) || m_usage.has(parameter, Use::LoopBound) ||
            isNamedLikePitch(parameter) || isNamedLikeMainSize(parameter));
}

bool GuessReview::groupMatchesArray() const
{
    return std::ranges::any_of(m_usage.localArrays, [&](const auto &array) {
        const auto &[name, sides] = array;
        const auto reach = m_usage.reach.find(name);
        return sides.size() == 1 && sides[0] == volume(m_plan.launches[0].local) &&
               (reach == m_usage.reach.end() ||
                reach->second.factor < 1.75 * static_cast<double>(sides[0]));
    });
}

bool GuessReview::mayComeFromGroupShape(const Finding &finding, bool groupsWereWrong) const
{
    if ((!launch().local.empty() && !launch().local[0].guessed) || groupMatchesArray())
        return false;
    const LaunchPlan &plan = m_plan.launches[0];
    bool tileIsFarWider = false;
    for (const auto &[name, sides] : m_usage.localArrays) {
        if (sides == std::vector{plan.local[1], plan.local[0]})
            return false;
        // A halo is never wider than the tile that it surrounds, so it can at most triple the
        // width.
        tileIsFarWider = tileIsFarWider || (sides.size() > 1 && plan.dimensions > 1 &&
                                            sides.back() > 3 * plan.local[0]);
    }
    const std::optional<Fault> fault = fromName<Fault>(finding.kind);
    if (fault == Fault::Uninitialised)
        return (tileIsFarWider || groupsWereWrong) && !localMemoryAt(finding).empty();
    return tileIsFarWider && (fault == Fault::Race || fault == Fault::OutOfBounds);
}

/// Whether a slightly negative index may be due to a missing global offset. An OpenCL kernel for
/// the interior of a grid may rely on such an offset to skip the border, and have no bounds check.
bool GuessReview::mayNeedGlobalOffset(const Finding &finding) const
{
    const Parameter *buffer = parameterFor(finding);
    return m_device.api == Api::OpenCl && m_usage.dimensions > 1 && !m_usage.hasGuard &&
           launch().size[0].guessed && buffer && bufferOf(buffer->name) &&
           bufferOf(buffer->name)->count.guessed && finding.accessedRange &&
           finding.accessedRange->lowest < 0 &&
           -finding.accessedRange->lowest < findNamed(m_plan.buffers, finding.buffer)->count / 4;
}

/// Whether the finding is an access far beyond the end of an image whose size was guessed. A slight
/// overrun is a fault at any size.
bool GuessReview::mayNeedLargerImage(const Finding &finding) const
{
    const BufferSpec *spec = findNamed(m_scenario.body.buffers, finding.buffer);
    if (!spec || !spec->image || spec->image->size.empty() || !spec->image->size[0].guessed ||
        !finding.accessedRange || finding.accessedRange->lowest < 0)
        return false;
    const std::int64_t side = std::ranges::max(findNamed(m_plan.buffers, spec->name)->image->size);
    return finding.accessedRange->highest >= side + std::ranges::max(m_plan.launches[0].local);
}

/// The guessed arguments whose pointers may be null or shared where the real ones are not: the
/// links of a linked structure, and structs whose members could not be read.
std::vector<std::string> GuessReview::doubtfulPointers(const Finding &finding) const
{
    const std::optional<Fault> fault = fromName<Fault>(finding.kind);
    const bool mayBeNull = finding.kind == nameOf(Status::Crash) ||
                           (fault == Fault::OutOfBounds && finding.buffer.empty());
    std::vector<std::string> names;
    for (const Parameter &each : parameters()) {
        const BufferSpec *buffer = bufferOf(each.name);
        if (buffer ? !buffer->fill.guessed : !argumentText(each.name).guessed)
            continue;
        const bool isOpaque = each.type.fields.empty() && each.type.size >= pointerBytes &&
                              each.kind != ParameterKind::LocalMemory;
        if (isLink(each) ? mayBeNull || fault == Fault::Race : isOpaque && mayBeNull)
            names.push_back(each.name);
    }
    return names;
}

GuessReview::Confidence GuessReview::confidenceIn(const std::string &scalar) const
{
    const UserText &entry = argumentText(scalar);
    if (!entry.guessed)
        return Confidence::Certain;
    if (entry.text != "n")
        return Confidence::Arbitrary;
    if (m_usage.has(scalar, Use::Guard) || (!m_usage.hasGuard && isNamedLikeMainSize(scalar)))
        return Confidence::Certain;
    return isNamedLikeSize(scalar) ? Confidence::NamedSize : Confidence::Arbitrary;
}

StatementInputs GuessReview::accessesTo(const NameSet &arrays) const
{
    StatementInputs all;
    for (const auto &[start, statement] : m_usage.statements) {
        for (const auto &[name, index] : statement.indices) {
            if (!arrays.contains(name))
                continue;
            all.indices[name].add(index);
            addAll(all.bounds, statement.bounds);
        }
    }
    return all;
}

/// The parameters that the finding's line depends on, narrowed to those that can cause a finding of
/// its kind. A condition that only decides whether the line runs is not a cause, because a guess
/// that skips the line proves nothing.
StatementInputs GuessReview::causesOf(const Finding &finding) const
{
    const std::optional<Fault> fault = fromName<Fault>(finding.kind);
    StatementInputs at = inputsOf(finding);
    if (fault == Fault::OutOfBounds || fault == Fault::Misaligned) {
        if (const Parameter *buffer = parameterFor(finding);
            buffer && at.indices.contains(buffer->name))
            at.indices = {{buffer->name, at.indices[buffer->name]}};
        return {.bounds = at.bounds, .indices = at.indices};
    }
    if (fault == Fault::Race) {
        NameSet written = m_usage.written;
        std::erase_if(written, [&](const std::string &name) { return !at.indices.contains(name); });
        return accessesTo(written);
    }
    if (fault == Fault::Uninitialised) {
        // The missing write belongs to another statement, which may depend on other conditions.
        StatementInputs causes = accessesTo(localMemoryAt(finding));
        addAll(causes.bounds, inputsOf({}).conditions);
        return causes;
    }
    if (fault == Fault::BarrierDivergence || fault == Fault::WarpMask)
        return {.bounds = at.conditions};
    if (fault == Fault::UnwrittenOutput)
        return {.bounds = m_usage.usedParameters};
    if (fault == Fault::Hang)
        addAll(at.values, at.conditions);
    return {.values = at.values, .bounds = at.bounds};
}

Suspects GuessReview::suspectsOf(const Finding &finding) const
{
    const StatementInputs causes = causesOf(finding);
    IndexInputs index;
    for (const auto &[name, each] : causes.indices)
        index.add(each);
    const std::optional<Fault> fault = fromName<Fault>(finding.kind);
    const bool overrunsBuffer = fault == Fault::OutOfBounds && parameterFor(finding);
    const bool isTooHigh = finding.accessedRange && finding.accessedRange->lowest >= 0;
    // An offset of 0 can cause an index that is too low, but never an index that is too high.
    const auto isRuledOut = [&](const std::string &name) {
        return overrunsBuffer &&
               (statesSize(name) || (argumentText(name).text == "0" && isTooHigh));
    };

    Suspects suspects;
    for (const Parameter &parameter : parameters()) {
        const std::string &name = parameter.name;
        const bool isOperand = causes.values.contains(name) || index.all.contains(name);
        // A length that is loaded from a buffer decides how far a loop reaches.
        const bool isLength = fault == Fault::OutOfBounds && causes.bounds.contains(name) &&
                              m_usage.has(name, Use::LoopBound);
        if (m_usage.images.contains(name) && !m_usage.images.at(name).isRead)
            continue;
        if (const BufferSpec *buffer = bufferOf(name);
            buffer && buffer->fill.guessed && (isOperand || isLength)) {
            suspects.data.push_back(name);
            if (index.loaded.contains(name) || isLength)
                suspects.indices.push_back(name);
        } else if (parameter.kind == ParameterKind::Value && !isLink(parameter) &&
                   (isOperand || causes.bounds.contains(name)) &&
                   confidenceIn(name) <
                       (needsLargeSize(fault) ? Confidence::NamedSize : Confidence::Certain) &&
                   !isRuledOut(name)) {
            suspects.scalars.push_back(name);
        }
    }
    return suspects;
}

std::vector<std::string> GuessReview::uncertainArguments(const Finding &finding) const
{
    const std::optional<Fault> fault = fromName<Fault>(finding.kind);
    const Suspects suspects = suspectsOf(finding);
    if (fault == Fault::Uninitialised && localMemoryAt(finding).empty())
        return {};
    if (std::vector<std::string> links = doubtfulPointers(finding); !links.empty())
        return links;
    if (const std::optional<std::string> name = doubtfulVariable(finding))
        return {*name};
    if (std::vector<std::string> unset = unsetCausesOf(finding); !unset.empty())
        return unset;
    if (mayNeedGlobalOffset(finding) || mayNeedLargerImage(finding))
        return {parameterFor(finding)->name};

    // Real index data has a structure that a few runs with other guesses are unlikely to reproduce.
    // A histogram, however, must cope with any indices.
    std::vector<std::string> doubts = suspects.indices;
    if (fault == Fault::Race || fault == Fault::Uninitialised)
        std::erase_if(doubts,
                      [&](const std::string &name) { return m_usage.has(name, Use::Histogram); });
    for (const std::string &name : suspects.data) {
        if ((fault == Fault::Hang || !fault) &&
            (m_usage.has(name, Use::Index) || m_usage.has(name, Use::LoopBound)))
            doubts.push_back(name);
    }
    if (!doubts.empty())
        return doubts;

    // Runs with other guesses cover the values of one argument well, but not the relations between
    // several, so two arbitrary arguments make the finding uncertain. A struct counts as two
    // arguments.
    const auto isStruct = [&](auto &p) { return findNamed(parameters(), p)->type.isStruct(); };
    const auto weight = [&] { return doubts.size() + std::ranges::count_if(doubts, isStruct); };
    doubts = filtered(suspects.scalars, [&](const std::string &name) {
        return confidenceIn(name) == Confidence::Arbitrary && argumentText(name).text != "0";
    });
    if (weight() >= 2)
        return doubts;
    // Inputs that should be related, as in sqrt(a - b * c), leave a function's domain when they are
    // random.
    if (fault == Fault::FpInvalid || !fault)
        append(doubts, suspects.data);
    return weight() >= 3 ? doubts : std::vector<std::string>();
}

} // namespace kwb
