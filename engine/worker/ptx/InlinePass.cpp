#include "worker/ptx/InlinePass.h"

#include "common/model/Lists.h"
#include "worker/ptx/ParameterUses.h"
#include "worker/ptx/ValueAnalyses.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

/// These limits, in statements, keep the assembler's time within about twice that without inlining.
constexpr std::size_t largestInlinedFunction = 600;
constexpr std::size_t mostAddedToFunction = 6000;

/// The declarations of a function's result, if it has one, and then of its parameters.
PtxNames declarationsOf(const PtxFunction &function)
{
    PtxNames declarations;
    if (const std::size_t open = function.prefix.find('('); open != std::string::npos)
        declarations.push_back(
            function.prefix.substr(open + 1, function.prefix.rfind(')') - open - 1));
    append(declarations, function.parameters);
    return declarations;
}

/// Whether the function does nothing with its parameters but load and store them.
bool canBeInlined(const PtxFunction &function)
{
    const PtxNames declarations = declarationsOf(function);
    const PtxNames names = mapped(declarations, parameterSymbol);
    return function.statements.size() <= largestInlinedFunction &&
           std::ranges::all_of(declarations,
                               [](auto &each) { return each.starts_with(".param"); }) &&
           std::ranges::none_of(function.statements, [&](const PtxStatement &each) {
               return each.name() == "alloca" || each.isDirective(".branchtargets") ||
                      (each.has("param") && !each.guard.empty()) ||
                      (!each.operands.empty() && contains(names, each.operands.back()));
           });
}

/// One call and its callee. Each number in a parameter or in the result gets a register.
class InlinedCall
{
public:
    InlinedCall(const PtxFunction &caller, const PtxStatement &statement, const PtxFunction &callee)
    {
        const PtxNames declarations = declarationsOf(callee);
        const std::vector parts =
            statement.callSequence.empty() ? std::vector{statement} : statement.callSequence;
        PtxNames values;
        for (const std::string &list :
             std::ranges::find(parts, "call", &PtxStatement::name)->operands) {
            if (list.starts_with('(') && list.size() > 2)
                append(values, lanesOf(list));
        }
        // A call may also pass a register or a literal, in place of a .param variable.
        const auto passDirectly = [&](std::size_t first, std::size_t end, bool loads) {
            for (std::size_t i = first; i < end; ++i) {
                const std::string &declared = declarations.at(i);
                if (!caller.typeOf(values.at(i)).empty() || values[i].starts_with('%') ||
                    values[i].find_first_of("-0123456789") == 0)
                    transfer({i, 0}, declared.substr(declared.rfind('.') + 1, 3), values[i], 0,
                             loads);
            }
        };
        const std::size_t results = declarations.size() - callee.parameters.size();
        for (const PtxStatement &part : parts) {
            if (part.name() != "call") {
                if (!part.isDirective(".param"))
                    add(part, caller, values);
                continue;
            }
            passDirectly(results, declarations.size(), false);
            addBody(callee, mapped(declarations, parameterSymbol));
            passDirectly(0, results, true);
        }
    }

    /// Whether each load takes a number that a store has given as a whole.
    bool isPossible() const
    {
        return m_storesAgree && std::ranges::all_of(m_loads, [this](const auto &load) {
                   const auto stored = m_storedBytes.find(load.first);
                   return stored != m_storedBytes.end() &&
                          (stored->second == load.second ||
                           (load.second < stored->second && stored->second <= 4));
               });
    }

    void appendTo(PtxFunction &caller) const
    {
        caller.statements.push_back({PtxStatement::Kind::OpenScope, "{"});
        for (const auto &[place, bytes] : m_storedBytes)
            appendPtx(caller,
                      fmt::format(".reg .b{} {};", 8 * std::max(bytes, 4), registerFor(place)));
        append(caller.statements, m_code.statements);
        caller.statements.push_back({PtxStatement::Kind::CloseScope, "}"});
    }

private:
    /// The index of a declaration, and an offset in what it declares.
    using Place = std::pair<std::size_t, int>;

    static std::string registerFor(const Place &place)
    {
        return fmt::format("%kwb_passed{}_{}_", place.first, place.second);
    }

    /// `valueBytes` is the size of the register `value`, or 0 if that is the size of the type.
    void transfer(const Place &place, std::string_view type, const std::string &value,
                  int valueBytes, bool loads)
    {
        const int bytes = bytesOfType(type);
        const std::string held = registerFor(place);
        if (loads)
            m_loads.emplace_back(place, bytes);
        else
            m_storesAgree &= m_storedBytes.try_emplace(place, bytes).first->second == bytes;
        const std::string &to = loads ? value : held;
        const std::string &from = loads ? held : value;
        if (bytes >= 4 && (valueBytes == 0 || valueBytes == bytes))
            return appendPtx(m_code, fmt::format("mov.b{} {}, {};", 8 * bytes, to, from));
        appendPtx(m_code,
                  fmt::format("cvt.{0}{1}.{0}{2} {3}, {4};", type[0] == 's' ? 's' : 'u',
                              8 * (loads ? std::max(valueBytes, bytes) : std::max(bytes, 4)),
                              8 * bytes, to, from));
    }

    /// Adds a statement of `function`, in which `names` stand for the declarations.
    void add(const PtxStatement &statement, const PtxFunction &function, const PtxNames &names)
    {
        const auto address = statement.has("param") ? PtxAddress::of(statement) : std::nullopt;
        const auto name = address ? std::ranges::find(names, address->base) : names.end();
        if (name == names.end())
            return m_code.statements.push_back(statement);
        const bool loads = statement.name() == "ld";
        Place place{name - names.begin(), std::stoi(address->offset)};
        for (const std::string &lane : lanesOf(statement.operands.at(loads ? 0 : 1))) {
            if (lane != "_")
                transfer(place, statement.type(), lane, bytesOfType(function.typeOf(lane)), loads);
            place.second += bytesOfType(statement.type());
        }
    }

    void addBody(const PtxFunction &callee, const PtxNames &names)
    {
        m_code.statements.push_back({PtxStatement::Kind::OpenScope, "{"});
        for (const PtxStatement &each : callee.statements) {
            if (each.name() == "ret")
                m_code.statements.push_back(
                    {.guard = each.guard, .opcode = "bra", .operands = {"$kwb_return"}});
            else
                add(each, callee, names);
        }
        appendPtx(m_code, "$kwb_return: }");
    }

    PtxFunction m_code;
    std::map<Place, int> m_storedBytes;
    std::vector<std::pair<Place, int>> m_loads;
    bool m_storesAgree = true;
};

/// An inlined body may name functions and variables that were declared after its caller.
void declareAllFirst(PtxModule &module)
{
    std::vector<PtxFunction> declarations;
    std::vector<PtxFunction> definitions;
    for (PtxFunction &function : module.functions) {
        if (function.hasBody) {
            definitions.push_back(function);
            definitions.back().precedingDirectives.clear();
        }
        if (function.isKernel) // Only its definition may have directives such as .reqntid.
            function.attributes.clear();
        function.hasBody = false;
        function.statements.clear();
        declarations.push_back(std::move(function));
    }
    append(declarations, definitions);
    module.functions = std::move(declarations);
}

} // namespace

void runInlinePass(PtxModule &module, const std::function<bool(const PtxFunction &)> &mayInline)
{
    std::map<std::string, PtxFunction *> unvisited;
    for (PtxFunction &function : module.functions) {
        if (function.hasBody)
            unvisited[function.name] = &function;
    }
    // Callees are finished first. One that is still being worked on is recursive, and stays a call.
    std::map<std::string, const PtxFunction *> ready;
    const std::function<void(const std::string &)> visit = [&](const std::string &name) {
        const auto node = unvisited.extract(name);
        if (!node)
            return;
        PtxFunction &function = *node.mapped();
        std::size_t added = 0;
        for (const PtxStatement &statement : std::exchange(function.statements, {})) {
            visit(statement.callee);
            const auto callee =
                statement.guard.empty() ? ready.find(statement.callee) : ready.end();
            std::optional<InlinedCall> call;
            if (callee != ready.end() && added < mostAddedToFunction)
                call.emplace(function, statement, *callee->second);
            if (call && call->isPossible()) {
                added += callee->second->statements.size();
                call->appendTo(function);
            } else {
                function.statements.push_back(statement);
            }
        }
        if (!function.isKernel && mayInline(function) && canBeInlined(function))
            ready[name] = &function;
    };
    while (!unvisited.empty())
        visit(std::string(unvisited.begin()->first));

    declareAllFirst(module);
}

} // namespace kwb
