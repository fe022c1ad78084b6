#include "gui/buffers/BufferReader.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "control/scenario/Resolver.h"

namespace kwb {

BufferReader::BufferReader(Engine &engine) : m_engine(engine)
{
    connect(&engine, &Engine::answered, this, [this](int requestId, const Reply &reply) {
        if (requestId != m_requestId)
            return;
        m_requestId = 0;
        try {
            handleReply(reply);
            sendNextRequest();
        } catch (const InputError &error) {
            m_waiting.clear();
            fail(error.message());
        }
    });
}

void BufferReader::setPoint(const Setup &setup, const Point &point)
{
    clear();
    const Device &device = setup.devices[0];
    Measure replay{.device = device.index,
                   .plan = resolve(setup.scenario, device, point.n),
                   .options = setup.options,
                   .forViewing = true};
    // Checks run again only to show where they failed, and a user's command never does. The
    // comparison with an unchunked run always stays, because it affects how the launches are split,
    // which can change the output.
    std::erase_if(replay.plan.checks, [&](const CheckPlan &check) {
        return check.reference != Reference::Unchunked &&
               (point.check != Verdict::Failed || check.reference == Reference::Command);
    });
    replay.options.samples = 1;
    replay.options.traps = {};
    m_replay = Task::forDevice(device, std::move(replay));
}

void BufferReader::clear()
{
    if (m_requestId != 0)
        m_engine.withdraw(std::exchange(m_requestId, 0));
    m_replay.reset();
    m_workerHasBuffers = false;
    m_waiting.clear();
    m_sent.reset();
    if (m_fileBeingSaved)
        fail("The saving of the buffer was cut off, since another point was selected.");
}

void BufferReader::fail(const std::string &reason)
{
    const std::string kept = m_fileBeingSaved ? m_fileBeingSaved->whatIsKept() : "";
    m_fileBeingSaved.reset();
    emit failed(QString::fromStdString(reason + ' ' + kept).trimmed());
}

void BufferReader::ask(const void *asker, ViewBuffer question,
                       const std::function<void(const ViewAnswer &)> &answered)
{
    const std::size_t kind = question.query.index();
    enqueue({{asker, kind}, std::move(question), [answered, kind](const Reply &reply) {
                 const ViewAnswer &answer = std::get<BufferView>(reply).answer;
                 if (answer.index() != kind)
                     throw InputError("The worker's answer does not fit the question.");
                 answered(answer);
             }});
}

void BufferReader::save(const std::string &buffer, const std::filesystem::path &file)
{
    if (m_fileBeingSaved)
        throw InputError("Another buffer is still being saved.");
    if (!m_replay)
        throw InputError("The buffer was not saved, since no point is selected.");
    m_fileBeingSaved.emplace(file, plan(), buffer);
    m_stopsSaving = false;
    m_savingRunsSteps =
        plan().steps.count > 1 && !findNamed(plan().buffers, buffer)->lengthResult.empty();
    saveFrom(buffer, 0);
}

void BufferReader::saveFrom(const std::string &buffer, std::int64_t first)
{
    const auto write = [this, buffer](const Reply &reply) {
        const auto &slice = std::get<Slice>(reply);
        m_fileBeingSaved->write(slice);
        const std::int64_t end = slice.first + slice.count();
        if (end < slice.bufferCount && !m_stopsSaving) {
            emit savingProgressed(end, slice.bufferCount);
            return saveFrom(buffer, end);
        }
        m_workerHasBuffers = !m_savingRunsSteps;
        if (end < slice.bufferCount)
            return fail("Saving was stopped.");
        const std::string remark = m_fileBeingSaved->commit();
        m_fileBeingSaved.reset();
        emit saved(QString::fromStdString(remark));
    };
    enqueue({{this, 0}, ReadSlice{buffer, first, std::numeric_limits<std::int64_t>::max()}, write});
}

void BufferReader::enqueue(Question question)
{
    const auto earlier = std::ranges::find(m_waiting, question.key, &Question::key);
    if (earlier != m_waiting.end())
        *earlier = std::move(question);
    else if (question.key.first == this && m_savingRunsSteps)
        m_waiting.push_front(std::move(question));
    else
        m_waiting.push_back(std::move(question));
    sendNextRequest();
}

void BufferReader::sendNextRequest()
{
    if (m_requestId != 0 || !m_replay || m_waiting.empty())
        return;
    if (m_workerHasBuffers) {
        m_sent = std::move(m_waiting.front());
        m_waiting.pop_front();
    }
    m_requestId = m_engine.ask(m_sent ? Task{m_replay->api, m_sent->request, "", m_replay->machine}
                                      : *m_replay,
                               Pool::Viewing);
}

void BufferReader::handleReply(const Reply &reply)
{
    std::optional<Question> question = std::exchange(m_sent, std::nullopt);
    const bool justReplayed = std::exchange(m_justReplayed, !question);
    const auto *failure = std::get_if<Failure>(&reply);
    m_workerHasBuffers = failure == nullptr;
    // An idle worker process exits and loses the buffers, so a failed question is asked again after
    // another replay. It is an error only if that replay fails, or the first question after it.
    if (failure && (!question || justReplayed))
        throw InputError("{}", failure->findings[0].message);
    if (failure)
        m_waiting.push_front(std::move(*question));
    else if (question)
        question->answered(reply);
}

} // namespace kwb
