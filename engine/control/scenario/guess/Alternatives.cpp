#include "control/scenario/guess/Alternatives.h"

#include "common/model/Diagnosis.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/guess/Roles.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kwb {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t maxAlternatives = 16;
constexpr std::size_t maxGroupShapes = 6;

bool holdsOnlyFloats(const DataType &type)
{
    return !type.fields.empty() && std::ranges::all_of(type.fields, isFloating, &Field::scalar);
}

/// Collects the alternative values for each guess that may have caused one finding. A guess is an
/// argument or a launch size that the user did not give.
class AlternativeFinder
{
public:
    AlternativeFinder(const GuessReview &review, const Finding &finding)
        : m_review(review), m_usage(review.usage()), m_plan(review.plan().launches[0]),
          m_finding(finding), m_fault(fromName<Fault>(finding.kind)),
          m_suspects(review.suspectsOf(finding))
    {}

    std::vector<Revision> all() const
    {
        std::vector<std::vector<Revision>> perGuess;
        const auto add = [&](GuessChange::Part part, const std::string &name, const Texts &texts) {
            perGuess.push_back(mapped(texts, [&](auto &text) {
                return Revision{{part, name, text}};
            }));
        };
        add(GuessChange::Part::Global, "", smallerLaunches());
        add(GuessChange::Part::Local, "", groupShapes());
        add(GuessChange::Part::Shared, "", sharedSizes());
        for (const std::string &name : m_suspects.data)
            add(GuessChange::Part::Fill, name, fillsFor(name));
        const std::size_t firstScalar = perGuess.size();
        for (const std::string &name : m_suspects.scalars)
            add(GuessChange::Part::Value, name, valuesFor(name));
        perGuess.push_back(allScalars(std::span(perGuess).subspan(firstScalar)));

        // The best alternative of every guess comes before the second best of any guess.
        std::vector<Revision> revisions;
        for (std::size_t rank = 0; rank < maxAlternatives; ++rank) {
            for (const std::vector<Revision> &options : perGuess) {
                if (rank < options.size() && revisions.size() < maxAlternatives)
                    revisions.push_back(options[rank]);
            }
        }
        return revisions;
    }

private:
    bool faultIs(std::initializer_list<Fault> faults) const
    {
        return m_fault && contains(faults, *m_fault);
    }
    bool isFloatingPoint() const { return m_fault >= Fault::FpUnderflow && m_fault != Fault::Hang; }
    const DataType &typeOf(const std::string &name) const
    {
        const BufferPlan *buffer =
            findNamed(m_review.plan().buffers, m_review.argumentOf(name).buffer);
        return buffer && buffer->image ? buffer->type
                                       : findNamed(m_review.parameters(), name)->type;
    }

    /// Revisions that change all scalars at once, because several may have to be small or large
    /// together.
    static std::vector<Revision> allScalars(std::span<const std::vector<Revision>> scalars)
    {
        std::vector<Revision> revisions(2);
        for (const std::vector<Revision> &options : scalars) {
            for (std::size_t rank = 0; rank < std::min(options.size(), revisions.size()); ++rank)
                extend(revisions[rank], options[rank]);
        }
        std::erase_if(revisions, [](const Revision &each) { return each.size() < 2; });
        return revisions;
    }

    /// Alternative values for a scalar parameter.
    Texts valuesFor(const std::string &name) const
    {
        const auto has = [&](Use use) { return m_usage.has(name, use); };
        const std::string &current = m_review.argumentText(name).text;
        Texts values;
        if (holdsOnlyFloats(typeOf(name))) {
            if (isFloatingPoint() || !m_fault ||
                faultIs({Fault::OutOfBounds, Fault::UndefinedBehaviour, Fault::Hang}))
                values = {"0.5", "2", "0.01", "100"};
        } else if (current == "n") {
            values = {"4", faultIs({Fault::Race}) ? "n * n" : "2"};
        } else {
            values = {"n", "4", "2"};
        }
        if (holdsIntegers(typeOf(name))) {
            if (m_usage.dependsOnGroupSize && m_plan.dimensions == 1)
                values.emplace_back("group_size");
            // A loop with one iteration or a division by 1 cannot go wrong, so 1 would hide a real
            // fault.
            if (!has(Use::LoopBound) && !has(Use::Divisor))
                values.emplace_back("1");
            if (!has(Use::LoopBound) && !has(Use::Divisor) && !has(Use::Subtracted) &&
                !has(Use::LoopStep) && (has(Use::Offset) || faultIs({Fault::Uninitialised})))
                values.insert(values.begin(), "0");
        }
        std::erase(values, current);
        return values;
    }

    /// Alternative contents for a buffer.
    Texts fillsFor(const std::string &name) const
    {
        const auto has = [&](Use use) { return m_usage.has(name, use); };
        const bool isIndex = contains(m_suspects.indices, name);
        Texts fills;
        if (holdsOnlyFloats(typeOf(name))) {
            // One input may have to be much larger than the others, as an energy is than a
            // momentum.
            if (faultIs({Fault::FpInvalid}) && m_suspects.data.size() > 1)
                fills = {"random(10, 20)", "random(0, 0.01)"};
        } else if (has(Use::Counter)) {
            return {};
        } else if (faultIs({Fault::Race})) {
            if (isIndex && holdsIntegers(typeOf(name)) &&
                (!has(Use::Histogram) || isNamedLikePermutation(name)))
                fills = {has(Use::RowStart) ? "iota" : "shuffled(n)"};
            // Using fewer histogram bins adds collisions. The race then disappears only if each
            // work-item has its own bins, so no real race is hidden.
            else if (isIndex)
                fills = {"random(0, 4)"};
        } else if (faultIs({Fault::IntegerDivByZero, Fault::FpDivByZero, Fault::FpInvalid})) {
            fills = {has(Use::RowStart) ? "iota" : "random(1, 100)", "iota(1)"};
        } else if (faultIs({Fault::ShiftOutOfRange})) {
            // The finding has the severity Error if the shift's result is widened to 64 bits. Such
            // a shift is meant for counts of up to 63, so the new data still includes those counts.
            if (has(Use::ShiftCount))
                fills = {m_finding.severity == Severity::Error ? "random(0, 64)" : "random(1, 4)"};
        } else if (faultIs({Fault::UndefinedBehaviour, Fault::FpUnderflow, Fault::FpOverflow})) {
            // Bytes and shorts, as in images and sound, really do use their whole range, so only
            // wider integers are given small values.
            if (holdsIntegers(typeOf(name)) && sizeOf(typeOf(name).fields[0].scalar) >= 4)
                fills = {"random(1, 4)"};
        } else if (isIndex || !m_fault || faultIs({Fault::Hang})) {
            fills = {"random(1, 4)", "iota", "zero"};
        }
        std::erase(fills, m_review.bufferOf(name)->fill.text);
        return fills;
    }

    /// A kernel that reads neither a global nor a group id is meant for one group or one work-item.
    Texts smallerLaunches() const
    {
        if (!faultIs({Fault::Race}) || !m_usage.complete || m_usage.readsGridId ||
            !m_review.launch().size[0].guessed)
            return {};
        return {sidesText(m_usage.dependsOnGroupSize ? m_plan.local : Extent{1, 1, 1})};
    }

    Texts sharedSizes() const
    {
        const UserText &shared = m_review.launch().shared;
        if (!shared.guessed || !faultIs({Fault::OutOfBounds}) || !m_finding.buffer.empty())
            return {};
        return {"2 * " + shared.text, "16 * " + shared.text};
    }

    std::string sidesText(const Extent &sides) const
    {
        const std::span used(sides.data(), m_plan.dimensions);
        return joined(mapped(used, [](std::int64_t side) { return std::to_string(side); }), ",");
    }

    /// Whether the group shape lacks a work-item that the kernel tests for, as in `if (lid == 63)`.
    bool lacksTestedItem(const Extent &shape) const
    {
        const auto tested = m_usage.localIdBounds.lower_bound(std::ranges::max(shape));
        return tested != m_usage.localIdBounds.end() && *tested < std::ranges::max(m_plan.local);
    }

    /// The group shapes that the kernel's constants suggest, followed by the common shapes.
    std::vector<Extent> likelyShapes() const
    {
        std::vector<Extent> shapes;
        const auto addSide = [&](std::int64_t side) {
            Extent &shape = shapes.emplace_back(Extent{1, 1, 1});
            std::fill_n(shape.begin(), m_plan.dimensions, side);
        };
        const auto withoutHalo = [](std::int64_t side) {
            return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(side)));
        };
        if (m_usage.tile)
            addSide(*m_usage.tile);
        for (const auto &[name, sides] : m_usage.localArrays) {
            if (sides.size() == 2 && m_plan.dimensions == 2) {
                shapes.push_back({sides[1], sides[0], 1});
                shapes.push_back({withoutHalo(sides[1]), withoutHalo(sides[0]), 1});
            } else if (sides.size() == 3 && m_plan.dimensions == 3) {
                const std::int64_t width = withoutHalo(sides[2]);
                shapes.push_back({width, withoutHalo(sides[1]), withoutHalo(sides[0])});
                shapes.push_back({width, withoutHalo(sides[1]), 1});
                shapes.push_back({width, withoutHalo(sides[1]) / 2, 1});
            } else if (sides.size() == 1 && m_plan.dimensions == 1) {
                addSide(withoutHalo(sides[0]));
                addSide(sides[0]);
                addSide(withoutHalo(sides[0]) / 2);
            } else if (sides.size() == 1) {
                addSide(withoutHalo(std::llround(std::pow(sides[0], 1.0 / m_plan.dimensions))));
                shapes.push_back({withoutHalo(sides[0]), 1, 1});
            }
        }
        // A constant that a local id is compared with is often half of the group size, as in a
        // reduction's first step, or the last id in the group.
        if (m_plan.dimensions == 1 && !m_usage.localIdBounds.empty())
            addSide(2 * withoutHalo(*m_usage.localIdBounds.rbegin()));
        // A single group that covers the whole launch would hide faults in later groups.
        for (const std::int64_t side :
             m_plan.dimensions == 1 ? std::vector{256, 128, 32, 16} : std::vector{16, 4}) {
            if (side < m_plan.global()[0] || volume(m_plan.groups) == 1)
                addSide(side);
        }
        // Flat groups suit kernels whose work-items each handle several rows of a square tile.
        if (m_plan.dimensions > 1)
            append(shapes, std::vector<Extent>{{16, 4, 1}, {32, 4, 1}, {32, 1, 1}});
        return shapes;
    }

    /// A group shape that divides n, so that the launch has no surplus work-items. An OpenCL host
    /// can launch exactly n work-items, so a kernel without a bounds check may be correct.
    std::optional<Extent> exactShape() const
    {
        const auto isUsedSize = [&](const std::string &name) {
            return m_review.argumentText(name).text == "n";
        };
        // A kernel for images often compares its position with a size only to treat the edges.
        const auto isGuard = [&](const std::string &name) { return m_usage.has(name, Use::Guard); };
        const bool isGuarded =
            m_usage.images.empty()
                ? m_usage.hasGuard
                : std::ranges::any_of(m_review.inputsOf(m_finding).bounds, isGuard);
        if (!faultIs({Fault::OutOfBounds, Fault::Race}) || m_review.device().api != Api::OpenCl ||
            isGuarded || m_usage.dependsOnGroupSize || !m_review.launch().size[0].guessed ||
            (std::ranges::none_of(m_usage.usedParameters, isUsedSize) && m_usage.images.empty()))
            return std::nullopt;
        Extent shape = m_plan.local;
        for (std::int64_t &side : shape) {
            while (m_review.plan().n % side != 0)
                --side;
        }
        return shape != m_plan.local ? std::optional(shape) : std::nullopt;
    }

    /// Alternative group shapes, unless the user has chosen the shape.
    Texts groupShapes() const
    {
        const LaunchSpec &launch = m_review.launch();
        if (!launch.local.empty() && !launch.local[0].guessed)
            return {};
        if (const std::optional<Extent> exact = exactShape())
            return {sidesText(*exact)};
        const bool concernsGroups =
            faultIs({Fault::OutOfBounds, Fault::Race}) ||
            (faultIs({Fault::Uninitialised}) && !m_review.localMemoryAt(m_finding).empty());
        if (!m_usage.dependsOnGroupSize || !concernsGroups)
            return {};

        const std::int64_t current = volume(m_plan.local);
        const Parameter *overrun =
            faultIs({Fault::OutOfBounds}) ? m_review.parameterFor(m_finding) : nullptr;
        const bool overrunsBuffer = overrun && overrun->kind == ParameterKind::Buffer;
        Texts texts;
        for (const Extent &shape : likelyShapes()) {
            // A single work-item or a single group cannot race. And if a local array was sized for
            // the current group, another group size would hide a real overrun.
            const std::int64_t size = volume(shape);
            const bool hidesFault =
                size < 2 || ((size < current || overrunsBuffer) && m_review.groupMatchesArray()) ||
                lacksTestedItem(shape) ||
                (faultIs({Fault::Race}) && volume(m_plan.groups) > 1 &&
                 size >= volume(m_plan.global()));
            if (!hidesFault && shape != m_plan.local && size <= m_review.device().maxGroupSize &&
                texts.size() < maxGroupShapes && !contains(texts, sidesText(shape)))
                texts.push_back(sidesText(shape));
        }
        return texts;
    }

    const GuessReview &m_review;
    const KernelUsage &m_usage;
    const LaunchPlan &m_plan;
    const Finding &m_finding;
    std::optional<Fault> m_fault; ///< empty if the finding is a failed run, such as a crash
    Suspects m_suspects;
};

} // namespace

std::vector<Revision> alternativesFor(const GuessReview &review, const Finding &finding)
{
    return AlternativeFinder(review, finding).all();
}

Revision stressDataFor(const GuessReview &review)
{
    const KernelUsage &usage = review.usage();
    const StatementInputs kernel = review.inputsOf({});
    const auto reachesAnIndex = [&](const std::string &name) {
        return std::ranges::any_of(
            kernel.indices, [&](const auto &each) { return each.second.all.contains(name); });
    };
    Revision revision;
    for (const Parameter &parameter : review.parameters()) {
        const std::string &name = parameter.name;
        const BufferSpec *buffer = review.bufferOf(name);
        if (!buffer || !buffer->fill.guessed || buffer->fill.text != "random" ||
            !kernel.values.contains(name) || reachesAnIndex(name) ||
            usage.has(name, Use::LoopBound))
            continue;
        if (holdsIntegers(parameter.type))
            revision.push_back({GuessChange::Part::Fill, name, "runs(64)"});
        else if (holdsOnlyFloats(parameter.type) && kernel.conditions.contains(name))
            revision.push_back({GuessChange::Part::Fill, name, "random(-4, 4)"});
    }
    return revision;
}

} // namespace kwb
