// Gives optimised PTX the shape of a debug build, as far as the checks rely on that shape: only
// branches are predicated, and every access has a generic or a global address in a 64-bit register.

#include "common/model/Lists.h"
#include "worker/ptx/Checks.h"
#include "worker/ptx/ParameterUses.h"

#include <regex>
#include <utility>

namespace kwb {
namespace {

/// Makes an access use the address in %kwb_generic<number>, and returns the code that computes it.
/// Each access has its own register, so that the register has a known origin.
std::string withGenericAddress(const PtxFunction &function, PtxStatement &statement,
                               std::size_t number)
{
    const auto address = PtxAddress::of(statement);
    if (!isLoadOrStore(statement) || !address || statement.has("const") || statement.has("async") ||
        statement.opcode.find("::cluster") != std::string::npos || address->base == "%SP")
        return "";
    const std::string space = statement.has("shared")  ? "shared"
                              : statement.has("local") ? "local"
                                                       : "";
    const int baseBytes = bytesOfType(function.typeOf(address->base));
    const bool isDecimal = address->offset.find_first_not_of("-0123456789") == std::string::npos;
    if (space.empty() && (baseBytes != 8 || isDecimal)) {
        *std::ranges::find(statement.operands, '[', [](auto &each) { return each[0]; }) =
            fmt::format("[{}+{}]", address->base, address->offset);
        return "";
    }
    // The base of a 32-bit address may be negative, and the offset may make up for that.
    std::string code =
        baseBytes == 4
            ? fmt::format(
                  "add.s32 %kwb_short{2}, {0}, {1}; cvt.u64.u32 %kwb_generic{2}, %kwb_short{2};",
                  address->base, address->offset, number)
            : fmt::format(
                  "mov.u64 %kwb_generic{2}, {0}; add.s64 %kwb_generic{2}, %kwb_generic{2}, {1};",
                  address->base, address->offset, number);
    if (!space.empty())
        code += fmt::format("cvta.{0}.u64 %kwb_generic{1}, %kwb_generic{1};", space, number);
    static const std::regex spaces(R"(\.(shared(::cta)?|local))");
    statement.opcode = std::regex_replace(statement.opcode, spaces, "");
    *std::ranges::find(statement.operands, '[', [](auto &each) { return each[0]; }) =
        fmt::format("[%kwb_generic{}]", number);
    return code;
}

/// Inline assembly may give one name to registers of different sizes, in different scopes. Such a
/// register is treated like a literal, whose size follows from the instruction.
void forgetAmbiguousRegisters(PtxFunction &function)
{
    for (const PtxStatement &statement : function.statements) {
        PtxFunction scope;
        appendPtx(scope, statement.isDirective(".reg") ? statement.text : "");
        for (const auto &[key, declared] : scope.registers) {
            const auto known = function.registers.find(key);
            if (known != function.registers.end() &&
                bytesOfType(known->second.type) != bytesOfType(declared.type))
                function.registers.erase(known);
        }
    }
}

} // namespace

void reshapeOptimised(PtxFunction &function)
{
    forgetAmbiguousRegisters(function);
    const std::vector<PtxStatement> old = std::exchange(function.statements, {});
    appendPtx(function, fmt::format(".reg .b64 %kwb_generic<{0}>; .reg .b32 %kwb_short<{0}>;",
                                    old.size() + 1));
    for (auto &[key, declaration] : function.registers) {
        if (declaration.type == "u64" || declaration.type == "s64")
            declaration.type = "b64";
    }
    int labels = 0;
    std::size_t addresses = 0;
    for (PtxStatement statement : old) {
        const auto put = [&](const std::string &code) {
            const std::size_t first = function.statements.size();
            appendPtx(function, code);
            for (std::size_t i = first; i < function.statements.size(); ++i) {
                function.statements[i].userLine = statement.userLine;
                function.statements[i].isUserCode = statement.isUserCode;
            }
        };
        // The checks need more registers than a kernel may give away.
        if (statement.name() == "setmaxnreg")
            continue;
        const std::string guard = statement.isBranch() ? "" : std::exchange(statement.guard, "");
        if (!guard.empty())
            put(fmt::format("@{} bra $kwb_unless{};",
                            guard[0] == '!' ? guard.substr(1) : '!' + guard, ++labels));
        put(withGenericAddress(function, statement, addresses++));
        function.statements.push_back(statement);
        if (!guard.empty())
            put(fmt::format("$kwb_unless{}:", labels));
    }
}

AddressOrigins optimisedAddressOrigins(const PtxFunction &function, const CheckContext &context)
{
    AddressOrigins origins = addressOrigins(function, context.module, context.pointerParameters);
    // The compiler lets private arrays share space, so only the bounds of the whole frame are
    // known.
    for (auto &[name, origin] : origins) {
        const auto variable = context.module.variables.find(origin.symbol);
        if (origin.symbol.empty() ||
            (variable != context.module.variables.end() && variable->second.space == "local"))
            origin = {"", 0, frameBytes(function, context.module)};
    }
    // A compiler may reach one buffer by adding a difference of addresses to another's address.
    const bool subtractsAddresses = std::ranges::any_of(function.statements, [&](auto &each) {
        return (each.name() == "sub" || each.name() == "neg" || each.name() == "not") &&
               !each.operands.empty() && origins.contains(each.operands.back());
    });
    return subtractsAddresses ? AddressOrigins() : origins;
}

} // namespace kwb
