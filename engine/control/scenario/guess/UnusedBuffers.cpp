#include "common/model/CodeText.h"
#include "control/scenario/guess/Guess.h"
#include "control/scenario/guess/VariableGuess.h"

#include <set>

namespace kwb {

void dropUnusedBuffers(Scenario &scenario)
{
    std::set<std::string> used;
    const auto addNamesIn = [&](const std::string &text) {
        for (const BufferSpec &buffer : scenario.body.buffers) {
            if (findToken(text, buffer.name) != text.npos)
                used.insert(buffer.name);
        }
    };
    for (const LaunchSpec *launch : scenario.allLaunches()) {
        for (const Binding &argument : launch->arguments)
            addNamesIn(argument.value.text);
    }
    for (const BufferSpec &buffer : scenario.body.buffers) {
        for (const UserText &pointer : buffer.pointers)
            addNamesIn(pointer.text);
    }
    for (const ResultSpec &result : scenario.results)
        used.insert(result.buffer.text);
    for (const BufferSpec &buffer : scenario.body.buffers) {
        if (isVariableInUse(scenario, buffer))
            used.insert(buffer.name);
    }
    std::erase_if(scenario.body.buffers,
                  [&](const BufferSpec &buffer) { return !used.contains(buffer.name); });
}

} // namespace kwb
