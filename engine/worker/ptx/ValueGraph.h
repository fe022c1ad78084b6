#pragma once

#include "worker/ptx/PtxModule.h"

namespace kwb {

/// Which statements of a function write and read each register, whatever the order of execution.
class ValueGraph
{
public:
    using Statements = std::vector<const PtxStatement *>;

    /// The function must outlive the graph.
    explicit ValueGraph(const PtxFunction &function);

    const PtxFunction &function() const { return m_function; }
    const Statements &readersOf(const std::string &name) const;
    /// The statement that computes the register's value, looking through copies. It is null for a
    /// register that several statements write.
    const PtxStatement *definitionOf(const std::string &name) const;
    /// A text that is the same for operands that are computed in the same way.
    std::string expressionOf(const std::string &operand) const { return expressionOf(operand, 0); }

private:
    const PtxStatement *onlyWriterOf(const std::string &name) const;
    std::string expressionOf(const std::string &operand, int depth) const;

    const PtxFunction &m_function;
    std::map<std::string, Statements> m_writers;
    std::map<std::string, Statements> m_readers;
};

} // namespace kwb
