#pragma once

#include "watch/opencl/Driver.h"

namespace kwb {

/// Enqueues commands of the layer's own, so that each runs after the one before. An event costs
/// microseconds on some drivers, so a queue that keeps its order is asked for as few as possible.
class CommandChain
{
public:
    enum class Event { IfNeeded, Wanted };

    /// The first command waits for the place's events.
    CommandChain(const QueuePlace &place, bool isInOrder) : m_place(place), m_isInOrder(isInOrder)
    {}
    CommandChain(const CommandChain &) = delete;
    CommandChain &operator=(const CommandChain &) = delete;

    /// Calls a clEnqueue function with `arguments` between the queue and the list of events.
    /// `action` is a phrase for requireCl().
    template <class Enqueue, class... Arguments>
    void add(const char *action, Event event, Enqueue enqueue, Arguments... arguments)
    {
        cl_event made = nullptr;
        requireCl(enqueue(m_place.queue, arguments..., m_place.waitCount(), m_place.waitList(),
                          event == Event::Wanted || !m_isInOrder ? &made : nullptr),
                  action);
        m_last.reset(m_lastHandle = made);
        m_place.after = {&m_lastHandle, made && !m_isInOrder ? 1U : 0U};
        m_isEmpty = false;
    }

    bool isEmpty() const { return m_isEmpty; }

    /// An event that ends after all commands so far, and after what the first one waits for.
    cl_event end()
    {
        if (!m_last)
            add("enqueue a marker", Event::Wanted, driver->clEnqueueMarkerWithWaitList);
        return m_last.get();
    }

    void wait()
    {
        cl_event last = end();
        requireCl(driver->clWaitForEvents(1, &last), "finish the commands before the launch");
    }

private:
    QueuePlace m_place;
    bool m_isInOrder;
    bool m_isEmpty = true;
    OwnedEvent m_last;
    cl_event m_lastHandle = nullptr;
};

} // namespace kwb
