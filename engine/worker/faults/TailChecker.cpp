#include "worker/faults/TailChecker.h"

#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Sets the flags of the elements that an access touches. Returns how many were not yet set.
std::int64_t markElements(std::vector<bool> &flags, std::int64_t offset, std::int64_t size,
                          std::int64_t elementBytes)
{
    const std::int64_t end = ceilDiv(offset + size, elementBytes);
    flags.resize(std::max<std::size_t>(flags.size(), end));
    const auto first = flags.begin() + offset / elementBytes;
    const std::int64_t added = std::count(first, flags.begin() + end, false);
    std::fill(first, flags.begin() + end, true);
    return added;
}

} // namespace

TailChecker::TailChecker(const Plan &plan, int launch, const Signature &signature)
    : m_plan(plan), m_launch(plan.launches.at(launch))
{
    for (const Argument &argument : m_launch.arguments) {
        const BufferPlan *buffer =
            findNamed(plan.buffers, argument.buffer.empty() && !argument.pointers.empty()
                                        ? argument.pointers.back().buffer
                                        : argument.buffer);
        const DataType &type = signature.parameters.at(m_footprints.size()).type;
        Footprint &footprint = m_footprints.emplace_back();
        footprint.buffer = buffer;
        if (argument.kind == ArgumentKind::Buffer) {
            // A kernel can ask for an image's size.
            for (int d = 0; buffer->image && d < dimensionsOf(buffer->image->kind); ++d)
                m_scalars.push_back(buffer->image->size.at(d));
            footprint.isChecked =
                std::ranges::count_if(
                    plan.launches,
                    [&](const LaunchPlan &each) { return mayReach(each, *buffer); }) == 1 &&
                std::ranges::none_of(m_launch.arguments, [&](const Argument &each) {
                    return each.buffer == buffer->name && isPartOfBuffer(each);
                });
        } else if (argument.kind == ArgumentKind::BufferCount && buffer->count > 0) {
            m_scalars.push_back(buffer->count);
        } else if (argument.kind == ArgumentKind::Value &&
                   !std::ranges::all_of(type.fields, isFloating, &Field::scalar)) {
            for (const Number &lane : argument.values) {
                if (const auto *value = std::get_if<std::int64_t>(&lane); value && *value > 0)
                    m_scalars.push_back(*value);
            }
        }
    }
}

void TailChecker::read(int argument, std::int64_t offset, std::int64_t size)
{
    Footprint &footprint = m_footprints.at(argument);
    markElements(footprint.isRead, offset, size, footprint.buffer->type.size);
}

void TailChecker::write(int argument, std::int64_t offset, std::int64_t size, WorkItemId workItem,
                        const SourceLocation &place)
{
    Footprint &footprint = m_footprints.at(argument);
    const std::size_t endBefore = footprint.isWritten.size();
    footprint.countByItem.resize(volume(m_launch.local));
    footprint.countByItem[workItem.item] +=
        markElements(footprint.isWritten, offset, size, footprint.buffer->type.size);
    if (footprint.isWritten.size() > endBefore) {
        footprint.place = place;
        footprint.lastWriter = workItem;
    }
}

void TailChecker::endGroup()
{
    for (Footprint &footprint : m_footprints) {
        if (footprint.countByItem.empty())
            footprint.itemCounts.insert(0);
        footprint.itemCounts.insert(footprint.countByItem.begin(), footprint.countByItem.end());
        footprint.countByItem.clear();
    }
}

/// Returns the element counts that an output may be meant to have, each mapped to whether it is
/// doubtful. An integer argument, or the product of two, is not doubtful. The doubtful counts are
/// those of an image with 2 to 4 channels and n or n * n pixels, where n is the problem size.
std::map<std::int64_t, bool> TailChecker::likelySizes() const
{
    std::map<std::int64_t, bool> sizes;
    for (std::size_t i = 0; i < m_scalars.size(); ++i) {
        sizes[m_scalars[i]] = false;
        for (std::size_t j = 0; j < i; ++j)
            sizes[saturatingProduct(m_scalars[i], m_scalars[j])] = false;
    }
    const std::int64_t n = m_plan.n;
    const std::int64_t pixels = std::ranges::count(m_scalars, n) > 1 ? saturatingProduct(n, n) : n;
    for (int channels = 2; channels <= 4 && contains(m_scalars, n); ++channels)
        sizes.try_emplace(saturatingProduct(pixels, channels), true);
    return sizes;
}

/// Finds the tail of an output that was written without gaps. The tail extends to the next of the
/// likelySizes(), or to the element count that the user gave for the buffer. Returns nothing if the
/// writes end at such a size, or at the end of a row whose length is an argument.
std::optional<TailChecker::Tail> TailChecker::tailAtEndOf(const Footprint &output) const
{
    const std::int64_t end = std::ssize(output.isWritten);
    const bool someItemsWriteNothing = output.itemCounts.contains(0);
    std::map<std::int64_t, bool> sizes = likelySizes();
    if (!output.buffer->countIsGuessed && (someItemsWriteNothing || end < m_plan.n))
        sizes[output.buffer->count] = false;

    const auto next = sizes.lower_bound(end);
    if (next == sizes.end() || next->first == end || next->first > output.buffer->count ||
        end == m_plan.n)
        return std::nullopt;
    const std::int64_t size = next->first;
    const std::int64_t rest = size - end;
    const auto isRowLength = [&](std::int64_t scalar) {
        return end % scalar == 0 && rest < scalar;
    };
    // If every work-item writes, the kernel may be right and the launch too small. That is likely
    // if the user did not give the buffer's size, so that this program had to guess it.
    const bool mayBeWrongGuess = !someItemsWriteNothing && output.buffer->countIsGuessed &&
                                 (size != m_plan.n || rest > size / 4);
    if (mayBeWrongGuess || std::ranges::any_of(m_scalars, isRowLength))
        return std::nullopt;
    const bool isLastRow = rest > 1 && size % rest == 0 && contains(m_scalars, size / rest);
    const bool mayBeMargin = contains(m_scalars, rest) && !isLastRow;
    return Tail{end, size, 1, next->second || mayBeMargin};
}

std::optional<TailChecker::Tail> TailChecker::tailOf(const Footprint &output) const
{
    const std::vector<bool> &isWritten = output.isWritten;
    const auto gap = std::find(isWritten.begin(), isWritten.end(), false);
    const std::int64_t written = gap - isWritten.begin();
    if (!output.isChecked || written == 0)
        return std::nullopt;
    if (gap == isWritten.end())
        return tailAtEndOf(output);

    const std::int64_t length = std::find(gap, isWritten.end(), true) - isWritten.begin();
    // The gaps are intended if another argument gives the used width of a row, or its margin.
    if (!contains(m_scalars, length) || contains(m_scalars, written) ||
        contains(m_scalars, length - written) || std::ssize(isWritten) % length != written)
        return std::nullopt;
    for (std::int64_t element = 0; element < std::ssize(isWritten); ++element) {
        if (isWritten[element] != (element % length < written))
            return std::nullopt;
    }
    return Tail{written, length, ceilDiv(std::ssize(isWritten), length)};
}

/// Whether the reads of the main input stop at the same element as the writes of the output. The
/// main input is the buffer in which the kernel reads the highest index.
bool TailChecker::isInputTailUnread(const Footprint &output, const Tail &tail) const
{
    const Footprint &input =
        *std::ranges::max_element(m_footprints, {}, [&](const Footprint &each) {
            return std::pair(each.isRead.size(), &each != &output);
        });
    return &input != &output && (tail.rows > 1 ? input.isRead == output.isWritten
                                               : input.isRead.size() == output.isWritten.size());
}

void TailChecker::reportIfForgotten(const Footprint &output, const Tail &tail, FaultLog &log) const
{
    const std::int64_t rest = tail.length - tail.written;
    const std::int64_t perItem = *output.itemCounts.rbegin();
    const bool someItemsWriteNothing = output.itemCounts.contains(0);
    // The tail is a remainder if the work-items write `perItem` elements each, and fewer than that
    // are left over. Two cases do not count: a kernel that swaps pairs in place rightly skips an
    // odd last element, and a work-item that handles a whole row may stop early on purpose.
    const bool isRemainder = output.itemCounts.size() == (someItemsWriteNothing ? 2 : 1) &&
                             rest < perItem && perItem < tail.written &&
                             tail.written % perItem == 0 && (perItem > 2 || output.isRead.empty());
    const bool isShort = rest <= tail.length / 4 || (!someItemsWriteNothing && tail.rows == 1);
    if (!isRemainder && (tail.isDoubtful || !isShort || !isInputTailUnread(output, tail)))
        return;

    const std::string &name = output.buffer->name;
    const auto element = [&](std::int64_t index) {
        return name + positionText(output.buffer->image, index);
    };
    FaultMessage message{
        fmt::format("No work-item writes {}: this store reaches only the first {} of {}{}.",
                    rest == 1 ? element(tail.written)
                              : element(tail.written) + " to " + element(tail.length - 1),
                    digitGrouped(tail.written), countText(tail.length, "element"),
                    tail.rows > 1 ? " in each row" : ""),
        "Look for a bounds check that is off by one, or for a division that rounds down and drops "
        "the remainder.",
        Severity::Warning, name, tail.written};
    if (!someItemsWriteNothing)
        message.advice = "The launch has too few work-items, or each handles too few elements. "
                         "Round the division up, not down, and stop at the end of the data.";
    else if (isRemainder)
        message.advice =
            fmt::format("Each work-item writes {0} elements or none. Let the last work-item write "
                        "the remainder, or pad the buffers to a multiple of {0}.",
                        perItem);
    log.add(Fault::UnwrittenOutput, output.place, output.lastWriter.globalId(m_launch), message, 0,
            rest * tail.rows);
}

void TailChecker::report(FaultLog &log) const
{
    for (const Footprint &output : m_footprints) {
        if (const std::optional<Tail> tail = tailOf(output))
            reportIfForgotten(output, *tail, log);
    }
}

} // namespace kwb
