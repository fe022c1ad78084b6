#include "common/model/CodeText.h"
#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/shrink/Reducers.h"
#include "control/shrink/Searches.h"

namespace kwb {
namespace {

constexpr int sizeRefinements = 7;
constexpr std::int64_t mostScalarsInList = 64;

CaseEdit bufferEdit(const std::string &name, const std::function<void(BufferSpec &)> &change)
{
    return [=](ShrinkCase &shrunk) {
        for (BufferSpec *buffer : shrunk.scenario.buffersNamed(name))
            change(*buffer);
    };
}

/// The bytes of a data file that the buffer takes.
std::string usedBytes(const BufferPlan &buffer)
{
    return readBlob(partOf(buffer.fill.data, 0, std::min(buffer.fill.data.bytes, buffer.bytes())));
}

/// Zeroes the parts of a data file that do not matter. Each round divides what is left into pieces.
void zeroUnneededData(Oracle &oracle, const BufferPlan &buffer)
{
    constexpr std::int64_t piecesPerRound = 8;
    constexpr int mostRounds = 8;
    std::string bytes = usedBytes(buffer);
    const std::int64_t size = buffer.type.size;
    const auto zeroed = [&](const std::vector<std::int64_t> &starts, std::int64_t length) {
        std::string result = bytes;
        for (const std::int64_t start : starts)
            std::fill_n(result.begin() + start, std::min(length, std::ssize(bytes) - start), '\0');
        return result;
    };
    std::int64_t elements = std::ssize(bytes) / size;
    for (int round = 0; round < mostRounds && elements > 1; ++round) {
        elements = ceilDiv(elements, piecesPerRound);
        const std::int64_t length = elements * size;
        std::vector<std::int64_t> starts;
        for (std::size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != bytes.npos;) {
            starts.push_back(static_cast<std::int64_t>(at) / length * length);
            at = starts.back() + length;
        }
        // Most of the data matters, and would take a run for each piece.
        if (std::ssize(starts) > 3 * piecesPerRound)
            return;
        std::vector<std::int64_t> made;
        makeMostEdits<std::int64_t>(starts, made, [&](const auto &all, std::size_t) {
            ShrinkCase candidate = oracle.best();
            candidate.setContents(*candidate.scenario.buffersNamed(buffer.name)[0],
                                  blobOf(zeroed(all, length)));
            return oracle.accepts(std::move(candidate), Likeness::Identical);
        });
        bytes = zeroed(made, length);
    }
}

/// The buffer's contents as a list such as {1, 0.5}, or nothing if it is too long for that.
std::optional<std::string> listText(const BufferPlan &buffer)
{
    if (buffer.fill.kind != FillKind::Data || buffer.bytes() > maxBytesInMemory ||
        !buffer.type.isDense() || buffer.image || buffer.number != 0)
        return std::nullopt;
    const Scalar scalar = buffer.type.fields[0].scalar;
    const std::string bytes = usedBytes(buffer);
    const auto used = static_cast<std::int64_t>(bytes.find_last_not_of('\0') + 1);
    if (used > mostScalarsInList * sizeOf(scalar))
        return std::nullopt;
    std::vector<std::string> values;
    for (std::int64_t at = 0; at < used; at += sizeOf(scalar))
        values.push_back(toText(scalar, load(scalar, &bytes[at])));
    return values.empty() ? "zero" : '{' + joined(values, ", ") + '}';
}

/// Edits that turn lists into data files, so that they are cut in the same way.
std::vector<CaseEdit> listsAsFiles(const Plan &plan)
{
    std::vector<CaseEdit> edits;
    for (const BufferPlan &buffer : plan.buffers) {
        if (buffer.fill.kind != FillKind::List || !buffer.type.isDense() || buffer.image ||
            buffer.variable || buffer.bytes() > maxBytesInMemory)
            continue;
        const Scalar scalar = buffer.type.fields[0].scalar;
        std::string bytes(buffer.bytes(), '\0');
        const auto size = static_cast<std::size_t>(sizeOf(scalar));
        for (std::size_t i = 0; i < std::min(buffer.fill.values.size(), bytes.size() / size); ++i)
            store(scalar, buffer.fill.values[i], &bytes[i * size]);
        edits.emplace_back([name = buffer.name, blob = blobOf(bytes)](ShrinkCase &shrunk) {
            shrunk.setContents(*shrunk.scenario.buffersNamed(name)[0], blob);
        });
    }
    return edits;
}

/// Edits that replace expressions by their values.
std::vector<CaseEdit> numberEdits(const ShrinkCase &shrunk, const Plan &plan)
{
    std::vector<CaseEdit> edits;
    edits.reserve(plan.buffers.size());
    for (const BufferPlan &buffer : plan.buffers) {
        edits.push_back(bufferEdit(buffer.name, [buffer](BufferSpec &spec) {
            if (!spec.count.text.empty() && buffer.countFrom.empty())
                setCount(spec, buffer.count);
            for (std::size_t d = 0; spec.image && d < spec.image->size.size(); ++d)
                spec.image->size[d] = {std::to_string(buffer.image->size[d])};
            spec.pad = false;
            spec.spare = {buffer.inBoundsPadding > 0 ? std::to_string(buffer.inBoundsPadding) : ""};
        }));
    }
    if (shrunk.scenario.sources.size() > 1)
        return edits;
    for (std::size_t i = 0; i < plan.launches.size(); ++i) {
        edits.emplace_back([i, launch = plan.launches[i]](ShrinkCase &each) {
            pinSizes(each.body().launches[i], launch);
            for (std::size_t k = 0; k < launch.arguments.size(); ++k) {
                const Argument &argument = launch.arguments[k];
                if (argument.kind == ArgumentKind::Value && argument.values.size() == 1 &&
                    argument.stepFormulas.empty() && argument.pointers.empty() &&
                    std::holds_alternative<std::int64_t>(argument.values[0]))
                    each.body().launches[i].arguments[k].value = {toText(argument.values[0])};
            }
        });
    }
    return edits;
}

/// Adds an edit for each item of a list that nothing else in the scenario or the source names.
/// `listOf` finds the list in a case.
template <class ListOf>
void deleteUnnamed(const ShrinkCase &shrunk, ListOf listOf, bool isNamedInSource,
                   std::vector<CaseEdit> &edits)
{
    ShrinkCase scratch = shrunk;
    for (const std::string &name : namesOf(listOf(scratch))) {
        const CaseEdit edit = [=](ShrinkCase &each) {
            std::erase_if(listOf(each), [&](const auto &item) { return item.name == name; });
        };
        ShrinkCase without = shrunk;
        edit(without);
        // The text that a scenario's keys are made of names nothing.
        const std::string toml = toToml(without.scenario, std::nullopt);
        std::string text;
        for (const std::string_view line : linesOf(toml))
            text.append(line.substr(std::min(line.find('='), line.find('"')) + 1)) += '\n';
        for (const SourceSpec &source : shrunk.scenario.sources)
            text += isNamedInSource ? source.text : "";
        if (findToken(text, name) == text.npos)
            edits.push_back(edit);
    }
}

std::vector<CaseEdit> deletionEdits(const ShrinkCase &shrunk)
{
    std::vector<CaseEdit> edits;
    deleteUnnamed(
        shrunk, [](ShrinkCase &c) -> auto & { return c.body().let; }, false, edits);
    deleteUnnamed(
        shrunk, [](ShrinkCase &c) -> auto & { return c.body().defines; }, true, edits);
    deleteUnnamed(
        shrunk, [](ShrinkCase &c) -> auto & { return c.body().buffers; }, false, edits);
    deleteUnnamed(
        shrunk, [](ShrinkCase &c) -> auto & { return c.scenario.structs; }, false, edits);
    deleteUnnamed(
        shrunk, [](ShrinkCase &c) -> auto & { return c.scenario.results; }, false, edits);
    return edits;
}

} // namespace

void reduceContents(Oracle &oracle)
{
    for (const char *fill : {"zero", "1", "iota", "random"}) {
        std::vector<CaseEdit> edits;
        for (const BufferPlan &buffer : oracle.plan().buffers) {
            if (hasSpeltOutContents(buffer))
                edits.push_back(
                    bufferEdit(buffer.name, [fill](BufferSpec &spec) { spec.fill = {fill}; }));
        }
        // Without an instrument, nothing would tell if other data were a bad index.
        if (!oracle.goal().isUnchecked || fill == std::string_view("zero"))
            makeCaseEdits(oracle, edits, Likeness::SameEvent);
    }
}

void reduceBufferSizes(Oracle &oracle)
{
    // Only an instrument that sees every access can tell that a buffer has become too short.
    const bool isSafe = oracle.sighting().faults.areComplete || oracle.goal().isInBuild();
    for (const BufferPlan &buffer : oracle.plan().buffers) {
        const auto keeps = [&](const std::function<void(BufferSpec &)> &change) {
            ShrinkCase candidate = oracle.best();
            bufferEdit(buffer.name, change)(candidate);
            return oracle.accepts(std::move(candidate), Likeness::Identical);
        };
        if (!isSafe || buffer.variable || isGenerator(buffer.fill.kind) ||
            !buffer.countFrom.empty())
            continue;
        if (!buffer.image) {
            lowerValue(1, buffer.count, sizeRefinements, [&](std::int64_t count) {
                return keeps([=](BufferSpec &spec) { setCount(spec, count); });
            });
        }
        for (int d = 0; buffer.image && d < dimensionsOf(buffer.image->kind); ++d) {
            lowerValue(1, buffer.image->size[d], sizeRefinements, [&](std::int64_t side) {
                return keeps(
                    [=](BufferSpec &spec) { spec.image->size.at(d) = {std::to_string(side)}; });
            });
        }
    }
    makeCaseEdits(oracle, listsAsFiles(oracle.plan()), Likeness::Identical);
    for (const BufferPlan &buffer : oracle.plan().buffers) {
        if (buffer.fill.kind == FillKind::Data && buffer.bytes() <= maxBytesInMemory)
            zeroUnneededData(oracle, buffer);
    }
}

void simplifyScenario(Oracle &oracle)
{
    const ShrinkCase base = oracle.best();
    makeCaseEdits(
        oracle,
        numberEdits(base, resolve(base.scenario, oracle.probe().device(), base.n, Members::Apart)),
        Likeness::Identical);
    std::vector<CaseEdit> edits;
    for (const std::string &option : base.body().options)
        edits.emplace_back([option](ShrinkCase &each) { std::erase(each.body().options, option); });
    for (const CheckSpec &check : base.scenario.checks) {
        edits.emplace_back([check](ShrinkCase &each) {
            std::erase_if(each.scenario.checks, [&](const CheckSpec &other) {
                return other.reference == check.reference && other.actual.text == check.actual.text;
            });
        });
    }
    makeCaseEdits(oracle, edits, Likeness::Identical);
    repeatWhileImproving(
        oracle, [&] { makeCaseEdits(oracle, deletionEdits(oracle.best()), Likeness::Identical); });
}

void inlineSmallFiles(Oracle &oracle)
{
    std::vector<CaseEdit> edits;
    for (const BufferPlan &buffer : oracle.plan().buffers) {
        if (const std::optional<std::string> list = listText(buffer))
            edits.push_back(
                bufferEdit(buffer.name, [=](BufferSpec &spec) { spec.fill = {*list}; }));
    }
    makeCaseEdits(oracle, edits, Likeness::Identical);
}

} // namespace kwb
