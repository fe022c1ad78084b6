// Each register has a shadow register that holds its taint: one bit for each fault that the value
// came from (see FaultLog). This file writes the code that keeps the shadows up to date, and that
// reports the use of a register that was never written.

#include "common/model/Lists.h"
#include "worker/ptx/Checks.h"

#include <span>

namespace kwb {
namespace {

/// The taint of a register that nothing has written. The check at the register's first use replaces
/// it by that check's own bit, so that the fault is reported at that line.
constexpr Taint undefinedTaint = Taint{1} << 31;

std::string shadowOf(const std::string &name)
{
    return "%kwb_taint_" + name.substr(name.starts_with('%') ? 1 : 0);
}

/// The value of an operand that decides the statement's result whatever the other operand is, if
/// there is one. Only the forms that programs use to discard a value are listed.
std::optional<int> decidingValue(const CheckWriter &out)
{
    const std::string &opcode = out.statement().opcode;
    if (opcode == "or.pred")
        return 1;
    const bool masks = opcode == "and.b32" || opcode == "and.b64" || opcode == "mul.lo.s32";
    return opcode == "and.pred" || (masks && out.context.checksShifts) ? std::optional(0)
                                                                       : std::nullopt;
}

/// Makes %kwb_t the taint of just one operand if that operand has the deciding value.
void keepDecidingTaint(CheckWriter &out, int deciding)
{
    const PtxStatement &statement = out.statement();
    for (const std::string &operand : std::span(statement.operands).subspan(1)) {
        if (out.function.typeOf(operand).empty())
            continue;
        if (statement.type() == "pred")
            out.put("{}.pred %kwb_p, {}", deciding == 1 ? "mov" : "not", operand);
        else
            out.put("setp.eq.b{} %kwb_p, {}, 0", 8 * bytesOfType(statement.type()), operand);
        out.put("@%kwb_p min.u32 %kwb_t, %kwb_t, {}", shadowOf(operand));
    }
}

/// A kernel that tests for NaN or infinity expects the fault, so the test's result gets no taint.
bool isNanOrInfinityTest(const CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    if (out.callsLibrary())
        return isFloatTest(demangledName(statement.callee));
    if (statement.name() != "setp" || !isFloatType(statement.type()))
        return statement.name() == "testp";
    const std::string &other = statement.operands.at(2);
    static constexpr std::array<std::string_view, 4> infinities = {
        "0f7F800000", "0fFF800000", "0d7FF0000000000000", "0dFFF0000000000000"};
    return statement.has("nan") || statement.has("num") || other == statement.operands[1] ||
           contains(infinities, other);
}

} // namespace

std::string taintOf(const CheckWriter &out, const std::string &operand)
{
    return out.function.typeOf(operand).empty() ? "0" : shadowOf(operand);
}

void mergeTaints(CheckWriter &out, const PtxNames &registers)
{
    out.put("mov.b32 %kwb_t, {}", registers.empty() ? "0" : shadowOf(registers[0]));
    for (std::size_t i = 1; i < registers.size(); ++i)
        out.put("or.b32 %kwb_t, %kwb_t, {}", shadowOf(registers[i]));
}

void declareShadows(CheckWriter &out,
                    const std::function<std::string(const std::string &)> &nameFor)
{
    RegisterSet shadows;
    for (const PtxStatement &statement : out.function.statements) {
        for (const PtxNames &some :
             {out.function.registersRead(statement), out.function.registersWritten(statement)}) {
            for (const std::string &name : some)
                shadows.insert(nameFor(name));
        }
    }
    shadows.erase("0");
    for (const std::string &shadow : shadows)
        out.put(".reg .b32 {0}; mov.b32 {0}, 0", shadow);
}

void putTaintPrologue(CheckWriter &out)
{
    if (out.context.request.isOptimised)
        return declareShadows(out, shadowOf);
    for (const auto &[numberedSet, declaration] : out.function.registers)
        out.put(".reg .b32 {}{}>", shadowOf(numberedSet), declaration.count);
    RegisterSet distinct;
    for (const PtxNames &names : out.undefinedReads)
        distinct.insert(names.begin(), names.end());
    for (const std::string &name : distinct) {
        const std::string_view type = out.function.typeOf(name);
        out.put("mov.b32 {}, {}", shadowOf(name), undefinedTaint);
        out.put("mov.{} {}, {}", type, name,
                type == "f32"   ? "0f7FC00000"
                : type == "f64" ? "0d7FF8000000000000"
                                : "0");
    }
}

void checkDefined(CheckWriter &out)
{
    for (const std::string &name :
         isCopy(out.statement()) ? PtxNames() : out.undefinedReads[out.index]) {
        out.put("setp.lt.s32 %kwb_p, {}, 0", shadowOf(name));
        out.putIf("%kwb_p", [&] {
            const std::size_t site = out.addSite(CheckSite::Kind::Undefined, true);
            if (out.statement().isUserCode)
                out.put("call (%kwb_w), kwb_fault, ({}, 0, 0)", site);
            out.put("mov.b32 {}, {}", shadowOf(name), out.site(site).taint);
        });
    }
}

void confirmTaints(CheckWriter &out, const std::optional<MemoryAccess> &access)
{
    const PtxNames inputs = out.function.registersRead(out.statement());
    if (inputs.empty())
        return;
    mergeTaints(out, inputs);
    const Taint withoutAccess = out.context.request.isOptimised ? 0 : ~warpTaints;
    const bool mayBeAccess = access && access->base != "%SP";
    if (!mayBeAccess)
        out.put("and.b32 %kwb_t, %kwb_t, {}", withoutAccess);
    out.put("setp.ne.b32 %kwb_p, %kwb_t, 0");
    out.putIf("%kwb_p", [&] {
        if (mayBeAccess) {
            out.put("isspacep.local %kwb_p, {}", access->base);
            out.put("@%kwb_p and.b32 %kwb_t, %kwb_t, {}", withoutAccess);
        }
        out.put("call kwb_confirm, (%kwb_t)");
    });
}

void propagateTaints(CheckWriter &out, bool dropsTaints)
{
    const PtxStatement &statement = out.statement();
    const PtxNames results = out.function.registersWritten(statement);
    if (results.empty())
        return;
    const auto taintAt = [&](std::size_t operand) {
        return taintOf(out, statement.operands.at(operand));
    };
    if (dropsTaints || isNanOrInfinityTest(out)) {
        mergeTaints(out, {});
    } else if (statement.name() == "selp") { // Only the selected value's taint is kept.
        out.put("selp.b32 %kwb_t, {}, {}, {}", taintAt(1), taintAt(2), statement.operands.at(3));
        out.put("or.b32 %kwb_t, %kwb_t, {}", taintAt(3));
    } else {
        mergeTaints(out, out.function.registersRead(statement));
        if (const std::optional<int> deciding = decidingValue(out))
            keepDecidingTaint(out, *deciding);
    }
    for (const std::string &name : results)
        out.put("mov.b32 {}, %kwb_t", shadowOf(name));
}

void taintIfFaulty(CheckWriter &out, std::size_t site, const std::string &name)
{
    if (out.function.typeOf(name).empty())
        return;
    out.put("mul.lo.u32 %kwb_w, %kwb_w, {}", out.site(site).taint);
    out.put("or.b32 {0}, {0}, %kwb_w", shadowOf(name));
}

} // namespace kwb
