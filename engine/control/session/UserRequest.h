#pragma once

#include "control/session/Options.h"

#include <map>

namespace kwb {

/// What the user asks for, as text: a command with its operands and options. kwb parses a request
/// from its arguments, and the window fills one in from its fields.
struct UserRequest {
    std::string command = "run";
    std::vector<std::string> operands;
    /// The values that were given, by option name. A flag has one empty value.
    std::map<std::string, std::vector<std::string>> options;

    bool has(const std::string &option) const { return !values(option).empty(); }
    std::vector<std::string> values(const std::string &option) const;
    /// The last value that was given, or else the option's default.
    std::string value(const std::string &option) const;
    void set(const std::string &option, const std::string &text) { options[option] = {text}; }

    /// The kwb command line for this request, quoted for this system's shell.
    std::string commandLine() const;

    // These three functions apply the options. They throw InputError, which names the option.
    /// Sets the range, the chunk time and the other settings. The set-up must have its scenario.
    void applySettings(Setup &setup) const;
    void applyBeforeGuess(Scenario &scenario) const;
    void applyAfterGuess(Scenario &scenario) const;
};

} // namespace kwb
