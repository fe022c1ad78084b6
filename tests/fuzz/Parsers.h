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
    DataFile,
    RunJson,
    Source,
    BuildLog,
    Ptx,
    Binary,
    WatchEvent,
    Reply,
    Request,
    Count
};

/// The parsers are fuzzed by subject: "scenarios", "data", "source", "ptx", "captures" and
/// "protocol".
std::string_view subjectOf(Parser parser);
/// The first byte of a fuzzer's input selects the parser.
constexpr char selectorOf(Parser parser)
{
    return static_cast<char>('a' + static_cast<int>(parser));
}

/// Passes arbitrary bytes to a parser, and processes the parsed result as far as is possible
/// without a device. Returns true if the input was accepted, and false if the input was refused
/// with a message. Any other exception, or a crash, is a bug.
bool feed(Parser parser, std::string_view bytes);

} // namespace kwb::test
