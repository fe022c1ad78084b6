#include "gui/buffers/BufferReader.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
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
            m_sliceToShow.reset();
            m_transfers.clear();
            emit failed(error.what());
        }
    });
}

void BufferReader::setPoint(const Setup &setup, const Device &device, std::int64_t n)
{
    clear();
    Measure replay{device.index, resolve(setup.scenario, device, n), setup.options, true};
    // The output need not be verified again, so the checks are dropped. One stays: the comparison
    // with a run whose launches are not split into chunks. That check affects how the launches are
    // split, which can change the output.
    std::erase_if(replay.plan.checks,
                  [](const CheckPlan &check) { return check.reference != Reference::Unchunked; });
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
    m_sliceToShow.reset();
    if (contains(std::exchange(m_transfers, {}), true, &Transfer::isSaving))
        emit failed("The buffer was not saved, since another point was selected meanwhile.");
}

void BufferReader::read(ReadSlice slice)
{
    m_sliceToShow = std::move(slice);
    sendNextRequest();
}

void BufferReader::save(const std::string &buffer, const std::filesystem::path &file)
{
    if (contains(m_transfers, true, &Transfer::isSaving))
        throw InputError("Another buffer is still being saved.");
    if (!m_replay)
        throw InputError("The buffer was not saved, since no point is selected.");
    const auto output = std::make_shared<BufferFile>(file, plan(), buffer);
    m_transfers.push_back(
        {buffer, true, [output](const Slice &slice) { output->write(slice); },
         [this, output] { emit saved(QString::fromStdString(output->commit())); }});
    sendNextRequest();
}

void BufferReader::readPicture(const std::string &buffer)
{
    std::erase_if(m_transfers, std::not_fn(std::mem_fn(&Transfer::isSaving)));
    const auto picture =
        std::make_shared<PictureWriter>(plan(), *findNamed(plan().buffers, buffer));
    m_transfers.push_back({buffer, false,
                           [picture](const Slice &slice) { picture->add(slice.bytes); },
                           [this, picture] { emit pictureArrived(picture); }});
    sendNextRequest();
}

void BufferReader::sendNextRequest()
{
    if (m_requestId != 0 || !m_replay || (!m_sliceToShow && m_transfers.empty()))
        return;
    m_requestIsForTransfer = !m_sliceToShow;
    m_requestedSlice.reset();
    if (m_workerHasBuffers)
        m_requestedSlice = m_sliceToShow ? std::exchange(m_sliceToShow, std::nullopt)
                                         : ReadSlice{m_transfers[0].buffer, m_transfers[0].next,
                                                     std::numeric_limits<std::int64_t>::max()};
    m_requestId = m_engine.ask(m_requestedSlice
                                   ? Task{m_replay->api, *m_requestedSlice, "", m_replay->machine}
                                   : *m_replay,
                               Pool::Viewing);
}

void BufferReader::handleReply(const Reply &reply)
{
    const bool justReplayed = std::exchange(m_justReplayed, !m_requestedSlice);
    const auto *failure = std::get_if<Failure>(&reply);
    m_workerHasBuffers = failure == nullptr;
    // An idle worker process exits and loses the buffers, so a failed read is retried after running
    // the kernels again. It is an error only if that run fails, or the first read after it.
    if (failure && (!m_requestedSlice || justReplayed))
        throw InputError("{}", failure->findings[0].message);
    if (failure && !m_requestIsForTransfer && !m_sliceToShow)
        m_sliceToShow = m_requestedSlice;

    const auto *slice = std::get_if<Slice>(&reply);
    if (slice && m_requestIsForTransfer)
        continueTransfer(*slice);
    else if (slice)
        emit sliceArrived(*slice);
}

void BufferReader::continueTransfer(const Slice &slice)
{
    // The transfer that asked for the slice may have been replaced meanwhile.
    if (m_transfers.empty() || m_transfers[0].buffer != m_requestedSlice->buffer ||
        m_transfers[0].next != slice.first)
        return;
    m_transfers[0].take(slice);
    m_transfers[0].next += slice.count();
    if (m_transfers[0].next < slice.bufferCount)
        return;
    const std::function<void()> complete = m_transfers[0].complete;
    m_transfers.erase(m_transfers.begin());
    complete();
}

} // namespace kwb
