#pragma once

#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <filesystem>

namespace kwb {

enum class ChartKind { Time, Throughput, SpeedUp, Split, Roofline, HeatMap };
template <>
inline constexpr std::array enumNames<ChartKind> = {"time",  "throughput", "speed-up",
                                                    "split", "roofline",   "heat-map"};

/// Otherwise it is a PNG. Throws InputError if the name says neither.
inline bool isPdfChart(const std::filesystem::path &file)
{
    const std::string ending = lowered(file.extension().string());
    if (ending != ".png" && ending != ".pdf")
        throw InputError("a chart is saved as .png or .pdf, which {} is not", file.string());
    return ending == ".pdf";
}

} // namespace kwb
