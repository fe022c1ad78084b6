// Checks the masks of warp-level functions, such as __shfl_sync(). A lane must be in its own mask,
// and a shuffle must not give a value that is used later from a lane that takes no part. A debug
// build calls these functions, and optimised code or inline assembly has their instructions.

#include "common/model/Lists.h"
#include "worker/ptx/Checks.h"

#include <regex>

namespace kwb {
namespace {

/// A call or an instruction that takes a mask of lanes. The texts are its operands.
struct WarpFunction {
    std::string name; ///< in CUDA C++
    std::string mask;
    std::optional<ShuffleMode> shuffle;
    PtxNames values; ///< the registers that a shuffle passes on
    std::string source;
    std::string width;  ///< of a call
    std::string bounds; ///< the instruction's operand c
};

constexpr std::array<std::string_view, 4> shuffleFunctions = {"__shfl_up_sync", "__shfl_down_sync",
                                                              "__shfl_xor_sync", "__shfl_sync"};
constexpr std::array<std::string_view, 4> shuffleQualifiers = {"up", "down", "bfly", "idx"};

/// The name of a function of the toolkit, which may stand in a namespace for internal linkage.
std::string warpFunctionName(const std::string &symbol)
{
    static const std::regex names(
        R"(\d(__(shfl(_up|_down|_xor)?|ballot|any|all|uni|match_(any|all)|reduce_[a-z]+)_sync|__syncwarp)E?j)");
    std::smatch parts;
    return symbol.find("sync") != std::string::npos && std::regex_search(symbol, parts, names)
               ? parts.str(1)
               : "";
}

std::optional<WarpFunction> warpCallOf(const CheckWriter &out)
{
    const PtxNames arguments = out.statement().callArguments();
    WarpFunction function{warpFunctionName(out.statement().callee)};
    if (function.name.empty() || arguments.empty())
        return std::nullopt;
    function.mask = arguments[0];
    const auto *const shuffle = std::ranges::find(shuffleFunctions, function.name);
    if (shuffle == shuffleFunctions.end() || arguments.size() < 4)
        return function;
    function.shuffle = static_cast<ShuffleMode>(shuffle - shuffleFunctions.begin());
    for (std::size_t i = 1; i < arguments.size() - 2; ++i)
        append(function.values, out.function.registersIn(arguments[i]));
    function.source = arguments[arguments.size() - 2];
    function.width = arguments.back();
    return function;
}

std::optional<WarpFunction> warpInstructionOf(const CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    const PtxNames &operands = statement.operands;
    if (synchronisationByInstruction(statement) != CheckSite::Kind::WarpBarrier ||
        !statement.has("sync") || operands.empty())
        return std::nullopt;
    WarpFunction function{statement.name() == "bar" ? "__syncwarp"
                                                    : std::string(statement.name()) + ".sync",
                          operands.back()};
    for (std::size_t mode = 0; mode < shuffleQualifiers.size() && operands.size() == 5; ++mode) {
        if (statement.has(shuffleQualifiers[mode]))
            function = {std::string(shuffleFunctions[mode]),
                        operands[4],
                        static_cast<ShuffleMode>(mode),
                        out.function.registersIn(operands[1]),
                        operands[2],
                        "",
                        operands[3]};
    }
    return function;
}

void checkShuffle(CheckWriter &out, const WarpFunction &function, std::size_t maskSite)
{
    const std::size_t site = out.addSite(CheckSite::Kind::Warp, true);
    out.site(site).operation.name = function.name;
    if (function.width.empty()) {
        out.put("mov.b32 %kwb_w, {}", function.bounds);
    } else {
        out.put("call kwb_width, ({}, {})", maskSite, function.width);
        out.put("sub.s32 %kwb_w, 32, {}", function.width);
        out.put("mad.lo.s32 %kwb_w, %kwb_w, 256, {}", function.shuffle == ShuffleMode::Up ? 0 : 31);
    }
    mergeTaints(out, function.values);
    out.put("call (%kwb_t), kwb_shuffle, ({}, {}, %kwb_mask, {}, %kwb_w, %kwb_t, {})", site,
            static_cast<int>(function.shuffle.value()), function.source,
            out.context.request.isFromTriton ? 0 : out.site(site).taint);
    for (const std::string &name : out.function.registersWritten(out.statement()))
        out.put("mov.b32 {}, {}", taintOf(out, name),
                out.function.typeOf(name) == "pred" ? "0" : "%kwb_t");
}

bool reachesShuffle(const CheckContext &context, const std::string &function)
{
    return std::ranges::any_of(
        context.module.statementsReachedFrom(function),
        [](const PtxStatement *each) { return each->isUserCode && isShuffle(*each); });
}

} // namespace

bool isShuffle(const PtxStatement &statement)
{
    return (statement.name() == "shfl" && statement.has("sync")) ||
           warpFunctionName(statement.callee).starts_with("__shfl");
}

std::optional<PtxStatement> checkWarpFunction(CheckWriter &out)
{
    const std::optional<WarpFunction> function =
        out.callsLibrary() ? warpCallOf(out) : warpInstructionOf(out);
    // Library code that has been inlined is trusted, where a debug build tells it apart.
    if (!function || !(out.statement().isUserCode || out.context.request.isOptimised))
        return std::nullopt;
    const std::size_t site = out.addSite(CheckSite::Kind::Warp);
    out.site(site).operation.name = function->name;
    // The assembler makes much faster code for a mask that it knows to be full.
    const std::string &mask =
        out.constants.contains(function->mask) ? out.constants.at(function->mask) : function->mask;
    if (static_cast<U32>(std::strtoll(mask.c_str(), nullptr, 0)) == ~0U)
        out.put("mov.b32 %kwb_mask, -1");
    else
        out.put("call (%kwb_mask), kwb_lanes, ({}, {})", site, function->mask);
    if (out.context.request.looksForHang) {
        out.put("call (%kwb_w), kwb_await_lanes, ({}, %kwb_mask)", site);
        out.put("setp.ne.b32 %kwb_p, %kwb_w, 0");
        out.put("@%kwb_p exit");
    }
    if (function->shuffle)
        checkShuffle(out, *function, site);

    PtxStatement statement = out.statement();
    if (statement.callSequence.empty())
        statement.operands.back() = "%kwb_mask";
    else
        std::ranges::find(statement.callSequence, "st", &PtxStatement::name)->operands[1] =
            "%kwb_mask";
    return statement;
}

void passOnWarpTaints(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    const bool isResult =
        statement.name() == "st" && statement.has("param") && statement.scopeDepth == 0;
    const PtxNames results = out.function.registersWritten(statement);
    if (isResult ? !reachesShuffle(out.context, out.function.name)
                 : statement.name() != "call" || out.callsLibrary() || results.empty())
        return;
    if (!isResult && reachesShuffle(out.context, statement.callee)) {
        out.put("call (%kwb_t), kwb_returned_taint");
    } else {
        mergeTaints(out, out.function.registersRead(statement));
        out.put("and.b32 %kwb_t, %kwb_t, {}", warpTaints);
    }
    for (const std::string &name : results)
        out.put("mov.b32 {}, %kwb_t", taintOf(out, name));
    if (isResult) {
        out.put("setp.ne.b32 %kwb_p, %kwb_t, 0");
        out.put("@%kwb_p call kwb_return_taint, (%kwb_t)");
    }
}

} // namespace kwb
