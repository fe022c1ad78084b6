#pragma once

#include "control/scenario/Setup.h"

// The tables of commands and options. The command line's parser, its help, the man page, shell
// completion and the window's fields are all made from them.

namespace kwb {

/// A positional argument of a command.
struct CommandOperand {
    std::string name;
    std::string help;
    bool isRequired = true;
    bool isRepeatable = false;
};

struct Command {
    std::string name;
    std::string help;
    std::vector<CommandOperand> operands;
};

/// How the window presents an option.
struct OptionField {
    std::string label;       ///< empty if the window has no field for the option
    std::string settingsKey; ///< empty if the value is not remembered between starts
    std::string checkedText; ///< makes the field a check box, which gives the option this value
    /// Gives a remark to show below a valid value.
    std::string (*hint)(const std::string &text) = nullptr;
};

/// An option, such as --chunk. The callbacks `setting`, `beforeGuess` and `afterGuess` apply its
/// value, and throw InputError if they cannot. An option without callbacks is read from the
/// UserRequest by the code that needs it.
struct Option {
    std::string name;           ///< without the dashes
    std::string shortName;      ///< a letter, or empty
    std::string valueName;      ///< the placeholder in the help; empty for a flag
    std::string commands;       ///< the commands that take the option, separated by spaces
    std::string hiddenCommands; ///< commands that accept the option but leave it out of their help
    std::string help;
    std::string defaultText; ///< the value that applies when none is given
    std::string whenAbsent; ///< for the help: what happens without the option, if it has no default
    std::vector<std::string> choices; ///< the values that shell completion offers
    bool isRepeatable = false;
    bool isRequired = false;
    std::string excludes; ///< an earlier option that cannot be given together with this option
    OptionField field;
    /// Stores the value in the set-up of a run.
    void (*setting)(Setup &setup, const std::string &text) = nullptr;
    /// Changes the scenario before its sources are read.
    void (*beforeGuess)(Scenario &scenario, const std::string &text) = nullptr;
    /// Changes the scenario after the launch sizes and arguments that the user left out have been
    /// guessed.
    void (*afterGuess)(Scenario &scenario, const std::string &text) = nullptr;

    bool isListedFor(const std::string &command) const;
    bool isAcceptedBy(const std::string &command) const;
    /// The spellings on the command line, such as "-D" and "--define".
    std::vector<std::string> flags() const;
    /// The help, followed by the default in square brackets.
    std::string fullHelp() const;
};

const std::vector<Command> &commandTable();

/// Options are listed and applied in this order. Two rows share a name if commands give the option
/// different meanings.
const std::vector<Option> &optionTable();

} // namespace kwb
