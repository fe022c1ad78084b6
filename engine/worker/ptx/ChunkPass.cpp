#include "worker/ptx/ChunkPass.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/ptx/PtxModule.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

/// The special registers that describe the grid, and the registers that replace them.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> gridRegisters = {{
    {"%ctaid", "%kwb_ctaid"},
    {"%nctaid", "%kwb_nctaid"},
    {"%clusterid", "%kwb_clusterid"},
    {"%nclusterid", "%kwb_nclusterid"},
}};

/// Code that fills the replacement registers from the ChunkParameter at `symbol`. The assembler
/// drops the parts that the function does not read.
std::string chunkPrologue(std::string_view space, std::string_view symbol)
{
    std::string code = ".reg .v4 .u32 %kwb_ctaid, %kwb_nctaid; .reg .u32 %kwb_a, %kwb_b;";
    for (int axis = 0; axis < 3; ++axis) {
        code += fmt::format("ld.{0}.u32 %kwb_a, [{1}+{3}];"
                            "mov.u32 %kwb_b, %ctaid.{2};"
                            "add.u32 %kwb_ctaid.{2}, %kwb_a, %kwb_b;"
                            "ld.{0}.u32 %kwb_nctaid.{2}, [{1}+{4}];",
                            space, symbol, "xyz"[axis], 4 * axis, 12 + 4 * axis);
    }
    return code + "mov.u32 %kwb_ctaid.w, 0; mov.u32 %kwb_nctaid.w, 0;";
}

/// Code that derives the position among the clusters from that among the blocks. In a launch
/// without clusters, each block is a cluster.
std::string clusterPrologue()
{
    std::string code = ".reg .v4 .u32 %kwb_clusterid, %kwb_nclusterid;";
    for (const char axis : {'x', 'y', 'z'})
        code += fmt::format("mov.u32 %kwb_a, %cluster_nctaid.{0};"
                            "div.u32 %kwb_clusterid.{0}, %kwb_ctaid.{0}, %kwb_a;"
                            "div.u32 %kwb_nclusterid.{0}, %kwb_nctaid.{0}, %kwb_a;",
                            axis);
    return code + "mov.u32 %kwb_clusterid.w, 0; mov.u32 %kwb_nclusterid.w, 0;";
}

bool readsClusterRegisters(const PtxStatement &statement)
{
    return joined(statement.operands, ",").find("clusterid") != std::string::npos &&
           joined(statement.operands, ",").find("%kwb_") != std::string::npos;
}

/// Returns whether any statement read a grid register.
bool replaceGridRegisters(std::vector<PtxStatement> &statements)
{
    bool replacedAny = false;
    for (PtxStatement &statement : statements) {
        const PtxNames original = statement.operands;
        for (std::string &operand : statement.operands) {
            for (const auto &[special, replacement] : gridRegisters) {
                for (std::size_t at = 0; (at = findToken(operand, special)) != operand.npos;)
                    operand.replace(at, special.size(), replacement);
            }
        }
        const bool replaced = statement.operands != original;
        // Old code may move 16 bits out of a special register. An ordinary register needs a cvt.
        if (replaced && statement.name() == "mov" && bytesOfType(statement.type()) == 2)
            statement.opcode = "cvt.u16.u32";
        replacedAny = replaceGridRegisters(statement.callSequence) || replaced || replacedAny;
    }
    return replacedAny;
}

} // namespace

bool runChunkPass(PtxModule &module)
{
    bool usesConstant = false;
    for (PtxFunction &function : module.functions) {
        if (function.isKernel)
            function.parameters.push_back(
                fmt::format(".param .align 4 .b8 kwb_chunk[{}]", sizeof(ChunkParameter)));
        if (!replaceGridRegisters(function.statements))
            continue;
        const std::vector<PtxStatement> body = std::exchange(function.statements, {});
        appendPtx(function, function.isKernel ? chunkPrologue("param", "kwb_chunk")
                                              : chunkPrologue("const", chunkConstantName));
        if (std::ranges::any_of(body, readsClusterRegisters))
            appendPtx(function, clusterPrologue());
        append(function.statements, body);
        usesConstant = usesConstant || !function.isKernel;
    }
    if (usesConstant)
        module.header.push_back(fmt::format(".visible .const .align 4 .b8 {}[{}];",
                                            chunkConstantName, sizeof(ChunkParameter)));
    return usesConstant;
}

RewrittenPtx rewriteForChunks(std::string_view ptx)
{
    PtxModule module = parsePtx(ptx);
    const bool usesConstant = runChunkPass(module);
    return {printPtx(module), usesConstant};
}

} // namespace kwb
