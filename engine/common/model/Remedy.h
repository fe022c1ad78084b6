#pragma once

#include <string>
#include <vector>

namespace kwb {

/// A value for one of the options in the option table.
struct OptionValue {
    std::string option; ///< the option's name, without dashes
    std::string value;  ///< empty for a flag
    /// The user must choose the value, and `value` only shows its form, like "weights=COUNT".
    bool isPlaceholder = false;

    bool operator==(const OptionValue &) const = default;
};

/// Something to try next, as a change to the user's request. kwb words it as options and commands,
/// and the window offers it as a button. Remedies.h makes the usual ones.
struct Remedy {
    std::string command; ///< such as "diagnose"; empty to repeat the command that was used
    std::vector<OptionValue> options;
    std::string target; ///< a scenario to use in place of the present one; usually empty

    bool operator==(const Remedy &) const = default;
};

} // namespace kwb
