#pragma once

#include <filesystem>
#include <functional>
#include <optional>

class QObject;

// What a command-line program needs to know about its terminal, and how it handles Ctrl+C.

namespace kwb {

/// Makes text UTF-8, stdout pass its bytes on unchanged, and a terminal understand escape
/// sequences. Call this first.
void prepareConsole();

/// Whether the latest write to stdout failed only because the reading program has ended.
bool hasReaderGone();

/// The width of the terminal that stderr goes to, or 0 if stderr is not a terminal.
int progressColumns();

/// The regular file that stdout is redirected to, if any.
std::optional<std::filesystem::path> stdoutFile();

/// Calls `action` once, from the event loop, after Ctrl+C or a request to terminate. Also keeps a
/// closed stdout from ending the program, so that `kwb run ... --csv FILE | head` writes its file.
void onInterrupt(QObject &context, std::function<void()> action);

/// While `defer` is true, an interrupt waits for the event loop to call onInterrupt()'s action.
/// While it is false, which is the default, an interrupt exits at once with status 130. That suits
/// the times when no event loop is running and there are no results to save.
void deferInterrupts(bool defer);

} // namespace kwb
