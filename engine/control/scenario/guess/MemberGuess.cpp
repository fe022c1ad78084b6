#include "control/scenario/guess/MemberGuess.h"

#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/scenario/guess/Roles.h"

#include <fmt/core.h>

#include <cmath>

namespace kwb {
namespace {

bool holdsChains(const Signature &flat, const Parameter &buffer)
{
    return std::ranges::any_of(flat.parameters, [&](const Parameter &each) {
        return canChain(flat, each) && holderOf(flat, each) == &buffer;
    });
}

/// Whether the kernel reads only the first element of the buffer, and of all that lead to it.
bool isSingleStruct(const Signature &flat, const Parameter &buffer, const KernelUsage &usage)
{
    const Parameter *holder = holderOf(flat, buffer);
    return fixedCountFor(flat, buffer, usage) == 1 &&
           (!holder || isSingleStruct(flat, *holder, usage));
}

} // namespace

Signature withoutVaryingMembers(Signature flat, const KernelUsage &usage)
{
    const Signature all = flat;
    std::erase_if(flat.parameters, [&](const Parameter &member) {
        const Parameter *holder = holderOf(all, member);
        if (!holder || member.kind != ParameterKind::Value || isLink(member) ||
            isSingleStruct(all, *holder, usage))
            return false;
        const auto has = [&](Use use) { return usage.has(member.name, use); };
        return !holdsIntegers(member.type) ||
               !(isNamedLikeSize(member.name) || has(Use::Size) || has(Use::LoopBound) ||
                 has(Use::Offset) || has(Use::Divisor));
    });
    return flat;
}

std::optional<std::int64_t> fixedCountFor(const Signature &flat, const Parameter &buffer,
                                          const KernelUsage &usage)
{
    constexpr double largestTable = 4096;
    const Parameter *holder = holderOf(flat, buffer);
    if (!holdsPointers(buffer.type) && (!holder || isSingleStruct(flat, *holder, usage)))
        return std::nullopt;
    const auto reach = usage.reach.find(buffer.name);
    // A pointer that the kernel never follows needs only one element.
    if (reach == usage.reach.end())
        return usage.complete && !usage.passedToUnknownCode.contains(buffer.name)
                   ? std::optional<std::int64_t>(1)
                   : std::nullopt;
    if (reach->second.degree > 0 || reach->second.factor > largestTable ||
        usage.passedToUnknownCode.contains(buffer.name))
        return std::nullopt;
    const auto count = static_cast<std::int64_t>(std::ceil(reach->second.factor)) + 1;
    return holdsChains(flat, *findNamed(flat.parameters, buffer.name))
               ? ceilDiv(count, guessedChainLength) * guessedChainLength
               : count;
}

std::string guessLink(const Signature &flat, const Parameter &link)
{
    return canChain(flat, link) ? fmt::format("chain({})", guessedChainLength) : "null";
}

} // namespace kwb
