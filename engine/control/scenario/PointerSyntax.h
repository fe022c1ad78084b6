#pragma once

#include "control/scenario/Scenario.h"

// Parsers for the notations of pointers, which docs/pointers.md describes. Expressions are left as
// text. Errors are thrown as InputError.

namespace kwb {

inline constexpr std::int64_t maxRawValueBytes = 32 << 10;

/// An offset or a size: an expression that counts a buffer's elements, or bytes(EXPRESSION).
struct AmountSyntax {
    std::string expression = "0";
    bool inBytes = false;

    static AmountSyntax parse(std::string_view text);
};

/// One of null, BUFFER, BUFFER + AMOUNT and sub(BUFFER, AMOUNT, AMOUNT).
struct AddressSyntax {
    std::string buffer; ///< empty for null
    std::optional<AmountSyntax> offset;
    std::optional<AmountSyntax> size;

    /// Returns nothing if the text is no address in that scenario.
    static std::optional<AddressSyntax> parse(std::string_view text, const ScenarioBody &body);
};

/// "AT: ADDRESS". In a buffer, "count = ", "stride = " and "step = " may follow, after commas.
struct StoredPointerSyntax {
    std::string at;
    AddressSyntax target;
    std::string count = "1";
    std::string stride = "8";
    std::string step = "0";

    static StoredPointerSyntax parse(std::string_view text, const ScenarioBody &body);
    std::vector<std::string> expressions() const;
};

/// hex(DIGITS, AT: ADDRESS, ...), the bytes of a value with pointers among them.
struct RawValueSyntax {
    std::string bytes;
    std::vector<StoredPointerSyntax> pointers;

    /// Returns nothing unless the text starts with "hex(".
    static std::optional<RawValueSyntax> parse(std::string_view text, const ScenarioBody &body);
};

/// The expression in chain(LENGTH), or nothing for another text.
std::optional<std::string> chainLengthIn(std::string_view text);

/// The expressions in an argument that is an address, a raw value, a chain or local memory. Returns
/// nothing for any other argument.
std::optional<std::vector<std::string>> expressionsInPointerArgument(std::string_view text,
                                                                     const ScenarioBody &body);

/// The name that an argument such as "data + 16" or "sub(data, 0, n)" has in a buffer's place.
std::string bufferNameIn(std::string_view argument);

/// Whether the text can label an argument: a name, or a member as in "grid.cells[2].data".
bool isArgumentLabel(std::string_view text);

/// The argument's label. An argument without one is labelled by its own text.
const std::string &labelOf(const Binding &argument);

/// The number of parameters that the arguments are for. Members count with their parameter.
std::size_t parameterCountOf(const std::vector<Binding> &arguments);

/// The position of the parameter that each argument is for, or that it is a member of.
std::vector<std::size_t> parameterPositionsOf(const std::vector<Binding> &arguments);

} // namespace kwb
