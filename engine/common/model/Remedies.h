#pragma once

#include "common/model/Finding.h"
#include "common/model/InputError.h"

// Makes remedies, and words them for a command line. Prose advice never names an option or a
// command of kwb: a remedy beside it does.

namespace kwb {

/// Runs again with `option` set to `value`. A flag has no value.
Remedy tryOption(std::string option, std::string value = {});
/// Runs again with a value for `option` that the user must choose. `form` shows what the value
/// looks like, such as "weights=COUNT".
Remedy chooseOption(std::string option, std::string form);
/// Uses another command on the same kernel, such as "diagnose".
Remedy tryCommand(std::string command, std::vector<OptionValue> options = {});

/// The error itself if it is an InputError, which keeps its remedies, or else one with its text.
InputError asInputError(const std::exception &error);

Finding withRemedies(Finding finding, const std::vector<Remedy> &remedies);

/// "--chunk 50ms", or "kwb diagnose --range 1000".
std::string commandLineText(const Remedy &remedy);
/// `prose`, followed by the remedies in the words of a command line. After whole sentences they
/// are a sentence too, "Try --chunk 50ms.", and after a phrase they stand in parentheses.
std::string withCommandLineText(const std::string &prose, const std::vector<Remedy> &remedies);
/// A finding's advice together with its remedies, for a terminal or a file.
std::string fullAdvice(const Finding &finding);

} // namespace kwb
