#include "worker/profile/Losses.h"

#include "common/model/Lists.h"

namespace kwb {

GpuModel GpuModel::of(const Device &device)
{
    constexpr const char *assumed = "NVIDIA GeForce RTX 4090";
    constexpr std::int64_t assumedMultiprocessors = 128;
    if (device.type != DeviceType::Gpu)
        return {assumed, assumedMultiprocessors};
    // These do double precision at half the rate of float. Most others do it at 1/16 to 1/64.
    static constexpr std::array fastDouble = {"P100", "V100", "A100", "A30",  "A800",    "H100",
                                              "H200", "H800", "B100", "B200", "Instinct"};
    const bool isNvidia = device.api == Api::Cuda || device.driver.starts_with("NVIDIA");
    return {isNvidia ? "" : assumed, device.computeUnits,
            std::ranges::any_of(fastDouble, [&](const char *name) {
                return device.name.find(name) != std::string::npos;
            })};
}

LineCounts LaunchProfile::total() const
{
    LineCounts sum;
    for (const auto &[place, counts] : lines)
        sum.add(counts);
    return sum;
}

bool isMadeForCpu(const LaunchProfile &launch, const Device &device)
{
    constexpr double longWorkItem = 10'000; // instructions
    return device.type == DeviceType::Cpu && volume(launch.plan->local) == 1 &&
           !launch.work.instructions.empty() &&
           static_cast<double>(std::ranges::max(launch.work.instructions)) >= longWorkItem;
}

Loss lossAt(const SourceLocation &place, LossKind kind, double share, std::string message,
            std::string advice)
{
    return {{.kind = std::string(nameOf(kind)),
             .severity = Severity::Note,
             .message = std::move(message),
             .advice = std::move(advice),
             .file = place.file,
             .line = place.line > 0 ? std::optional(place.line) : std::nullopt},
            share};
}

std::vector<Finding> notesOn(std::span<const LaunchProfile> launches, const Device &device)
{
    constexpr double smallestShareOfRun = 0.08;
    constexpr Milliseconds briefLaunch{0.1};
    const GpuModel gpu = GpuModel::of(device);
    Milliseconds allTime{1e-9};
    for (const LaunchProfile &launch : launches)
        allTime += launch.timing.time;

    std::vector<Loss> all;
    for (const LaunchProfile &launch : launches) {
        if (launch.lines.empty() || isMadeForCpu(launch, device))
            continue;
        std::vector<Loss> losses = lineLosses(launch, gpu);
        // A brief launch that prepares or finishes the main one has too little work to fill a GPU.
        const bool isMinor =
            launch.timing.time / launch.steps < briefLaunch && 2 * launch.timing.time < allTime;
        if (!isMinor)
            append(losses, launchLosses(launch, gpu, device));
        for (Loss &loss : losses) {
            loss.share *= launches.size() == 1 ? 1 : launch.timing.time / allTime;
            // A plan may launch one kernel several times.
            const auto same = std::ranges::find_if(all, [&](const Loss &other) {
                return other.note.kind == loss.note.kind && other.note.file == loss.note.file &&
                       other.note.line == loss.note.line;
            });
            if (same != all.end())
                same->share += loss.share;
            else
                all.push_back(std::move(loss));
        }
    }
    std::erase_if(all, [](const Loss &loss) { return loss.share < smallestShareOfRun; });
    std::ranges::stable_sort(all, std::greater(), &Loss::share);
    return mapped(all, &Loss::note);
}

} // namespace kwb
