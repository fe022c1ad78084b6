#include "worker/ptx/ValueGraph.h"

#include "common/model/Lists.h"

namespace kwb {
namespace {

/// Bounds the walk through long expressions, and through registers that refer to each other.
constexpr int maxExpressionDepth = 8;

} // namespace

ValueGraph::ValueGraph(const PtxFunction &function) : m_function(function)
{
    for (const PtxStatement &statement : function.statements) {
        for (const std::string &name : function.registersWritten(statement))
            m_writers[name].push_back(&statement);
        for (const std::string &name : function.registersRead(statement))
            m_readers[name].push_back(&statement);
    }
}

const ValueGraph::Statements &ValueGraph::readersOf(const std::string &name) const
{
    static const Statements none;
    const auto found = m_readers.find(name);
    return found != m_readers.end() ? found->second : none;
}

const PtxStatement *ValueGraph::onlyWriterOf(const std::string &name) const
{
    const auto found = m_writers.find(name);
    return found != m_writers.end() && found->second.size() == 1 ? found->second[0] : nullptr;
}

const PtxStatement *ValueGraph::definitionOf(const std::string &name) const
{
    const PtxStatement *writer = onlyWriterOf(name);
    for (int depth = 0; writer && writer->name() == "mov" && depth < maxExpressionDepth; ++depth) {
        if (!m_writers.contains(writer->operands.back()))
            break;
        writer = onlyWriterOf(writer->operands.back());
    }
    return writer;
}

std::string ValueGraph::expressionOf(const std::string &operand, int depth) const
{
    static constexpr std::array<std::string_view, 8> pure = {"add", "sub", "mul",  "mad",
                                                             "shl", "cvt", "cvta", "mov"};
    const PtxStatement *writer = onlyWriterOf(operand);
    if (!writer || depth == maxExpressionDepth || !contains(pure, writer->name()) ||
        writer->operands[0] != operand)
        return operand;
    if (writer->name() == "mov")
        return expressionOf(writer->operands.back(), depth + 1);
    std::string text = writer->opcode;
    for (std::size_t i = 1; i < writer->operands.size(); ++i)
        text += '(' + expressionOf(writer->operands[i], depth + 1) + ')';
    return text;
}

} // namespace kwb
