#include "control/watch/WatchReport.h"

#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/symbols/KernelNames.h"

#include <QRegularExpression>
#include <fmt/core.h>

#include <algorithm>

namespace kwb {

int WatchReport::kernelIndex(const std::string &name, Api api)
{
    const auto [entry, isNew] =
        m_kernelIndices.try_emplace({name, api}, static_cast<int>(kernels.size()));
    if (isNew)
        kernels.push_back({name, api});
    return entry->second;
}

void WatchReport::add(Finding finding)
{
    constexpr std::size_t maxFindings = 1000;
    if (findings.size() >= maxFindings && !m_findingIndices.contains(finding.message))
        finding = {"left-out", Severity::Note, "Further findings are left out."};
    const auto [entry, isNew] = m_findingIndices.try_emplace(finding.message, findings.size());
    if (isNew)
        findings.push_back(std::move(finding));
    else
        findings[entry->second].count = findings[entry->second].count.value_or(1) + 1;
}

bool WatchReport::hasFaults() const
{
    return std::ranges::any_of(
        catches, [](const Catch &each) { return each.reason != CatchReason::Chosen; });
}

std::vector<std::string> Catch::fullRemarks() const
{
    std::vector<std::string> all = remarks;
    if (!all.empty())
        all.back() = withCommandLineText(all.back(), remedies);
    return all;
}

std::vector<Finding> watchdogWarnings(const WatchReport &report,
                                      std::optional<Milliseconds> watchdog)
{
    constexpr Milliseconds desktopLimit{2000};
    const Milliseconds limit = std::min(watchdog.value_or(desktopLimit), desktopLimit);
    std::vector<Finding> warnings;
    for (const KernelTally &kernel : report.kernels) {
        const bool wasCaught = std::ranges::any_of(report.catches, [&](const Catch &each) {
            return each.reason == CatchReason::Timeout && each.kernel == kernel.name;
        });
        if (kernel.longest < limit / 2 || wasCaught)
            continue;
        warnings.push_back(
            {"near-watchdog", Severity::Warning,
             fmt::format("The longest launch of '{}' took {}, which is {} the {} {}.",
                         shortKernelName(kernel.name), timeText(kernel.longest),
                         kernel.longest > limit ? "more than" : "near", timeText(limit),
                         limit == desktopLimit ? "after which a desktop resets its GPU"
                                               : "that the watchdog allows"),
             "A slower device or a larger size may not finish it. Save one of its launches, and "
             "run "
             "that to see whether it can be split into chunks."});
        warnings.back().remedies = {tryOption("kernel", kernel.name)};
    }
    return warnings;
}

Finding missedChoiceWarning(const WatchReport &report, const std::string &kernel,
                            std::int64_t launch)
{
    std::int64_t launches = 0;
    for (const KernelTally &each : report.kernels) {
        if (namesKernel(kernel, each.name) || each.name == readableKernelName(kernel))
            launches = std::max(launches, each.launches);
    }
    const std::string why =
        launches == 0
            ? "no kernel of that name was launched" +
                  (report.kernels.empty() ? "" : suggestion(kernel, namesOf(report.kernels)))
        : launches < launch ? "the kernel was launched " + countText(launches, "time")
                            : "launches inside a CUDA graph cannot be saved";
    return {"not-saved", Severity::Warning,
            fmt::format("Launch {} of '{}' was not saved: {}{}", digitGrouped(launch), kernel, why,
                        why.ends_with('?') ? "" : ".")};
}

std::string shortKernelName(const std::string &name, std::size_t width)
{
    if (name.size() <= width)
        return name;
    static const QRegularExpression qualifier(R"((\w+|\(anonymous namespace\))::)");
    std::string text = QString::fromStdString(name).remove(qualifier).toStdString();
    constexpr std::string_view ellipsis = "...";
    if (text.size() > width)
        text.replace(width - ellipsis.size(), text.npos, ellipsis);
    return text;
}

} // namespace kwb
