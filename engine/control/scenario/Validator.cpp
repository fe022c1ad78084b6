#include "control/scenario/Validator.h"

#include "common/model/Expression.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/StepFormula.h"
#include "common/model/Text.h"
#include "control/scenario/BinarySource.h"
#include "control/scenario/BufferResolver.h"
#include "control/scenario/Configurations.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/Range.h"
#include "control/scenario/StepSyntax.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/VariableSpecs.h"

#include <algorithm>

namespace kwb {
namespace {

constexpr std::size_t maxNames = 1000;

bool isPower(Reference reference)
{
    return reference == Reference::Pow || reference == Reference::Powr;
}

/// Validates a scenario for one of its sources, with that source's overrides applied.
class Validator
{
public:
    Validator(const Scenario &scenario, const SourceSpec &source, const std::vector<Axis> &axes)
        : m_axes(namesOf(axes)), m_scenario(scenario), m_source(source),
          m_body(scenario.bodyFor(source)), m_names(builtInNames())
    {}

    void run()
    {
        declareNames();
        checkAt(m_scenario.range, "range", [&] { Range::parse(m_scenario.range.text); });
        m_names.emplace_back(stepName);
        for (const Binding &binding : m_body.let)
            checkExpression(binding.value, "'" + binding.name + "'");
        m_names.pop_back();
        for (const Binding &define : m_body.defines)
            checkDefine(define);
        for (const BufferSpec &buffer : m_body.buffers)
            checkBuffer(buffer);
        if (m_body.launches.empty())
            checkAt(m_source.file, m_source.file.text,
                    [] { throw InputError("there is no [[launch]]"); });
        for (const LaunchSpec &launch : m_body.launches)
            checkLaunch(launch);
        for (const ResultSpec &result : m_scenario.results)
            checkResult(result);
        for (const CheckSpec &check : m_scenario.checks)
            checkComparison(check);
        checkSteps();
        checkIfGiven(m_scenario.bytes, "bytes");
        checkIfGiven(m_scenario.bytesWritten, "bytes_written");
        checkIfGiven(m_scenario.operations, "operations");
        append(m_names, m_axes);
        append(m_names, {"group_size", "local", "local_x", "local_y", "local_z"});
        for (const UserText &constraint : m_scenario.where)
            checkExpression(constraint, "where");
    }

private:
    /// Runs `check`, and prefixes any InputError with the entry's location and with `what`.
    void checkAt(const UserText &entry, const std::string &what,
                 const std::function<void()> &check) const
    {
        const std::string location = fmt::format("{}:{}: ", m_scenario.path.string(), entry.line);
        inContext(entry.line > 0 ? location + what : what, check);
    }

    void declareNames()
    {
        std::vector<std::string> declared;
        const auto declare = [&](const std::string &name, const UserText &where) {
            checkAt(where, "'" + name + "'", [&] {
                if (!isIdentifier(name))
                    throw InputError("a name has only letters, digits and '_'");
                if (name == "n" || name == "group_size" || contains(declared, name))
                    throw InputError("this name is taken");
                if (declared.size() == maxNames)
                    throw InputError("a scenario is limited to {} names", maxNames);
            });
            declared.push_back(name);
        };
        for (const Binding &binding : m_body.let)
            declare(binding.name, binding.value);
        append(m_names, declared);
        append(m_names, namesOf(m_body.defines));
        for (const BufferSpec &buffer : m_body.buffers) {
            declare(buffer.name, buffer.type);
            append(m_names, sideNamesOf(buffer));
            checkAt(buffer.fill, fmt::format("fill of '{}'", buffer.name), [&] {
                const bool generated = isGenerator(FillSyntax::parse(buffer.fill.text).kind);
                (generated ? m_generatedCounts : m_names).push_back(buffer.name + ".count");
            });
        }
    }

    /// Throws if the expression uses an unknown name. `suggestions` are further names that the user
    /// may have meant.
    void checkNames(std::string_view text, std::vector<std::string> suggestions = {}) const
    {
        if (parseDecimal(text) && text.find('.') != text.npos &&
            text.find_first_of("eE") == text.npos)
            throw InputError("a whole number is needed here, and {} is a decimal", text);
        for (const std::string &name : namesIn(text)) {
            if (contains(m_generatedCounts, name))
                throw InputError("'{}' is not known until the buffer is generated, so it can only "
                                 "stand alone, as an argument or as another buffer's count",
                                 name);
            if (contains(m_names, name))
                continue;
            if (name == stepName)
                refuseStep();
            append(suggestions, m_names);
            throw InputError("unknown name '{}'{}", name, suggestion(name, suggestions));
        }
    }

    void checkNumbers(const std::vector<std::string> &values,
                      const std::vector<std::string> &suggestions = {}) const
    {
        for (const std::string &value : values) {
            if (!parseLiteral(value))
                checkNames(m_formulas.usesStep(value) ? ScaledExpression::parse(value).whole
                                                      : value,
                           suggestions);
        }
    }

    void checkExpression(const UserText &entry, const std::string &what) const
    {
        checkAt(entry, what, [&] { checkNames(entry.text); });
    }

    void checkIfGiven(const UserText &entry, const std::string &what) const
    {
        if (!entry.text.empty())
            checkExpression(entry, what);
    }

    const BufferSpec &buffer(const std::string &name) const
    {
        const BufferSpec *found = findNamed(m_body.buffers, name);
        if (!found)
            throw InputError("unknown buffer '{}'{}", name,
                             suggestion(name, namesOf(m_body.buffers)));
        return *found;
    }

    void checkResultName(const std::string &name) const
    {
        if (!findNamed(m_scenario.results, name))
            throw InputError("unknown result '{}'{}", name,
                             suggestion(name, namesOf(m_scenario.results)));
    }

    void checkLength(const BufferSpec &list) const
    {
        checkResultName(list.length.text);
        if (needsCheck(findNamed(m_scenario.results, list.length.text)->reduction))
            throw InputError("a list's length must be a result that needs no check");
        if (!list.shape.empty())
            throw InputError("a list has one axis, so leave 'shape' out");
    }

    void checkDefine(const Binding &define) const
    {
        checkAt(define.value, "define '" + define.name + "'", [&] {
            if (!isIdentifier(define.name.substr(0, define.name.find('('))))
                throw InputError("a name has only letters, digits and '_'");
            if (define.value.text.find('\n') != std::string::npos)
                throw InputError("a define must be on one line");
            interpolate(define.value.text, [&](const std::string &text) {
                checkNames(text);
                return std::string();
            });
        });
    }

    void checkBuffer(const BufferSpec &spec) const
    {
        checkAt(spec.type, fmt::format("type of '{}'", spec.name),
                [&] { resolveType(m_scenario, spec.type.text, m_source.api); });
        checkIfGiven(spec.spare, fmt::format("spare of '{}'", spec.name));
        if (!spec.length.text.empty())
            checkAt(spec.length, fmt::format("length of '{}'", spec.name),
                    [&] { checkLength(spec); });
        for (const UserText &axis : spec.shape)
            checkExpression(axis, fmt::format("shape of '{}'", spec.name));
        for (const UserText &pointer : spec.pointers) {
            checkAt(pointer, fmt::format("pointer in '{}'", spec.name), [&] {
                checkNumbers(StoredPointerSyntax::parse(pointer.text, m_body).expressions());
            });
        }
        const FillSyntax fill = FillSyntax::parse(fillTextOf(spec));
        checkAt(spec.fill, fmt::format("fill of '{}'", spec.name), [&] {
            if (fill.kind != FillKind::Data)
                checkNumbers(fill.values, {"zero", "iota", "random"});
        });
        if (spec.image) {
            for (const UserText &side : spec.image->size)
                checkExpression(side, fmt::format("size of '{}'", spec.name));
            return checkAt(spec.type, fmt::format("image '{}'", spec.name),
                           [&] { checkImage(spec); });
        }
        checkAt(spec.count, fmt::format("count of '{}'", spec.name), [&] {
            const bool generated = isGenerator(fill.kind);
            if (generated && !spec.count.text.empty())
                throw InputError("its fill decides the count, so leave 'count' out");
            if (!spec.shape.empty() && generated)
                throw InputError("its fill decides the count, so leave 'shape' out");
            if (spec.count.text.empty() && spec.shape.empty() && !generated &&
                fill.kind != FillKind::Data && !isVariable(spec))
                throw InputError("a count is needed, such as \"n\"");
            if (!spec.count.text.empty() && !contains(m_generatedCounts, spec.count.text))
                checkNames(spec.count.text);
        });
    }

    void checkLaunchForm(const LaunchSpec &launch) const
    {
        if (trimmed(launch.kernel.text).empty())
            throw InputError("the kernel's name is missing");
        if (launch.size.size() > 3 || launch.local.size() > 3 || launch.offset.size() > 3)
            throw InputError("a launch has at most 3 dimensions");
        if (m_source.api == Api::Cuda && !launch.offset.empty())
            throw InputError("only OpenCL has a global offset; pass it as an argument in CUDA");
        if (m_source.api == Api::Cuda && launch.partialGroups)
            throw InputError("only OpenCL has partial groups; all blocks in CUDA are whole");
        if (launch.partialGroups && launch.sizeInGroups)
            throw InputError("partial groups need a size in work-items ('global')");
    }

    void checkLaunch(const LaunchSpec &launch)
    {
        const std::string ofKernel = fmt::format(" of '{}'", launch.kernel.text);
        checkAt(launch.kernel, "launch" + ofKernel, [&] { checkLaunchForm(launch); });
        for (const UserText &size : launch.size)
            checkExpression(size, (launch.sizeInGroups ? "groups" : "global size") + ofKernel);
        for (const UserText &size : launch.local)
            checkExpression(size, "group size" + ofKernel);
        for (const UserText &first : launch.offset)
            checkExpression(first, "offset" + ofKernel);
        m_names.emplace_back("group_size");
        for (const UserText &side : launch.cluster) {
            checkAt(side, "cluster" + ofKernel, [&] {
                if (launch.cluster.size() > 3)
                    throw InputError("a cluster has 1 to 3 dimensions");
                checkNames(side.text);
            });
        }
        checkIfGiven(launch.shared, "shared memory" + ofKernel);
        m_names.emplace_back(stepName);

        for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
            const std::string &label = launch.arguments[i].name;
            const UserText &value = launch.arguments[i].value;
            if (findNamed(m_body.buffers, value.text) || contains(m_generatedCounts, value.text))
                continue;
            const std::string name = label.empty() ? std::to_string(i + 1) : "'" + label + "'";
            checkAt(value, "argument " + name + ofKernel, [&] {
                const auto inPointer = expressionsInPointerArgument(value.text, m_body);
                checkNumbers(inPointer ? *inPointer : ArgumentSyntax::parse(value.text).values,
                             namesOf(m_body.buffers));
            });
        }
        m_names.resize(m_names.size() - 2);
    }

    void checkSteps() const
    {
        checkIfGiven(m_scenario.steps, "steps");
        checkAt(m_scenario.steps, "steps", [&steps = m_scenario.steps.text] {
            if (!steps.empty() && namesIn(steps).empty() && evaluate(steps, {}) < 1)
                throw InputError("there must be at least 1");
        });
        for (const SwapSpec &swap : m_scenario.swaps) {
            checkAt(swap.first, "swap", [&] {
                if (&buffer(swap.first.text) == &buffer(swap.second.text))
                    throw InputError("'{}' cannot be swapped with itself", swap.first.text);
            });
        }
    }

    void checkResult(const ResultSpec &result) const
    {
        const std::string what = "result '" + result.name + "'";
        checkAt(result.buffer, what, [&] {
            const std::string &type = buffer(result.buffer.text).type.text;
            if (!resolveType(m_scenario, type, m_source.api).isScalar())
                throw InputError("a result needs a buffer of scalars, not of {}", type);
            const auto measures = [&](const CheckSpec &check) {
                return check.actual.text == result.buffer.text &&
                       (result.reduction != Reduction::WorstUlp || isPower(check.reference));
            };
            if (needsCheck(result.reduction) && std::ranges::none_of(m_scenario.checks, measures))
                throw InputError("{} needs a {}check of '{}'", nameOf(result.reduction),
                                 result.reduction == Reduction::WorstUlp ? "pow or powr " : "",
                                 result.buffer.text);
        });
        checkExpression(result.index, what);
        if (!result.noneIf.text.empty())
            checkAt(result.noneIf, what, [&] { checkNumbers({result.noneIf.text}); });
    }

    /// Validates a check that takes its expected values from a file or from another run of a
    /// kernel.
    void checkAgainstBuffers(const CheckSpec &check) const
    {
        if (check.reference == Reference::File &&
            (check.file.text.empty() || check.actual.text.empty()))
            throw InputError("it needs 'actual', a buffer, and 'file', the data file with the "
                             "buffer's expected contents");
        if ((check.reference == Reference::Command) == trimmed(check.command.text).empty())
            throw InputError("the key 'command' and reference = \"command\" go together");
        if (std::ranges::count(m_scenario.checks, Reference::Command, &CheckSpec::reference) > 1)
            throw InputError("a scenario has at most one reference command");
        if (check.reference == Reference::Kernel &&
            check.kernel.text.empty() == check.launches.empty())
            throw InputError("it needs either 'kernel' or its own [[check.launch]]");
        if (!check.actual.text.empty())
            buffer(check.actual.text);
    }

    /// Validates a check whose expected values the host computes from input buffers.
    void checkInputs(const CheckSpec &check) const
    {
        const auto typeOf = [&](const UserText &name) {
            return resolveType(m_scenario, buffer(name.text).type.text, m_source.api);
        };
        const DataType type = typeOf(check.actual);
        const std::vector<UserText> &inputs = check.arguments;
        if (check.reference == Reference::Square) {
            if (inputs.size() != 1 || typeOf(inputs[0]) != type)
                throw InputError(
                    "its 'args' must be one input buffer, of the same type as 'actual'");
        } else if (isPower(check.reference)) {
            if (inputs.size() != 2 || !typeOf(inputs[0]).isScalar() ||
                !typeOf(inputs[1]).isScalar() || !type.isScalar() ||
                !isFloating(type.fields[0].scalar))
                throw InputError("its 'args' must be two buffers of scalars (bases and exponents), "
                                 "and 'actual' a floating-point buffer");
        } else if (inputs.size() != 3 || type != DataType::fromScalar(Scalar::ULong) ||
                   typeOf(inputs[0]) != type || typeOf(inputs[1]) != type) {
            throw InputError("its 'args' must be two buffers and the limbs per number, like "
                             "[\"a\", \"b\", 32], and all three buffers must have the type ulong");
        } else {
            checkNames(inputs[2].text);
        }
    }

    void checkComparison(const CheckSpec &check)
    {
        for (const LaunchSpec &launch : check.launches)
            checkLaunch(launch);
        const std::string &actual = check.actual.text;
        checkAt(check.actual, fmt::format("check '{}'", nameOf(check.reference)), [&] {
            if (check.reference >= Reference::File)
                return checkAgainstBuffers(check);
            if (check.reference >= Reference::Square)
                return checkInputs(check);
            if (check.reference != Reference::Primes)
                checkResultName(actual);
            else if (resolveType(m_scenario, buffer(actual).type.text, m_source.api) !=
                     DataType::fromScalar(Scalar::ULong))
                throw InputError("its 'actual' must be a buffer of the type ulong");
            if (check.arguments.size() != 2)
                throw InputError("its 'args' must be the first and last number, like [2, \"n\"]");
            for (const UserText &argument : check.arguments)
                checkNames(argument.text);
        });
    }

    std::vector<std::string> m_axes;
    const Scenario &m_scenario;
    const SourceSpec &m_source;
    ScenarioBody m_body;
    StepFormulaMaker m_formulas{m_body};
    std::vector<std::string> m_names;           ///< the names that an expression may currently use
    std::vector<std::string> m_generatedCounts; ///< such as "primes.count", known only at run time
};

} // namespace

void validate(const Scenario &scenario)
{
    checkDefinesApply(scenario);
    // The scenario is copied for each value of a tuning axis (a list of values to try), and the
    // source text is not needed.
    Scenario withoutText = scenario;
    for (SourceSpec &source : withoutText.sources)
        source.text.clear();
    for (std::size_t i = 0; i < scenario.sources.size(); ++i) {
        const std::vector<Axis> axes = axesOf(scenario, &scenario.sources[i]);
        // All axes advance together, so that each value of each axis is validated at least once.
        std::size_t longestAxis = 1;
        for (const Axis &axis : axes)
            longestAxis = std::max(longestAxis, axis.values.size());
        for (std::size_t k = 0; k < longestAxis; ++k) {
            const Configuration configuration = mapped(axes, [k](const Axis &axis) {
                return Define{axis.name, axis.values[k % axis.values.size()]};
            });
            const Scenario chosen = configured(withoutText, configuration);
            Validator(chosen, chosen.sources[i], axes).run();
        }
    }
}

} // namespace kwb
