#include "control/session/Describer.h"

namespace kwb {

Describer::Describer(Engine &engine, Pool pool) : m_engine(engine), m_pool(pool)
{
    connect(&engine, &Engine::answered, this, [this](int requestId, const Reply &reply) {
        if (requestId != m_requestId)
            return;
        m_requestId = 0;
        // A worker that was killed from outside says nothing about the source. Without a reply,
        // the next call of require() asks again.
        const auto *failure = std::get_if<Failure>(&reply);
        m_isRetrying = !m_isRetrying && failure && failure->workerLost &&
                       !isDisconnection(failure->findings[0]);
        if (!m_isRetrying)
            m_replies[m_requestedKernel] = reply;
        emit answered();
    });
}

void Describer::reset()
{
    if (m_requestId != 0)
        m_engine.withdraw(std::exchange(m_requestId, 0));
    m_programs.clear();
    m_programIndex = 0;
    m_isRetrying = false;
    m_replies.clear();
    m_failure.reset();
}

const Program &Describer::select(const Device &device, const std::vector<Program> &programs)
{
    if (m_device != device || m_programs != programs) {
        reset();
        m_device = device;
        m_programs = programs;
    }
    return m_programs.at(m_programIndex);
}

bool Describer::require(const std::vector<std::string> &kernels)
{
    m_failure.reset();
    for (const std::string &kernel : kernels) {
        const auto reply = m_replies.find(kernel);
        if (reply == m_replies.end()) {
            if (m_requestId == 0) {
                m_requestedKernel = kernel;
                const Describe describe{m_device.index, m_programs[m_programIndex], kernel};
                m_requestId = m_engine.ask(Task::forDevice(m_device, describe), m_pool);
            }
            return false;
        }
        const auto *failure = std::get_if<Failure>(&reply->second);
        if (!failure)
            continue;
        const bool disconnected = isDisconnection(failure->findings[0]);
        if (!disconnected && m_programIndex + 1 < m_programs.size()) {
            ++m_programIndex;
            m_replies.clear();
            // The next program may have other kernels, so the caller chooses its kernels again.
            QMetaObject::invokeMethod(this, &Describer::answered, Qt::QueuedConnection);
            return false;
        }
        m_failure = *failure;
        // A lost connection says nothing about the source, so the next call asks again.
        if (disconnected)
            m_replies.erase(reply);
        break;
    }
    return true;
}

const Signature *Describer::signature(const std::string &kernel) const
{
    const auto reply = m_replies.find(kernel);
    return reply != m_replies.end() ? std::get_if<Signature>(&reply->second) : nullptr;
}

} // namespace kwb
