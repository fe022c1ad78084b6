#pragma once

#include "control/scheduler/Engine.h"

#include <map>

namespace kwb {

/// Asks a worker for the signatures of a program's kernels, and remembers them until the program
/// changes. Answers about an older program are dropped.
class Describer : public QObject
{
    Q_OBJECT

public:
    Describer(Engine &engine, Pool pool);

    /// Chooses what to describe. If macros are tuned, there is a program for each set of their
    /// values; this function returns the first program that has not failed to build.
    const Program &select(const Device &device, const std::vector<Program> &programs);
    /// Returns true if each kernel's signature, or a failure, is known. Otherwise answered() will
    /// be emitted, and the caller then calls select() and require() again.
    bool require(const std::vector<std::string> &kernels);
    void reset();

    /// Null if the kernel has not been described.
    const Signature *signature(const std::string &kernel) const;
    /// Why a required kernel could not be described, such as a build error.
    const std::optional<Failure> &failure() const { return m_failure; }

signals:
    void answered();

private:
    Engine &m_engine;
    Pool m_pool;
    Device m_device;
    std::vector<Program> m_programs;
    std::size_t m_programIndex = 0;         ///< the programs before this index do not build
    std::map<std::string, Reply> m_replies; ///< by kernel name
    std::optional<Failure> m_failure;
    int m_requestId = 0; ///< the engine's id of the request in progress, or 0
    std::string m_requestedKernel;
    bool m_isRetrying = false; ///< the last request lost its worker
};

} // namespace kwb
