#pragma once

#include "control/results/Run.h"

namespace kwb {

enum class Export { Csv, SamplesCsv, ChunksCsv, Json, T4 };
template <>
inline constexpr std::array enumNames<Export> = {"csv", "samples-csv", "chunks-csv", "json", "t4"};

std::string exported(const Run &run, Export format);

} // namespace kwb
