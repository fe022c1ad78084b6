#pragma once

#include "control/scenario/TomlTable.h"

// Reads the entries of a scenario's [buffers] that are images.

namespace kwb {

/// Whether the entry has a key that only images have.
bool describesImage(const toml::node &entry);
BufferSpec readImage(const TomlTable::Item &item);
/// Reads the key `allow_non_finite`, which images share with other buffers.
void readAllowedNonFinite(const TomlTable &table, BufferSpec &buffer);

} // namespace kwb
