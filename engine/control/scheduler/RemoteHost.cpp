#include "control/scheduler/RemoteHost.h"

#include "common/protocol/Codec.h"

namespace kwb {

RemoteHost::RemoteHost(Machine machine, const EngineConfig &config, Printer printer,
                       std::function<void(const std::string &)> waiting)
    : m_machine(std::move(machine)), m_printer(std::move(printer)),
      m_exchange("receiving",
                 [this](BlobMessage message) {
                     m_connection.send(toFrame(RelayRequest(std::move(message))));
                 }),
      m_connection(m_machine, config,
                   {[this](RelayEvent event) { handleEvent(std::move(event)); },
                    [this](const Finding &why) { failAllJobs(why); }, std::move(waiting)})
{
    m_idleTimer.setSingleShot(true);
    m_idleTimer.setInterval(config.idleLimit);
    m_idleTimer.callOnTimeout(this, &RemoteHost::release);
}

void RemoteHost::submit(Job job)
{
    // Each measurement must name the device that measured it, so a connection first lists its
    // devices.
    if (m_devices.try_emplace(job.api).second && !std::holds_alternative<ListDevices>(job.request))
        submit({job.ownerId, job.api, job.pool, ListDevices{}});

    m_exchange.offer(blobsIn(job.request));
    m_connection.send(
        toFrame(RelayJob{++m_lastJobId, job.api, job.pool, job.request, m_exchange.heldNames()}));
    m_jobs[m_lastJobId] = std::move(job);
}

void RemoteHost::cancel(int ownerId)
{
    const auto dropped = std::erase_if(m_jobs, [&](const auto &entry) {
        const auto &[id, job] = entry;
        if (job.ownerId != ownerId)
            return false;
        m_exchange.cancel(id);
        if (m_connection.isStarted())
            m_connection.send(toFrame(RelayCancel{id}));
        if (std::holds_alternative<ListDevices>(job.request))
            m_devices.erase(job.api);
        return true;
    });
    if (dropped > 0 && !m_connection.isOpen())
        release();
    else if (dropped > 0)
        m_idleTimer.start();
}

void RemoteHost::release()
{
    if (!m_jobs.empty())
        return;
    m_connection.close();
    m_devices.clear();
}

void RemoteHost::handleEvent(RelayEvent event)
{
    if (const auto *output = std::get_if<RelayOutput>(&event))
        return m_printer(output->text);
    if (const auto *message = std::get_if<BlobMessage>(&event))
        return m_exchange.receive(*message);
    auto *reply = std::get_if<RelayReply>(&event);
    const auto entry = reply ? m_jobs.find(reply->job) : m_jobs.end();
    if (entry == m_jobs.end())
        return;
    const Job &job = entry->second;
    if (const auto *progress = std::get_if<Progress>(&reply->reply)) {
        if (job.progressed)
            job.progressed(*progress);
    } else if (isFinalReply(reply->reply, job.request)) {
        fetchAndFinish(std::move(*reply));
    } else {
        throw ProtocolError("it does not fit the request");
    }
}

void RemoteHost::fetchAndFinish(RelayReply reply)
{
    const int id = reply.job;
    const auto held = std::make_shared<RelayReply>(std::move(reply));
    const std::vector<Blob *> blobs = blobsIn(held->reply);
    const auto fetched = [this, id, held, hasBlobs = !blobs.empty()](const auto &error) {
        if (hasBlobs)
            m_connection.send(toFrame(RelayCancel{id}));
        finishJob(std::move(m_jobs.extract(id).mapped()),
                  error ? Reply(Failure::ofData(*error)) : std::move(held->reply), held->wallTime);
    };
    m_exchange.fetch(id, blobs, fetched, [this, id](const DataProgress &data) {
        if (const Job &job = m_jobs.at(id); job.progressed)
            job.progressed({.data = data});
    });
}

void RemoteHost::finishJob(Job job, Reply reply, Milliseconds wallTime)
{
    m_idleTimer.start();
    DeviceList &devices = m_devices[job.api];
    if (const auto *list = std::get_if<DeviceList>(&reply))
        devices = *list;
    if (const auto *measure = std::get_if<Measure>(&job.request);
        measure && devices.find(measure->device)) {
        auto *point = std::get_if<Point>(&reply);
        std::optional<Device> &device = point ? point->device : std::get<Failure>(reply).device;
        device = *devices.find(measure->device);
        device->machine = m_machine;
    }
    if (job.done)
        job.done(std::move(reply), wallTime);
}

void RemoteHost::failAllJobs(const Finding &why)
{
    m_devices.clear();
    // Jobs are taken out one at a time, because a job's callback may cancel or submit other jobs.
    for (const int last = m_lastJobId; !m_jobs.empty() && m_jobs.begin()->first <= last;) {
        m_exchange.cancel(m_jobs.begin()->first);
        const Job job = std::move(m_jobs.extract(m_jobs.begin()).mapped());
        if (job.done)
            job.done(Failure{.status = Status::Cancelled, .findings = {why}, .workerLost = true},
                     {});
    }
}

} // namespace kwb
