#pragma once

#include "common/model/Names.h"
#include "common/model/Remedy.h"
#include "common/model/Units.h"

#include <string>
#include <vector>

namespace kwb {

/// How the run of a kernel at one problem size ended. hasTiming() and isFailure() rely on the
/// order.
enum class Status {
    Ok,
    WrongResult,
    NonFiniteOutput,
    Timeout,
    Crash,
    HostFpTrap,
    BuildError,
    LaunchError,
    OutOfMemory,
    Skipped,
    Cancelled
};
template <>
inline constexpr std::array enumNames<Status> = {
    "ok",          "wrong-result", "non-finite-output", "timeout", "crash",    "host-fp-trap",
    "build-error", "launch-error", "out-of-memory",     "skipped", "cancelled"};

constexpr bool hasTiming(Status status)
{
    return status <= Status::NonFiniteOutput;
}

constexpr bool isFailure(Status status)
{
    return status != Status::Ok && status < Status::Skipped;
}

/// The steps of a run, in order.
enum class Stage { Start, Build, Allocate, Launch, ReadBack, Check };
template <>
inline constexpr std::array enumNames<Stage> = {"start",  "build",     "allocate",
                                                "launch", "read-back", "check"};

enum class Severity { Error, Warning, Note };
template <>
inline constexpr std::array enumNames<Severity> = {"error", "warning", "note"};

/// The lowest and the highest index of some accesses to a buffer.
struct IndexRange {
    std::int64_t lowest = 0;
    std::int64_t highest = 0;

    bool operator==(const IndexRange &) const = default;
};

/// One execution of a source line on the way to a fault.
struct TrailLine {
    std::string file;
    std::int64_t line = 0;
    std::string text; ///< the values that the work-item had there, like "idx[7] = 41, j = 42"
    std::string code; ///< the source line; empty if the source is not known

    bool operator==(const TrailLine &) const = default;
};

/// Another source line that takes part in a fault, such as the other access of a race.
struct RelatedLine {
    std::string file;
    std::int64_t line = 0;
    std::string text; ///< the line's part in the fault

    bool operator==(const RelatedLine &) const = default;
};

/// An error, a warning or a note for the user, with its location and advice on what to do.
struct Finding {
    std::string kind; ///< such as "race" or "build-error"
    Severity severity = Severity::Error;
    std::string message;
    std::string advice; ///< prose that names no option or command; `remedies` do
    std::optional<Stage> stage;
    std::string file;
    std::optional<std::int64_t> line;
    std::optional<std::int64_t> count; ///< how often the problem occurred
    std::string buffer;
    std::optional<std::int64_t> index; ///< the first affected element of `buffer`
    std::optional<Extent> workItem;    ///< the global id of the first affected work-item
    /// The range of indices that the out-of-bounds accesses to `buffer` touched.
    std::optional<IndexRange> accessedRange;
    std::optional<std::int64_t> step; ///< the time step, from 0, in a run that has several
    std::vector<TrailLine> trail;     ///< how the bad value came about in `workItem`, in order
    std::vector<Remedy> remedies;     ///< what to try, the most promising first
    std::vector<RelatedLine> related;

    /// Creates the finding that explains a status: an error for a failure, otherwise a note.
    static Finding forStatus(Status status, std::optional<Stage> stage, std::string message,
                             std::string advice, std::vector<Remedy> remedies = {})
    {
        return {.kind = std::string(nameOf(status)),
                .severity = isFailure(status) ? Severity::Error : Severity::Note,
                .message = std::move(message),
                .advice = std::move(advice),
                .stage = stage,
                .remedies = std::move(remedies)};
    }

    bool operator==(const Finding &) const = default;
};

} // namespace kwb
