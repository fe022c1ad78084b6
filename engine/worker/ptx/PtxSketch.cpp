// Translates a kernel's PTX into C for the reader that guesses launches from source code. Only the
// sizes of values and their dependence on ids and parameters are kept, and branches are dropped. A
// register that holds an address becomes a byte offset into its buffer.

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/ptx/ControlFlowGraph.h"
#include "worker/ptx/ParameterUses.h"

#include <fmt/core.h>

#include <climits>
#include <span>

namespace kwb {
namespace {

class PtxSketcher
{
public:
    PtxSketcher(const PtxModule &module, const PtxFunction &kernel, const Signature &signature)
        : m_module(module), m_kernel(kernel), m_signature(signature), m_uses(kernel)
    {}

    std::string run()
    {
        const auto declaration = [](const Parameter &each) { return "int " + each.name; };
        m_text = fmt::format("__global__ __kernel void sketch({}) {{\n",
                             joined(mapped(m_signature.parameters, declaration), ", "));
        const std::span statements(m_kernel.statements);
        const auto loops = backwardBranches(controlFlowOf(m_kernel));
        for (std::size_t i = 0; i < statements.size(); ++i) {
            for (const auto &[branch, head] : loops) {
                if (head == i)
                    writeLoop(statements.subspan(head, branch - head + 1));
            }
            writeStatement(statements[i]);
        }
        return m_text + "}\n";
    }

private:
    std::string valueOf(const std::string &operand) const
    {
        static const std::map<std::string, std::string> ids = {{"%tid", "threadIdx"},
                                                               {"%ntid", "blockDim"},
                                                               {"%ctaid", "blockIdx"},
                                                               {"%nctaid", "gridDim"}};
        const std::size_t dot = operand.find('.');
        if (dot != operand.npos && ids.contains(operand.substr(0, dot)))
            return ids.at(operand.substr(0, dot)) + operand.substr(dot);
        if (m_kernel.typeOf(operand).empty())
            return std::to_string(
                std::llabs(std::max(std::strtoll(operand.c_str(), nullptr, 0), -LLONG_MAX)));
        std::string name = "r_" + operand;
        std::erase_if(name, std::not_fn(isWordCharacter));
        return name;
    }

    /// The expression by which the kernel's source would name a slot.
    std::string textOf(const ParameterSlot &slot) const
    {
        const Parameter &parameter = m_signature.parameters.at(slot.parameter);
        if (parameter.kind != ParameterKind::Value || !parameter.type.isStruct())
            return parameter.name;
        return fmt::format("{}.at{}", parameter.name, slot.offset);
    }

    std::string elementAt(const PtxAddress &address) const
    {
        const std::string offset = valueOf(address.base) + " + " + valueOf(address.offset);
        const std::optional<ParameterSlot> slot = m_uses.pointerOf(address.base);
        if (!slot)
            return "other[0]";
        const Parameter &parameter = m_signature.parameters.at(slot->parameter);
        const std::int64_t size = parameter.kind == ParameterKind::Value ? 4 : parameter.type.size;
        return fmt::format("{}[({}) / {}]", textOf(*slot), offset, std::max<std::int64_t>(size, 1));
    }

    std::string expressionOf(const PtxStatement &statement) const
    {
        static const std::map<std::string_view, const char *> operators = {
            {"add", "+"}, {"sub", "-"},  {"mul", "*"},  {"mul24", "*"}, {"div", "/"}, {"rem", "%"},
            {"or", "+"},  {"shl", "<<"}, {"shr", ">>"}, {"and", "&"},   {"xor", "^"}};
        const std::string_view name = statement.name();
        const PtxNames values = mapped(std::span(statement.operands).subspan(1),
                                       [this](const std::string &each) { return valueOf(each); });
        // The remainder of an unrolled loop's count says nothing about the parameter's role.
        if (name == "and" && m_uses.slotOf(statement.operands[1]) &&
            values.back() == statement.operands.back())
            return values.back();
        // The high half of a product stands for a division by a constant, and a mask with a
        // negative number only rounds down.
        if (values.size() == 1 || statement.has("hi") ||
            (name == "and" && statement.operands.back().starts_with('-')))
            return values[0];
        if (values.size() == 2 && operators.contains(name))
            return fmt::format("{} {} {}", values[0], operators.at(name), values[1]);
        if (values.size() == 3 && name.starts_with("mad"))
            return fmt::format("{} * {} + {}", values[0], values[1], values[2]);
        return fmt::format("{}({})", name == "min" ? "min" : "max", joined(values, ", "));
    }

    void writeAccess(const PtxStatement &statement, const PtxAddress &address)
    {
        const std::string element = elementAt(address);
        if (statement.name() == "st" && statement.operands.size() >= 2) {
            const PtxNames stored = m_kernel.registersIn(statement.operands[1]);
            m_text += fmt::format("{} = {};\n", element, stored.empty() ? "0" : valueOf(stored[0]));
        } else if (statement.name() == "atom" || statement.name() == "red") {
            m_text +=
                fmt::format("atomic_{}(&{}, 1);\n", statement.has("add") ? "add" : "xchg", element);
        } else {
            m_text += element + ";\n";
        }
        for (const std::string &name : m_kernel.registersWritten(statement)) {
            const std::optional<ParameterSlot> slot = m_uses.slotOf(name);
            const bool isPointer =
                slot && (m_uses.pointerOf(name) ||
                         m_signature.parameters[slot->parameter].kind != ParameterKind::Value);
            m_text += fmt::format("{} = {};\n", valueOf(name),
                                  isPointer ? "0"
                                  : slot    ? textOf(*slot)
                                            : element);
        }
    }

    void writeStatement(const PtxStatement &statement)
    {
        if (statement.operands.size() < 2)
            return;
        if (const auto file = m_module.files.find(statement.sourceFile);
            file != m_module.files.end() && statement.sourceLine > 0)
            m_text += lineDirective(statement.sourceLine, file->second);
        declareDynamicSharedMemory(statement.operands[1]);
        noteSources(statement);
        const bool isFloat = statement.type().starts_with('f');
        if (const auto address = PtxAddress::of(statement)) {
            writeAccess(statement, *address);
        } else if (statement.name() == "setp" && statement.operands.size() >= 3) {
            if (!isFloat && !statement.has("eq") && !statement.has("ne"))
                m_text +=
                    fmt::format("if ({0} < {1}) ; if ({1} < {0}) ;\n",
                                valueOf(statement.operands[1]), valueOf(statement.operands[2]));
        } else if (statement.type() != "pred" && !m_increments.contains(&statement)) {
            for (const std::string &name : m_kernel.registersWritten(statement))
                m_text += fmt::format("{} = {};\n", valueOf(name), expressionOf(statement));
        }
    }

    void declareDynamicSharedMemory(const std::string &symbol)
    {
        const auto variable = m_module.variables.find(symbol);
        if (variable != m_module.variables.end() && variable->second.space == "shared" &&
            variable->second.bytes == 0)
            m_text += "extern __shared__ char dynamic[];\n";
    }

    /// Records which integer parameters the results depend on, and whether they depend on the size
    /// of the launch.
    void noteSources(const PtxStatement &statement)
    {
        std::set<std::string> sources;
        for (const std::string &operand : std::span(statement.operands).subspan(1)) {
            if (operand.starts_with("%ntid") || operand.starts_with("%nctaid"))
                sources.insert("");
            sources.insert(m_sources[operand].begin(), m_sources[operand].end());
        }
        for (const std::string &name : m_kernel.registersWritten(statement)) {
            if (const auto slot = m_uses.slotOf(name); slot && !m_uses.pointerOf(name))
                sources.insert(textOf(*slot));
            m_sources[name].insert(sources.begin(), sources.end());
        }
    }

    /// Advances each register that a loop increases as far as the whole loop would. Compilers count
    /// unrolled loops down, so the number of turns is taken from the parameter behind the exit
    /// test.
    void writeLoop(std::span<const PtxStatement> body)
    {
        const PtxNames condition = m_kernel.registersIn(body.back().guard);
        const auto test = std::ranges::find_if(body, [&](const PtxStatement &each) {
            return each.name() == "setp" && each.operands.size() >= 3 &&
                   (condition.empty() || each.operands[0] == condition[0]);
        });
        if (test == body.end())
            return;
        const bool isOrdered = !test->has("eq") && !test->has("ne");
        std::set<std::string> bounds = m_sources[test->operands[2]];
        if (bounds.empty())
            bounds = m_sources[test->operands[1]];
        bounds.erase("");
        const std::string turns = bounds.empty() ? valueOf(test->operands[2]) : *bounds.begin();
        m_text += fmt::format("for (turn = 0; turn < {};) ;\n", turns);

        for (const PtxStatement &each : body) {
            // A register that already has a value at the loop's start carries it between turns.
            if (each.name() != "add" || each.operands.size() != 3 || each.type().starts_with('f') ||
                !m_sources.contains(each.operands[0]) || !m_increments.insert(&each).second)
                continue;
            const std::string name = valueOf(each.operands[0]);
            const std::string &step = each.operands[2];
            if (isOrdered && each.operands[0] == test->operands[1])
                m_text += fmt::format("for (; {} < {};) ;\n", name, valueOf(test->operands[2]));
            else if (!step.starts_with('-') && !m_sources[step].contains(""))
                m_text += fmt::format("{0} = {0} + turn * {1};\n", name, stepText(each));
        }
    }

    /// A constant step covers all the turns that were unrolled, so it counts as one element.
    std::string stepText(const PtxStatement &increment) const
    {
        if (!m_kernel.typeOf(increment.operands[2]).empty())
            return valueOf(increment.operands[2]);
        const std::optional<ParameterSlot> slot = m_uses.pointerOf(increment.operands[0]);
        return std::to_string(slot ? m_signature.parameters[slot->parameter].type.size : 1);
    }

    const PtxModule &m_module;
    const PtxFunction &m_kernel;
    const Signature &m_signature;
    ParameterUses m_uses;
    std::string m_text;
    /// For each register written so far, the parameters behind it. "" stands for the launch's size.
    std::map<std::string, std::set<std::string>> m_sources;
    std::set<const PtxStatement *> m_increments; ///< those that writeLoop() has dealt with
};

} // namespace

std::string sketchOf(const PtxModule &module, const PtxFunction &kernel, const Signature &signature)
{
    return PtxSketcher(module, kernel, signature).run();
}

} // namespace kwb
