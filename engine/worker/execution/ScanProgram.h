#pragma once

#include "common/model/Plan.h"

// The source of the kernel with which a BufferScan finds a buffer's extremes and non-finite values.

namespace kwb {

/// The type in which the scan sees an element. OpenCL converts the pixels of an image.
DataType scannedType(const BufferPlan &plan, Api api);
/// The scan goes through items. An item is one scalar of a buffer that has nothing but scalars of
/// one type, and otherwise a whole element.
std::int64_t itemsPerElement(const BufferPlan &plan);
/// The program of the kernel "scan", for the buffer's values of type `scalar`. `groupSize` must be
/// a power of two.
Program scanProgram(const BufferPlan &plan, Scalar scalar, Api api, std::int64_t groupSize,
                    bool skipsInitial);

} // namespace kwb
