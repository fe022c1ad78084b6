#include "worker/nvrtc/VariableProbe.h"

#include "common/model/Text.h"
#include "common/source/VariableDeclarations.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

#include <set>

namespace kwb {
namespace {

/// kwb_shape<T> strips the array bounds and the qualifiers from T. Its kwb_type is a pointer to
/// what remains, unless that is a pointer itself. The size of kwb_facts is 8 plus the flags below.
/// kwb_at takes the type of the address, since decltype may not name a __managed__ variable.
constexpr std::string_view variableTemplates = R"(
#line 1 "variable probe"
template <int kwb_F> struct kwb_facts { char kwb_bytes[8 + kwb_F]; };
template <class kwb_T, int kwb_F> struct kwb_bare { typedef kwb_T *kwb_type; typedef kwb_facts<kwb_F> *kwb_all; };
template <class kwb_T, int kwb_F> struct kwb_bare<kwb_T *, kwb_F> : kwb_bare<kwb_T, kwb_F | 4> { typedef kwb_T *kwb_type; };
template <class kwb_T, int kwb_F> struct kwb_qualified : kwb_bare<kwb_T, kwb_F> {};
template <class kwb_T, int kwb_F> struct kwb_qualified<const kwb_T, kwb_F> : kwb_bare<kwb_T, kwb_F | 2> {};
template <class kwb_T, int kwb_F> struct kwb_qualified<kwb_T *__restrict__, kwb_F> : kwb_bare<kwb_T *, kwb_F> {};
template <class kwb_T, int kwb_F = 0> struct kwb_shape : kwb_qualified<kwb_T, kwb_F> {};
template <class kwb_T, decltype(sizeof 0) kwb_N, int kwb_F> struct kwb_shape<kwb_T[kwb_N], kwb_F> : kwb_shape<kwb_T, kwb_F | 1> {};
template <class kwb_T> struct kwb_at;
template <class kwb_T> struct kwb_at<kwb_T *> : kwb_shape<kwb_T> {};
)";
constexpr int isArrayFact = 1;
constexpr int isConstFact = 2;
constexpr int isPointerFact = 4;

/// Sets the types of the variables, and adds the symbols of the const ones to `constants`. A
/// variable whose type no kernel can take, such as an unnamed struct, stays untyped.
void probeVariables(std::span<Variable *const> variables, const KernelProbe &probe,
                    std::set<std::string> &constants)
{
    std::vector<std::string> parameters;
    for (const Variable *variable : variables)
        parameters.push_back(fmt::format("kwb_at<decltype(&::{0})>::kwb_type, "
                                         "kwb_at<decltype(&::{0})>::kwb_all",
                                         variable->name));
    std::vector<Parameter> found;
    try {
        found = probe(fmt::format("{}__global__ void kwb_variables({}) {{}}\n", variableTemplates,
                                  joined(parameters, ", ")),
                      "kwb_variables");
    } catch (const WorkError &) {
        if (variables.size() > 1) {
            probeVariables(variables.first(variables.size() / 2), probe, constants);
            probeVariables(variables.subspan(variables.size() / 2), probe, constants);
        }
        return;
    }
    for (std::size_t i = 0; i < variables.size(); ++i) {
        Variable &variable = *variables[i];
        const std::int64_t facts = found.at(2 * i + 1).type.size;
        const bool isPointer = (facts & isPointerFact) != 0;
        if ((facts & isConstFact) != 0)
            constants.insert(variable.symbol);
        variable.element = found[2 * i];
        variable.element.name = variable.name;
        if (!isPointer)
            variable.element.kind = ParameterKind::Value;
        variable.isArray = (facts & isArrayFact) != 0;
        variable.count = variable.bytes / (isPointer ? pointerBytes : variable.element.type.size);
    }
}

} // namespace

void describeVariables(Signature &signature, const Outline &outline, const KernelProbe &probeKernel,
                       const TypeProbe &probeType)
{
    std::vector<Variable> &variables = signature.variables;
    if (variables.empty())
        return;
    const std::vector<VariableDeclaration> declarations = variableDeclarations(outline);
    std::set<std::string> constants;
    std::vector<Variable *> declared;
    std::vector<std::pair<Variable *, Tokens>> images;
    for (Variable &variable : variables) {
        const std::string plainName = variable.name.substr(0, variable.name.find('<'));
        bool isDeclared = false;
        for (const VariableDeclaration &each : declarations) {
            if (each.scope + each.name != plainName)
                continue;
            isDeclared = true;
            variable.hasInitialiser = variable.hasInitialiser || each.initialiser.has_value();
            if (namesTexture(each.type) && !each.isPointer && variable.bytes == pointerBytes)
                images.emplace_back(&variable, each.type);
        }
        if (isDeclared)
            declared.push_back(&variable);
        else if (variable.readOnly && variable.hasInitialiser)
            constants.insert(variable.symbol);
    }
    if (!declared.empty())
        probeVariables(declared, probeKernel, constants);
    for (const auto &[variable, type] : images) {
        variable->element = imageParameter(variable->name, type);
        variable->count = 1;
        constants.erase(variable->symbol);
    }
    std::erase_if(variables, [&](const Variable &each) { return constants.contains(each.symbol); });

    Signature elements{.pointees = signature.pointees};
    for (const Variable &variable : variables)
        elements.parameters.push_back(variable.element);
    resolveTypes(elements, outline, probeType);
    signature.pointees = elements.pointees;
    for (std::size_t i = 0; i < variables.size(); ++i)
        variables[i].element = elements.parameters[i];
}

} // namespace kwb
