// Checks for a shift by a negative count, or by the type's width or more. C++ leaves that
// undefined. The GPU shifts all bits out, unless the compiler has folded the shift into something
// else.

#include "worker/ptx/Checks.h"

#include <algorithm>

namespace kwb {
namespace {

constexpr int maxShiftDepth = 6;

bool isCombination(const PtxStatement &statement)
{
    return statement.name() == "or" || statement.name() == "xor" || statement.name() == "mov";
}

bool containsShift(const ValueGraph &values, const std::string &name, std::string_view direction,
                   int depth)
{
    const PtxStatement *definition = values.definitionOf(name);
    if (!definition || depth == maxShiftDepth)
        return false;
    return definition->name() == direction ||
           (isCombination(*definition) &&
            std::ranges::any_of(values.function().registersRead(*definition), [&](auto &each) {
                return containsShift(values, each, direction, depth + 1);
            }));
}

/// Whether the value is combined with a shift in `direction`, as in a rotation or a funnel shift.
bool isCombinedWithShift(const ValueGraph &values, const std::string &name,
                         std::string_view direction, int depth)
{
    return depth < maxShiftDepth &&
           std::ranges::any_of(values.readersOf(name), [&](const PtxStatement *reader) {
               return isCombination(*reader) &&
                      (containsShift(values, reader->operands[0], direction, 0) ||
                       isCombinedWithShift(values, reader->operands[0], direction, depth + 1));
           });
}

/// See CheckSite::widenedFrom. A mask such as (1u << 32) - 1 comes out right on a GPU.
int lowestCountWidenedTooLate(const ValueGraph &values, const std::string &name, int depth)
{
    const ValueGraph::Statements &readers = values.readersOf(name);
    if (readers.size() != 1 || depth == maxShiftDepth)
        return 64;
    const PtxStatement &reader = *readers[0];
    if (reader.opcode == "cvt.u64.u32" || reader.opcode == "cvt.s64.s32")
        return depth == 0 ? 32 : 33;
    const bool formsMask =
        reader.name() == "not" || reader.name() == "add" || reader.name() == "sub";
    return formsMask && values.function().registersRead(reader).size() == 1
               ? lowestCountWidenedTooLate(values, reader.operands[0], depth + 1)
               : 64;
}

} // namespace

void checkShift(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    const PtxNames &operands = statement.operands;
    const int width = 8 * bytesOfType(statement.type());
    if (width < 32 || operands.size() != 3)
        return;
    const bool isLeft = statement.name() == "shl";
    // A rotation by 0 shifts by the whole width, which gives the right result on a GPU.
    const int highest =
        width - (isCombinedWithShift(out.values, operands[0], isLeft ? "shr" : "shl", 0) ? 0 : 1);
    const std::string &count =
        out.constants.contains(operands[2]) ? out.constants.at(operands[2]) : operands[2];
    const bool isFixed = out.function.typeOf(count).empty();
    // PTX defines every count, so inline assembly may rely on that.
    if ((isFixed && std::strtoull(count.c_str(), nullptr, 0) <= static_cast<U64>(highest)) ||
        out.context.sources.codeAt(statement.userLine).find("asm") != std::string::npos)
        return;

    out.context.checksShifts = true;
    const std::size_t site = out.addSite(CheckSite::Kind::Shift, true);
    const bool isSigned = statement.type()[0] == 's';
    out.site(site).operation = {isLeft ? "<<" : ">>", OperationKind::Sum, 2,
                                isSigned ? Scalar::Long : Scalar::ULong};
    out.site(site).size = width / 8;
    if (isLeft && width == 32)
        out.site(site).widenedFrom = lowestCountWidenedTooLate(out.values, operands[0], 0);
    out.put("mov.b32 %kwb_t, {}", operands[2]);
    out.put("setp.gt.u32 %kwb_p, %kwb_t, {}", highest);
    out.putIf("%kwb_p", [&] {
        if (width == 64)
            out.put("mov.b64 %kwb_x0, {}", operands[1]);
        else
            out.put("mov.b32 %kwb_w, {1}; cvt.{0}64.{0}32 %kwb_x0, %kwb_w", isSigned ? 's' : 'u',
                    operands[1]);
        // Shifting zero is harmless: loops often run until no bits are left.
        out.put("setp.ne.b64 %kwb_p, %kwb_x0, 0");
        out.putIf("%kwb_p", [&] {
            out.put("cvt.s64.s32 %kwb_x1, %kwb_t");
            out.put("call (%kwb_w), kwb_fault, ({}, %kwb_x0, %kwb_x1)", site);
            taintIfFaulty(out, site, operands[0]);
        });
    });
}

} // namespace kwb
