#include "control/studies/Ranking.h"

#include "common/model/Lists.h"

namespace kwb {
namespace {

std::int64_t decidingN(std::span<const Series> series, const Device &device)
{
    // An open-ended sweep takes a quick configuration further than a slow one.
    std::int64_t reached = std::numeric_limits<std::int64_t>::max();
    for (const Series &each : series) {
        if (each.device == device && !each.points.empty() &&
            std::ranges::max_element(each.points, {}, &Point::n)->timing)
            reached = std::min(reached, std::ranges::max(each.points, {}, &Point::n).n);
    }
    std::pair<bool, std::int64_t> best{false, 0};
    for (const Series &each : series) {
        for (const Point &point : each.points) {
            if (each.device == device && point.n <= reached)
                best = std::max(best, {point.status == Status::Ok, point.n});
        }
    }
    return best.second;
}

} // namespace

Ranking Ranking::of(std::span<const Series> series, const Device &device,
                    std::optional<std::int64_t> n)
{
    Ranking ranking{n ? *n : decidingN(series, device)};
    for (int index = 0; index < std::ssize(series); ++index) {
        if (series[index].device != device)
            continue;
        const Point *point = series[index].at(ranking.n);
        // What kept it from this n says more than that it was skipped.
        for (const Point &earlier : series[index].points) {
            if (isFailure(earlier.status) && earlier.n < ranking.n &&
                (!point || point->status == Status::Skipped))
                point = &earlier;
        }
        ranking.places.push_back({index, point});
    }
    std::ranges::stable_sort(ranking.places, {}, [](const Place &place) {
        return std::tuple(!place.isConfirmed(), !place.canWin(),
                          place.canWin() ? place.point->timing->kernel : Milliseconds());
    });
    return ranking;
}

std::vector<Ranking> Ranking::all(std::span<const Series> series)
{
    std::vector<Ranking> rankings;
    std::vector<Device> done;
    for (const Series &each : series) {
        if (!each.parameters.empty() && !contains(done, each.device))
            rankings.push_back(of(series, done.emplace_back(each.device)));
    }
    return rankings;
}

} // namespace kwb
