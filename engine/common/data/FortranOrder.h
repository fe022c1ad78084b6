#pragma once

#include "common/data/Blobs.h"

#include <vector>

namespace kwb {

/// Reorders the items of an array from Fortran order (first axis fastest) to C order. The array is
/// worked through in boxes of about `boxBytes`, so it may be larger than memory. Throws InputError.
Blob toCOrder(const Blob &items, std::vector<std::int64_t> shape, std::int64_t itemBytes,
              const DataWatcher &watcher, std::int64_t boxBytes = std::int64_t{8} << 20);

} // namespace kwb
