#include "worker/execution/Checks.h"

#include "common/data/Blobs.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/execution/ComparisonRecord.h"
#include "worker/execution/PowerCheck.h"
#include "worker/execution/WorkError.h"
#include "worker/references/Comparison.h"
#include "worker/references/References.h"

#include <fmt/core.h>

#include <cmath>

namespace kwb {
namespace {

using Buffer = BufferSet::Buffer;

bool isUnlisted(const Buffer &buffer)
{
    return buffer.plan.variable && buffer.plan.variable->isUnlisted;
}

CheckOutcome checkResult(const CheckPlan &check, const Point &point,
                         const std::optional<Number> &expected)
{
    const std::optional<Number> actual = point.result(check.actual);
    if (actual == expected)
        return {};
    const auto text = [](const std::optional<Number> &value) {
        return value ? digitGrouped(*value) : "none";
    };
    return {"",
            {Finding::forStatus(
                Status::WrongResult, Stage::Check,
                fmt::format("'{}' is {}, but should be {} (reference: {}).", check.actual,
                            text(actual), text(expected), nameOf(check.reference)),
                "Check the kernel's index arithmetic and loop bounds at the smallest n that goes "
                "wrong. A limit search finds that n, and a diagnosis looks for the line.")},
            {{.name = check.actual, .value = expected}}};
}

/// The absolute difference that a check allows. A device may round a float to either neighbouring
/// level of a normalised channel, and there the tolerance is a share of the full brightness.
double maxDifferenceOf(const CheckPlan &check, const BufferPlan &buffer)
{
    if (check.maxDifference || !buffer.image || !buffer.image->format.normalised ||
        check.reference == Reference::Unchunked || check.tolerance == 0.0)
        return check.maxDifference.value_or(0);
    return std::max(1.0, check.tolerance.value_or(0) *
                             toDouble(largestOf(buffer.image->format.channel)));
}

/// The end of "differ from the expected file", or nothing if the values have to be equal.
std::string allowanceText(double tolerance, double maxDifference)
{
    if (maxDifference > 0)
        return fmt::format(" by more than {:g}", maxDifference);
    return tolerance > 0 ? fmt::format(" by more than the tolerance {:g}", tolerance) : "";
}

/// Compares a buffer block by block. `expectedAt` gets the index of a block's first element, and
/// fills the block with the expected values. Only the first `most` elements are compared.
CheckOutcome checkBuffer(const CheckPlan &check, const Buffer &buffer,
                         std::string_view referenceName,
                         const std::function<void(std::int64_t, std::span<char>)> &expectedAt,
                         std::int64_t most = INT64_MAX)
{
    const bool unchunked = check.reference == Reference::Unchunked;
    const double maxDifference = maxDifferenceOf(check, buffer.plan);
    Comparison comparison(buffer.plan.type,
                          unchunked ? check.tolerance.value_or(0) : check.tolerance, maxDifference);
    std::vector<char> expected;
    ComparisonRecord *record = ComparisonRecord::restart(buffer.record);
    buffer.forEachBlock(
        [&](std::int64_t first, std::span<char> block) {
            expected.resize(block.size());
            expectedAt(first, expected);
            if (!record)
                return comparison.add(first, block, expected);
            comparison.add(first, block, expected,
                           std::bind_front(&ComparisonRecord::addWrong, record));
            record->addBlock(first * buffer.plan.type.size, block, expected);
        },
        most);
    CheckOutcome outcome{.buffer = buffer.name, .wrongCount = comparison.mismatches()};
    if (comparison.first().empty())
        return outcome;
    for (const Comparison::Mismatch &each : comparison.first())
        outcome.mismatches.push_back({buffer.name,
                                      each.element * buffer.plan.type.size + each.lane.offset,
                                      each.lane.scalar, each.expected, each.margin});

    const auto &[element, lane, actual, wanted, margin] = comparison.first()[0];
    const double tolerance = comparison.tolerance(lane.scalar);
    Finding finding = Finding::forStatus(
        Status::WrongResult, Stage::Check,
        fmt::format("In buffer '{}', {} of {} differ{} from {}{}. The first is at index {}: {} is "
                    "{}, but should be {}.",
                    buffer.name, digitGrouped(comparison.mismatches()),
                    countText(comparison.compared(), "value"),
                    comparison.mismatches() == 1 ? "s" : "", referenceName,
                    allowanceText(tolerance, maxDifference), element,
                    buffer.elementText(element, lane), toText(lane.scalar, actual),
                    toText(lane.scalar, wanted)),
        tolerance > 0
            ? "If the two differ only by rounding, raise the tolerance. Otherwise follow "
              "the work-item that writes this element."
            : "Follow the work-item that writes this element. Diagnose looks for the cause.");
    if (!unchunked && !isFloating(lane.scalar) &&
        std::abs(toDouble(actual) - toDouble(wanted)) == 1 && sizeOf(lane.scalar) <= 2) {
        finding.advice += " If the two only round differently, allow a difference of 1.";
        finding.remedies = {tryOption("max-difference", "1")};
    }
    if (unchunked)
        finding.advice = "The result depends on the order in which work-groups run: look for a "
                         "race between groups. Atomics on floating-point values also round "
                         "differently in another order; for those, set a tolerance.";
    finding.count = comparison.mismatches();
    finding.buffer = buffer.name;
    finding.index = element;
    outcome.findings = {finding};
    return outcome;
}

CheckOutcome checkAgainstFile(const CheckPlan &check, const Buffer &buffer)
{
    const std::int64_t size = buffer.plan.type.size;
    const std::int64_t count = check.expected.bytes / size;
    if (count != buffer.plan.count)
        return {buffer.name,
                {Finding::forStatus(
                    Status::WrongResult, Stage::Check,
                    fmt::format("Buffer '{}' has {}, but the expected file has {}.", buffer.name,
                                countText(buffer.plan.count, "element"), digitGrouped(count)),
                    "Run at the n for which the file was made.")}};
    return checkBuffer(check, buffer,
                       check.reference == Reference::File ? "the expected file"
                                                          : "the reference command's output",
                       [&](std::int64_t first, std::span<char> block) {
                           readBlob(check.expected, first * size, block);
                       });
}

/// The interval that a check's two arguments give. Negative numbers are left out.
Interval intervalOf(const CheckPlan &check)
{
    const auto bound = [&](std::size_t i) {
        const Number &value = check.arguments.at(i).values.at(0);
        return fits(Scalar::ULong, value)
                   ? std::visit([](auto each) { return static_cast<std::uint64_t>(each); }, value)
                   : 0;
    };
    return {bound(0), bound(1)};
}

CheckOutcome checkPrimes(const CheckPlan &check, const Buffer &buffer)
{
    const std::int64_t count = primeCount(intervalOf(check));
    if (count == 0)
        return {.buffer = buffer.name, .expectsNoOutput = true};
    if (count > buffer.plan.count)
        return {buffer.name,
                {Finding::forStatus(
                    Status::WrongResult, Stage::Check,
                    fmt::format("Buffer '{}' has {}, but there are {} to list.", buffer.name,
                                countText(buffer.plan.count, "element"), countText(count, "prime")),
                    "Give the buffer a larger count.")}};
    PrimeLister lister(intervalOf(check));
    return checkBuffer(
        check, buffer, "primesieve's list",
        [&](std::int64_t, std::span<char> block) { lister.writeNext(block); }, count);
}

} // namespace

CheckOutcome runCheck(const CheckPlan &check, const Point &point, BufferSet &buffers)
{
    const auto integer = [&](std::size_t i) {
        return std::get<std::int64_t>(check.arguments.at(i).values.at(0));
    };
    if (check.reference == Reference::PrimeCount)
        return checkResult(check, point, primeCount(intervalOf(check)));
    if (check.reference == Reference::LargestPrime)
        return checkResult(check, point, largestPrime(intervalOf(check)));
    if (check.reference == Reference::Primes)
        return checkPrimes(check, buffers[check.actual]);
    if (check.reference == Reference::File || check.reference == Reference::Command)
        return checkAgainstFile(check, buffers[check.actual]);

    const Buffer &input = buffers[check.arguments.at(0).buffer];
    if (check.reference == Reference::Pow || check.reference == Reference::Powr)
        return checkPowers(check, buffers[check.actual], input,
                           buffers[check.arguments.at(1).buffer]);
    if (check.reference == Reference::BigSum) {
        BigAdder adder(integer(2));
        std::vector<char> addend;
        return checkBuffer(check, buffers[check.actual], "GMP's sums",
                           [&](std::int64_t first, std::span<char> block) {
                               addend.resize(block.size());
                               input.filler->write(first, block);
                               buffers[check.arguments.at(1).buffer].filler->write(first, addend);
                               adder.add(block, addend);
                           });
    }
    return checkBuffer(check, buffers[check.actual], "the host's squares",
                       [&](std::int64_t first, std::span<char> block) {
                           input.filler->write(first, block);
                           squareEach(input.plan.type, block);
                       });
}

std::vector<CheckOutcome> listOutputs(const CheckPlan &check, const BufferSet &buffers)
{
    std::vector<CheckOutcome> outcomes;
    for (const Buffer &buffer : buffers.all()) {
        if (check.actual.empty() ? buffer.writable && !isUnlisted(buffer)
                                 : buffer.name == check.actual)
            outcomes.push_back({buffer.name});
    }
    return outcomes;
}

std::vector<CheckOutcome> compareBuffers(const CheckPlan &check, BufferSet &actual,
                                         const BufferSet &expected)
{
    const bool comparesConfigurations = check.reference == Reference::FirstConfiguration;
    std::string reference = fmt::format("those of '{}'", check.launches.back().kernel);
    if (check.reference != Reference::Kernel)
        reference =
            comparesConfigurations ? "those of the first configuration" : "the unchunked run";
    std::vector<CheckOutcome> outcomes;
    bool haveCommonOutput = false;
    for (const Buffer &wanted : expected.all()) {
        if (isUnlisted(wanted))
            continue;
        const Buffer &own = actual[wanted.name];
        if (check.actual.empty() ? !wanted.writable && !own.writable : wanted.name != check.actual)
            continue;
        haveCommonOutput =
            haveCommonOutput || wanted.writable == own.writable || !check.actual.empty();
        if (check.actual.empty() && wanted.writable != own.writable) {
            outcomes.push_back({.buffer = own.name,
                                .whyLeftOut = own.writable ? "is not an output of the reference"
                                                           : "is an output of the reference only"});
        } else if (wanted.plan.count != own.plan.count) {
            outcomes.push_back({.buffer = own.name,
                                .whyLeftOut = "has another size than in the first configuration"});
        } else {
            outcomes.push_back(
                checkBuffer(check, own, reference, [&](std::int64_t first, std::span<char> block) {
                    wanted.memory->read(first * wanted.plan.type.size, block);
                }));
        }
    }
    if (!haveCommonOutput && !comparesConfigurations)
        throw WorkError(Status::LaunchError,
                        "The kernel and its reference write no buffer in common, so there is "
                        "nothing to compare.",
                        "Give both the same output buffer.");
    return outcomes;
}

std::optional<Number> resultFromChecks(const std::vector<CheckOutcome> &outcomes,
                                       const ResultPlan &result)
{
    for (const CheckOutcome &outcome : outcomes) {
        if (outcome.buffer != result.buffer)
            continue;
        if (result.reduction == Reduction::CountWrong && outcome.wrongCount)
            return outcome.wrongCount;
        if (outcome.worstUlp)
            return *outcome.worstUlp;
    }
    return std::nullopt;
}

} // namespace kwb
