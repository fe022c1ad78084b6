#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/guess/Guess.h"
#include "control/scenario/guess/ImageGuess.h"
#include "control/scenario/guess/VariableGuess.h"

#include <fmt/core.h>

#include <set>

namespace kwb {

std::vector<std::string> launchSummary(const ScenarioBody &body, const LaunchSpec &launch)
{
    const auto sizes = [](const auto &entries) { return joined(textsOf(entries), " x "); };
    const int dimensions = std::clamp(static_cast<int>(launch.size.size()), 1, 3);
    const std::int64_t side = usualGroupSide(dimensions);
    const std::string local =
        launch.local.empty() ? extentText({side, side, side}, dimensions) : sizes(launch.local);
    std::vector<std::string> lines{
        fmt::format("{}: {} {} of {}", launch.kernel.text, sizes(launch.size),
                    launch.sizeInGroups ? "groups" : "work-items in groups", local)};
    if (!launch.shared.text.empty())
        lines[0] += fmt::format(", {} bytes of shared memory", launch.shared.text);
    std::set<std::string> described;
    for (const Binding &argument : launch.arguments) {
        const UserText &value = argument.value;
        const std::string name =
            argument.name.empty() ? fmt::format("arg{}", lines.size()) : argument.name;
        const BufferSpec *buffer = findNamed(body.buffers, bufferNameIn(value.text));
        std::string &line = lines.emplace_back(name + " = ");
        // A buffer that several arguments share is described once.
        if (!buffer || !described.insert(buffer->name).second) {
            line += value.text;
            continue;
        }
        if (buffer->name != value.text)
            line += fmt::format("{}, where {} = ", value.text, buffer->name);
        line += buffer->image ? imageSummary(*buffer)
                              : fmt::format("{}[{}], {}", buffer->type.text, buffer->count.text,
                                            buffer->fill.text);
    }
    append(lines, variableSummaries(body, launch.guessedFrom ? &*launch.guessedFrom : nullptr));
    return lines;
}

} // namespace kwb
