#include "worker/server/TrapReports.h"

#include "common/model/Remedies.h"
#include "common/platform/FloatingPointMode.h"
#include "common/platform/System.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {
namespace {

std::string placeText(const CaughtTrap &caught)
{
    if (caught.library.empty())
        return "code that the driver generated";
    return caught.library + (caught.caller.empty() ? "" : ", called from " + caught.caller);
}

Failure explainTrap(const CaughtTrap &caught, Stage stage, const HostTraps &traps)
{
    const std::string place = placeText(caught);
    const char *raised = isWindows() ? "an exception" : "SIGFPE";
    if (!caught.trap)
        return Failure::of(Status::Crash, stage,
                           fmt::format("An integer division raised {} in {}.", raised, place),
                           "No mask prevents this trap. Check each integer divisor for zero.");

    // In the order of the enumeration Trap.
    static constexpr std::array events = {"An invalid operation", "A division by zero",
                                          "An overflow", "An underflow", "An inexact result"};
    const char *when = "while the driver worked";
    if (stage == Stage::Start)
        when = "while the driver started";
    else if (stage == Stage::Build)
        when = "while the driver compiled the kernel";
    else if (stage == Stage::Launch)
        when = "while the kernel ran on a thread that inherited the host's traps";
    const HostTraps masked{traps.unmasked, true};
    std::vector<Remedy> remedies;
    if (traps != masked)
        remedies.push_back(tryOption("host-traps", masked.text()));
    return Failure::of(
        Status::HostFpTrap, stage,
        fmt::format("{} raised {} ({}) in {}, {}. The host had unmasked: {}.",
                    events.at(static_cast<std::size_t>(*caught.trap)), raised, nameOf(*caught.trap),
                    place, when, traps.names()),
        "Drivers run inside your process, and expect all traps to be masked. Mask them around "
        "every call into the driver, the very first too, since its threads keep the mode that "
        "they start in: feholdexcept and fesetenv in C, SetExceptionMask in Delphi.",
        std::move(remedies));
}

} // namespace

void reportTraps(const HostTraps &traps, Monitor &monitor)
{
    if (!FloatingPointMode::canTrap())
        throw WorkError(Status::LaunchError, "This processor has no floating-point traps.",
                        "Run without host traps, or on an x86 machine.");
    catchTraps([traps, &monitor](const CaughtTrap &caught) {
        monitor.abandon(explainTrap(caught, monitor.stage(), traps));
    });
}

Finding noTrapNote(const HostTraps &traps)
{
    if (traps.maskedInDriver)
        return {"no-trap", Severity::Note,
                fmt::format("Nothing trapped. The host had unmasked {}, and masked them around "
                            "each call into the driver.",
                            traps.names())};
    return {"no-trap", Severity::Note,
            fmt::format("Nothing trapped, though the driver compiled and ran the kernel with {} "
                        "unmasked.",
                        traps.names()),
            "Another driver or version may still trap, so mask the traps around its calls anyway."};
}

} // namespace kwb
