#include "control/scenario/guess/Guess.h"

#include "common/model/CodeText.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/scenario/BinarySource.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/guess/ImageGuess.h"
#include "control/scenario/guess/LaunchShape.h"
#include "control/scenario/guess/MemberGuess.h"
#include "control/scenario/guess/OffsetRoom.h"
#include "control/scenario/guess/Roles.h"
#include "control/scenario/guess/VariableGuess.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace kwb {
namespace {

UserText guessed(std::string text)
{
    return {.text = std::move(text), .guessed = true};
}

/// Guesses the sizes and arguments of one launch from how the kernel uses its parameters.
class LaunchGuesser
{
public:
    LaunchGuesser(Scenario &scenario, const SourceSpec &source, LaunchSpec &launch,
                  const Signature &signature, const Outline &outline)
        : m_scenario(scenario), m_source(source), m_launch(launch), m_signature(signature),
          m_roles(rolesOf(signature, outline)),
          m_usage(usageOf(outline, signature, assumptionsFor(m_roles, UsageAssumptions().group)))
    {
        m_dimensions = std::max(m_usage.dimensions,
                                static_cast<int>(std::min<std::size_t>(launch.size.size(), 3)));
        if (const auto &required = signature.requiredLocal)
            m_dimensions =
                std::max({m_dimensions, (*required)[1] > 1 ? 2 : 1, (*required)[2] > 1 ? 3 : 1});
        if (launch.size.empty())
            guessSizes();
        // The range of an index that is built from group ids depends on the group size, so the
        // kernel is analysed again with that size.
        for (std::size_t d = 0; d < static_cast<std::size_t>(m_dimensions); ++d) {
            const auto side = d < launch.local.size()
                                  ? constantOf(outline.expanded(launch.local[d].text))
                                  : std::nullopt;
            m_group[d] = std::max<std::int64_t>(1, side.value_or(usualGroupSide(m_dimensions)));
        }
        m_usage = usageOf(outline, signature, assumptionsFor(m_roles, m_group));
    }

    Guess run()
    {
        const std::vector<Binding> old = std::exchange(m_launch.arguments, {});
        const std::vector<Parameter> &parameters = m_signature.parameters;
        std::int64_t widestElement = 4;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const Parameter &parameter = parameters[i];
            if (parameter.kind == ParameterKind::Unsupported)
                throw InputError("parameter '{}' of '{}' is {}, which is not supported; pass the "
                                 "data in a plain buffer",
                                 parameter.name, m_signature.kernel, parameter.type.name);
            if (const Parameter *holder = holderOf(m_signature, parameter);
                holder && !isOwnBuffer(*holder))
                continue;
            const Binding *kept = findNamed(old, parameter.name);
            if (!kept && old.size() == parameters.size() &&
                (old[i].name.empty() || !findNamed(parameters, old[i].name)))
                kept = &old[i];
            m_launch.arguments.push_back({parameter.name, kept && suits(kept->value.text, parameter)
                                                              ? kept->value
                                                              : guessed(argumentFor(parameter))});
            if (parameter.kind == ParameterKind::Buffer)
                widestElement = std::max(widestElement, parameter.type.size);
        }
        if (m_usage.sharedElementBytes && m_launch.shared.text.empty())
            m_launch.shared = guessed(sharedBytesFor(widestElement));
        m_launch.guessedFrom = m_signature;

        const int degree = std::max({m_degree, m_dimensions, m_usage.loopDegree});
        const std::int64_t first =
            std::min(firstSizes.at(std::min(degree, 3) - 1), m_largestFirstSize);
        m_guess.range = m_lastSize
                            ? fmt::format("{}:{}:x2", std::min(first, *m_lastSize), *m_lastSize)
                            : fmt::format("{}:auto", first);
        return m_guess;
    }

private:
    /// The first n of the suggested range, for data or work that grows as n, n^2 and n^3.
    static constexpr std::array firstSizes = {1024, 32, 8};

    void guessSizes()
    {
        // A kernel that requires groups of one and reads no id, as is common on FPGAs, does all the
        // work in a single work-item.
        const bool isSingleTask = m_signature.requiredLocal == Extent{1, 1, 1} &&
                                  m_usage.complete && !m_usage.readsGridId;
        m_launch.size.assign(m_dimensions, guessed(isSingleTask ? "1" : "n"));
        for (int d = 0; d < m_dimensions; ++d) {
            if (needsOneGroupAlong(m_usage, d))
                m_launch.size[d] = guessed("1");
        }
        if (!m_launch.local.empty())
            return;
        const std::optional<Extent> shape = groupShapeFor(m_usage, m_dimensions);
        for (int d = 0; d < m_dimensions; ++d) {
            if (m_signature.requiredLocal)
                m_launch.local.push_back({std::to_string((*m_signature.requiredLocal)[d])});
            else if (const std::int64_t most = m_signature.maxGroupSize;
                     most > 0 && most < usualGroupSide(1))
                m_launch.local.push_back(guessed(std::to_string(d == 0 ? most : 1)));
            else if (shape)
                m_launch.local.push_back(guessed(std::to_string((*shape)[d])));
        }
    }

    /// Whether the parameter has been given a buffer, whose members can then be set.
    bool isOwnBuffer(const Parameter &parameter) const
    {
        const Binding *argument = findNamed(m_launch.arguments, parameter.name);
        return argument && !m_scenario.buffersNamed(bufferNameIn(argument->value.text)).empty();
    }

    /// The bytes of dynamic shared memory: one element for each work-item, unless the indices reach
    /// further. If they grow with n, the range ends where every GPU still has enough.
    std::string sharedBytesFor(std::int64_t widestElement)
    {
        constexpr double everyGpuHas = 48 << 10;
        const std::int64_t declared = *m_usage.sharedElementBytes;
        std::string perItem =
            fmt::format("{} * group_size", declared > 1 ? declared : widestElement);
        const auto found = m_usage.reach.find(m_usage.sharedArray);
        if (found == m_usage.reach.end())
            return perItem;
        const Magnitude bytes =
            found->second.times(static_cast<double>(declared > 0 ? declared : widestElement));
        const double fixedBytes = std::ceil(bytes.constantPart());
        if (bytes.degree == 0 &&
            found->second.factor >= 2.0 * static_cast<double>(volume(m_group)) + 1 &&
            fixedBytes <= everyGpuHas)
            return fmt::format("max({}, {})", perItem, fixedBytes);
        const double largestN = (everyGpuHas * 3 / 4 - fixedBytes) / std::ceil(bytes.factor);
        if (bytes.degree != 1 || largestN < 1)
            return perItem;
        m_lastSize = std::bit_floor(static_cast<std::uint32_t>(largestN));
        return fmt::format("{} * n + {}{}", std::ceil(bytes.factor), perItem,
                           fixedBytes > 0 ? fmt::format(" + {}", fixedBytes) : "");
    }

    /// Whether an existing argument is of the right kind for the parameter.
    bool suits(const std::string &text, const Parameter &parameter) const
    {
        if (text == "null" || text.starts_with("hex(") || text.starts_with("chain("))
            return parameter.kind == ParameterKind::Buffer || isLink(parameter) || text[0] == 'h';
        const ScenarioBody body = m_scenario.bodyFor(m_source);
        if (const BufferSpec *buffer = findNamed(body.buffers, bufferNameIn(text)))
            return buffer->image ? suitsImage(*buffer, parameter)
                                 : parameter.kind == ParameterKind::Buffer || isLink(parameter);
        if (trimmed(text).starts_with("sampler("))
            return parameter.kind == ParameterKind::Sampler;
        const bool isLocal = trimmed(text).starts_with("local(");
        return parameter.kind == (isLocal ? ParameterKind::LocalMemory : ParameterKind::Value);
    }

    std::string argumentFor(const Parameter &parameter)
    {
        if (parameter.kind == ParameterKind::Buffer)
            return bufferFor(parameter);
        if (parameter.kind == ParameterKind::Image)
            return imageFor(parameter);
        if (parameter.kind == ParameterKind::Sampler)
            return guessSamplerArgument(parameter, m_usage);
        if (parameter.kind == ParameterKind::LocalMemory)
            return localMemoryFor(parameter);
        if (isLink(parameter))
            return guessLink(m_signature, parameter);
        if (!parameter.type.isStruct())
            return firstValueFor(m_roles.at(parameter.name));

        remarkIfOpaque(parameter);
        std::vector<std::string> values;
        for (const Lane &lane : parameter.type.lanes()) {
            const bool mayBeSize = !isFloating(lane.scalar) && sizeOf(lane.scalar) > 1;
            values.push_back(firstValueFor(!mayBeSize                     ? Role::Other
                                           : isNamedLikeOffset(lane.name) ? Role::Offset
                                           : isNamedLikeSize(lane.name)   ? Role::Size
                                                                          : Role::Other));
        }
        if (std::ranges::count(values, "1") < std::ssize(values))
            return "{" + joined(values, ", ") + "}";
        return values.empty() ? "0" : "1";
    }

    void remarkIfOpaque(const Parameter &parameter)
    {
        if (parameter.type.fields.empty())
            m_guess.remarks.push_back(
                fmt::format("The members of {} could not be read, so '{}' is all zero bytes.",
                            parameter.type.name, parameter.name));
    }

    /// An upper bound of the indices that the kernel uses with a pointer parameter.
    Magnitude reachOf(const Parameter &parameter) const
    {
        const auto found = m_usage.reach.find(parameter.name);
        return found != m_usage.reach.end() ? found->second : Magnitude();
    }

    std::string localMemoryFor(const Parameter &parameter) const
    {
        constexpr double maxPerItem = 8;
        const Magnitude reach = reachOf(parameter);
        const double each = std::floor(reach.factor / static_cast<double>(volume(m_group)));
        return reach.degree == 0 && each > 1 && each <= maxPerItem
                   ? fmt::format("local({} * group_size)", each)
                   : "local(group_size)";
    }

    /// How the element count of a buffer should grow with n, as a factor times a power of n.
    Magnitude growthFor(const Parameter &parameter)
    {
        constexpr double maxFirstBytes = 1 << 26;
        const bool sawAllAccesses = m_usage.reach.contains(parameter.name) &&
                                    !m_usage.passedToUnknownCode.contains(parameter.name);
        Magnitude growth =
            std::max(reachOf(parameter), Magnitude{sawAllAccesses ? 1 : m_dimensions, 1});
        // A launch with more dimensions than the kernel's text shows must not overrun the buffer.
        if (m_dimensions > m_usage.dimensions)
            growth = std::max(growth, Magnitude{m_dimensions, 1});
        growth.degree = std::min(growth.degree, 3);
        // A factor that makes the buffer this large at any n is more likely a hash multiplier or a
        // scale than a real stride.
        const auto isTooLargeAt = [&](double n) {
            return growth.factor * std::pow(n, growth.degree) *
                       static_cast<double>(parameter.type.size) >
                   maxFirstBytes;
        };
        if (isTooLargeAt(firstSizes[growth.degree == 1 ? 1 : 2]))
            growth.factor = 1;
        while (m_largestFirstSize > firstSizes[2] && isTooLargeAt(m_largestFirstSize))
            m_largestFirstSize /= 2;
        m_degree = std::max(m_degree, growth.degree);
        return growth;
    }

    std::string countFor(const Parameter &parameter, Magnitude growth) const
    {
        constexpr double smallestTable = 128;
        constexpr double largestTable = 1 << 22;
        const Magnitude reach = reachOf(parameter);
        // A device may have only 64 KiB of constant memory, so each constant buffer of fixed size
        // gets a quarter of that.
        if (parameter.inConstantMemory && reach.degree == 0) {
            constexpr std::int64_t share = 16384;
            const std::int64_t count = share / std::max<std::int64_t>(parameter.type.size, 4);
            return fmt::format(
                "{}", std::max({static_cast<double>(count), std::ceil(reach.factor), 1.0}));
        }
        if (reach.degree == 0 && reach.factor >= smallestTable && reach.factor <= largestTable &&
            !m_usage.passedToUnknownCode.contains(parameter.name))
            return fmt::format("max({}, {})", growth.text(), std::ceil(reach.factor));
        // An overrun by a small constant, as in in[i + 1], is more likely a fault than a layout.
        constexpr double smallestOffset = 512;
        if (reach.offset >= smallestOffset && reach.offset <= largestTable)
            return fmt::format("{} + {}", growth.text(), std::ceil(reach.offset) + 1);
        return growth.text() + (m_usage.has(parameter.name, Use::RowStart) ? " + 1" : "");
    }

    /// A buffer's count, and whether that grows with n. A buffer behind a pointer in an array has a
    /// share for each element of the array.
    std::pair<std::string, bool> totalCountFor(const Parameter &parameter, Magnitude growth)
    {
        const std::optional<std::int64_t> fixed = fixedCountFor(m_signature, parameter, m_usage);
        const std::string each = fixed ? std::to_string(*fixed) : countFor(parameter, growth);
        int &degree = m_bufferDegrees[parameter.name] = fixed ? 0 : growth.degree;
        const Parameter *holder = holderOf(m_signature, parameter);
        const BufferSpec *array =
            holder ? findNamed(m_scenario.body.buffers,
                               findNamed(m_launch.arguments, holder->name)->value.text)
                   : nullptr;
        if (!array || array->count.text == "1")
            return {each, degree > 0};
        degree += m_bufferDegrees[holder->name];
        m_degree = std::max(m_degree, degree);
        const bool isSum = each.find('+') != each.npos;
        return {array->name + ".count" +
                    (each == "1" ? ""
                     : isSum     ? " * (" + each + ")"
                                 : " * " + each),
                degree > 0};
    }

    /// Chooses a buffer's contents. A buffer of indices gets the structure that the kernel relies
    /// on, unless its type is too narrow to hold indices.
    std::string fillFor(const Parameter &parameter, Magnitude growth) const
    {
        const auto has = [&](Use use) { return m_usage.has(parameter.name, use); };
        if (isPointer(parameter.type))
            return "zero";
        if (!holdsIntegers(parameter.type) || sizeOf(parameter.type.fields[0].scalar) < 4)
            return "random";
        if (has(Use::Counter))
            return "zero";
        if (has(Use::RowStart))
            return "rising(1)";
        if (!has(Use::Index) || has(Use::Histogram) || has(Use::LoopBound))
            return "random";
        const Magnitude each{growth.degree - 1,
                             growth.factor * static_cast<double>(parameter.type.fields[0].count)};
        // Without a bounds check, the work-items that round up the last group would read shuffled
        // indices beyond n.
        if (has(Use::Scatter) && each.text() == "1" && m_usage.hasGuard)
            return "shuffled(n)";
        return fmt::format("others(n, {})", each.text());
    }

    std::string imageFor(const Parameter &parameter)
    {
        m_degree = std::max(m_degree, imageDegree(parameter, m_usage));
        return addGuessedImage(m_scenario, m_source, parameter, m_usage);
    }

    std::string bufferFor(const Parameter &parameter)
    {
        remarkIfOpaque(parameter);
        const std::string type = typeNameFor(m_scenario, parameter.type);
        const ScenarioBody body = m_scenario.bodyFor(m_source);
        const auto isTaken = [&](const std::string &name) {
            const BufferSpec *other = findNamed(body.buffers, name);
            return name == "n" || name == "group_size" || findNamed(body.let, name) ||
                   (other && (other->type.text != type || other->image));
        };
        std::string name = parameter.name;
        std::erase(name, ']');
        std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
        while (isTaken(name))
            name += '_';

        const Magnitude growth = growthFor(parameter);
        const auto [count, grows] = withRoomForOffset(totalCountFor(parameter, growth), m_launch);
        if (!findNamed(body.buffers, name))
            m_scenario.body.buffers.push_back({.name = name,
                                               .type = {type},
                                               .count = guessed(count),
                                               .fill = guessed(fillFor(parameter, growth)),
                                               .pad = grows,
                                               .guessedCount = count});
        return name;
    }

    Scenario &m_scenario;
    const SourceSpec &m_source;
    LaunchSpec &m_launch;
    const Signature &m_signature;
    Roles m_roles;
    KernelUsage m_usage;
    Extent m_group{1, 1, 1};
    int m_largestFirstSize = firstSizes[0]; ///< at which no buffer is very large
    std::optional<std::int64_t> m_lastSize; ///< the end of the range, if it needs one
    int m_dimensions = 1;
    int m_degree = 1;                           ///< the highest power of n in any buffer's size
    std::map<std::string, int> m_bufferDegrees; ///< the power of n in each buffer's size
    Guess m_guess;
};

} // namespace

Guess fitLaunch(Scenario &scenario, const SourceSpec &source, LaunchSpec &launch,
                const Signature &signature, const Outline &outline)
{
    launch.kernel.text = signature.kernel;
    // A scenario that the user wrote says itself which variables are set.
    const bool guessesVariables = scenario.path.empty();
    Signature flat = flattened(guessesVariables ? withVariablesAsParameters(signature) : signature);
    if (flat.parameters != signature.parameters)
        flat = withoutVaryingMembers(
            flat, usageOf(outline, flat,
                          assumptionsFor(rolesOf(flat, outline), UsageAssumptions().group)));
    const bool hasCode = !signature.sketch.empty() || outline.function(signature.kernel);
    const std::vector<std::string> unknowns = binaryRemarks(source, signature, hasCode);
    const std::vector<BufferSpec> before = scenario.body.buffers;
    Guess guess = LaunchGuesser(scenario, source, launch, flat, outline).run();
    if (guessesVariables)
        append(guess.remarks, adoptGuessedVariables(scenario, launch, signature, outline, before));
    append(guess.remarks, unknowns);
    return guess;
}

CheckSpec referenceCheck(Scenario &scenario, const SourceSpec &source, const Signature &checked,
                         const Signature &reference, const Outline &outline)
{
    CheckSpec check{Reference::Kernel};
    const auto alike = [](const Parameter &a, const Parameter &b) {
        return a.kind == b.kind && a.type == b.type;
    };
    if (std::ranges::equal(checked.parameters, reference.parameters, alike) &&
        (!reference.requiredLocal || reference.requiredLocal == checked.requiredLocal) &&
        usageOf(outline, checked, {}).dimensions == usageOf(outline, reference, {}).dimensions) {
        check.kernel.text = reference.kernel;
        return check;
    }
    LaunchSpec &launch = check.launches.emplace_back();
    launch.arguments = scenario.bodyFor(source).launches.back().arguments;
    fitLaunch(scenario, source, launch, reference, outline);
    return check;
}

std::string typeNameFor(Scenario &scenario, DataType type)
{
    constexpr std::string_view tag = "struct ";
    if (type.isStruct()) {
        type.name.erase(0, type.name.starts_with(tag) ? tag.size() : 0);
        addOrReplace(scenario.structs, type);
    }
    return type.name;
}

} // namespace kwb
