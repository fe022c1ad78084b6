#pragma once

#include "common/model/Device.h"
#include "common/model/Diagnosis.h"
#include "common/model/Finding.h"
#include "common/model/Plan.h"
#include "common/model/Profile.h"

namespace kwb {

/// The result of comparing a kernel's output with its reference. None means "not compared".
enum class Verdict { None, Passed, Failed };
template <>
inline constexpr std::array enumNames<Verdict> = {"none", "passed", "failed"};

/// The device time of one chunk, which is a part of a launch that runs on its own.
struct ChunkTime {
    std::int64_t number = 0; ///< the position among the chunks of all launches, from 1
    int launch = 0;          ///< an index into Timing::launches
    std::int64_t groups = 0;
    Milliseconds time{};
};

/// The resources that a kernel uses, as reported by the driver.
struct Resources {
    std::optional<std::int64_t> registers;      ///< per work-item
    std::optional<std::int64_t> localBytes;     ///< local (shared) memory per work-group
    std::optional<std::int64_t> privateBytes;   ///< per work-item, not counting registers
    std::optional<std::int64_t> residentGroups; ///< the most that fit on one compute unit at once
};

/// The device time of one launch, summed over its chunks.
struct LaunchTime {
    std::string kernel;
    Milliseconds time{};
    Resources resources;
};

/// The times measured at one problem size. A pass runs each launch once, and a sample is the device
/// time of a pass. The launches and chunks are those of the median pass.
struct Timing {
    Milliseconds kernel{}; ///< the median of the samples
    std::optional<double> noisePercent;
    std::vector<Milliseconds> samples;
    std::vector<LaunchTime> launches;
    std::int64_t chunks = 0;
    Milliseconds longestChunk{};
    /// If there are very many chunks, only the longest of each batch of consecutive chunks is kept.
    std::vector<ChunkTime> chunkTimes;

    // Wall time spent outside the kernels.
    Milliseconds build{};
    Milliseconds transfer{};
    Milliseconds check{};

    /// Tuning timed this variant of the kernel again, because it was among the fastest.
    bool remeasured = false;
    /// How many chunks ended with paused threads. It is unknown for runs of older versions.
    std::optional<std::int64_t> pauses;
};

/// A number that is computed from an output buffer after the run, such as its sum.
struct NamedResult {
    std::string name;
    std::optional<Number> value;
};

/// The value that a check expected, at a place where the kernel produced another.
struct ExpectedValue {
    std::string name;                   ///< the name of a buffer or a result
    std::optional<std::int64_t> offset; ///< the byte offset, if the value is in a buffer
    Scalar scalar = Scalar::Long;
    std::optional<Number> value;
    double margin = 0; ///< the largest difference that the check tolerates
};

/// The outcome of running a kernel at one problem size n on one device.
struct Point {
    std::int64_t n = 0;
    Status status = Status::Ok;
    std::optional<Timing> timing;
    Verdict check = Verdict::None;
    std::vector<NamedResult> results;
    std::vector<Finding> findings;
    std::vector<ExpectedValue> mismatches; ///< only the first few are kept
    std::vector<Coverage> coverage;        ///< what a diagnosis examined; otherwise empty
    WorkAmount work;
    /// The device that measured the point. It is set only if it may differ from the device that the
    /// user chose: on a remote machine, or when several worker processes share the sizes.
    std::optional<Device> device;
    std::optional<std::int64_t> worker;   ///< which of those workers measured the point, from 1
    std::optional<StepHistory> steps;     ///< set if the run has several time steps
    std::vector<LineProfile> lines;       ///< from a profile, ordered by file and line
    std::optional<ProfileTotals> profile; ///< set if the lines were counted

    std::optional<Number> result(std::string_view name) const
    {
        for (const NamedResult &each : results) {
            if (each.name == name)
                return each.value;
        }
        return std::nullopt;
    }
};

} // namespace kwb
