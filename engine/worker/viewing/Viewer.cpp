#include "worker/viewing/Viewer.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/execution/ListReader.h"
#include "worker/viewing/WriterSearch.h"

#include <cstring>

namespace kwb {
namespace {

/// Changes every byte.
void scramble(std::span<char> bytes)
{
    for (char &byte : bytes)
        byte = static_cast<char>(byte ^ 0x25);
}

/// The elements that hold their initial contents, scrambled if `isScrambled`. If `among` is given,
/// only its members count.
ElementSet unchangedElements(const BufferSet::Buffer &buffer, bool isScrambled,
                             const ElementSet *among)
{
    ElementSet unchanged;
    const std::int64_t size = buffer.plan.type.size;
    std::vector<char> initial;
    buffer.forEachBlock([&](std::int64_t first, std::span<char> block) {
        const std::int64_t count = std::ssize(block) / size;
        if (among && !among->firstIn(first, first + count))
            return;
        initial.resize(block.size());
        buffer.filler->write(first, initial);
        if (isScrambled)
            scramble(initial);
        for (std::int64_t i = 0; i < count; ++i) {
            if (std::memcmp(&initial[i * size], &block[i * size], size) == 0 &&
                (!among || among->has(first + i)))
                unchanged.insert(first + i);
        }
    });
    return unchanged;
}

} // namespace

Viewer::Viewer(Context &context, Monitor &monitor, Measurement &measurement)
    : m_context(context), m_monitor(monitor), m_measurement(measurement),
      m_buffers(measurement.launches().buffers()), m_stores(measurement.plan(), context.device())
{
    for (const BufferSet::Buffer &buffer : m_buffers.all()) {
        Outcome &outcome = m_outcomes[buffer.name];
        outcome.viewedCount = buffer.plan.count;
        // A list is not meant to fill its buffer.
        outcome.isOnlyWritten = buffer.writable && !buffer.isSwapped &&
                                buffer.plan.lengthResult.empty() &&
                                m_stores.isOnlyWritten(buffer.plan);
        m_buffers[buffer.name].record = &outcome.record;
    }
}

Point Viewer::run()
{
    runWithOtherContents();
    Point point = m_measurement.run();
    for (auto &[name, outcome] : m_outcomes) {
        if (outcome.unwritten.size() > 0)
            outcome.unwritten = unchangedElements(m_buffers[name], false, &outcome.unwritten);
        // A faulty list is shown with all its room, since its length may be what is wrong.
        if (const BufferPlan &plan = m_buffers[name].plan;
            !plan.lengthResult.empty() && plan.count > 0 && point.status == Status::Ok)
            outcome.viewedCount = lastPartOf(plan);
    }
    return point;
}

std::int64_t Viewer::lastPartOf(const BufferPlan &list)
{
    const Plan &plan = m_measurement.plan();
    Number before = std::int64_t{0};
    if (plan.steps.count > 1) {
        PreparedLaunches &launches = m_measurement.launches();
        launches.rewind();
        launches.steps().runUntil(plan.steps.count - 1);
        before = lengthOf(list, plan, m_buffers);
        launches.steps().runUntil(plan.steps.count);
    }
    const Number after = lengthOf(list, plan, m_buffers);
    const auto *first = std::get_if<std::int64_t>(&before);
    const auto *end = std::get_if<std::int64_t>(&after);
    return first && end && *first >= 0 && *end >= *first ? std::min(*end - *first, list.count)
                                                         : list.count;
}

void Viewer::runWithOtherContents()
{
    const auto outputs = filtered(namesOf(m_buffers.all()), [this](const std::string &name) {
        return m_outcomes[name].isOnlyWritten;
    });
    if (outputs.empty())
        return;
    for (const std::string &name : outputs) {
        const BufferSet::Buffer &buffer = m_buffers[name];
        buffer.forEachBlock([&](std::int64_t first, std::span<char> block) {
            scramble(block);
            buffer.memory->write(first * buffer.plan.type.size, block);
        });
    }
    m_measurement.launches().steps().runAll(nullptr);
    m_monitor.enter(Stage::ReadBack);
    for (const std::string &name : outputs)
        m_outcomes[name].unwritten = unchangedElements(m_buffers[name], true, nullptr);
    m_measurement.launches().rewind();
}

ListAnswer Viewer::list()
{
    return {mapped(m_buffers.all(), [this](const BufferSet::Buffer &buffer) {
        const Outcome &outcome = m_outcomes[buffer.name];
        return BufferFacts{buffer.name,
                           buffer.plan.type,
                           outcome.viewedCount,
                           buffer.writable || buffer.isSwapped,
                           outcome.record.hasExpected(),
                           outcome.isOnlyWritten ? std::optional(outcome.unwritten.size())
                                                 : std::nullopt};
    })};
}

const ViewedBuffer &Viewer::viewed(const ViewBuffer &request)
{
    const BufferSet::Buffer &buffer = m_buffers[request.buffer];
    const Outcome &outcome = m_outcomes[buffer.name];
    return m_viewed
        .try_emplace({buffer.name, request.version}, buffer, outcome.viewedCount, request.version,
                     outcome.record, outcome.unwritten)
        .first->second;
}

WriterAnswer Viewer::findWriterOf(const std::string &buffer, std::int64_t index)
{
    if (m_outcomes[buffer].unwritten.has(index))
        return {.whyUnknown = "No work-item writes it. Check the launch's size, and the conditions "
                              "around the kernel's stores."};
    return WriterSearch(m_context, m_monitor, m_measurement.plan(), m_measurement.options(),
                        m_stores)
        .find(m_buffers[buffer], index);
}

ViewAnswer Viewer::answer(const ViewBuffer &request)
{
    m_monitor.enter(Stage::ReadBack);
    return std::visit(
        [&]<class Query>(const Query &query) -> ViewAnswer {
            if constexpr (std::is_same_v<Query, ListQuery>)
                return list();
            else if constexpr (std::is_same_v<Query, WriterQuery>)
                return findWriterOf(request.buffer, query.index);
            else
                return viewed(request).answer(query);
        },
        request.query);
}

} // namespace kwb
