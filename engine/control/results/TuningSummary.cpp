#include "control/results/TuningSummary.h"

#include "common/model/Text.h"
#include "control/results/RunComparison.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {

std::string rankingText(const Ranking &ranking, const Run &run)
{
    const std::vector<Ranking::Place> &places = ranking.places;
    const auto nameAt = [&](std::size_t place) {
        return configurationText(run.series[places[place].series].parameters);
    };
    const std::int64_t failed = std::ranges::count_if(places, [](const Ranking::Place &each) {
        return each.point && isFailure(each.point->status);
    });
    const std::string failures = failed == 0
                                     ? ""
                                     : fmt::format(" {} of {} failed.", grouped(failed),
                                                   counted(std::ssize(places), "configuration"));
    if (!places[0].canWin())
        return "No configuration has passed." + failures;
    const Point &best = *places[0].point;
    if (!ranking.winner())
        return fmt::format("{} leads at n = {} with {}, but has not been measured again.{}",
                           nameAt(0), grouped(ranking.n), timeText(best.timing->kernel), failures);

    std::string text = fmt::format("The winner at n = {} is {}: {}", grouped(ranking.n), nameAt(0),
                                   timeText(best.timing->kernel));
    if (places.size() > 1 && places[1].canWin()) {
        const PointPair pair =
            PointPair::of(*places[1].point, best, run.series[places[0].series].device.type);
        text += pair.change == Change::Faster
                    ? fmt::format(", {:.3g} times as fast as the next", *pair.speedUp)
                    : fmt::format(", within the noise of {}", nameAt(1));
    }
    text += '.' + failures;
    if (run.setup.scenario.comparesConfigurations())
        text += " With no reference, outputs were compared with those of the first configuration "
                "that ran.";
    return text;
}

} // namespace kwb
