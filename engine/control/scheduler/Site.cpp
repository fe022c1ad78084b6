#include "control/scheduler/Site.h"

#include "common/model/Text.h"
#include "common/protocol/Codec.h"

#include <fmt/core.h>

namespace kwb {

Failure tooLargeToSend()
{
    return Failure::of(Status::OutOfMemory, Stage::Start,
                       "The input files come to over " + bytesText(maxFrameBytes) + ".",
                       "Use smaller files.");
}

std::string whenText(const Progress &progress)
{
    if (progress.stage == Stage::Launch && !progress.kernel.empty())
        return fmt::format("while '{}' ran", progress.kernel);
    return fmt::format("in the {} stage", nameOf(progress.stage));
}

} // namespace kwb
