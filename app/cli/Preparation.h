#pragma once

#include "Options.h"
#include "Session.h"
#include "control/scenario/Catalog.h"

namespace kwb {

struct Prepared {
    Setup setup;
    bool rangeIsOwn = false; ///< it follows from the options, and is no mere default
    /// For a kernel file: its launch and arguments, for the user to see.
    std::string guesses;
    /// Set if the source did not compile when its parameters were asked for.
    std::optional<Failure> failure;
};

/// From the command line to a set-up: opens the target, guesses what a kernel file leaves open, and
/// applies the options. Throws InputError.
Prepared prepare(const Options &options, const Catalog &catalog, Session &session);

} // namespace kwb
