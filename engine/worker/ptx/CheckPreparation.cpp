// Prepares a kernel's PTX for the check pass, which inserts run-time checks for faults.

#include "common/model/Lists.h"
#include "common/platform/System.h"
#include "worker/ptx/CheckState.h"
#include "worker/ptx/Checks.h"
#include "worker/ptx/ParameterUses.h"

#include <regex>
#include <utility>

namespace kwb {
namespace {

/// Sets `userLine` and `isUserCode` of each statement from the latest .loc directive, and removes
/// those directives. `previous` carries the two values from each statement to the next.
void markUserCode(std::vector<PtxStatement> &statements, PtxStatement &previous, PtxModule &module,
                  const SourceFiles &sources)
{
    for (PtxStatement &statement : statements) {
        if (statement.isDirective(".loc") && statement.sourceLine != 0) {
            const SourceLocation line =
                sources.locationOf(module.files[statement.sourceFile], statement.sourceLine);
            previous.isUserCode = !line.file.empty();
            previous.userLine = previous.isUserCode ? line : previous.userLine;
        }
        markUserCode(statement.callSequence, previous, module, sources);
        statement.userLine = previous.userLine;
        statement.isUserCode = previous.isUserCode;
    }
    std::erase_if(statements, [](const PtxStatement &each) { return each.isDirective(".loc"); });
}

/// The name that a variable has in the source: "tile" for _ZZ4blurPfE4tile.
std::string sourceNameOf(const std::string &symbol)
{
    const std::string name = demangled(symbol).value_or(symbol);
    return name.substr(name.rfind(':') + 1);
}

} // namespace

void prepareForChecks(PtxModule &module, const SourceFiles &sources)
{
    for (std::string &directive : module.header)
        directive = directive.substr(0, directive.find(", debug"));
    std::erase_if(module.trailingDirectives, [](const std::string &directive) {
        return directive.starts_with(".file") || directive.starts_with(".section");
    });
    // A kernel's own register limit may be too low for the functions of CheckRuntime.cu.
    static const std::regex registerLimits(R"(\.(maxntid|minnctapersm|maxnreg)[\s\d,]*)");
    PtxNames sharedVariables;
    for (PtxFunction &function : module.functions) {
        function.attributes = std::regex_replace(function.attributes, registerLimits, "");
        // For sm_100 and later, the compiler declares its floating-point registers as plain bits.
        for (auto &[key, declaration] : function.registers)
            declaration.type = key == "%f<" ? "f32" : key == "%fd<" ? "f64" : declaration.type;
        std::vector<PtxStatement> &statements = function.statements;
        PtxStatement previous;
        markUserCode(statements, previous, module, sources);
        const auto first =
            std::ranges::find(statements, PtxStatement::Kind::Instruction, &PtxStatement::kind);
        function.isLibraryCode = first == statements.end() || !first->isUserCode;
        for (PtxStatement &statement : statements) {
            // Unlike bar, barrier does not hang when a warp's threads reach different barriers.
            if (statement.name() == "bar" && !statement.has("warp"))
                statement.opcode.replace(0, 3, "barrier");
            // Shared variables move to module level, so that code at the start of the kernel can
            // fill them with the value that marks unwritten memory.
            if (statement.isDirective(".shared"))
                sharedVariables.push_back(std::exchange(statement.text, ""));
        }
    }
    PtxNames &front = module.functions.at(0).precedingDirectives;
    front.insert(front.begin(), sharedVariables.begin(), sharedVariables.end());
}

void findRegions(CheckContext &context)
{
    for (const Parameter &parameter : context.request.signature.parameters) {
        context.regions.push_back(parameterSymbol(context.module.definition(context.request.kernel)
                                                      ->parameters.at(context.regions.size())));
        if (parameter.kind == ParameterKind::Buffer)
            context.pointerParameters.insert(context.regions.back());
    }
    bool &hasOtherMemory = context.checks.hasOtherMemory;
    for (const PtxStatement *each : context.module.statementsReachedFrom(context.request.kernel)) {
        hasOtherMemory = hasOtherMemory || each->callee == "malloc" || each->isIndirectCall ||
                         each->opcode.starts_with("cvta.param") || each->name() == "mapa";
        const auto used =
            context.module.variables.find(each->operands.size() == 2 ? each->operands[1] : "");
        if (used == context.module.variables.end() || used->second.space == "local" ||
            contains(context.regions, used->first))
            continue;
        // An address in an initial value may lead to a variable that the kernel never names.
        hasOtherMemory = hasOtherMemory || context.regions.size() >= maxRegions ||
                         !used->second.addresses.empty();
        if (context.regions.size() < maxRegions) {
            context.regions.push_back(used->first);
            context.checks.variables.push_back(
                {sourceNameOf(used->first), used->second.space, used->second.bytes});
        }
    }
}

void noteUncheckedAccess(CheckWriter &out)
{
    static const std::map<std::string_view, const char *> families = {
        {"ldmatrix", "matrix loads and stores"}, {"stmatrix", "matrix loads and stores"},
        {"wgmma", "matrix loads and stores"},    {"tcgen05", "matrix loads and stores"},
        {"mapa", "other blocks' shared memory"}, {"multimem", "multicast accesses"}};
    std::vector statements{&out.statement()};
    const std::string &callee = out.statement().callee;
    const bool isWhole = out.callsLibrary() && !out.context.copiedFunctions.contains(callee);
    if (isWhole)
        append(statements, out.context.module.statementsReachedFrom(callee));
    std::set<std::string> &unchecked = out.context.checks.uncheckedAccesses;
    for (const PtxStatement *each : statements) {
        const std::string_view name = each->name();
        if (const auto family = families.find(name); family != families.end())
            unchecked.insert(family->second);
        else if (name == "wmma" && !each->has("mma"))
            unchecked.insert(families.at("ldmatrix"));
        else if (each->has("async") && PtxAddress::of(*each))
            unchecked.insert(each->has("bulk") || isWhole ? "asynchronous copies"
                                                          : "the stores of asynchronous copies");
        else if (each->callee == "malloc")
            unchecked.insert("the device's heap");
        else if (out.context.request.isOptimised && (name == "suld" || name == "sust"))
            unchecked.insert("surfaces");
        else if (isLoadOrStore(*each) && (each->has("shared") || !each->guard.empty()))
            unchecked.insert("accesses in inline assembly");
    }
}

void removeUnusedFunctions(PtxModule &module, const std::string &kernel)
{
    std::set<std::string, std::less<>> used{kernel};
    const auto useNamesIn = [&](const PtxNames &texts) {
        for (const std::string &text : texts) {
            for (const std::string_view name : identifiersIn(text))
                used.emplace(name);
        }
    };
    useNamesIn(module.trailingDirectives);
    for (const PtxFunction &function : module.functions)
        useNamesIn(function.precedingDirectives);
    std::set<const PtxFunction *> visited;
    for (std::size_t known = 0; std::exchange(known, used.size()) != used.size();) {
        for (const PtxFunction &function : module.functions) {
            if (!used.contains(function.name) || !visited.insert(&function).second)
                continue;
            for (const PtxStatement &statement : function.statements) {
                used.insert(statement.callee);
                if (statement.name() == "mov" || statement.isDirective(".calltargets"))
                    useNamesIn(
                        {statement.operands.empty() ? statement.text : statement.operands.back()});
            }
        }
    }
    PtxNames directives;
    for (PtxFunction &function : std::exchange(module.functions, {})) {
        append(directives, function.precedingDirectives);
        if (!used.contains(function.name))
            continue;
        function.precedingDirectives = std::exchange(directives, {});
        module.functions.push_back(std::move(function));
    }
    append(directives, module.trailingDirectives);
    module.trailingDirectives = std::move(directives);
}

} // namespace kwb
