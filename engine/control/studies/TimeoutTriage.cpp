#include "control/studies/TimeoutTriage.h"

#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

Finding unsplittable(const Overrun &overrun)
{
    return {"unsplittable", Severity::Error,
            fmt::format("Work-group {} alone overruns the watchdog, so no chunking can cure this.",
                        grouped(overrun.span.first)),
            "A work-item's loop never ends, or grows with n. Spread that loop over many "
            "work-items, or over several launches.",
            Stage::Launch};
}

} // namespace

TimeoutTriage::TimeoutTriage(const Device &device, MeasureOptions options)
    : m_computeUnits(device.computeUnits), m_options(std::move(options))
{}

std::optional<Point> TimeoutTriage::judge(std::int64_t n, Reply reply)
{
    if (auto *point = std::get_if<Point>(&reply)) {
        if (!m_options.caps.empty())
            point->findings.push_back(
                {"retried", Severity::Note,
                 fmt::format("The cost per work-group jumps: a chunk overran the watchdog, and the "
                             "point finished with smaller ones after {}.",
                             counted(std::ssize(m_options.caps), "restart")),
                 "In your own chunk loop, size chunks for the most costly part of the range.",
                 Stage::Launch});
        return std::move(*point);
    }

    Failure failure = std::get<Failure>(std::move(reply));
    if (const std::optional<Overrun> &overrun = failure.overrun) {
        const GroupSpan &span = overrun->span;
        if (span.count == 1) {
            failure.findings.push_back(unsplittable(*overrun));
        } else if (overrun->chunked && m_options.caps.size() < maxRetries) {
            // With a compute unit each, the groups ran side by side, and only one alone can tell
            // more.
            m_options.caps.push_back(
                {span, span.count <= m_computeUnits ? 1 : ceilDiv(span.count, shrinkFactor)});
            return std::nullopt;
        }
    }
    return Point{.n = n, .status = failure.status, .findings = std::move(failure.findings)};
}

} // namespace kwb
