#pragma once

#include "common/model/Plan.h"

// A long launch is split into chunks, each with a global offset. A prelude of macros in front of
// the program makes the work-item functions return what they would in the whole launch.

namespace kwb {

/// The unit of a chunk's global offset.
enum class OffsetUnit { WorkItems, Groups };

/// NVIDIA's driver keeps only 32 bits of an offset, so the offsets of a very long launch on a GPU
/// count groups.
OffsetUnit offsetUnit(const LaunchPlan &launch, const Device &device);

/// The complete prelude, which holds the size of the launch as constants.
std::string chunkPrelude(const LaunchPlan &launch, OffsetUnit unit);

/// The prelude for a text whose macros are expanded. It holds the size of the launch only if the
/// text asks for that, so that one build usually serves all sizes.
std::string preludeForExpanded(std::string_view text, const LaunchPlan &launch, OffsetUnit unit);

/// OpenCL C to compile before and after a program.
struct Wrapping {
    std::string before;
    std::string after;
};

/// Returns a short prelude without the size of the launch, and a test to follow the program. The
/// complete prelude needs a new build for each size, though most programs never ask for the size.
/// Only the driver's preprocessor can tell whether a program does. So the test adds an empty
/// "marker" kernel if the short prelude is not enough, and the caller looks for the marker among
/// the names of the built kernels.
Wrapping probeWrapping(const LaunchPlan &launch, OffsetUnit unit);

/// The marker kernel of a program that asks for the launch's size, and so needs chunkPrelude().
constexpr std::string_view sizeMarker = "kwb_asks_for_size";
/// The marker kernel of a program that undefines or redefines a work-item function.
constexpr std::string_view redefinitionMarker = "kwb_redefines_prelude";

/// Turns each -include option, and each -D of a work-item function, into source text that follows
/// the prelude. As options they would take effect first: the header would not see the prelude's
/// macros, and the prelude would override the -D.
Program withPreprocessorOptionsAsText(Program program);

} // namespace kwb
