#include "gui/start/Story.h"

namespace kwb {

std::vector<StoryStep> Story::stepsOn(DeviceType type) const
{
    const auto unsuitable =
        type == DeviceType::Cpu ? StoryStep::Devices::AllButCpus : StoryStep::Devices::OnlyCpus;
    std::vector<StoryStep> suitable = steps;
    std::erase_if(suitable, [=](const StoryStep &step) { return step.devices == unsuitable; });
    return suitable;
}

const std::vector<Story> &storyTable()
{
    using enum StoryStep::Devices;
    // The table is laid out by hand, since clang-format would give each member a line of its own.
    // clang-format off
    static const std::vector<Story> table = {
        {"watchdog", "It fails half the time",
         "Counting primes works for small n, and fails in every other run near 28,931,225.",
         // The range has no upper end, so it meets the watchdog on slow and fast devices alike.
         {{{"run", {{"range", "1e5:auto"}, {"chunk", "off"}, {"watchdog", "300ms"}, {"samples", "1"}},
            "trial-division/original"},
           "Like its author's program, this run tests all numbers in one launch. The watchdog is "
           "cut from 2 s to 300 ms to save you time."},
          {{"", {{"chunk", "50ms"}}},
           "The kernel and the watchdog are the same, but each launch is split into chunks. "
           "A reproducer contains that loop, for your own program."}}},

        {"sieve", "A launch timeout past 85 million",
         "A prime sieve times out on large inputs, and its author blames the memory.",
         {{{"run", {{"range", "5e8"}, {"watchdog", "200ms"}, {"samples", "1"}}, "sieve/original"},
           "Each work-item crosses off all multiples of one number, so the work-item for 3 loops "
           "n/3 times. The watchdog is cut to 200 ms to save you time."},
          {{"run", {{"range", "5e8"}, {"watchdog", "200ms"}, {"samples", "1"}}, "sieve/fixed"},
           "The corrected sieve gives each work-item a short segment. It has the same n and the "
           "same watchdog, and its count of primes is checked."}}},

        {"carries", "1 + 0 gives 18446744073185321057",
         "Adding two big integers sometimes leaves garbage in the lowest digits.",
         // A GPU runs the work-items of a warp in step, which can hide both faults from a plain run.
         {{{"run", {{"range", "10"}}, "bigint-add/original"},
           "The kernel passes its carries through local memory. Its sums are checked against GMP.",
           OnlyCpus},
          {{"diagnose"}, "The diagnosis checks each access to memory.", OnlyCpus},
          {{"diagnose", {{"range", "10"}}, "bigint-add/original"},
           "The kernel passes its carries through local memory. A GPU can hide its faults, so a "
           "diagnosis checks each access.", AllButCpus},
          {{"diagnose", {{"range", "10"}}, "bigint-add/fixed"},
           "The corrected kernel writes the first carry, and has a second barrier in each round."}}},

        {"traps", "The compiler divides by zero",
         "A Delphi program dies of a floating-point exception in clBuildProgram.",
         {{{"run", {{"range", "1e4"}}, "host-traps/constant-folding"},
           "The driver is called with Delphi's floating-point traps unmasked. Its author's kernel "
           "no longer traps, so this one has the compiler work out sqrt(-1)."},
          {{"run", {{"range", "1e4"}}, "host-traps/fixed"},
           "The kernel and the traps are the same, but the host masks the traps around each call "
           "into the driver."}}},

        {"pow", "pow(0.00001f, 1000.f) crashes",
         "A CPU runtime crashes in one call of pow, and the forum never finds out why.",
         // Only on a CPU does the kernel run with the host's traps.
         {{{"run", {{"range", "10"}, {"host-traps", "underflow"}}, "pow/pow"},
           "The host unmasks the underflow trap here. That is one way to get such a crash, though "
           "nobody knows whether it was the author's.", OnlyCpus},
          {{"diagnose"},
           "The diagnosis looks for the underflow. It also finds the NaNs and infinities of the "
           "special cases that this scenario tries on purpose.", OnlyCpus},
          {{"run", {{"host-traps", "underflow, masked-in-driver"}}},
           "The host masks its traps around each call into the driver, and pow stays. Its results "
           "are checked against MPFR.", OnlyCpus},
          {{"diagnose", {{"range", "10"}}, "pow/pow"},
           "A GPU has no traps, so it cannot crash in this way. The diagnosis looks for the "
           "underflow that can trap on a CPU, among special cases that are tried on purpose.", AllButCpus}}}};
    // clang-format on
    return table;
}

} // namespace kwb
