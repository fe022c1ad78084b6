#include "worker/pause/FlatKernel.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <sstream>

namespace kwb {
namespace {

/// What a depth-first search finds out about the blocks that the entry leads to.
struct BlockSearch {
    std::vector<std::vector<std::size_t>> predecessors;
    std::vector<std::pair<std::size_t, std::size_t>> backEdges;
};

BlockSearch searchBlocks(const std::vector<FlatBlock> &blocks)
{
    enum class Mark { Unseen, Open, Closed };
    BlockSearch search;
    search.predecessors.resize(blocks.size());
    std::vector<Mark> marks(blocks.size(), Mark::Unseen);
    // Each entry has a block, and how many of its targets have been followed.
    std::vector<std::pair<std::size_t, std::size_t>> path{{0, 0}};
    while (!path.empty()) {
        const auto [block, next] = path.back();
        ++path.back().second;
        marks[block] = Mark::Open;
        if (next == blocks[block].targets.size()) {
            marks[block] = Mark::Closed;
            path.pop_back();
            continue;
        }
        const std::size_t target = blocks[block].targets[next];
        search.predecessors[target].push_back(block);
        if (marks[target] == Mark::Open)
            search.backEdges.emplace_back(block, target);
        else if (marks[target] == Mark::Unseen)
            path.emplace_back(target, 0);
    }
    return search;
}

/// The header, and the blocks that lead to the latch without passing the header.
std::set<std::size_t> blocksBetween(const BlockSearch &search, std::size_t header,
                                    std::size_t latch)
{
    std::set<std::size_t> found{header};
    for (std::vector<std::size_t> pending{latch}; !pending.empty();) {
        const std::size_t block = pending.back();
        pending.pop_back();
        if (found.insert(block).second)
            append(pending, search.predecessors[block]);
    }
    return found;
}

} // namespace

std::string FlatKernel::newRegister(const std::string &type)
{
    std::string name = fmt::format("%kwb_new{}", function.registers.size());
    function.registers[name] = {type};
    return name;
}

std::size_t FlatKernel::add(FlatBlock block)
{
    blocks.push_back(std::move(block));
    return blocks.size() - 1;
}

std::vector<RegisterSet> FlatKernel::liveRegisters() const
{
    PtxFunction whole = function;
    ControlFlowGraph graph;
    for (const FlatBlock &block : blocks) {
        const std::size_t begin = whole.statements.size();
        append(whole.statements, block.code);
        whole.statements.push_back({.opcode = "bra", .operands = {block.operand}});
        graph.push_back(
            {begin, whole.statements.size(), {block.targets.begin(), block.targets.end()}});
    }
    return kwb::liveRegisters(whole, graph);
}

FlatLoops FlatKernel::findLoops() const
{
    const BlockSearch search = searchBlocks(blocks);
    FlatLoops found;
    std::map<std::size_t, FlatLoop> byHeader;
    for (const auto &[latch, header] : search.backEdges) {
        std::set<std::size_t> body = blocksBetween(search, header, latch);
        if (body.contains(0)) {
            found.otherCycles.emplace_back(latch, header);
            continue;
        }
        FlatLoop &loop = byHeader[header];
        loop.header = header;
        loop.blocks.merge(body);
        loop.latches.insert(latch);
    }
    for (auto &[header, loop] : byHeader)
        found.loops.push_back(std::move(loop));
    std::ranges::stable_sort(found.loops, {}, [](auto &loop) { return loop.blocks.size(); });
    return found;
}

std::map<std::string, std::vector<const PtxStatement *>> FlatKernel::definitions() const
{
    std::map<std::string, std::vector<const PtxStatement *>> found;
    for (const FlatBlock &block : blocks) {
        for (const PtxStatement &statement : block.code) {
            for (const std::string &name : function.registersWritten(statement))
                found[name].push_back(&statement);
        }
    }
    return found;
}

PtxDeclaration PtxDeclaration::parse(std::string_view text)
{
    PtxDeclaration declared;
    std::string spaced;
    for (const char c : text)
        spaced += c == '.' || c == '[' ? std::string{' ', c} : std::string(1, c == ';' ? ' ' : c);
    std::int64_t count = 1;
    std::istringstream words(spaced);
    for (std::string word; words >> word;) {
        if (word == ".align")
            words >> declared.alignment;
        else if (word[0] == '[' || word == ".v2" || word == ".v4")
            count *= std::atoll(word.c_str() + (word[0] == '[' ? 1 : 2));
        else if (word[0] == '.')
            declared.bytes = std::max<std::int64_t>(declared.bytes, bytesOfType(word.substr(1)));
        else if (declared.name.empty())
            declared.name = word;
    }
    if (declared.bytes == 0 || declared.name.empty() || text.find_first_of(",=<") != text.npos)
        throw PassDeclined(
            fmt::format("has a declaration that cannot be read ({})", trimmed(text)));
    declared.bytes *= count;
    return declared;
}

std::vector<PtxStatement> parseStatements(std::string_view code)
{
    PtxFunction holder;
    appendPtx(holder, code);
    return std::move(holder.statements);
}

bool isFusable(const PtxStatement &statement, std::string_view name)
{
    return statement.name() == name &&
           (statement.type().starts_with('f') || statement.type().starts_with("bf")) &&
           !statement.has("rn") && !statement.has("rz") && !statement.has("rm") &&
           !statement.has("rp");
}

} // namespace kwb
