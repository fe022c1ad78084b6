#include "common/model/LossKinds.h"
#include "common/model/Text.h"
#include "control/results/Summary.h"

#include <fmt/core.h>

namespace kwb {

std::string profileText(const Point &point, const std::string &rates)
{
    std::vector<std::string> sentences;
    if (const auto worst = std::ranges::find_if(point.findings, isLossNote);
        worst != point.findings.end()) {
        sentences = {fmt::format("{}: {}", locationOf(*worst), worst->message), worst->advice};
    } else if (point.lines.empty()) {
        sentences = {"No work-item ran."};
    } else {
        const LineProfile &busiest =
            *std::ranges::max_element(point.lines, {}, &LineProfile::sharePercent);
        sentences = {
            fmt::format("The counts show no large loss, and the most instructions ({:.0f}%) "
                        "are at {}:{}.",
                        busiest.sharePercent, busiest.file, busiest.line)};
    }
    if (!rates.empty())
        sentences.push_back(rates);
    return joined(sentences, " ");
}

} // namespace kwb
