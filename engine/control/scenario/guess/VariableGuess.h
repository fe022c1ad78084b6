#pragma once

#include "common/model/Finding.h"
#include "common/source/Outline.h"
#include "control/scenario/Scenario.h"

// A variable that has no initialiser, and that the kernel only reads, is one that the user's
// program sets before the launch. It counts as a parameter when the sizes of buffers are guessed,
// but keeps its initial value like every other variable. Only textures, surfaces and pointers are
// guessed, since a kernel cannot use them while they are zero.

namespace kwb {

/// The signature with one more parameter for each variable that the user's program sets, under its
/// unqualified name.
Signature withVariablesAsParameters(Signature signature);

/// Turns the arguments that were guessed for withVariablesAsParameters() into buffers that stand
/// for the variables, and adds a buffer for each other variable. `before` are the buffers from
/// before that guess. Returns remarks for the user.
std::vector<std::string> adoptGuessedVariables(Scenario &scenario, LaunchSpec &launch,
                                               const Signature &signature, const Outline &outline,
                                               const std::vector<BufferSpec> &before);

/// The variables of a guessed launch that the user's program would set, and that are still zero.
std::vector<Variable> unsetVariables(const ScenarioBody &body);

/// Says that the variables are zero, and how to set them.
Finding unsetVariablesNote(const std::vector<Variable> &variables);

/// Adds a buffer, with the initial value, for each of the kernel's variables that has one of the
/// names and no buffer yet.
void listVariables(Scenario &scenario, const Signature &signature,
                   const std::vector<std::string> &names);

/// The body with a buffer for each variable of the kernel that the user can set.
ScenarioBody withAllVariables(const ScenarioBody &body, const Signature &signature);

/// Whether a launch may still use the variable that the buffer stands for.
bool isVariableInUse(Scenario &scenario, const BufferSpec &buffer);

/// A variable's buffers as if they were arguments: the variable's name with its own buffer, and
/// then each buffer that it points to.
std::vector<Binding> variableBindings(const ScenarioBody &body);

/// Describes variableBindings(), as in "weights = float[9], random (variable)".
std::vector<std::string> variableSummaries(const ScenarioBody &body, const Signature *signature);

} // namespace kwb
