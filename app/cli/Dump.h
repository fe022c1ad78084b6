#pragma once

#include "Options.h"
#include "Session.h"

namespace kwb {

struct Dump {
    std::string buffer;
    std::string file; ///< "-" prints the values, an element to a line
};

/// Checks the --dump options against the set-up, before the run. Throws InputError.
std::vector<Dump> parseDumps(const Options &options, const Setup &setup);

/// Fetches the last point's buffers from the worker, a slice at a time.
void writeDumps(const std::vector<Dump> &dumps, const Run &run, Session &session);

} // namespace kwb
