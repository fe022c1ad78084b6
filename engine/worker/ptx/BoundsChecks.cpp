// Checks the address of each access against the bounds of its region, which is a buffer or a
// variable, and against the alignment that its size needs. A few inline instructions pass a sound
// access. Any other goes to CheckRuntime.cu, as every access does in a survey or a trace.

#include "common/model/Lists.h"
#include "worker/ptx/Checks.h"
#include "worker/ptx/ParameterUses.h"

namespace kwb {
namespace {

constexpr const char *regionTestName = "kwb_is_outside";
/// An address of unknown origin is compared inline with at most this many regions.
constexpr std::size_t maxQuickRegions = 24;

/// The region's variable, or null if the region is a kernel parameter's.
const CheckedVariable *variableOf(const CheckContext &context, std::size_t region)
{
    const std::size_t parameters = context.request.signature.parameters.size();
    return region < parameters ? nullptr : &context.checks.variables.at(region - parameters);
}

/// Code that leaves the addresses of a region's start and end in %kwb_x0 and %kwb_x2.
std::string boundsCode(const CheckContext &context, std::size_t region)
{
    const CheckedVariable *variable = variableOf(context, region);
    if (!variable)
        return fmt::format("ld.const.u64 %kwb_x0, [{0}+{1}]; ld.const.u64 %kwb_x2, [{0}+{2}];",
                           boundsTableName, 16 * region + 8, 16 * region + 16);
    return fmt::format("cvta.{}.u64 %kwb_x0, {}; mov.u32 %kwb_w, {}; cvt.u64.u32 %kwb_x2, %kwb_w;"
                       "add.u64 %kwb_x2, %kwb_x2, %kwb_x0;",
                       variable->space, context.regions[region],
                       variable->bytes > 0
                           ? std::to_string(std::min<std::int64_t>(variable->bytes, UINT32_MAX))
                           : "%dynamic_smem_size");
}

/// Sets %kwb_p unless the bytes from %kwb_at to %kwb_x1 lie between %kwb_x0 and %kwb_x2.
constexpr const char *outsideTest =
    "setp.lt.u64 %kwb_p, %kwb_at, %kwb_x0; setp.ge.or.u64 %kwb_p, %kwb_x1, %kwb_x2, %kwb_p;";

bool isConstantRegion(const CheckContext &context, std::size_t region)
{
    const CheckedVariable *variable = variableOf(context, region);
    return variable && variable->space == "const";
}

/// Sets %kwb_p if the access to a region, which may be anyRegion, needs a closer look.
void putRegionTest(CheckWriter &out, const MemoryAccess &access, U32 region)
{
    if (region != anyRegion) {
        appendPtx(out.output, boundsCode(out.context, region) + outsideTest);
        out.put("or.pred %kwb_p, %kwb_p, {}",
                access.writes && isConstantRegion(out.context, region) ? "1" : "%kwb_watching");
        return;
    }
    out.put("call (%kwb_w), {}, (%kwb_at, %kwb_x1, {:d})", regionTestName, access.writes);
    out.put("setp.ne.or.b32 %kwb_p, %kwb_w, 0, %kwb_watching");
    if (access.isAtomic)
        return;
    out.put("isspacep.local %kwb_q, %kwb_at");
    out.put("@%kwb_q mov.pred %kwb_p, 0");
}

PtxStatement withCheckedAddress(PtxStatement statement)
{
    const auto isAddress = [](const std::string &operand) { return operand.starts_with('['); };
    if (statement.callSequence.empty())
        *std::find_if(statement.operands.rbegin(), statement.operands.rend(), isAddress) =
            "[%kwb_at]";
    else // The address is the call's first argument.
        std::ranges::find(statement.callSequence, "st", &PtxStatement::name)->operands[1] =
            "%kwb_at";
    return statement;
}

} // namespace

PtxStatement checkBounds(CheckWriter &out, const MemoryAccess &access)
{
    const PtxStatement &statement = out.statement();
    const auto known = out.origins.find(access.base);
    const AddressOrigin origin = known != out.origins.end() ? known->second : AddressOrigin();
    const bool isUsers = statement.isUserCode || out.context.request.isOptimised;
    // Library code is trusted with its own arrays and tables.
    if (access.size == 0 ||
        (!isUsers && (origin.frameBytes > 0 || (out.isLibraryCopy && known != out.origins.end()))))
        return statement;
    const PtxNames &regions = out.context.regions;
    const auto named = std::ranges::find(regions, origin.symbol);
    const U32 region =
        named != regions.end() ? static_cast<U32>(named - regions.begin()) : anyRegion;

    const std::size_t number = out.addSite(CheckSite::Kind::Access);
    CheckSite &site = out.site(number);
    site.size = access.size;
    site.writes = access.writes;
    site.isAtomic = access.isAtomic;
    site.isVolatile = statement.has("volatile") || statement.has("cv");
    site.region = origin.frameBytes > 0 ? frameRegion : region;

    out.put("add.s64 %kwb_at, {}, {}", access.base, access.offset);
    out.put("or.b64 %kwb_x1, %kwb_at, {}", access.size - 1);
    if (origin.frameBytes > 0) {
        out.put("cvta.local.u64 %kwb_x0, %SPL");
        out.put("add.u64 %kwb_x0, %kwb_x0, {}", origin.frameOffset);
        out.put("add.u64 %kwb_x2, %kwb_x0, {}", access.isAtomic ? 0 : origin.frameBytes);
        appendPtx(out.output, outsideTest);
    } else {
        putRegionTest(out, access, region);
    }
    out.put("and.b64 %kwb_x1, %kwb_at, {}", access.size - 1);
    out.put("setp.ne.or.b64 %kwb_p, %kwb_x1, 0, %kwb_p");
    const U32 use = (access.writes ? accessWrites : 0) | (access.isAtomic ? accessIsAtomic : 0) |
                    (isUsers ? 0 : accessByLibrary);
    out.putIf("%kwb_p", [&] {
        if (origin.frameBytes > 0)
            return out.put("call (%kwb_at), kwb_frame_access, ({}, %kwb_at, {}, %kwb_x0, {}, {})",
                           number, access.size, origin.frameBytes, use);
        hashStoredValue(out, access.stored);
        out.put("call (%kwb_at), kwb_access, ({}, %kwb_at, {}, {}, {}, %kwb_x0)",
                out.siteOperand(number), access.size, region, use);
    });
    return withCheckedAddress(statement);
}

bool putCheckedCopy(CheckWriter &out)
{
    // cp.async [to], [from], bytes, and then how many of them are read, or whether none is.
    const PtxStatement &statement = out.statement();
    const PtxNames &operands = statement.operands;
    if (statement.name() != "cp" || !(statement.has("ca") || statement.has("cg")) ||
        operands.size() < 3)
        return false;
    const PtxAddress from = PtxAddress::of(statement).value();
    if (out.function.typeOf(from.base) != "b64")
        return false;
    const MemoryAccess access{from.base, std::stoll(from.offset, nullptr, 0),
                              std::stoi(operands[2], nullptr, 0)};
    if (operands.size() < (statement.opcode.find("cache_hint") != std::string::npos ? 5U : 4U))
        out.put("mov.pred %kwb_p, 1");
    else if (out.output.typeOf(operands[3]) == "pred")
        out.put("not.pred %kwb_p, {}", operands[3]);
    else
        out.put("mov.b32 %kwb_w, {}; setp.eq.b32 %kwb_p, %kwb_w, {}", operands[3], access.size);
    out.put("add.s64 %kwb_at, {}, {}", access.base, access.offset);
    out.putIf("%kwb_p", [&] { checkBounds(out, access); });
    out.output.statements.push_back(withCheckedAddress(statement));
    return true;
}

PtxFunction regionTestFunction(const CheckContext &context)
{
    PtxFunction function{
        .prefix = ".func (.param .b32 kwb_result)",
        .name = regionTestName,
        .parameters = {".param .b64 kwb_first", ".param .b64 kwb_last", ".param .b32 kwb_stores"},
        .hasBody = true};
    std::string code =
        ".reg .pred %kwb_p, %kwb_all, %kwb_writes; .reg .b32 %kwb_w; .reg .b64 %kwb_at, %kwb_x<3>;"
        "ld.param.b64 %kwb_at, [kwb_first]; ld.param.b64 %kwb_x1, [kwb_last];"
        "ld.param.b32 %kwb_w, [kwb_stores]; setp.ne.b32 %kwb_writes, %kwb_w, 0;"
        "mov.pred %kwb_all, 1;";
    for (std::size_t region = 0, count = 0;
         region < context.regions.size() && count < maxQuickRegions; ++region) {
        if (!variableOf(context, region) &&
            !context.pointerParameters.contains(context.regions[region]))
            continue;
        ++count;
        code += boundsCode(context, region) + outsideTest;
        code += isConstantRegion(context, region) ? "or.pred %kwb_p, %kwb_p, %kwb_writes;" : "";
        code += "and.pred %kwb_all, %kwb_all, %kwb_p;";
    }
    appendPtx(function,
              code + "selp.b32 %kwb_w, 1, 0, %kwb_all; st.param.b32 [kwb_result], %kwb_w; ret;");
    return function;
}

} // namespace kwb
