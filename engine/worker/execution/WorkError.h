#pragma once

#include "common/protocol/Messages.h"

#include <exception>

namespace kwb {

/// The exception that makes a worker answer the current request with a Failure. A finding that has
/// no stage is given the stage that the worker was in.
class WorkError : public std::exception
{
public:
    explicit WorkError(Failure failure) : m_failure(std::move(failure)) {}
    WorkError(Status status, std::string message, std::string advice,
              std::vector<Remedy> remedies = {})
        : WorkError(Failure::of(status, std::nullopt, std::move(message), std::move(advice),
                                std::move(remedies)))
    {}

    const Failure &failure() const { return m_failure; }
    const char *what() const noexcept override { return m_failure.findings[0].message.c_str(); }

private:
    Failure m_failure;
};

} // namespace kwb
