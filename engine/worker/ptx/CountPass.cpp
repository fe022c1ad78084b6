// The pass reads the whole module first, since the code that it inserts depends on how many blocks
// and sites there are. That code keeps the warp together: all active lanes take its branches alike.

#include "worker/ptx/CountPass.h"

#include "common/model/Lists.h"
#include "worker/profile/CounterLayout.h"
#include "worker/ptx/BinaryPass.h"
#include "worker/ptx/ControlFlowGraph.h"
#include "worker/ptx/InstructionCosts.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

/// Sets the registers that the counting code uses, given the counters' address in %kwc_base.
/// A function that is called again must not repeat its random choices, so its seed has the clock.
std::string countingPrologue(const CounterLayout &layout, bool isKernel)
{
    using L = CounterLayout;
    return fmt::format(
        R"(cvta.to.global.u64 %kwc_base, %kwc_base;
        mov.u32 %kwc_a, %ctaid.z; cvt.u64.u32 %kwc_group, %kwc_a;
        mov.u32 %kwc_a, %ctaid.y; cvt.u64.u32 %kwc_x, %kwc_a;
        ld.global.nc.u64 %kwc_y, [%kwc_base+{groupsY}]; mad.lo.u64 %kwc_group, %kwc_group, %kwc_y, %kwc_x;
        mov.u32 %kwc_a, %ctaid.x; cvt.u64.u32 %kwc_x, %kwc_a;
        ld.global.nc.u64 %kwc_y, [%kwc_base+{groupsX}]; mad.lo.u64 %kwc_group, %kwc_group, %kwc_y, %kwc_x;
        mov.u32 %kwc_a, %tid.z; mov.u32 %kwc_b, %ntid.y; mov.u32 %kwc_c, %tid.y;
        mad.lo.u32 %kwc_a, %kwc_a, %kwc_b, %kwc_c; mov.u32 %kwc_b, %ntid.x; mov.u32 %kwc_c, %tid.x;
        mad.lo.u32 %kwc_a, %kwc_a, %kwc_b, %kwc_c;

        cvt.u32.u64 %kwc_b, %kwc_group; mad.lo.u32 %kwc_random, %kwc_b, 1024, %kwc_a;
        {seed} mad.lo.u32 %kwc_random, %kwc_b, 0x9E3779B9, %kwc_random;
        {mix} mul.lo.u32 %kwc_random, %kwc_random, 0x85EBCA6B;
        {mix} mul.lo.u32 %kwc_random, %kwc_random, 0xC2B2AE35; {mix}

        shr.u32 %kwc_a, %kwc_a, 5; cvt.u64.u32 %kwc_work, %kwc_a;
        ld.global.nc.u64 %kwc_y, [%kwc_base+{warpsPerGroup}];
        mad.lo.u64 %kwc_x, %kwc_group, %kwc_y, %kwc_work;
        ld.global.nc.u64 %kwc_stripe, [%kwc_base+{countedWarp}];
        setp.eq.s64 %kwc_notes, %kwc_stripe, {allWarps};
        setp.eq.or.u64 %kwc_counts, %kwc_stripe, %kwc_x, %kwc_notes;

        ld.global.nc.u32 %kwc_a, [%kwc_base+{groupShift}]; shr.u64 %kwc_x, %kwc_group, %kwc_a;
        mad.lo.u64 %kwc_work, %kwc_x, %kwc_y, %kwc_work; mad.lo.u64 %kwc_work, %kwc_work, 8, %kwc_base;
        shl.b64 %kwc_x, %kwc_x, %kwc_a; setp.eq.and.u64 %kwc_notes, %kwc_x, %kwc_group, %kwc_notes;

        mov.u32 %kwc_a, %smid; and.b32 %kwc_a, %kwc_a, {lastStripe};
        mad.wide.u32 %kwc_stripe, %kwc_a, {stripeBytes}, %kwc_base;)",
        fmt::arg("groupsX", L::offsetOf(L::GroupsX)), fmt::arg("groupsY", L::offsetOf(L::GroupsY)),
        fmt::arg("seed", isKernel ? fmt::format("ld.global.nc.u32 %kwc_b, [%kwc_base+{}];",
                                                L::offsetOf(L::Seed))
                                  : "mov.u32 %kwc_b, %clock;"),
        fmt::arg("mix",
                 "shr.u32 %kwc_b, %kwc_random, 15; xor.b32 %kwc_random, %kwc_random, %kwc_b;"),
        fmt::arg("warpsPerGroup", L::offsetOf(L::WarpsPerGroup)),
        fmt::arg("countedWarp", L::offsetOf(L::CountedWarp)), fmt::arg("allWarps", L::allWarps),
        fmt::arg("groupShift", L::offsetOf(L::GroupShift)), fmt::arg("lastStripe", L::stripes - 1),
        fmt::arg("stripeBytes", layout.stripeBytes));
}

/// Sets %kwc_active to the lanes that are here, %kwc_mask to those for which `guard` holds, and
/// %kwc_first in the first lane of those.
std::string laneElection(const std::string &guard)
{
    return fmt::format("activemask.b32 %kwc_active; {}"
                       "mov.u32 %kwc_a, %lanemask_le; and.b32 %kwc_a, %kwc_a, %kwc_mask;"
                       "mov.u32 %kwc_b, %lanemask_eq; setp.eq.u32 %kwc_first, %kwc_a, %kwc_b;",
                       guard.empty()
                           ? "mov.b32 %kwc_mask, %kwc_active;"
                           : "vote.sync.ballot.b32 %kwc_mask, " + guard + ", %kwc_active;");
}

std::string blockCounting(const CounterLayout &layout, int block, std::int64_t instructions)
{
    using L = CounterLayout;
    const auto offsetOf = [&](L::Counter counter) {
        return layout.countersOffset + L::offsetOf(block, counter);
    };
    return fmt::format(R"(and.pred %kwc_p, %kwc_first, %kwc_counts;
        popc.b32 %kwc_a, %kwc_mask; cvt.u64.u32 %kwc_x, %kwc_a;
        @%kwc_p red.global.add.u64 [%kwc_stripe+{}], %kwc_x;
        @%kwc_p red.global.add.u64 [%kwc_stripe+{}], 1;
        add.u32 %kwc_a, %kwc_mask, 1; and.b32 %kwc_a, %kwc_a, %kwc_mask;
        setp.ne.and.u32 %kwc_p, %kwc_a, 0, %kwc_p;
        @%kwc_p red.global.add.u64 [%kwc_stripe+{}], 1;
        and.pred %kwc_p, %kwc_first, %kwc_notes;
        @%kwc_p red.global.add.u64 [%kwc_work+{}], {};)",
                       offsetOf(L::Lanes), offsetOf(L::Issues), offsetOf(L::ScatteredIssues),
                       layout.tailOffset, instructions);
}

/// Puts the address into %kwc_y. Its base is a register, a variable or a number.
std::string addressLoading(const PtxFunction &function, const PtxModule &module,
                           const PtxAccess &access)
{
    const std::size_t sign = access.address.find_first_of("+-", 1);
    const std::string base = access.address.substr(0, sign);
    std::string offset = sign == std::string::npos ? "0" : access.address.substr(sign);
    offset.erase(0, offset.starts_with('+') ? 1 : 0);
    std::string move = bytesOfType(function.typeOf(base)) == 4 ? "cvt.u64.u32" : "mov.u64";
    if (const auto variable = module.variables.find(base);
        variable != module.variables.end() && access.site.space == MemorySpace::Generic)
        move = "cvta." + variable->second.space + ".u64";
    return fmt::format("{} %kwc_y, {}; add.s64 %kwc_y, %kwc_y, {};", move, base, offset);
}

/// The first lane draws lots, and if it wins, takes a record in which each lane puts its address.
std::string accessRecording(const CounterLayout &layout, int site, const std::string &loadAddress,
                            bool isGeneric)
{
    using L = CounterLayout;
    const auto tagged = [&](MemorySpace space) {
        return site | static_cast<int>(space) << L::spaceShift;
    };
    const std::string tagSpace =
        fmt::format("isspacep.shared %kwc_p, %kwc_y; @%kwc_p mov.u32 %kwc_c, {};"
                    "isspacep.local %kwc_p, %kwc_y; @%kwc_p mov.u32 %kwc_c, {};",
                    tagged(MemorySpace::Local), tagged(MemorySpace::Private));
    return fmt::format(
        R"(mad.lo.u32 %kwc_random, %kwc_random, 747796405, 2891336453;
        shr.u32 %kwc_a, %kwc_random, 1; ld.global.nc.u32 %kwc_b, [%kwc_base+{chance}];
        setp.lt.and.u32 %kwc_p, %kwc_a, %kwc_b, %kwc_first;
        vote.sync.any.pred %kwc_p, %kwc_p, %kwc_active;
        @!%kwc_p bra $kwc_skip{site};
        mov.u32 %kwc_a, 0; @%kwc_first atom.global.add.u32 %kwc_a, [%kwc_base+{filled}], 1;
        brev.b32 %kwc_b, %kwc_mask; clz.b32 %kwc_b, %kwc_b;
        shfl.sync.idx.b32 %kwc_a, %kwc_a, %kwc_b, 31, %kwc_active;
        {loadAddress} mov.u32 %kwc_c, {site}; {tagSpace}
        ld.global.nc.u32 %kwc_b, [%kwc_base+{capacity}]; setp.lt.u32 %kwc_p, %kwc_a, %kwc_b;
        mad.wide.u32 %kwc_x, %kwc_a, {recordBytes}, %kwc_base; and.pred %kwc_q, %kwc_p, %kwc_first;
        @%kwc_q st.global.v2.u32 [%kwc_x+{tail}], {{%kwc_c, %kwc_mask}};
        mov.u32 %kwc_a, %laneid; mad.wide.u32 %kwc_x, %kwc_a, 4, %kwc_x; cvt.u32.u64 %kwc_a, %kwc_y;
        @%kwc_p st.global.u32 [%kwc_x+{addresses}], %kwc_a;
        $kwc_skip{site}: bar.warp.sync %kwc_active;)",
        fmt::arg("chance", L::chancesOffset + std::int64_t{4} * site), fmt::arg("site", site),
        fmt::arg("filled", L::offsetOf(L::Filled)), fmt::arg("loadAddress", loadAddress),
        fmt::arg("tagSpace", isGeneric ? tagSpace : ""),
        fmt::arg("capacity", L::offsetOf(L::Capacity)), fmt::arg("recordBytes", sizeof(L::Record)),
        fmt::arg("tail", layout.tailOffset),
        fmt::arg("addresses", layout.tailOffset + offsetof(L::Record, addresses)));
}

/// In optimised code, a line is taken to have run as often as its most telling instruction: one
/// that the compiler can neither drop nor share, however it unrolls the loop.
int tellingRank(const PtxStatement &instruction)
{
    const std::string_view name = instruction.name();
    if (instruction.has("param"))
        return 0;
    if (name == "st" || name == "atom" || name == "red" || name == "bar" || name == "call")
        return 4;
    if (name == "fma")
        return 3;
    return name == "ld" || name == "setp" ? 2 : 1;
}

/// Finds the blocks and sites of a module, and then inserts their code.
class BlockCounter
{
public:
    BlockCounter(PtxModule &module, const CountPassOptions &options, const SourceFiles &sources)
        : m_module(module), m_options(options), m_sources(sources)
    {
        m_code.hasRealWarps = true;
        m_code.isAsWritten = options.isDebugBuild;
    }

    CodeMap run()
    {
        for (const std::string &kernel : m_options.kernels) {
            for (const PtxFunction *function : m_module.reachableFrom(kernel)) {
                m_code.arrayBytes[kernel] += arrayBytesOf(*function);
                if (!m_probes.contains(function->name))
                    read(*function);
            }
        }
        for (const auto &[place, telling] : m_telling) {
            for (const int block : telling.blocks)
                m_code.pieces.push_back({place, block, m_copies++});
        }
        const bool countsInFunctions = std::ranges::any_of(m_probes, [&](const auto &entry) {
            return !entry.second.empty() && !contains(m_options.kernels, entry.first);
        });
        if (countsInFunctions)
            m_module.header.emplace_back(".global .align 8 .u64 kwb_counters_address;");
        for (PtxFunction &function : m_module.functions) {
            if (function.isKernel)
                function.parameters.emplace_back(".param .u64 kwb_counters");
            if (!m_probes[function.name].empty() && function.hasBody)
                rewrite(function, countsInFunctions);
        }
        return std::move(m_code);
    }

private:
    /// What to insert before one instruction.
    struct Probe {
        int block = -1;        ///< the basic block that begins here
        int guardedBlock = -1; ///< a block for this instruction alone, if it is a guarded access
        std::vector<std::pair<int, PtxAccess>> sites;
    };
    /// The places of a line's most telling instruction.
    struct Telling {
        int rank = -1;
        std::string opcode;
        std::vector<int> blocks;
    };

    std::int64_t arrayBytesOf(const PtxFunction &function) const
    {
        std::int64_t bytes = 0;
        for (const PtxStatement &statement : function.statements) {
            for (const std::string_view name : identifiersIn(
                     statement.isDirective(".local") ? std::string_view(statement.text) : "")) {
                if (const auto found = m_module.variables.find(std::string(name));
                    found != m_module.variables.end())
                    bytes += found->second.bytes;
            }
        }
        return bytes;
    }

    SourceLocation placeOf(const PtxStatement &statement) const
    {
        const auto file = m_module.files.find(statement.sourceFile);
        return file != m_module.files.end()
                   ? m_sources.locationOf(file->second, statement.sourceLine)
                   : SourceLocation();
    }

    int newBlock()
    {
        m_instructions.push_back(0);
        return m_code.blocks++;
    }

    /// Code without a line of the user's counts for the line before it, or for its first caller's.
    void read(const PtxFunction &function)
    {
        std::map<std::size_t, Probe> &probes = m_probes[function.name];
        const auto firstOwn = std::ranges::find_if(
            function.statements, [&](const PtxStatement &each) { return placeOf(each).line > 0; });
        const bool isUsers = firstOwn != function.statements.end();
        if (!isUsers && !m_options.followsAccesses && !function.isKernel)
            return;
        SourceLocation place = isUsers ? placeOf(*firstOwn) : m_callers[function.name];
        const int copy = m_options.isDebugBuild && isUsers ? m_copies++ : CodePiece::noCopy;
        for (const BasicBlock &range : controlFlowOf(function)) {
            int block = -1;
            for (std::size_t i = range.begin; i < range.end; ++i) {
                const PtxStatement &statement = function.statements[i];
                if (statement.kind != PtxStatement::Kind::Instruction)
                    continue;
                // Lanes may reach a barrier one by one, so they are counted as they leave it.
                if ((statement.name() == "bar" || statement.name() == "barrier") &&
                    statement.guard.empty() && i + 1 < function.statements.size())
                    probes[i + 1].block = block = newBlock();
                else if (block < 0)
                    probes[i].block = block = newBlock();
                if (SourceLocation own = placeOf(statement); own.line > 0)
                    place = std::move(own);
                m_callers.try_emplace(statement.callee, place);
                const int ownBlock = readAccesses(statement, place, block, probes, i);
                addInstruction(statement, {place, ownBlock, copy}, isUsers);
            }
        }
    }

    /// Returns the block that counts the instruction.
    int readAccesses(const PtxStatement &statement, const SourceLocation &place, int block,
                     std::map<std::size_t, Probe> &probes, std::size_t index)
    {
        constexpr const char *tileRemark =
            "Tiles that wmma or bulk copies move are left out of the bytes, the coalescing and "
            "the bank conflicts.";
        if (!m_options.followsAccesses)
            return block;
        if (movesTiles(statement) && !contains(m_code.remarks, tileRemark))
            m_code.remarks.emplace_back(tileRemark);
        std::vector<PtxAccess> accesses = accessesOf(statement);
        if (!accesses.empty() && !statement.guard.empty())
            probes[index].guardedBlock = block = newBlock();
        for (PtxAccess &access : accesses) {
            access.site.place = place;
            access.site.block = block;
            if (access.site.hasAddresses())
                probes[index].sites.emplace_back(std::ssize(m_code.sites), access);
            m_code.sites.push_back(access.site);
        }
        return block;
    }

    void addInstruction(const PtxStatement &statement, const CodePiece &piece, bool isUsers)
    {
        std::vector<CodePiece> &pieces = m_code.pieces;
        if (pieces.empty() || pieces.back().block != piece.block ||
            pieces.back().place != piece.place)
            pieces.push_back(piece);
        const std::int64_t before = pieces.back().effort.instructions;
        addEffortOf(statement, pieces.back().effort);
        m_instructions[piece.block] += pieces.back().effort.instructions - before;
        if (m_options.isDebugBuild || !isUsers)
            return;
        Telling &telling = m_telling[piece.place];
        if (tellingRank(statement) > telling.rank)
            telling = {tellingRank(statement), statement.opcode};
        if (statement.opcode == telling.opcode)
            telling.blocks.push_back(piece.block);
    }

    /// Functions find the counters through a variable, which all threads of a launch set alike.
    void rewrite(PtxFunction &function, bool countsInFunctions)
    {
        const CounterLayout layout(m_code);
        const std::vector<PtxStatement> body = std::exchange(function.statements, {});
        appendPtx(function,
                  ".reg .b64 %kwc_base, %kwc_stripe, %kwc_work, %kwc_group, %kwc_x, %kwc_y;"
                  ".reg .b32 %kwc_random, %kwc_active, %kwc_mask, %kwc_a, %kwc_b, %kwc_c;"
                  ".reg .pred %kwc_counts, %kwc_notes, %kwc_first, %kwc_p, %kwc_q;");
        appendPtx(function, function.isKernel ? "ld.param.u64 %kwc_base, [kwb_counters];"
                                              : "ld.global.u64 %kwc_base, [kwb_counters_address];");
        if (function.isKernel && countsInFunctions)
            appendPtx(function, "st.global.u64 [kwb_counters_address], %kwc_base;");
        appendPtx(function, countingPrologue(layout, function.isKernel));
        const std::map<std::size_t, Probe> &probes = m_probes[function.name];
        for (std::size_t i = 0; i < body.size(); ++i) {
            if (const auto probe = probes.find(i); probe != probes.end())
                appendPtx(function, codeOf(probe->second, function, body[i].guard, layout));
            function.statements.push_back(body[i]);
        }
    }

    std::string codeOf(const Probe &probe, const PtxFunction &function, const std::string &guard,
                       const CounterLayout &layout) const
    {
        std::string code;
        if (probe.block >= 0)
            code +=
                laneElection("") + blockCounting(layout, probe.block, m_instructions[probe.block]);
        if (probe.guardedBlock >= 0 || !probe.sites.empty())
            code += laneElection(guard);
        if (probe.guardedBlock >= 0)
            code += blockCounting(layout, probe.guardedBlock, 1);
        for (const auto &[site, access] : probe.sites)
            code += accessRecording(layout, site, addressLoading(function, m_module, access),
                                    access.site.space == MemorySpace::Generic);
        return code;
    }

    PtxModule &m_module;
    const CountPassOptions &m_options;
    const SourceFiles &m_sources;
    CodeMap m_code;
    std::map<std::string, std::map<std::size_t, Probe>> m_probes; ///< by function and statement
    std::map<std::string, SourceLocation> m_callers;              ///< the first call of a function
    std::map<SourceLocation, Telling> m_telling;
    std::vector<std::int64_t> m_instructions; ///< of each block
    int m_copies = 0;
};

} // namespace

CodeMap runCountPass(PtxModule &module, const CountPassOptions &options, const SourceFiles &sources)
{
    // activemask came with PTX 6.2, and the instructions that work across a warp need sm_30.
    const std::string version = headerValue(module, ".version");
    if (version.find('.') == 1 && version < "6.2")
        setHeaderValue(module, ".version", "6.2");
    if (headerValue(module, ".target").starts_with("sm_2"))
        setHeaderValue(module, ".target", "sm_30");
    return BlockCounter(module, options, sources).run();
}

} // namespace kwb
