#include "worker/execution/VerdictBuilder.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace kwb {
namespace {

std::string checkTitle(const CheckPlan &check)
{
    if (check.reference == Reference::FirstConfiguration)
        return "The comparison of configurations";
    return check.reference == Reference::Kernel
               ? fmt::format("The check against '{}'", check.launches.back().kernel)
               : fmt::format("The '{}' check", nameOf(check.reference));
}

} // namespace

VerdictBuilder::VerdictBuilder(const Plan &plan, BufferSet &buffers, Point &point)
    : m_plan(plan), m_buffers(buffers), m_point(point)
{}

VerdictBuilder::Contents VerdictBuilder::contentsOf(const std::string &name)
{
    const auto [known, isNew] = m_contents.try_emplace(name, Contents::Unchanged);
    Contents &contents = known->second;
    if (!isNew)
        return contents;
    const BufferSet::Buffer &buffer = m_buffers[name];
    const std::int64_t size = buffer.plan.type.size;
    const std::vector<Lane> lanes = buffer.plan.type.lanes();
    if (!buffer.writable)
        return contents = Contents::Input;
    if (buffer.plan.count == 0 || lanes.empty())
        return contents = lanes.empty() ? Contents::Opaque : Contents::Empty;

    // The search ends at the first written value, which is usually in the first block.
    const std::int64_t perBlock = ceilDiv(std::int64_t{1} << 20, size);
    std::vector<char> current;
    std::vector<char> initial;
    for (std::int64_t first = 0; first < buffer.plan.count; first += perBlock) {
        current.resize(std::min(perBlock, buffer.plan.count - first) * size);
        initial.resize(current.size());
        buffer.memory->read(first * size, current);
        buffer.filler->write(first, initial);
        if (current == initial)
            continue;
        for (std::int64_t element = 0; element < std::ssize(current); element += size) {
            for (const Lane &lane : lanes) {
                const std::int64_t at = element + lane.offset;
                if (std::memcmp(&current[at], &initial[at], sizeOf(lane.scalar)) == 0)
                    continue;
                if (!std::isnan(toDouble(load(lane.scalar, &current[at]))))
                    return contents = Contents::Written;
                contents = Contents::OnlyNaN;
            }
        }
    }
    return contents;
}

/// Whether a comparison that found no difference is evidence that the kernel is right. A buffer
/// must have been written. A single number, such as a count of primes, is evidence even if its
/// buffer is unchanged: the host computes that number independently, and the initial value may be
/// the right answer, as when there is no prime to count.
bool VerdictBuilder::provesSomething(const CheckPlan &check, const CheckOutcome &outcome)
{
    if (!outcome.whyLeftOut.empty())
        return false;
    if (outcome.buffer.empty())
        return m_buffers[findNamed(m_plan.results, check.actual)->buffer].writable;
    return contentsOf(outcome.buffer) == Contents::Written;
}

bool VerdictBuilder::wasSplit() const
{
    return m_point.timing->chunks >
           m_plan.steps.count *
               std::ranges::count_if(m_plan.launches, [](const LaunchPlan &launch) {
                   return volume(launch.groups) > 0;
               });
}

void VerdictBuilder::add(const CheckPlan &check, const std::vector<CheckOutcome> &outcomes)
{
    bool failed = false;
    for (const CheckOutcome &outcome : outcomes) {
        append(m_point.findings, outcome.findings);
        append(m_point.mismatches, outcome.mismatches);
        failed = failed || !outcome.findings.empty();
    }
    if (failed) {
        m_point.check = Verdict::Failed;
        return;
    }
    if (std::ranges::any_of(outcomes, &CheckOutcome::expectsNoOutput))
        return;
    const bool proved = std::ranges::any_of(
        outcomes, [&](const CheckOutcome &outcome) { return provesSomething(check, outcome); });
    noteOmissions(check, outcomes, proved);
    if (check.reference == Reference::FirstConfiguration && !proved)
        m_configurationsUncompared = true;
    if (check.reference == Reference::Unchunked && !wasSplit()) {
        m_point.findings.push_back(
            {"not-split", Severity::Note,
             "No launch could be split into chunks, so the comparison with an unchunked run says "
             "nothing about chunking.",
             "It needs chunking to be on, a kernel that can be chunked, and an n that makes at "
             "least two work-groups.",
             Stage::Check});
    } else if (proved && !isFirstConfiguration(check)) {
        m_passedReferences.push_back(check.reference);
    }
}

/// Adds a note on the outputs that the check left out. If the check proved nothing, the note also
/// says why each of the other outputs was of no use.
void VerdictBuilder::noteOmissions(const CheckPlan &check,
                                   const std::vector<CheckOutcome> &outcomes, bool proved)
{
    // The texts are in the order of the enumeration Contents.
    static constexpr std::array states = {"is an input, which no kernel can write", "is empty",
                                          "has a type whose members could not be read",
                                          "still has its initial contents",
                                          "was given nothing but NaN"};
    std::vector<std::string> reasons;
    bool anyLeftOut = false;
    for (const CheckOutcome &outcome : outcomes) {
        if (outcome.buffer.empty()) {
            if (!proved)
                reasons.push_back(fmt::format("'{}' is read from an input", check.actual));
        } else if (!outcome.whyLeftOut.empty()) {
            anyLeftOut = true;
            reasons.push_back(fmt::format("'{}' {}", outcome.buffer, outcome.whyLeftOut));
        } else if (!proved || m_buffers[outcome.buffer].plan.type.fields.empty()) {
            reasons.push_back(
                fmt::format("'{}' {}", outcome.buffer,
                            states.at(static_cast<std::size_t>(contentsOf(outcome.buffer)))));
        }
    }
    if (proved && reasons.empty())
        return;
    const bool comparesConfigurations = check.reference == Reference::FirstConfiguration;
    m_omissionNotes.push_back(
        {proved ? "partly-compared" : "not-compared", Severity::Note,
         fmt::format("{} {}: {}.", checkTitle(check),
                     proved ? "left out a buffer" : "had no output to go by",
                     reasons.empty() ? "no buffer can be written" : joined(reasons, "; ")),
         anyLeftOut && comparesConfigurations
             ? "Check each configuration against a reference kernel, or have all of "
               "them write an output of the same size and meaning."
             : "Check that the launch and the arguments let the kernel write its output, and give "
               "the output a fill that differs from the answer, such as random.",
         Stage::Check});
    if (anyLeftOut && comparesConfigurations)
        m_omissionNotes.back().remedies = {chooseOption("reference", "KERNEL")};
}

void VerdictBuilder::finish()
{
    if (m_point.check == Verdict::Failed)
        return;
    // A variant of the kernel (a configuration) that could not be compared with the other variants
    // must not pass merely because it gives the same output with and without chunking.
    if (m_configurationsUncompared)
        std::erase(m_passedReferences, Reference::Unchunked);
    m_point.check = m_passedReferences.empty() ? Verdict::None : Verdict::Passed;
    for (Finding &note : m_omissionNotes) {
        if (m_point.check == Verdict::Passed)
            note.kind = "partly-compared";
        m_point.findings.push_back(note);
    }
}

} // namespace kwb
