#pragma once

#include "control/results/Run.h"

namespace kwb {

/// The file formats of a run. T4 is the results format that autotuners exchange.
enum class Export { Csv, SamplesCsv, ChunksCsv, LinesCsv, Json, T4 };
template <>
inline constexpr std::array enumNames<Export> = {"csv",       "samples-csv", "chunks-csv",
                                                 "lines-csv", "json",        "t4"};

/// The text of the run in that format.
std::string exported(const Run &run, Export format);

} // namespace kwb
