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

} // namespace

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
    // PTX does not give the sizes of the arrays in the stack frame. Each array is taken to end at
    // the next offset whose address is taken, or at the end of the frame.
    std::set<std::int64_t> frameOffsets = {frameBytes(function, module)};
    const auto takesFrameAddress = [](const PtxStatement &each) {
        return each.opcode == "add.u64" && each.operands.at(1) == "%SP";
    };
    for (const PtxStatement &statement : function.statements) {
        if (takesFrameAddress(statement))
            frameOffsets.insert(std::stoll(statement.operands.at(2)));
    }

    std::map<std::string, int> writes = writeCounts(function);
    AddressOrigins origins;
    for (const PtxStatement &statement : function.statements) {
        const PtxNames &operands = statement.operands;
        if (operands.size() < 2 || writes[operands[0]] != 1)
            continue;
        const std::string parameter = operands[1].substr(1, operands[1].size() - 2);
        const bool secondIsAddress = operands.size() > 2 && origins.contains(operands[2]);
        if (takesFrameAddress(statement)) {
            const std::int64_t offset = std::stoll(operands[2]);
            if (const auto next = frameOffsets.upper_bound(offset); next != frameOffsets.end())
                origins[operands[0]] = {"", offset, *next - offset};
        } else if (statement.name() == "ld" && pointerParameters.contains(parameter)) {
            origins[operands[0]] = {parameter};
        } else if (statement.name() == "mov" && module.variables.contains(operands[1])) {
            origins[operands[0]] = {operands[1]};
        } else if (statement.opcode == "add.s64" && secondIsAddress &&
                   !origins.contains(operands[1])) {
            origins[operands[0]] = origins[operands[2]];
        } else if (origins.contains(operands[1]) && !secondIsAddress &&
                   (statement.name() == "mov" || statement.name() == "cvta" ||
                    statement.opcode == "add.s64" || statement.opcode == "sub.s64")) {
            origins[operands[0]] = origins[operands[1]];
        }
    }
    return origins;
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
