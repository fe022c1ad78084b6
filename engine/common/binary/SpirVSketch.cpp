#include "common/binary/SpirVCode.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Writes one C statement for each instruction that may take part in computing an address.
class SpirVSketcher
{
public:
    using Id = SpirVCode::Id;

    explicit SpirVSketcher(const SpirVCode &code) : m_code(code) {}

    std::string run(Id kernel, const Signature &signature)
    {
        m_functions = {kernel};
        // NOLINTNEXTLINE(modernize-loop-convert): writeFunction() appends the functions it calls
        for (std::size_t next = 0; next < m_functions.size(); ++next)
            writeFunction(m_functions[next], next == 0 ? &signature : nullptr);
        return m_text;
    }

private:
    std::string valueOf(Id id) const
    {
        if (const auto constant = m_code.definitions.find(id); constant != m_code.definitions.end())
            return std::to_string(
                std::abs(std::int64_t{static_cast<std::int32_t>(constant->second[2])}));
        return m_names.contains(id) ? m_names.at(id) : fmt::format("v{}", id);
    }

    std::string valuesFrom(const SpirVInstruction &instruction, std::size_t first) const
    {
        std::vector<std::string> values;
        for (std::size_t i = first; i < instruction.operands.size(); ++i)
            values.push_back(valueOf(instruction[i]));
        return joined(values, ", ");
    }

    /// The work-item function that reads the same as a built-in variable, or an empty string.
    std::string workItemFunction(Id variable) const
    {
        static const std::map<std::uint32_t, const char *> functions = {
            {24, "get_num_groups"}, {25, "get_local_size"}, {26, "get_group_id"},
            {27, "get_local_id"},   {28, "get_global_id"},  {31, "get_global_size"},
            {32, "get_local_size"}};
        constexpr std::uint32_t builtIn = 11;
        const SpirVInstruction *decoration =
            m_code.annotation(variable, SpirVOp::Decorate, builtIn);
        return decoration && functions.contains((*decoration)[2]) ? functions.at((*decoration)[2])
                                                                  : "";
    }

    void writeFunction(Id function, const Signature *signature)
    {
        const std::vector<SpirVInstruction> &body = m_code.functions.at(function);
        std::vector<std::string> parameters;
        for (const SpirVInstruction &each : body) {
            if (each.op != SpirVOp::FunctionParameter)
                continue;
            if (signature)
                m_names[each[1]] = signature->parameters[parameters.size()].name;
            parameters.push_back("int " + valueOf(each[1]));
        }
        m_text += fmt::format("{}({}) {{\n",
                              signature ? "__kernel void sketch" : fmt::format("int f{}", function),
                              joined(parameters, ", "));
        for (const SpirVInstruction &each : body)
            writeStatement(each, body);
        m_text += "}\n";
    }

    static bool isComparison(const SpirVInstruction &each)
    {
        return each.op >= SpirVOp::IEqual && each.op <= SpirVOp::SLessThanEqual;
    }

    void writeStatement(const SpirVInstruction &each, const std::vector<SpirVInstruction> &body)
    {
        if (each.op == SpirVOp::Variable) {
            m_variables.push_back(each[1]);
        } else if (each.op == SpirVOp::Load && !workItemFunction(each[2]).empty()) {
            m_idVectors[each[1]] = workItemFunction(each[2]);
        } else if (each.op == SpirVOp::Load && contains(m_variables, each[2])) {
            m_names[each[1]] = valueOf(each[2]);
        } else if (each.op == SpirVOp::Store) {
            m_text += fmt::format("{}{} = {};\n", contains(m_variables, each[0]) ? "" : "* ",
                                  valueOf(each[0]), valueOf(each[1]));
        } else if (isComparison(each) && static_cast<int>(each.op) > 171) { // other than == and !=
            m_text += fmt::format("if ({0} < {1}) ; if ({1} < {0}) ;\n", valueOf(each[2]),
                                  valueOf(each[3]));
        } else if (each.op == SpirVOp::Phi) {
            writePhi(each, body);
        } else if (const std::string value = expressionOf(each); !value.empty()) {
            m_text += fmt::format("v{} = {};\n", each[1], value);
        }
    }

    /// A value that is increased, and compared with a bound, is the counter of a loop.
    void writePhi(const SpirVInstruction &phi, const std::vector<SpirVInstruction> &body)
    {
        std::vector<Id> counters{phi[1]};
        for (std::size_t i = 2; i < phi.operands.size(); i += 2) {
            const bool isIncrement = std::ranges::any_of(body, [&](const SpirVInstruction &each) {
                return each.op == SpirVOp::IAdd && each[1] == phi[i] &&
                       (each[2] == phi[1] || each[3] == phi[1]);
            });
            if (isIncrement)
                counters.push_back(phi[i]);
            else
                m_text += fmt::format("v{} = {};\n", phi[1], valueOf(phi[i]));
        }
        for (const SpirVInstruction &each : body) {
            if (counters.size() > 1 && isComparison(each) && contains(counters, each[2])) {
                m_text += fmt::format("for (; v{} < {};) ;\n", phi[1], valueOf(each[3]));
                return;
            }
        }
    }

    std::string castOf(Id typeId) const
    {
        const auto type = m_code.definitions.find(typeId);
        if (type == m_code.definitions.end() || type->second.op != SpirVOp::TypePointer ||
            !m_code.layouts.contains(type->second[2]))
            return "";
        const DataType &element = m_code.layouts.at(type->second[2]);
        return element.isStruct() || element.name.empty() ? "" : '(' + element.name + " *) ";
    }

    std::string callOf(const SpirVInstruction &call)
    {
        if (m_code.functions.contains(call[2]) && !contains(m_functions, call[2]))
            m_functions.push_back(call[2]);
        return fmt::format("f{}({})", call[2], valuesFrom(call, 3));
    }

    /// The value of an instruction that has a result, or an empty string if it does not matter.
    std::string expressionOf(const SpirVInstruction &each)
    {
        static const std::map<int, const char *> operators = {
            {128, "+"}, {130, "-"},  {132, "*"},  {134, "/"},  {135, "/"}, {137, "%"}, {138, "%"},
            {139, "%"}, {194, ">>"}, {195, ">>"}, {196, "<<"}, {197, "+"}, {198, "^"}, {199, "&"}};
        std::string first = valueOf(each[2]);
        if (const auto found = operators.find(static_cast<int>(each.op)); found != operators.end())
            return fmt::format("{} {} {}", first, found->second, valueOf(each[3]));
        if (each.op >= SpirVOp::ConvertFToU && each.op <= SpirVOp::Bitcast)
            return castOf(each[0]) + first;
        if (each.op >= SpirVOp::AtomicExchange && each.op <= SpirVOp::AtomicXor) {
            const bool adds =
                each.op == SpirVOp::AtomicIAdd || each.op == SpirVOp::AtomicIIncrement;
            return fmt::format("atomic_{}({}, 1)", adds ? "add" : "xchg", first);
        }
        switch (each.op) {
        case SpirVOp::Load:
            return "* " + first;
        case SpirVOp::AccessChain:
        case SpirVOp::InBoundsAccessChain:
            return first;
        case SpirVOp::PtrAccessChain:
        case SpirVOp::InBoundsPtrAccessChain:
            return first + " + " + valueOf(each[3]);
        case SpirVOp::CompositeExtract:
        case SpirVOp::VectorExtractDynamic:
            if (!m_idVectors.contains(each[2]))
                return first;
            return fmt::format("{}({})", m_idVectors[each[2]],
                               each.op == SpirVOp::CompositeExtract ? std::to_string(each[3])
                                                                    : valueOf(each[3]));
        case SpirVOp::Select:
            return fmt::format("max({})", valuesFrom(each, 3));
        case SpirVOp::ExtInst:
            return fmt::format("library({})", valuesFrom(each, 4));
        case SpirVOp::FunctionCall:
            return callOf(each);
        default:
            return "";
        }
    }

    const SpirVCode &m_code;
    std::string m_text;
    std::vector<Id> m_functions;
    std::vector<Id> m_variables; ///< private variables, which are written as C variables
    std::map<Id, std::string> m_names;
    std::map<Id, std::string> m_idVectors; ///< the work-item function behind each loaded built-in
};

} // namespace

std::string sketchOf(const SpirVCode &code, SpirVCode::Id function, const Signature &signature)
{
    return SpirVSketcher(code).run(function, signature);
}

} // namespace kwb
