// Checks inside library functions, such as the operators of __half, __ldcs() or CUB. A debug build
// does not inline them, and their lines mean nothing to the user. Each function that accesses
// memory through a pointer, or computes a half, gets a copy with checks. The copy takes a further
// parameter, the number of the first of a block of sites. Each line of the user's that calls a copy
// has its own block, so a fault is reported at that line.

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/ptx/FloatOperations.h"
#include "worker/ptx/ParameterUses.h"

#include <ranges>
#include <utility>

namespace kwb {
namespace {

/// Beyond this many sites, the records would take too long to read after each chunk.
constexpr std::size_t maxLibrarySites = 100'000;

std::string copyName(const std::string &function)
{
    return "kwb_checked_" + function;
}

bool accessesThroughPointer(const PtxFunction &function, const PtxModule &module)
{
    std::optional<AddressOrigins> origins;
    return std::ranges::any_of(function.statements, [&](const PtxStatement &each) {
        const auto address = isLoadOrStore(each) ? PtxAddress::of(each) : std::nullopt;
        if (!address || address->base == "%SP" || each.has("local") || each.has("const") ||
            function.typeOf(address->base).empty())
            return isAccessIntrinsic(each.callee) ||
                   (each.name() == "cp" && each.operands.size() > 2);
        if (!origins)
            origins = addressOrigins(function, module, {});
        return !origins->contains(address->base);
    });
}

/// Whether the statement is part of a protocol that the rules for races do not model step by step,
/// or leads to memory that the driver provides. A call that reaches one is treated as a whole.
bool preventsCopy(const PtxStatement &statement)
{
    const std::string operands = joined(statement.operands, ",");
    return statement.name() == "mbarrier" ||
           synchronisationByInstruction(statement) == CheckSite::Kind::Signal ||
           operands.find("%envreg") != std::string::npos ||
           operands.find("%reserved_smem") != std::string::npos;
}

/// Adds to `names` each of the functions that calls one of them, until there are no more.
void addCallers(std::set<std::string> &names, const std::vector<const PtxFunction *> &functions)
{
    const auto callsOne = [&](const PtxStatement &each) { return names.contains(each.callee); };
    for (bool changed = true; std::exchange(changed, false);) {
        for (const PtxFunction *function : functions) {
            if (!names.contains(function->name) &&
                std::ranges::any_of(function->statements, callsOne))
                changed = names.insert(function->name).second;
        }
    }
}

/// The library functions that the user's code reaches, other than through an intrinsic.
std::vector<const PtxFunction *> libraryFunctionsOf(const PtxModule &module,
                                                    const std::string &kernel)
{
    const std::vector<const PtxFunction *> reached = module.reachableFrom(kernel);
    std::set<std::string> called;
    for (std::size_t known = 1; std::exchange(known, called.size()) != called.size();) {
        for (const PtxFunction *function : reached) {
            if (function->isLibraryCode && !function->isKernel && !called.contains(function->name))
                continue;
            for (const PtxStatement &each : function->statements)
                called.insert(isAccessIntrinsic(each.callee) ? "" : each.callee);
        }
    }
    return filtered(reached, [&](const PtxFunction *each) {
        return each->isLibraryCode && called.contains(each->name);
    });
}

/// Whether a call converts literals, as in __half(-1e9f), whose infinity is intended.
bool takesOnlyConstants(const CheckWriter &out)
{
    const PtxNames arguments = out.statement().callArguments();
    const auto isLiteral = [&](const std::string &argument) {
        const std::string &value =
            out.constants.contains(argument) ? out.constants.at(argument) : argument;
        return value.starts_with("0f") || value.starts_with("0d");
    };
    return std::ranges::any_of(arguments, isLiteral) &&
           std::ranges::all_of(arguments, [&](auto &each) {
               return isLiteral(each) ||
                      (out.origins.contains(each) && out.origins.at(each).frameBytes > 0);
           });
}

/// The first site of the calling line's block, or nothing if there are too many sites.
std::optional<std::size_t> sitesOfCaller(CheckContext &context, const SourceLocation &line)
{
    std::vector<CheckSite> &sites = context.checks.sites;
    if (const auto known = context.sitesOfCallers.find(line); known != context.sitesOfCallers.end())
        return known->second;
    if (sites.size() + context.librarySites > maxLibrarySites)
        return std::nullopt;
    const std::size_t first = context.sitesOfCallers.empty() ? 0 : sites.size();
    sites.resize(std::max(sites.size(), first + context.librarySites));
    for (std::size_t i = 0; i < context.librarySites; ++i) {
        sites[first + i] = sites[i];
        sites[first + i].place = line;
    }
    return context.sitesOfCallers[line] = first;
}

} // namespace

std::vector<PtxFunction> checkedLibraryCopies(CheckContext &context)
{
    if (context.request.isOptimised)
        return {};
    const PtxModule &module = context.module;
    const std::vector<const PtxFunction *> library =
        libraryFunctionsOf(module, context.request.kernel);
    std::set<std::string> &copied = context.copiedFunctions;
    std::set<std::string> whole;
    for (const PtxFunction *function : library) {
        if (std::ranges::any_of(
                std::views::iota(std::size_t{0}, function->statements.size()),
                [&](std::size_t index) { return givesShortFloat(*function, index); }) ||
            accessesThroughPointer(*function, module))
            copied.insert(function->name);
        if (std::ranges::any_of(function->statements, preventsCopy))
            whole.insert(function->name);
    }
    addCallers(copied, library);
    addCallers(whole, library);
    if (std::erase_if(copied, [&](const std::string &name) { return whole.contains(name); }) > 0)
        context.checks.uncheckedAccesses.insert("accesses in library functions that synchronise");

    std::vector<PtxFunction> copies;
    for (const PtxFunction *function : library) {
        if (!copied.contains(function->name))
            continue;
        PtxFunction &copy = copies.emplace_back(withChecks(context, *function, 0, true));
        copy.precedingDirectives.clear();
        copy.prefix.erase(0, copy.prefix.find(".func"));
        copy.name = copyName(copy.name);
        copy.parameters.emplace_back(".param .b32 kwb_sites");
    }
    context.librarySites = context.checks.sites.size();
    return copies;
}

std::optional<PtxStatement> callOfLibraryCopy(CheckWriter &out)
{
    PtxStatement statement = out.statement();
    if (!out.context.copiedFunctions.contains(statement.callee))
        return std::nullopt;
    std::string sites = "%kwb_caller";
    if (!out.isLibraryCopy) {
        if (takesOnlyConstants(out))
            return std::nullopt;
        const std::optional<std::size_t> first = sitesOfCaller(out.context, statement.userLine);
        if (!first)
            throw PassDeclined("The kernel calls too many library functions for the checks.");
        sites = std::to_string(*first);
    }
    PtxStatement &call =
        statement.callSequence.empty()
            ? statement
            : *std::ranges::find(statement.callSequence, "call", &PtxStatement::name);
    if (call.operands.back() == call.callee)
        call.operands.emplace_back("()");
    std::string &arguments = call.operands.back();
    arguments.insert(arguments.size() - 1, (arguments.size() > 2 ? "," : "") + sites);
    const std::string copy = copyName(call.callee);
    *std::ranges::find(call.operands, call.callee) = copy;
    statement.callee = call.callee = copy;
    return statement;
}

} // namespace kwb
