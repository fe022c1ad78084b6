#include "worker/ptx/ValueAnalyses.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <regex>
#include <utility>

namespace kwb {
namespace {

std::map<std::string, int> writeCounts(const PtxFunction &function)
{
    std::map<std::string, int> counts;
    for (const PtxStatement &statement : function.statements) {
        for (const std::string &name : function.registersWritten(statement))
            ++counts[name];
    }
    return counts;
}

/// The registers that may be read before they are written. A register that an instruction computes
/// is never one of them, even if a predicate in inline assembly makes it look live on entry.
RegisterSet undefinedAtEntry(const PtxFunction &function, const ControlFlowGraph &graph)
{
    RegisterSet undefined = liveRegisters(function, graph).front();
    for (const PtxStatement &statement : function.statements) {
        for (const std::string &name : function.registersWritten(statement)) {
            if (statement.name() != "mov" || function.registersRead(statement).empty())
                undefined.erase(name);
        }
    }
    return undefined;
}

/// Updates the set of undefined registers past the statement, and returns those that it reads.
PtxNames stepForwards(RegisterSet &undefined, const PtxFunction &function,
                      const PtxStatement &statement)
{
    PtxNames read = function.registersRead(statement);
    std::erase_if(read, [&](const std::string &name) { return !undefined.contains(name); });
    for (const std::string &name : function.registersWritten(statement)) {
        if (isCopy(statement) && !read.empty())
            undefined.insert(name);
        else if (statement.guard.empty())
            undefined.erase(name);
    }
    return read;
}

/// Groups the registers that must have the same signedness, and collects for each group whether
/// instructions use its values as signed, as unsigned, or both. The groups are a union-find forest.
class SignEvidence
{
public:
    enum Sign { Signed = 1, Unsigned = 2 };

    void join(const std::string &a, const std::string &b)
    {
        const std::string rootA = root(a);
        const std::string rootB = root(b);
        if (rootA == rootB)
            return;
        m_parents[rootA] = rootB;
        m_signs[rootB] |= m_signs[rootA];
    }

    int &signsOf(const std::string &name) { return m_signs[root(name)]; }

private:
    std::string root(const std::string &name)
    {
        const auto parent = m_parents.find(name);
        return parent == m_parents.end() ? name : parent->second = root(parent->second);
    }

    std::map<std::string, std::string> m_parents;
    std::map<std::string, int> m_signs;
};

bool isPlainArithmetic(const PtxStatement &statement)
{
    static constexpr std::array<std::string_view, 6> opcodes = {"add.s32", "sub.s32", "mul.lo.s32",
                                                                "add.s64", "sub.s64", "mul.lo.s64"};
    return contains(opcodes, statement.opcode);
}

/// Whether the instruction treats its operands as Signed or Unsigned, or 0 if it shows neither.
int signShownBy(const PtxStatement &statement)
{
    static constexpr std::array<std::string_view, 8> signSensitive = {"setp", "cvt", "div", "rem",
                                                                      "shr",  "min", "max", "abs"};
    const std::string_view type = statement.type();
    if (statement.name() == "xor")
        return SignEvidence::Unsigned; // most likely part of a hash, which wraps on purpose
    const bool narrows = statement.name() == "cvt" && !statement.has("rn") &&
                         !statement.has("s64") && !statement.has("u64");
    if (!contains(signSensitive, statement.name()) || statement.has("eq") || statement.has("ne") ||
        narrows)
        return 0;
    return type.starts_with('s')   ? SignEvidence::Signed
           : type.starts_with('u') ? SignEvidence::Unsigned
                                   : 0;
}

/// Says which object an instruction's result points into.
class OriginRules
{
public:
    OriginRules(const PtxFunction &function, const PtxModule &module,
                const std::set<std::string> &pointerParameters)
        : m_function(function), m_module(module), m_pointerParameters(pointerParameters),
          m_frameOffsets{frameBytes(function, module)}
    {
        for (const PtxStatement &statement : function.statements) {
            if (takesFrameAddress(statement))
                m_frameOffsets.insert(std::stoll(statement.operands[2]));
        }
    }

    /// Gives each register the origin of the first write that has one.
    AddressOrigins assumedOrigins(const RegisterSet &ruledOut) const
    {
        AddressOrigins origins;
        for (bool changed = true; std::exchange(changed, false);) {
            for (const PtxStatement &statement : m_function.statements) {
                const std::optional<AddressOrigin> origin = originOfResult(statement, origins);
                if (origin && !ruledOut.contains(statement.operands[0]))
                    changed = origins.emplace(statement.operands[0], *origin).second || changed;
            }
        }
        return origins;
    }

    std::optional<AddressOrigin> originOfResult(const PtxStatement &statement,
                                                const AddressOrigins &origins) const
    {
        const PtxNames &operands = statement.operands;
        if (operands.size() < 2 || operands[0].starts_with('{'))
            return std::nullopt;
        // PTX does not give the sizes of the arrays in the stack frame. Each array is taken to end
        // at the next offset whose address is taken, or at the end of the frame.
        if (takesFrameAddress(statement)) {
            const std::int64_t offset = std::stoll(operands[2]);
            const auto next = m_frameOffsets.upper_bound(offset);
            return next != m_frameOffsets.end()
                       ? std::optional<AddressOrigin>({"", offset, *next - offset})
                       : std::nullopt;
        }
        const std::string parameter = operands[1].substr(1, operands[1].size() - 2);
        if (statement.name() == "ld" && m_pointerParameters.contains(parameter))
            return AddressOrigin{parameter};
        if (statement.name() == "mov" && m_module.variables.contains(operands[1]))
            return AddressOrigin{operands[1]};
        const std::optional<AddressOrigin> origin = inheritedOrigin(statement, origins);
        // Only an address in shared memory fits in 32 bits.
        const bool fits =
            bytesOfType(m_function.typeOf(operands[0])) != 4 || (origin && isShared(*origin));
        return fits ? origin : std::nullopt;
    }

private:
    static bool takesFrameAddress(const PtxStatement &statement)
    {
        return statement.opcode == "add.u64" && statement.operands.size() == 3 &&
               statement.operands[1] == "%SP" &&
               statement.operands[2].find_first_not_of("0123456789") == std::string::npos;
    }

    static std::optional<AddressOrigin> inheritedOrigin(const PtxStatement &statement,
                                                        const AddressOrigins &origins)
    {
        const auto of = [&](std::size_t operand) {
            const auto found = operand < statement.operands.size()
                                   ? origins.find(statement.operands[operand])
                                   : origins.end();
            return found != origins.end() ? std::optional(found->second) : std::nullopt;
        };
        const std::string_view name = statement.name();
        if (name == "mov" || name == "cvta" || statement.opcode == "cvt.u64.u32")
            return of(1);
        if (name == "add")
            return !of(1) ? of(2) : !of(2) ? of(1) : std::nullopt;
        if (name == "sub")
            return of(2) ? std::nullopt : of(1);
        if (name == "mad")
            return of(1) || of(2) ? std::nullopt : of(3);
        return name == "selp" && of(1) == of(2) ? of(1) : std::nullopt;
    }

    bool isShared(const AddressOrigin &origin) const
    {
        const auto variable = m_module.variables.find(origin.symbol);
        return variable != m_module.variables.end() && variable->second.space == "shared";
    }

    const PtxFunction &m_function;
    const PtxModule &m_module;
    const std::set<std::string> &m_pointerParameters;
    std::set<std::int64_t> m_frameOffsets;
};

} // namespace

PtxNames lanesOf(std::string operand)
{
    std::erase_if(operand, [](char c) { return contains(std::string_view("{}()"), c); });
    PtxNames lanes(1);
    for (const char c : operand) {
        if (c == ',')
            lanes.emplace_back();
        else
            lanes.back() += c;
    }
    return lanes;
}

bool isLoadOrStore(const PtxStatement &statement)
{
    const std::string_view name = statement.name();
    return (name == "ld" || name == "st" || name == "atom" || name == "red") &&
           statement.operands.size() >= 2 && !statement.has("param");
}

bool isCopy(const PtxStatement &statement)
{
    return statement.name() == "mov" || statement.name() == "selp";
}

std::vector<PtxNames> possiblyUndefinedReads(const PtxFunction &function,
                                             const ControlFlowGraph &graph)
{
    std::vector<PtxNames> reads(function.statements.size());
    std::vector<RegisterSet> undefinedIn(graph.size());
    undefinedIn.front() = undefinedAtEntry(function, graph);
    for (bool changed = true; std::exchange(changed, false);) {
        for (std::size_t block = 0; block < graph.size(); ++block) {
            RegisterSet undefined = undefinedIn[block];
            for (std::size_t i = graph[block].begin; i < graph[block].end; ++i)
                reads[i] = stepForwards(undefined, function, function.statements[i]);
            for (const std::size_t successor : graph[block].successors) {
                for (const std::string &name : undefined)
                    changed = undefinedIn[successor].insert(name).second || changed;
            }
        }
    }
    return reads;
}

std::int64_t frameBytes(const PtxFunction &function, const PtxModule &module)
{
    for (const PtxStatement &statement : function.statements) {
        if (statement.name() == "mov" && statement.operands.at(0) == "%SPL" &&
            module.variables.contains(statement.operands.at(1)))
            return module.variables.at(statement.operands[1]).bytes;
    }
    return 0;
}

AddressOrigins addressOrigins(const PtxFunction &function, const PtxModule &module,
                              const std::set<std::string> &pointerParameters)
{
    // A register that is written in several places, such as a pointer that a loop advances, is
    // assumed to keep the origin of its first value. Where a write contradicts that, the register
    // is ruled out and the search starts again.
    const OriginRules rules(function, module, pointerParameters);
    RegisterSet ruledOut;
    for (;;) {
        AddressOrigins origins = rules.assumedOrigins(ruledOut);
        const std::size_t before = ruledOut.size();
        for (const PtxStatement &statement : function.statements) {
            for (const std::string &name : function.registersWritten(statement)) {
                const auto assumed = origins.find(name);
                if (assumed != origins.end() &&
                    rules.originOfResult(statement, origins) != assumed->second)
                    ruledOut.insert(name);
            }
        }
        if (ruledOut.size() == before)
            return origins;
    }
}

bool mentionsUnsigned(std::string_view code)
{
    static const std::regex words(
        R"(unsigned|uint|ulong|size_t|sizeof|curand|clock|ballot|\b\d\w*[uU][lL]*\b|\b0[xX][89a-fA-F]\w{7})");
    constexpr std::size_t longestLine = 1000; // std::regex recurses once per character
    return std::ranges::any_of(linesOf(code), [](std::string_view line) {
        return line.size() > longestLine || std::regex_search(line.begin(), line.end(), words);
    });
}

std::set<const PtxStatement *> signedArithmetic(const PtxFunction &function,
                                                const SourceFiles &sources)
{
    // The source of a binary may be missing, or may have changed since it was compiled.
    if (sources.program().isBinary())
        return {};
    std::string sourceAndDefines = blankComments(sources.program().text);
    for (const Define &define : sources.program().defines)
        sourceAndDefines += '\n' + define.value;
    const bool allSigned = !mentionsUnsigned(sourceAndDefines);

    SignEvidence evidence;
    std::vector<const PtxStatement *> candidates;
    for (const PtxStatement &statement : function.statements) {
        const bool arithmetic = isPlainArithmetic(statement);
        for (const std::string &name : function.registersRead(statement)) {
            evidence.signsOf(name) |= signShownBy(statement);
            if (arithmetic || statement.name() == "mov")
                evidence.join(name, statement.operands[0]);
        }
        if (!arithmetic || !statement.isUserCode)
            continue;
        // threadIdx, blockDim and their like are unsigned, although the line names no type.
        const std::string line = sources.codeAt(statement.userLine);
        if (mentionsUnsigned(line))
            evidence.signsOf(statement.operands[0]) |= SignEvidence::Unsigned;
        else if (line.find("Idx.") == line.npos && line.find("Dim.") == line.npos)
            candidates.push_back(&statement);
    }
    std::erase_if(candidates, [&](const PtxStatement *each) {
        return !allSigned && evidence.signsOf(each->operands[0]) != SignEvidence::Signed;
    });
    return {candidates.begin(), candidates.end()};
}

std::map<std::string, std::string> constantRegisters(const PtxFunction &function)
{
    std::map<std::string, int> writes = writeCounts(function);
    std::map<std::string, std::string> constants;
    for (const PtxStatement &statement : function.statements) {
        if (statement.name() != "mov" || writes[statement.operands.at(0)] != 1)
            continue;
        if (const std::string &value = statement.operands.at(1); constants.contains(value))
            constants[statement.operands[0]] = constants.at(value);
        else if (value.find_first_of("-0123456789") == 0)
            constants[statement.operands[0]] = value;
    }
    return constants;
}

} // namespace kwb
