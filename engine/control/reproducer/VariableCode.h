#pragma once

#include "common/protocol/Messages.h"

namespace kwb {

/// Gives each variable's buffer the count that a worker would give it. If there are several
/// launches, also adds a buffer for each variable that the plan does not list and a kernel may
/// write.
Plan withVariableBuffers(Plan plan, const BuildRecipe &recipe);

/// A variable that a launch uses, and the buffer that stands for it.
struct LinkedVariable {
    const Variable *variable = nullptr;
    const BufferPlan *buffer = nullptr;

    /// What the reproducer calls the variable: its name, or its symbol if no source declares it.
    const std::string &key() const
    {
        return variable->element.isInferred ? variable->symbol : variable->name;
    }
    /// Whether the launch may change the buffer.
    bool isOutput() const;
    /// Whether the buffer is an image that the launch reads as a texture.
    bool isTexture() const;
};

/// The results point into the arguments.
std::vector<LinkedVariable> linkedVariables(const Plan &plan, const LaunchRecipe &launch);

} // namespace kwb
