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
    explicit Describer(Engine &engine);

    /// True if all is known already. Otherwise answered() follows, and this is to be called again.
    /// Of a tuned scenario's programs, the first that builds is described.
    bool require(const Device &device, const std::vector<Program> &programs,
                 const std::vector<std::string> &kernels);
    void reset();

    const Signature *signature(const std::string &kernel) const;
    /// Why the first of the required kernels that has no signature has none.
    const std::vector<Finding> &errors() const { return m_errors; }

signals:
    void answered();

private:
    Engine &m_engine;
    std::optional<std::pair<Device, std::vector<Program>>> m_subject;
    std::size_t m_candidate = 0; ///< the programs before it do not build
    std::map<std::string, Reply> m_answers;
    std::vector<Finding> m_errors;
    int m_question = 0;
    std::string m_asked;
};

} // namespace kwb
