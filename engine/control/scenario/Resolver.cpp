#include "control/scenario/Resolver.h"

#include "common/model/CodeText.h"
#include "common/model/Expression.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/StepFormula.h"
#include "common/model/Text.h"
#include "control/scenario/BufferResolver.h"
#include "control/scenario/FileUse.h"
#include "control/scenario/PointerResolver.h"
#include "control/scenario/StepSyntax.h"
#include "control/scenario/Syntax.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace kwb {
namespace {

/// Whether the buffers have floating-point values, and all of those are in double precision.
bool holdsOnlyDoubles(const std::vector<BufferPlan> &buffers)
{
    std::set<Scalar> types;
    for (const BufferPlan &buffer : buffers) {
        for (const Field &field : buffer.type.fields) {
            if (isFloating(field.scalar))
                types.insert(field.scalar);
        }
    }
    return types == std::set{Scalar::Double};
}

using Int = std::int64_t;

/// A big-sum check verifies additions of long integers, each made of several 64-bit limbs. Throws
/// unless the checked buffer holds a whole number of such integers.
void checkLimbCount(const CheckPlan &check, const Plan &plan)
{
    const Number &given = check.arguments[2].values[0];
    const Int limbs = fits(Scalar::Long, given) ? std::get<Int>(given) : INT64_MAX;
    const Int count = findNamed(plan.buffers, check.actual)->count;
    if (limbs < 1 || count % limbs != 0)
        throw InputError("'{}' has {} limbs, which is not a multiple of {}", check.actual,
                         digitGrouped(count), digitGrouped(limbs));
}

/// Whether an argument or a define tells the kernel where its data ends.
bool isGivenSize(const LaunchSpec &launch, const LaunchPlan &plan, const ScenarioBody &body)
{
    const auto dependsOnN = [](const std::string &text) {
        return findToken(text, "n") != text.npos || text.find(".count") != text.npos;
    };
    for (std::size_t i = 0; i < plan.arguments.size(); ++i) {
        const std::string &text = launch.arguments[i].value.text;
        if (plan.arguments[i].kind == ArgumentKind::Value &&
            (dependsOnN(text) || findNamed(body.let, text)))
            return true;
    }
    return std::ranges::any_of(body.defines,
                               [&](const Binding &each) { return dependsOnN(each.value.text); });
}

/// Turns a scenario into a plan, for one source, device and n.
class Resolver
{
public:
    Resolver(const Scenario &scenario, const SourceSpec &source, const Device &device, Int n)
        : m_scenario(scenario), m_source(source), m_values(scenario, source, device, n)
    {}

    Program program()
    {
        Program program{m_source.file.text, m_source.text, {}, m_body.options, m_source.form};
        if (program.isBinary()) {
            if (!m_scenario.inputs.contains(program.fileName))
                throw InputError("{} has not been read", program.fileName);
            program.binary = m_scenario.inputs.at(program.fileName)->blob();
            return program;
        }
        for (const Binding &define : m_body.defines)
            program.defines.push_back({define.name, inContext("define '" + define.name + "'", [&] {
                                           return m_values.defineText(define);
                                       })});
        return program;
    }

    Plan plan(bool joinsMembers)
    {
        m_joinsMembers = joinsMembers;
        Plan plan{m_values.integer("n"), program()};
        for (const BufferSpec &spec : m_body.buffers)
            plan.buffers.push_back(inContext("buffer '" + spec.name + "'",
                                             [&] { return resolveBuffer(spec, m_values); }));
        m_pointers.emplace(m_body, plan.buffers,
                           std::bind_front(&ScenarioValues::integer, &m_values));
        plan.launches = resolveLaunches(m_body.launches, plan);
        for (const ResultSpec &spec : m_scenario.results)
            plan.results.push_back(
                inContext("result '" + spec.name + "'", [&] { return resolveResult(spec); }));
        for (const CheckSpec &spec : m_scenario.checks) {
            if (spec.reference != Reference::FirstConfiguration) // tuning adds that check itself
                plan.checks.push_back(inContext("check", [&] { return resolveCheck(spec, plan); }));
        }
        // A scenario turns its list off by giving it no room.
        std::erase_if(plan.checks, [&](const CheckPlan &check) {
            return check.reference == Reference::Primes &&
                   findNamed(plan.buffers, check.actual)->count == 0;
        });
        m_pointers->finish(plan);
        if (!m_scenario.bytes.text.empty())
            plan.work.bytes = m_values.atLeast(0, m_scenario.bytes, "bytes");
        if (!m_scenario.bytesWritten.text.empty()) {
            plan.work.bytesWritten = m_values.atLeast(0, m_scenario.bytesWritten, "bytes_written");
            if (!(plan.work.bytesWritten <= plan.work.bytes))
                throw InputError("bytes_written is a part of bytes, so bytes must be given, and be "
                                 "at least as large");
        }
        if (!m_scenario.operations.text.empty())
            plan.work.operations = m_values.atLeast(0, m_scenario.operations, "operations");
        if (holdsOnlyDoubles(plan.buffers))
            plan.work.doubleOperations = plan.work.operations;
        applySteps(plan,
                   m_scenario.steps.text.empty() ? 1
                                                 : m_values.atLeast(1, m_scenario.steps, "steps"),
                   m_scenario.swaps);
        return plan;
    }

    /// Whether the configuration meets all `where` constraints. In a constraint, names such as
    /// `local_x` and `group_size` refer to the last launch.
    bool satisfies(const Configuration &configuration)
    {
        const std::vector<UserText> &local = m_body.launches.back().local;
        const auto lookUp = [&](const std::string &name) -> WideInteger {
            if (const Define *axis = findNamed(configuration, name))
                return m_values.integer(axis->value);
            const bool isSide = name == "local_x" || name == "local_y" || name == "local_z";
            if (!isSide && name != "local" && name != "group_size")
                return m_values.valueOf(name);
            Extent sides =
                local.empty() ? resolveLaunch(m_body.launches.back()).local : Extent{1, 1, 1};
            std::ranges::transform(local, sides.begin(), [this](const UserText &side) {
                return m_values.integer(side.text);
            });
            return isSide ? sides.at(name.back() - 'x') : volume(sides);
        };
        return std::ranges::all_of(m_scenario.where, [&](const UserText &constraint) {
            return inContext("where " + constraint.text,
                             [&] { return evaluate(constraint.text, lookUp); }) != 0;
        });
    }

private:
    /// Evaluates the values of an argument, which may use `step`. Returns the values at step
    /// 0, and adds their formulas to the argument.
    std::vector<Number> valuesOf(const std::vector<std::string> &texts, Argument &argument)
    {
        std::vector<Number> values;
        for (const std::string &text : texts) {
            const std::string formula = m_formulas.formulaFor(text, m_values.names());
            values.push_back(formula.empty() ? m_values.numbers({text})[0]
                                             : valueAtStep(formula, 0));
            argument.stepFormulas.push_back(formula);
        }
        if (std::ranges::all_of(argument.stepFormulas, &std::string::empty))
            argument.stepFormulas.clear();
        return values;
    }

    Argument resolveArgument(const std::string &text)
    {
        if (std::optional<Argument> argument = m_pointers->argument(text))
            return std::move(*argument);
        if (const BufferSpec *generated = m_values.generatedBuffer(text))
            return {ArgumentKind::BufferCount, generated->name};
        const ArgumentSyntax syntax = ArgumentSyntax::parse(text);
        if (syntax.kind == ArgumentKind::Sampler)
            return {.kind = syntax.kind, .sampler = syntax.sampler};
        Argument argument{syntax.kind};
        argument.values = valuesOf(syntax.values, argument);
        return argument;
    }

    LaunchPlan resolveLaunch(const LaunchSpec &spec)
    {
        LaunchPlan plan{spec.kernel.text};
        plan.dimensions =
            static_cast<int>(std::max({spec.size.size(), spec.local.size(), spec.offset.size()}));
        const Int usualSide = usualGroupSide(plan.dimensions);
        for (int d = 0; d < plan.dimensions; ++d) {
            const Int size =
                d < std::ssize(spec.size) ? m_values.atLeast(0, spec.size[d], "size") : 1;
            if (d < std::ssize(spec.local))
                plan.local[d] = m_values.atLeast(1, spec.local[d], "group size");
            else if (spec.local.empty())
                plan.local[d] = spec.sizeInGroups ? usualSide : std::clamp<Int>(size, 1, usualSide);
            plan.groups[d] = spec.sizeInGroups ? size : ceilDiv(size, plan.local[d]);
            plan.requested[d] = spec.sizeInGroups ? saturatingProduct(size, plan.local[d]) : size;
        }
        for (std::size_t d = 0; d < spec.offset.size(); ++d)
            plan.offset.at(d) = m_values.atLeast(0, spec.offset[d], "offset");
        plan.partialGroups = spec.partialGroups && plan.global() != plan.requested;
        plan.cooperative = spec.cooperative;
        for (std::size_t d = 0; d < spec.cluster.size(); ++d) {
            plan.cluster = plan.cluster.value_or(Extent{1, 1, 1});
            plan.cluster->at(d) = m_values.atLeast(1, spec.cluster[d], "cluster size");
        }
        m_values.set("group_size", volume(plan.local));
        if (!spec.shared.text.empty())
            plan.sharedBytes = m_values.atLeast(0, spec.shared, "shared memory");
        for (const Binding &each : m_pointers ? spec.arguments : std::vector<Binding>())
            plan.arguments.push_back(resolveArgument(each.value.text));
        return plan;
    }

    std::vector<LaunchPlan> resolveLaunches(const std::vector<LaunchSpec> &specs, Plan &plan)
    {
        std::vector<LaunchPlan> plans;
        for (const LaunchSpec &spec : specs) {
            plans.push_back(inContext("launch of '" + spec.kernel.text + "'",
                                      [&] { return resolveLaunch(spec); }));
            padBuffers(plan, spec, plans.back());
        }
        for (std::size_t i = 0; i < specs.size(); ++i) {
            std::vector<Argument> &arguments = plans[i].arguments;
            auto joined = m_pointers->joinMembers(specs[i].arguments, arguments);
            joinStepFormulas(specs[i].arguments, arguments, joined);
            if (m_joinsMembers)
                arguments = std::move(joined);
        }
        return plans;
    }

    /// Rounding a launch up to whole groups adds work-items. Buffers that have `pad` set are
    /// enlarged in the same proportion, so that those work-items stay inside them.
    void padBuffers(Plan &plan, const LaunchSpec &spec, const LaunchPlan &rounded)
    {
        long double requested = 1;
        for (const UserText &size : spec.size)
            requested *= static_cast<long double>(m_values.integer(size.text));
        if (spec.sizeInGroups || requested == 0)
            return;
        const long double extraItems =
            static_cast<long double>(volume(rounded.global())) - requested;
        for (const Argument &each : rounded.arguments) {
            if (each.kind != ArgumentKind::Buffer || !findNamed(m_body.buffers, each.buffer)->pad)
                continue;
            BufferPlan &padded = *findNamed(plan.buffers, each.buffer);
            const long double extra =
                std::ceil(static_cast<long double>(padded.count) * extraItems / requested);
            const auto needed = static_cast<Int>(std::clamp(extra, 0.0L, 0x1p62L));
            padded.padding = std::max(padded.padding, needed);
            if (!isGivenSize(spec, rounded, m_body))
                padded.inBoundsPadding = std::max(padded.inBoundsPadding, needed);
        }
    }

    ResultPlan resolveResult(const ResultSpec &spec)
    {
        ResultPlan plan{spec.name, spec.buffer.text, spec.reduction,
                        m_values.atLeast(0, spec.index, "index")};
        if (!spec.noneIf.text.empty())
            plan.noneIf = m_values.numbers({spec.noneIf.text})[0];
        return plan;
    }

    CheckPlan resolveCheck(const CheckSpec &spec, Plan &whole)
    {
        CheckPlan plan{spec.reference, spec.actual.text, {}, spec.tolerance};
        plan.command = spec.command;
        plan.maxDifference = spec.maxDifference;
        // The kinds of Reference before File are those whose expected values the host computes, and
        // only they take arguments. None takes a fraction, so a text such as "2.5e6" is evaluated
        // as a whole number.
        for (std::size_t i = 0; spec.reference < Reference::File && i < spec.arguments.size();
             ++i) {
            const std::string &text = spec.arguments[i].text;
            const BufferPlan *input = findNamed(whole.buffers, text);
            if (input && input->count < findNamed(whole.buffers, plan.actual)->count)
                throw InputError("'{}' is shorter than '{}'", text, plan.actual);
            plan.arguments.push_back(
                input
                    ? Argument{ArgumentKind::Buffer, text}
                    : Argument{ArgumentKind::Value, "", {evaluateNumber(text, m_values.names())}});
        }
        if (spec.reference == Reference::BigSum)
            checkLimbCount(plan, whole);
        if (spec.reference == Reference::File)
            expectFile(plan, *findNamed(whole.buffers, plan.actual), m_scenario, spec.file.text);
        else if (spec.reference == Reference::Command)
            plan.command.folder = (m_scenario.base / spec.command.folder).string();
        else if (spec.reference > Reference::File)
            plan.launches =
                spec.launches.empty() ? whole.launches : resolveLaunches(spec.launches, whole);
        if (spec.reference == Reference::Kernel && spec.launches.empty())
            plan.launches.back().kernel = spec.kernel.text;
        return plan;
    }

    const Scenario &m_scenario;
    const SourceSpec &m_source;
    ScenarioValues m_values;
    const ScenarioBody &m_body = m_values.body();
    std::optional<PointerResolver> m_pointers; ///< exists once the buffers are resolved
    bool m_joinsMembers = true;
    StepFormulaMaker m_formulas{m_body};
};

} // namespace

Plan resolve(const Scenario &scenario, const Device &device, std::int64_t n, Members members)
{
    if (!axesOf(scenario).empty())
        return resolve(configured(scenario, {}), device, n, members);
    const SourceSpec *source = scenario.sourceFor(device);
    if (!source)
        throw InputError("{} has no source for {}", scenario.id, device.id());
    return Resolver(scenario, *source, device, n).plan(members == Members::Joined);
}

Program resolveProgram(const Scenario &scenario, const SourceSpec &source, const Device &device,
                       std::int64_t n, const Configuration &configuration)
{
    const Scenario chosen = configured(scenario, configuration);
    return Resolver(chosen, chosen.sources.at(&source - scenario.sources.data()), device, n)
        .program();
}

bool satisfiesConstraints(const Scenario &scenario, const Configuration &configuration,
                          const Device &device, std::int64_t n)
{
    if (scenario.where.empty())
        return true;
    const Scenario chosen = configured(scenario, configuration);
    return Resolver(chosen, *chosen.sourceFor(device), device, n).satisfies(configuration);
}

std::vector<Program> candidatePrograms(const Scenario &scenario, const SourceSpec &source,
                                       const Device &device, std::int64_t n)
{
    constexpr std::size_t limit = 32;
    std::vector<Program> programs{resolveProgram(scenario, source, device, n)};
    for (const auto &[name, values] : axesOf(scenario, &source)) {
        for (std::size_t i = 1; i < std::min(values.size(), limit) && programs.size() < limit;
             ++i) {
            Program program = resolveProgram(scenario, source, device, n, {{name, values[i]}});
            if (!contains(programs, program))
                programs.push_back(std::move(program));
        }
    }
    return programs;
}

} // namespace kwb
