#pragma once

#include "control/history/InputFolder.h"
#include "control/scenario/Setup.h"

namespace kwb {

/// Whether the scenario reads files other than source text. Throws InputError if it names a data
/// file that cannot be opened.
bool hasInputs(Scenario &scenario);

/// Hashes the set-up's input files, records their names in its scenario, and converts them for its
/// devices. After that, resolving the scenario reads no data. A set-up that comes from an earlier
/// run gets the very bytes that the run had, from `kept` or else from the original files. This may
/// take minutes. Throws InputError.
void loadInputs(Setup &setup, const InputFolder &kept, const DataWatcher &watcher);

} // namespace kwb
