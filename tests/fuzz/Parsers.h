#pragma once

#include <string_view>

namespace kwb::test {

/// The parsers that the fuzzer and MutationTest exercise.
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
    DataFile,
    Count
};

/// Passes arbitrary bytes to a parser, and processes the parsed result as far as is possible
/// without a device. Returns true if the input was accepted, and false if the input was refused
/// with a message. Any other exception, or a crash, is a bug.
bool feed(Parser parser, std::string_view bytes);

} // namespace kwb::test
