#pragma once

#include <string_view>

namespace kwb::test {

enum class Parser {
    Range,
    Expression,
    Settings,
    Scenario,
    Npy,
    Frame,
    Source,
    Ptx,
    BuildLog,
    Count
};

/// Gives any bytes to one of our parsers, and takes what it accepts as far as no device is needed.
/// True if they were accepted, false if they were refused with a message. Anything else is a fault.
bool feed(Parser parser, std::string_view bytes);

} // namespace kwb::test
