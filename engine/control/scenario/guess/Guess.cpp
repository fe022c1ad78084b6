#include "control/scenario/guess/Guess.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/guess/Usage.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kwb {
namespace {

/// "numRows" and "num_rows" both give "num" and "rows".
std::vector<std::string> wordsOf(std::string_view name)
{
    std::vector<std::string> words(1);
    for (std::size_t i = 0; i < name.size(); ++i) {
        const bool capital = name[i] >= 'A' && name[i] <= 'Z' && i > 0 && name[i - 1] >= 'a';
        if (capital || name[i] == '_' || name[i] == '.')
            words.emplace_back();
        if (name[i] != '_' && name[i] != '.')
            words.back() += lowered(name.substr(i, 1));
    }
    return words;
}

bool isNamedLikeSize(std::string_view name)
{
    static const std::set<std::string> sizes = {
        "n",     "nx",      "ny",     "nz",    "ni",    "nj",     "nk",       "num",
        "size",  "len",     "length", "count", "width", "height", "depth",    "rows",
        "cols",  "columns", "nrows",  "ncols", "dim",   "dims",   "elements", "elems",
        "numel", "total",   "pitch",  "lda",   "ldb",   "ldc"};
    // These count something other than the data.
    static const std::set<std::string> others = {
        "iter",  "iters", "iterations", "steps",  "repeats", "reps",   "rounds", "block",
        "local", "group", "tile",       "filter", "mask",    "window", "kernel"};
    const std::vector<std::string> words = wordsOf(name);
    const auto any = [&](const auto &set) {
        return std::ranges::any_of(words, [&](auto &word) { return set.contains(word); });
    };
    return any(sizes) && !any(others);
}

bool isInteger(const Parameter &parameter)
{
    return parameter.kind == ParameterKind::Value && parameter.type.isScalar() &&
           !isFloating(parameter.type.fields[0].scalar);
}

std::set<std::string> sizeParameters(const Signature &signature, const Outline &outline)
{
    const std::set<std::string> used = usageOf(outline, signature, {}).sizes;
    const bool onlyOne = std::ranges::count_if(signature.parameters, isInteger) == 1;
    std::set<std::string> sizes;
    for (const Parameter &each : signature.parameters) {
        const bool integers = each.kind == ParameterKind::Value && !each.type.isStruct() &&
                              !isFloating(each.type.fields[0].scalar);
        // A byte, as a bool is, could hold no useful n.
        if (integers && each.type.size > 1 &&
            ((onlyOne && isInteger(each)) || isNamedLikeSize(each.name) ||
             used.contains(each.name)))
            sizes.insert(each.name);
    }
    return sizes;
}

std::string countText(Magnitude size)
{
    std::vector<std::string> factors(size.degree, "n");
    if (const std::int64_t factor = std::llround(size.factor); factor > 1)
        factors.insert(factors.begin(), std::to_string(factor));
    return joined(factors, " * ");
}

ArgumentKind kindOf(const Body &body, const std::string &text)
{
    if (findNamed(body.buffers, text))
        return ArgumentKind::Buffer;
    return trimmed(text).starts_with("local(") ? ArgumentKind::LocalMemory : ArgumentKind::Value;
}

class Guesser
{
public:
    Guesser(Scenario &scenario, const SourceSpec &source, LaunchSpec &launch,
            const Signature &signature, const Outline &outline)
        : m_scenario(scenario), m_source(source), m_launch(launch), m_signature(signature),
          m_sizes(sizeParameters(signature, outline)),
          m_usage(usageOf(outline, signature, {m_sizes}))
    {
        m_dimensions = std::max(m_usage.dimensions,
                                static_cast<int>(std::min<std::size_t>(launch.size.size(), 3)));
        if (const auto &required = signature.requiredLocal)
            m_dimensions =
                std::max({m_dimensions, (*required)[1] > 1 ? 2 : 1, (*required)[2] > 1 ? 3 : 1});
        if (launch.size.empty())
            guessSizes();
        // The reach of an index that is built from group ids depends on the size of a group.
        const auto side = launch.local.empty()
                              ? std::nullopt
                              : constantOf(preprocess({"", launch.local[0].text}, source.api));
        m_usage = usageOf(outline, signature,
                          {m_sizes, static_cast<double>(std::max<std::int64_t>(
                                        1, side.value_or(usualGroupSide(m_dimensions))))});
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
            const Binding *kept = findNamed(old, parameter.name);
            if (!kept && old.size() == parameters.size() &&
                (old[i].name.empty() || !findNamed(parameters, old[i].name)))
                kept = &old[i];
            m_launch.arguments.push_back({parameter.name, kept && suits(kept->value.text, parameter)
                                                              ? kept->value
                                                              : Entry{argumentFor(parameter)}});
            if (parameter.kind == ParameterKind::Buffer)
                widestElement = std::max(widestElement, parameter.type.size);
        }
        if (m_usage.sharedElement && m_launch.shared.text.empty())
            m_launch.shared.text =
                fmt::format("{} * group_size",
                            *m_usage.sharedElement > 1 ? *m_usage.sharedElement : widestElement);

        m_guess.range =
            std::array{"1024:auto", "32:auto",
                       "8:auto"}[std::clamp(std::max(m_degree, m_dimensions), 1, 3) - 1];
        return m_guess;
    }

private:
    void guessSizes()
    {
        m_launch.size.assign(m_dimensions, {"n"});
        if (!m_launch.local.empty())
            return;
        for (int d = 0; d < m_dimensions; ++d) {
            if (m_signature.requiredLocal)
                m_launch.local.push_back({std::to_string((*m_signature.requiredLocal)[d])});
            else if (m_usage.tile && m_dimensions == 2)
                m_launch.local.push_back({std::to_string(*m_usage.tile)});
        }
    }

    bool suits(const std::string &text, const Parameter &parameter) const
    {
        const Body body = m_scenario.bodyFor(m_source);
        const ArgumentKind kind = kindOf(body, text);
        if (parameter.kind == ParameterKind::Buffer)
            return kind == ArgumentKind::Buffer;
        return kind == (parameter.kind == ParameterKind::Value ? ArgumentKind::Value
                                                               : ArgumentKind::LocalMemory);
    }

    std::string argumentFor(const Parameter &parameter)
    {
        if (parameter.kind == ParameterKind::Buffer)
            return bufferFor(parameter);
        if (parameter.kind == ParameterKind::LocalMemory)
            return "local(group_size)";
        if (!parameter.type.isStruct())
            return m_sizes.contains(parameter.name) ? "n" : "1";

        noteIfOpaque(parameter);
        std::vector<std::string> values;
        for (const Lane &lane : parameter.type.lanes())
            values.emplace_back(!isFloating(lane.scalar) && sizeOf(lane.scalar) > 1 &&
                                        isNamedLikeSize(lane.name)
                                    ? "n"
                                    : "1");
        return std::ranges::count(values, "n") > 0 ? "{" + joined(values, ", ") + "}" : "1";
    }

    void noteIfOpaque(const Parameter &parameter)
    {
        if (parameter.type.fields.empty())
            m_guess.remarks.push_back(
                fmt::format("The members of {} could not be read, so '{}' is all zero bytes.",
                            parameter.type.name, parameter.name));
    }

    Magnitude sizeFor(const Parameter &parameter)
    {
        const auto found = m_usage.reach.find(parameter.name);
        const bool followed =
            found != m_usage.reach.end() && !m_usage.lost.contains(parameter.name);
        Magnitude size = std::max(found != m_usage.reach.end() ? found->second : Magnitude(),
                                  Magnitude{followed ? 1 : m_dimensions, 1});
        // A launch that is wider than the kernel's own text shows must not overrun the buffer.
        if (m_dimensions > m_usage.dimensions)
            size = std::max(size, Magnitude{m_dimensions, 1});
        size.degree = std::min(size.degree, 3);
        m_degree = std::max(m_degree, size.degree);
        return size;
    }

    std::string bufferFor(const Parameter &parameter)
    {
        noteIfOpaque(parameter);
        const std::string type = typeNameFor(m_scenario, parameter.type);
        const Body body = m_scenario.bodyFor(m_source);
        const auto isTaken = [&](const std::string &name) {
            const BufferSpec *other = findNamed(body.buffers, name);
            return name == "n" || name == "group_size" || findNamed(body.let, name) ||
                   (other && other->type.text != type);
        };
        std::string name = parameter.name;
        while (isTaken(name))
            name += '_';

        const Magnitude size = sizeFor(parameter);
        if (findNamed(body.buffers, name))
            return name;
        BufferSpec &buffer = m_scenario.body.buffers.emplace_back(
            BufferSpec{name, {type}, {countText(size)}, {"random"}, true});
        buffer.guessedCount = buffer.count.text;
        // In one dimension a pointer is n elements. A stride may be meant or be the bug, so it only
        // gets room.
        if (const std::int64_t stride = std::llround(size.factor);
            size.degree == 1 && m_dimensions == 1 && stride > 1) {
            buffer.count = {"n"};
            buffer.spare = {fmt::format("{} * (n + 1024)", stride)};
            m_guess.remarks.push_back(fmt::format(
                "'{0}' may be indexed up to {1}. It has the room, but only n elements are "
                "checked and dumped unless you give that count (--arg '{0}={1}').",
                name, countText(size)));
        }
        return name;
    }

    Scenario &m_scenario;
    const SourceSpec &m_source;
    LaunchSpec &m_launch;
    const Signature &m_signature;
    std::set<std::string> m_sizes;
    Usage m_usage;
    int m_dimensions = 1;
    int m_degree = 1;
    Guess m_guess;
};

} // namespace

Scenario scenarioForKernelFile(const std::filesystem::path &base, const std::string &file)
{
    Scenario scenario{.id = file, .base = base};
    scenario.sources.push_back({.api = apiOfFile(file).value(), .file = {file}});
    return scenario;
}

std::string chooseKernel(const Outline &outline, const std::string &wanted,
                         const std::string &fileName)
{
    const std::vector<KernelName> kernels = outline.kernels();
    std::vector<std::string> texts;
    std::ranges::transform(kernels, std::back_inserter(texts), &KernelName::text);
    if (wanted.empty() && kernels.empty())
        throw InputError("{} has no {} kernel: no function is marked {}, or an #if hides it until "
                         "a name is defined",
                         fileName, titleOf(outline.api()),
                         outline.api() == Api::Cuda ? "__global__" : "__kernel");
    if (wanted.empty() && kernels.size() > 1)
        throw InputError("{} has {} kernels; choose one with --kernel: {}", fileName,
                         kernels.size(), joined(texts, ", "));

    std::string name = wanted.empty() ? kernels[0].name : wanted;
    const Declaration *found = outline.function(name);
    if (!found || !found->isKernel()) {
        if (kernels.empty())
            return name; // The compiler may know better.
        throw InputError("{} has no kernel '{}'{}", fileName, name,
                         suggestion(name.substr(0, name.find('<')), namesOf(kernels)));
    }
    const std::size_t arguments = name.find('<');
    if (arguments != name.npos)
        return found->fullName() + name.substr(arguments);
    if (!found->templateParameters)
        return found->fullName();
    const std::vector<Tokens> parameters = splitTokens(*found->templateParameters, ",");
    if (!parameters.empty() && hasToken(parameters[0], "="))
        return found->fullName() + "<>";
    std::vector<std::string> example;
    std::ranges::transform(parameters, std::back_inserter(example), [](Tokens each) {
        if (hasToken(each, "bool"))
            return "true";
        return hasToken(each, "typename") || hasToken(each, "class") ? "float" : "16";
    });
    throw InputError(
        "'{}' is a template; name the kernel with its arguments, as in --kernel '{}<{}>'",
        findNamed(kernels, found->fullName()) ? findNamed(kernels, found->fullName())->text()
                                              : name,
        found->fullName(), joined(example, ", "));
}

Guess fitLaunch(Scenario &scenario, const SourceSpec &source, LaunchSpec &launch,
                const Signature &signature, const Outline &outline)
{
    launch.kernel.text = signature.kernel;
    return Guesser(scenario, source, launch, signature, outline).run();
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
        assign(scenario.structs, type);
    }
    return type.name;
}

void dropUnusedBuffers(Scenario &scenario)
{
    std::set<std::string> used;
    for (const LaunchSpec *launch : scenario.allLaunches()) {
        for (const Binding &argument : launch->arguments)
            used.insert(argument.value.text.substr(0, argument.value.text.find('.')));
    }
    for (const ResultSpec &result : scenario.results)
        used.insert(result.buffer.text);
    std::erase_if(scenario.body.buffers,
                  [&](const BufferSpec &buffer) { return !used.contains(buffer.name); });
}

std::vector<std::string> launchSummary(const Body &body, const LaunchSpec &launch)
{
    const auto sizes = [](const std::vector<Entry> &entries) {
        return joined(textsOf(entries), " x ");
    };
    const int dimensions = std::clamp(static_cast<int>(launch.size.size()), 1, 3);
    const std::int64_t side = usualGroupSide(dimensions);
    const std::string local =
        launch.local.empty() ? extentText({side, side, side}, dimensions) : sizes(launch.local);
    std::vector<std::string> lines{
        fmt::format("{}: {} {} of {}", launch.kernel.text, sizes(launch.size),
                    launch.sizeInGroups ? "groups" : "work-items in groups", local)};
    if (!launch.shared.text.empty())
        lines[0] += fmt::format(", {} bytes of shared memory", launch.shared.text);
    for (const auto &[name, value] : launch.arguments) {
        const BufferSpec *buffer = findNamed(body.buffers, value.text);
        lines.push_back(buffer ? fmt::format("{} = {}[{}], {}", name, buffer->type.text,
                                             buffer->count.text, buffer->fill.text)
                               : fmt::format("{} = {}", name, value.text));
    }
    return lines;
}

} // namespace kwb
