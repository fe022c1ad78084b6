#include "worker/execution/Limits.h"

#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {

void checkLaunch(const LaunchPlan &launch, const Device &device)
{
    checkGroupSize(launch, device.maxGroupSize, "the device");
    for (int d = 0; d < launch.dimensions; ++d) {
        const auto check = [&](std::int64_t size, std::int64_t limit, std::string_view what,
                               const char *advice) {
            if (size > limit)
                throw WorkError(Status::LaunchError,
                                fmt::format("'{}' needs {} {} along {}; the device allows {}.",
                                            launch.kernel, digitGrouped(size), what, "xyz"[d],
                                            digitGrouped(limit)),
                                advice);
        };
        const char *gridAdvice =
            "Use larger groups, or let each work-item loop over several elements.";
        check(launch.local[d], device.maxLocal[d], "work-items per group", "Use smaller groups.");
        check(launch.groups[d], device.maxGroups[d], "work-groups", gridAdvice);
        check(launch.global()[d], device.maxGlobal, "work-items", gridAdvice);
        check(launch.globalEnd()[d], std::min(device.maxGlobal, INT64_MAX - 1), "global ids",
              "Use a smaller offset.");
    }
    if (device.api == Api::OpenCl && (launch.cooperative || launch.cluster))
        throw WorkError(
            Status::LaunchError,
            fmt::format("The launch of '{}' is cooperative or has clusters, which only CUDA has.",
                        launch.kernel),
            "Choose a CUDA device, or remove that setting.");
    for (int d = 0; launch.cluster && d < 3; ++d) {
        if (launch.groups[d] % (*launch.cluster)[d] != 0)
            throw WorkError(
                Status::LaunchError,
                fmt::format("'{}' has {} groups, which do not make whole clusters of {}.",
                            launch.kernel, extentText(launch.groups, 3),
                            extentText(*launch.cluster, 3)),
                "Make the number of groups a multiple of the cluster size.");
    }
    if (volume(launch.global()) == std::numeric_limits<std::int64_t>::max())
        throw WorkError(Status::LaunchError,
                        fmt::format("'{}' needs more than 2^63 work-items.", launch.kernel),
                        "Use a smaller n.");
}

void checkGroupSize(const LaunchPlan &launch, std::int64_t limit, std::string_view whoseLimit)
{
    if (volume(launch.local) > limit)
        throw WorkError(Status::LaunchError,
                        fmt::format("'{}' is launched in groups of {} work-items; {} allows {}.",
                                    launch.kernel, extentText(launch.local, launch.dimensions),
                                    whoseLimit, digitGrouped(limit)),
                        "Use smaller groups.", {chooseOption("local", "SIZE")});
}

void checkLocalMemory(const LaunchPlan &launch, std::int64_t bytes, const Device &device)
{
    if (bytes > device.localBytes)
        throw WorkError(
            Status::LaunchError,
            fmt::format("'{}' needs {} bytes of {} memory per group; the device has {}.",
                        launch.kernel, digitGrouped(bytes),
                        device.api == Api::Cuda ? "shared" : "local",
                        digitGrouped(device.localBytes)),
            "Use smaller tiles or smaller groups.");
}

void checkMemory(std::span<const BufferPlan> buffers, const Device &device)
{
    const char *advice = "Use a smaller n or a device with more memory, or process the data in "
                         "segments that reuse one buffer. Chunking does not make buffers smaller.";
    std::int64_t total = 0;
    for (const BufferPlan &buffer : buffers) {
        if (buffer.bytes() > device.maxBufferBytes)
            throw WorkError(Status::OutOfMemory,
                            fmt::format("Buffer '{}' needs {} of memory; the largest buffer that "
                                        "the device allows is {}.",
                                        buffer.name, bytesText(buffer.bytes()),
                                        bytesText(device.maxBufferBytes)),
                            advice);
        total += buffer.bytes();
    }
    if (total > device.memoryBytes)
        throw WorkError(Status::OutOfMemory,
                        fmt::format("The buffers need {} of memory; the device has {}.",
                                    bytesText(total), bytesText(device.memoryBytes)),
                        advice);
}

void checkConstantBuffer(const BufferPlan &buffer, const Device &device)
{
    const std::int64_t bytes = saturatingProduct(buffer.count, buffer.type.size);
    if (device.constantBytes == 0 || bytes <= device.constantBytes)
        return;
    Failure failure = Failure::of(
        Status::OutOfMemory, std::nullopt,
        fmt::format("Buffer '{}' has {} bytes, and the device allows {} in a __constant buffer.",
                    buffer.name, digitGrouped(bytes), digitGrouped(device.constantBytes)),
        "Use a smaller buffer, or declare the parameter __global const.");
    Finding &finding = failure.findings[0];
    finding.buffer = buffer.name;
    if (buffer.countIsGuessed) {
        finding.severity = Severity::Note;
        finding.advice =
            fmt::format("The size of '{}' was guessed. Give its true size.", buffer.name);
        finding.remedies = {chooseOption("arg", buffer.name + "=COUNT")};
    }
    throw WorkError(std::move(failure));
}

} // namespace kwb
