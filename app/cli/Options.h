#pragma once

#include "control/scenario/Setup.h"

namespace kwb {

enum ExitStatus { AllWell = 0, ProblemFound = 1, BadInput = 2, Interrupted = 130 };

/// The command line as it was typed.
struct Options {
    std::string command;
    std::string target;
    std::vector<std::string> devices;
    std::optional<std::string> range;
    SettingTexts settings;
    std::optional<std::string> csv;
    std::vector<std::string> dumps;
    bool json = false;
    std::string workerFolder;
};

/// Gives an exit status if there is nothing to run: after --help, or a mistake that it has
/// reported.
std::variant<Options, ExitStatus> parseOptions(int argc, char **argv);

} // namespace kwb
