#include "worker/ptx/PtxFacts.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <regex>
#include <utility>

namespace kwb {
namespace {

using Registers = std::set<std::string>;

bool isCopy(const PtxStatement &statement)
{
    return statement.name() == "mov" || statement.name() == "selp";
}

std::map<std::string, int> writeCounts(const PtxBody &body)
{
    std::map<std::string, int> counts;
    for (const PtxStatement &statement : body.statements) {
        for (const std::string &name : body.written(statement))
            ++counts[name];
    }
    return counts;
}

/// A register that an instruction computes is written before it is read, so the rest are all that
/// matter.
Registers undefinedAtEntry(const PtxBody &body)
{
    Registers computed;
    Registers all;
    for (const PtxStatement &statement : body.statements) {
        for (const std::string &name : body.written(statement)) {
            if (statement.name() != "mov" || body.read(statement).empty())
                computed.insert(name);
        }
        for (const std::string &name : body.read(statement))
            all.insert(name);
    }
    std::erase_if(all, [&](const std::string &name) { return computed.contains(name); });
    return all;
}

class SignEvidence
{
public:
    enum Sign { Signed = 1, Unsigned = 2 };

    void join(const std::string &a, const std::string &b)
    {
        const std::string one = root(a);
        const std::string other = root(b);
        if (one == other)
            return;
        m_parents[one] = other;
        m_signs[other] |= m_signs[one];
    }

    int &of(const std::string &name) { return m_signs[root(name)]; }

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

/// How an instruction takes its operands, if it cares.
int signShownBy(const PtxStatement &statement)
{
    static constexpr std::array<std::string_view, 8> telling = {"setp", "cvt", "div", "rem",
                                                                "shr",  "min", "max", "abs"};
    const std::string_view type = statement.type();
    if (statement.name() == "xor")
        return SignEvidence::Unsigned; // of a hash, most likely
    const bool narrows = statement.name() == "cvt" && !statement.has("rn") &&
                         !statement.has("s64") && !statement.has("u64");
    if (!contains(telling, statement.name()) || statement.has("eq") || statement.has("ne") ||
        narrows)
        return 0;
    return type.starts_with('s')   ? SignEvidence::Signed
           : type.starts_with('u') ? SignEvidence::Unsigned
                                   : 0;
}

} // namespace

std::vector<std::vector<std::string>> possiblyUndefined(const PtxBody &body)
{
    std::vector<std::vector<std::string>> found(body.statements.size());
    std::map<std::string, Registers> atLabel;
    const Registers atEntry = undefinedAtEntry(body);
    for (bool changed = true; std::exchange(changed, false);) {
        Registers undefined = atEntry;
        for (std::size_t i = 0; i < found.size(); ++i) {
            const PtxStatement &statement = body.statements[i];
            if (statement.isLabel()) {
                const Registers &arriving =
                    atLabel[statement.text.substr(0, statement.text.size() - 1)];
                undefined.insert(arriving.begin(), arriving.end());
            }
            found[i] = body.read(statement);
            std::erase_if(found[i],
                          [&](const std::string &name) { return !undefined.contains(name); });
            for (const std::string &name : body.written(statement)) {
                if (isCopy(statement) && !found[i].empty())
                    undefined.insert(name);
                else if (statement.guard.empty())
                    undefined.erase(name);
            }
            if (statement.name() == "bra") {
                Registers &target = atLabel[statement.operands.at(0)];
                const std::size_t before = target.size();
                target.insert(undefined.begin(), undefined.end());
                changed = changed || target.size() > before;
            }
            if (statement.guard.empty() && (statement.name() == "bra" || statement.name() == "ret"))
                undefined.clear();
        }
    }
    return found;
}

std::map<std::string, Origin> originsOf(const PtxBody &body, const PtxModule &module,
                                        const std::set<std::string> &pointerParameters)
{
    std::string frame;
    std::set<std::int64_t> frameOffsets;
    const auto takesFrameAddress = [](const PtxStatement &each) {
        return each.opcode == "add.u64" && each.operands.at(1) == "%SP";
    };
    for (const PtxStatement &statement : body.statements) {
        if (takesFrameAddress(statement))
            frameOffsets.insert(std::stoll(statement.operands.at(2)));
        else if (statement.name() == "mov" && statement.operands.at(0) == "%SPL" &&
                 module.variables.contains(statement.operands.at(1)))
            frameOffsets.insert(module.variables.at(frame = statement.operands[1]).bytes);
    }

    std::map<std::string, int> writes = writeCounts(body);
    std::map<std::string, Origin> origins;
    for (const PtxStatement &statement : body.statements) {
        const std::vector<std::string> &operands = statement.operands;
        if (operands.size() < 2 || statement.name() == "call" || writes[operands[0]] != 1)
            continue;
        const std::string parameter = operands[1].substr(1, operands[1].size() - 2);
        const bool second = operands.size() > 2 && origins.contains(operands[2]);
        if (takesFrameAddress(statement) && !frame.empty()) {
            const std::int64_t offset = std::stoll(operands[2]);
            if (const auto next = frameOffsets.upper_bound(offset); next != frameOffsets.end())
                origins[operands[0]] = {frame, offset, *next - offset};
        } else if (statement.name() == "ld" && pointerParameters.contains(parameter)) {
            origins[operands[0]] = {parameter};
        } else if (statement.name() == "mov" && module.variables.contains(operands[1])) {
            origins[operands[0]] = {operands[1]};
        } else if (statement.opcode == "add.s64" && second && !origins.contains(operands[1])) {
            origins[operands[0]] = origins[operands[2]];
        } else if (origins.contains(operands[1]) && !second &&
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

std::set<const PtxStatement *> signedArithmetic(const PtxBody &body, const SourceFiles &sources)
{
    std::string everything = blankComments(sources.program().text);
    for (const Define &define : sources.program().defines)
        everything += '\n' + define.value;
    const bool allSigned = !mentionsUnsigned(everything);

    SignEvidence evidence;
    std::vector<const PtxStatement *> candidates;
    for (const PtxStatement &statement : body.statements) {
        const bool arithmetic = isPlainArithmetic(statement);
        for (const std::string &name : body.read(statement)) {
            evidence.of(name) |= signShownBy(statement);
            if (arithmetic || statement.name() == "mov")
                evidence.join(name, statement.operands[0]);
        }
        if (!arithmetic || !statement.isUsers)
            continue;
        // The built-in indices are unsigned without saying so.
        const std::string line = sources.codeAt(statement.place);
        if (mentionsUnsigned(line))
            evidence.of(statement.operands[0]) |= SignEvidence::Unsigned;
        else if (line.find("Idx.") == line.npos && line.find("Dim.") == line.npos)
            candidates.push_back(&statement);
    }
    std::erase_if(candidates, [&](const PtxStatement *each) {
        return !allSigned && evidence.of(each->operands[0]) != SignEvidence::Signed;
    });
    return {candidates.begin(), candidates.end()};
}

std::set<std::string> constantsOf(const PtxBody &body)
{
    std::map<std::string, int> writes = writeCounts(body);
    Registers constants;
    for (const PtxStatement &statement : body.statements) {
        if (statement.name() == "mov" && writes[statement.operands.at(0)] == 1 &&
            (statement.operands.at(1).starts_with('0') ||
             constants.contains(statement.operands[1])))
            constants.insert(statement.operands[0]);
    }
    return constants;
}

} // namespace kwb
