// Recognises memory accesses, and checks for reads of unwritten memory. Shared memory and stack
// frames start filled with a poison value, so a load that finds the poison has read memory that was
// never written.

#include "common/model/Lists.h"
#include "worker/ptx/CheckState.h"
#include "worker/ptx/Checks.h"

#include <span>

namespace kwb {
namespace {

/// The access that a call to __ldg() or to an atomic intrinsic makes. These functions take the
/// address as their first argument, which the members of cuda::atomic do not.
std::optional<MemoryAccess> accessByIntrinsic(const CheckWriter &out)
{
    const PtxStatement &call = out.statement();
    const bool isAtomic = demangledName(call.callee).starts_with("atomic");
    const PtxNames arguments = call.callArguments();
    if (!isAccessIntrinsic(call.callee) || arguments.empty() ||
        out.function.typeOf(arguments[0]) != "b64")
        return std::nullopt;
    const PtxNames results = out.function.registersWritten(call);
    for (const PtxStatement *inner : out.context.module.statementsReachedFrom(call.callee)) {
        if (isAtomic ? inner->name() == "atom" : inner->has("nc"))
            return MemoryAccess{arguments[0], 0,        accessBytes(*inner), results, {},
                                isAtomic,     isAtomic, inner->has("exch")};
    }
    return std::nullopt;
}

/// Copies the bits of a register to the 64-bit register `target`.
void widenBits(CheckWriter &out, const char *target, const std::string &name)
{
    const int bytes = bytesOfType(out.function.typeOf(name));
    if (bytes == 4)
        out.put("mov.b32 %kwb_w, {}", name);
    if (bytes == 8)
        out.put("mov.b64 {}, {}", target, name);
    else
        out.put("cvt.u64.u{} {}, {}", 8 * bytes, target, bytes == 4 ? "%kwb_w" : name);
}

/// Whether the next use of the register after the statement only stores the value or passes it on.
bool isOnlyCopied(const CheckWriter &out, const std::string &name)
{
    for (const PtxStatement &later : std::span(out.function.statements).subspan(out.index + 1)) {
        if (contains(out.function.registersRead(later), name))
            return later.name() == "st" || later.name() == "call";
    }
    return true;
}

bool mayLoadPoison(const CheckWriter &out, const MemoryAccess &access)
{
    const PtxStatement &statement = out.statement();
    if (const auto origin = out.origins.find(access.base);
        statement.has("global") || (origin != out.origins.end() &&
                                    out.context.pointerParameters.contains(origin->second.symbol)))
        return false;
    // Optimised code copies structs as wide integers, padding included, and poisons no frames.
    return !out.context.request.isOptimised ||
           (!out.context.request.isFromTriton && access.base != "%SP" &&
            (statement.type().starts_with('f') || access.size == 4));
}

} // namespace

bool isAccessIntrinsic(const std::string &symbol)
{
    const std::string name = demangledName(symbol);
    return name.starts_with("atomic") || name == "__ldg";
}

int accessBytes(const PtxStatement &statement)
{
    for (const int lanes : {2, 4, 8}) {
        if (statement.has(fmt::format("v{}", lanes)))
            return lanes * bytesOfType(statement.type());
    }
    return bytesOfType(statement.type());
}

void hashStoredValue(CheckWriter &out, const PtxNames &lanes)
{
    out.put("mov.b64 %kwb_x0, 0");
    for (const std::string &lane : lanes) {
        widenBits(out, "%kwb_x1", lane);
        out.put("mad.lo.u64 %kwb_x0, %kwb_x0, 0x100000001b3, %kwb_x1");
    }
}

std::optional<MemoryAccess> memoryAccessOf(const CheckWriter &out)
{
    if (out.callsLibrary())
        return accessByIntrinsic(out);
    const PtxStatement &statement = out.statement();
    const std::string_view name = statement.name();
    const bool isReadModifyWrite = name == "atom" || name == "red";
    if (!isLoadOrStore(statement) || statement.has("shared") || statement.has("local") ||
        statement.has("const") || statement.has("async"))
        return std::nullopt;

    const bool loads = name == "ld" || name == "atom";
    const std::string &address = statement.operands[loads ? 1 : 0];
    const std::size_t end = address.find_first_of("+]");
    MemoryAccess access{address.substr(1, end - 1),
                        address.at(end) == '+' ? std::stoll(address.substr(end + 1)) : 0};
    if (access.base != "%SP" && out.function.typeOf(access.base) != "b64")
        return std::nullopt;
    access.size = accessBytes(statement);
    access.loaded = out.function.registersWritten(statement);
    access.writes = name != "ld";
    access.isAtomic = isReadModifyWrite || statement.has("relaxed") || statement.has("acquire") ||
                      statement.has("release");
    if (access.writes && !access.isAtomic)
        access.stored = out.function.registersIn(statement.operands[1]);
    access.isExchange = statement.has("exch");
    return access;
}

void checkForPoison(CheckWriter &out, const MemoryAccess &access)
{
    if (access.loaded.empty() || access.isExchange || !mayLoadPoison(out, access))
        return;
    const bool inFrame = access.base == "%SP";
    // A value of under four bytes could equal the poison by chance.
    const int bytes = access.size / static_cast<int>(access.loaded.size());
    for (std::size_t lane = 0; lane < access.loaded.size() && bytes >= 4; ++lane) {
        const std::string &name = access.loaded[lane];
        // A struct in the frame is copied as integers, padding included. The copy keeps the
        // poison, so a later use of the copy is still caught.
        if (inFrame && !out.statement().type().starts_with('f') && isOnlyCopied(out, name))
            continue;
        // An atomic on unwritten memory is a fault even if its result is dropped.
        const std::size_t site = out.addSite(CheckSite::Kind::Poison, !access.isAtomic);
        out.site(site).size = bytes;
        widenBits(out, "%kwb_x0", name);
        out.put("cvt.u32.u64 %kwb_w, %kwb_x0");
        out.put("setp.eq.b32 %kwb_p, %kwb_w, {}", poisonWord);
        out.putIf("%kwb_p", [&] {
            out.put("add.u64 %kwb_x0, {}, {}", inFrame ? "%SP" : "%kwb_at", lane * bytes);
            out.put("call (%kwb_w), kwb_poison, ({}, %kwb_x0)", site);
            taintIfFaulty(out, site, name);
        });
    }
}

} // namespace kwb
