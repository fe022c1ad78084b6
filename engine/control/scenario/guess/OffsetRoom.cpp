#include "control/scenario/guess/OffsetRoom.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// The expression itself, or the largest value of a list that is tuned.
std::string largestValueOf(const std::string &text)
{
    return text.starts_with('[') ? "max(0, " + text.substr(1, text.size() - 2) + ')' : text;
}

} // namespace

std::pair<std::string, bool> withRoomForOffset(std::pair<std::string, bool> guess,
                                               const LaunchSpec &launch)
{
    auto &[count, grows] = guess;
    for (std::size_t d = 0; grows && d < std::min(launch.offset.size(), launch.size.size()); ++d) {
        const std::string size = largestValueOf(launch.size[d].text);
        const std::string offset = largestValueOf(launch.offset[d].text);
        if (offset != "0")
            count = count == size ? fmt::format("{} + {}", count, offset)
                                  : fmt::format("ceil_div({}, max({}, 1)) * ({} + {})", count, size,
                                                size, offset);
    }
    return guess;
}

} // namespace kwb
