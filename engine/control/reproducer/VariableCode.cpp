#include "control/reproducer/VariableCode.h"

#include "control/reproducer/CudaImageCode.h"
#include "control/reproducer/HostProgram.h"

#include <fmt/core.h>

#include <set>

namespace kwb {
namespace {

template <class Buffers>
auto bufferOfVariable(Buffers &buffers, const Variable &variable)
{
    return std::ranges::find_if(buffers, [&](const BufferPlan &each) {
        return each.variable &&
               (each.variable->name == variable.name || each.variable->name == variable.symbol);
    });
}

} // namespace

Plan withVariableBuffers(Plan plan, const BuildRecipe &recipe)
{
    for (const LaunchRecipe &launch : recipe.launches) {
        for (const Variable &variable : launch.signature.variables) {
            auto buffer = bufferOfVariable(plan.buffers, variable);
            if (buffer == plan.buffers.end() && !variable.readOnly && recipe.launches.size() > 1 &&
                variable.whyUnreachable.empty())
                buffer = plan.buffers.insert(
                    buffer, {.name = "unlisted_" + std::to_string(plan.buffers.size()),
                             .type = DataType::fromScalar(Scalar::UChar),
                             .variable = VariableLink{variable.name, true, true, true}});
            if (buffer != plan.buffers.end() && !buffer->image && buffer->variable->coversWhole)
                buffer->count = variable.bytes / buffer->type.size;
        }
    }
    return plan;
}

bool LinkedVariable::isTexture() const
{
    return buffer->image &&
           (variable->element.kind == ParameterKind::Image ? variable->element.readOnly
                                                           : buffer->sampler.has_value());
}

bool LinkedVariable::isOutput() const
{
    return buffer->image ? !isTexture() : !variable->readOnly;
}

std::vector<LinkedVariable> linkedVariables(const Plan &plan, const LaunchRecipe &launch)
{
    std::vector<LinkedVariable> linked;
    for (const Variable &variable : launch.signature.variables) {
        const auto buffer = bufferOfVariable(plan.buffers, variable);
        if (buffer != plan.buffers.end() &&
            !(variable.holdsOwnAddresses && buffer->variable->keepsInitialValue))
            linked.push_back({&variable, &*buffer});
    }
    return linked;
}

void HostProgram::writeVariableNames()
{
    std::set<std::string> names;
    for (const LaunchRecipe &launch : m_recipe.launches) {
        for (const LinkedVariable &each : linkedVariables(m_plan, launch)) {
            if (m_device.api == Api::Cuda && each.key() != each.variable->symbol &&
                names.insert(each.key()).second)
                writeLine(fmt::format("source.variables.push_back(\"{}\");", each.key()));
        }
    }
}

void HostProgram::writeInitialValues()
{
    std::set<const BufferPlan *> done;
    for (std::size_t launch = 0; launch < m_recipe.launches.size(); ++launch) {
        for (const LinkedVariable &each : linkedVariables(m_plan, m_recipe.launches[launch])) {
            if (each.buffer->variable->keepsInitialValue && done.insert(each.buffer).second)
                writeLine(fmt::format("copyFromVariable(kernel{}, \"{}\", {}); // initial value",
                                      launch + 1, each.key(), variableFor(each.buffer->name)));
        }
    }
}

void HostProgram::writeVariableCopies(std::size_t launch, bool isBeforeLaunch)
{
    for (const LinkedVariable &each : linkedVariables(m_plan, m_recipe.launches[launch])) {
        const std::string buffer = variableFor(each.buffer->name);
        if (each.buffer->image && isBeforeLaunch)
            writeLine(fmt::format("setVariable(kernel{}, \"{}\", {});", launch + 1, each.key(),
                                  cudaObjectCode(*each.buffer, buffer, each.isTexture())));
        else if (!each.buffer->image && (isBeforeLaunch || each.isOutput()))
            writeLine(fmt::format("copy{}Variable(kernel{}, \"{}\", {});",
                                  isBeforeLaunch ? "To" : "From", launch + 1, each.key(), buffer));
    }
}

} // namespace kwb
