#pragma once

#include "common/protocol/Messages.h"

#include <exception>

namespace kwb {

/// Ends a request. Findings without a stage get the one that the worker was in.
class WorkError : public std::exception
{
public:
    explicit WorkError(Failure failure) : m_failure(std::move(failure)) {}
    WorkError(Status status, std::string message, std::string advice)
        : WorkError(Failure::of(status, std::nullopt, std::move(message), std::move(advice)))
    {}

    const Failure &failure() const { return m_failure; }
    const char *what() const noexcept override { return m_failure.findings[0].message.c_str(); }

private:
    Failure m_failure;
};

} // namespace kwb
