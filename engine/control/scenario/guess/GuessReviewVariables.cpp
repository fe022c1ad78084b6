// The part of GuessReview that treats variables as further arguments of the launch.

#include "common/model/Diagnosis.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "common/source/VariableDeclarations.h"
#include "control/scenario/VariableSpecs.h"
#include "control/scenario/guess/GuessReview.h"
#include "control/scenario/guess/VariableGuess.h"

namespace kwb {

void GuessReview::addVariablesAsArguments()
{
    const std::vector<BufferSpec> &buffers = m_scenario.body.buffers;
    const Signature extended = withVariablesAsParameters(m_signature);
    for (std::size_t i = m_signature.parameters.size(); i < extended.parameters.size(); ++i) {
        const Parameter &parameter = extended.parameters[i];
        const auto isNamesake = [&](const BufferSpec &each) {
            return unqualifiedName(each.variable.text) == parameter.name;
        };
        const auto variable = std::ranges::find_if(buffers, isNamesake);
        if (std::ranges::count_if(buffers, isNamesake) != 1 || holdsPointers(parameter.type))
            continue;
        const std::string data = dataBufferOf(*variable);
        const bool isValue = parameter.kind == ParameterKind::Value;
        m_signature.parameters.push_back(parameter);
        m_argumentTexts.push_back({parameter.name, isValue ? variable->fill : UserText{data}});
        m_arguments.push_back(isValue ? Argument{ArgumentKind::Value, "",
                                                 findNamed(m_plan.buffers, data)->fill.values}
                                      : Argument{ArgumentKind::Buffer, data});
    }
}

std::optional<std::string> GuessReview::doubtfulVariable(const Finding &finding) const
{
    const bool isOutOfBounds = finding.kind == nameOf(Fault::OutOfBounds);
    const bool mayBeNull =
        finding.kind == nameOf(Status::Crash) || (isOutOfBounds && finding.buffer.empty());
    for (const Variable &variable : m_signature.variables) {
        const auto spec = std::ranges::find(m_scenario.body.buffers, variable.name,
                                            [](auto &each) { return each.variable.text; });
        if (spec == m_scenario.body.buffers.end())
            continue;
        const Parameter &element = variable.element;
        const bool mayHoldPointers =
            element.kind == ParameterKind::Buffer || holdsPointers(element.type) ||
            (variable.bytes >= pointerBytes && (element.isInferred || element.type.fields.empty()));
        const bool isUnset =
            spec->fill.text == initialFill && !variable.hasInitialiser && spec->pointers.empty();
        if (mayBeNull && mayHoldPointers && (isUnset || spec->fill.guessed))
            return variable.name;
        // No other sizes are tried for the buffers behind the members of a struct variable.
        const BufferPlan *target = findNamed(m_plan.buffers, finding.buffer);
        if (isOutOfBounds && target && target->countIsGuessed && !parameterFor(finding) &&
            contains(findNamed(m_plan.buffers, spec->name)->pointers, target->name,
                     &Relocation::buffer))
            return target->name;
    }
    return std::nullopt;
}

std::vector<std::string> GuessReview::unsetCausesOf(const Finding &finding) const
{
    // A zero does not make an index too high.
    if (finding.accessedRange && finding.accessedRange->lowest >= 0)
        return {};
    const StatementInputs causes = causesOf(finding);
    const auto isCause = [&](const std::string &fullName) {
        const std::string name = unqualifiedName(fullName);
        return causes.values.contains(name) || causes.bounds.contains(name) ||
               std::ranges::any_of(causes.indices,
                                   [&](auto &each) { return each.second.all.contains(name); });
    };
    return filtered(namesOf(unsetVariables(m_scenario.body)), isCause);
}

} // namespace kwb
