// Turns a kernel, and the functions in which it may pause, into one FlatKernel.

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/pause/FlatKernel.h"
#include "worker/pause/PauseRules.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

using StatementSpan = std::span<const PtxStatement>;

/// The names that one pair of braces declares.
struct NameScope {
    const NameScope *outer = nullptr;
    int number = 0;       ///< makes the names of its registers unique
    PtxFunction declared; ///< has only registers
    std::map<std::string, int> vectorWidths;
    std::map<std::string, std::int64_t, std::less<>> localOffsets;
    std::map<std::string, std::size_t, std::less<>> labels;
    std::map<std::string, std::string, std::less<>> branchTables;
};

/// The index of the brace that closes the one at `open`.
std::size_t closingBrace(StatementSpan statements, std::size_t open)
{
    int depth = 0;
    for (std::size_t i = open; i < statements.size(); ++i) {
        depth += static_cast<int>(statements[i].kind == PtxStatement::Kind::OpenScope) -
                 static_cast<int>(statements[i].kind == PtxStatement::Kind::CloseScope);
        if (depth == 0)
            return i;
    }
    throw PassDeclined("has a brace that is not closed");
}

template <class Map>
const typename Map::mapped_type *lookUp(const NameScope &innermost, Map NameScope::*map,
                                        std::string_view name)
{
    for (const NameScope *scope = &innermost; scope; scope = scope->outer) {
        if (const auto found = (scope->*map).find(name); found != (scope->*map).end())
            return &found->second;
    }
    return nullptr;
}

std::size_t blockOfLabel(const NameScope &scope, std::string_view name)
{
    if (const std::size_t *block = lookUp(scope, &NameScope::labels, name))
        return *block;
    throw PassDeclined(fmt::format("branches to an unknown label, '{}'", name));
}

class Flattener
{
public:
    Flattener(const PtxModule &module, const PtxFunction &kernel) : m_module(module)
    {
        m_flat.add({});
        startBlock(m_flat.add({}));
        addFunction(kernel, {});
    }

    FlatKernel take() { return std::move(m_flat); }

private:
    static constexpr std::size_t maxStatements = 200'000;

    /// A function whose body is being added, and the block to which it returns.
    struct Frame {
        const PtxFunction *function;
        std::size_t end;
    };

    /// Lets the current block fall through to `block`, unless it has ended, and continues there.
    void startBlock(std::size_t block)
    {
        if (!std::exchange(m_hasEnded, false))
            m_flat.blocks[m_current].targets.push_back(block);
        m_flat.blocks[block].place = ++m_places;
        m_current = block;
    }

    void branchTo(std::size_t target, const std::string &guard)
    {
        m_flat.blocks[m_current].targets = {target};
        m_flat.blocks[m_current].operand = guard;
        m_hasEnded = guard.empty();
        startBlock(m_flat.add({}));
    }

    void addFunction(const PtxFunction &function, const NameScope &parameters)
    {
        m_frames.push_back({&function, m_flat.add({})});
        addScope(function.statements, parameters, false);
        startBlock(m_frames.back().end);
        m_frames.pop_back();
    }

    void declareLabels(StatementSpan statements, NameScope &scope)
    {
        for (std::size_t i = 0; i < statements.size(); ++i) {
            if (statements[i].kind == PtxStatement::Kind::OpenScope)
                i = closingBrace(statements, i);
            else if (statements[i].kind != PtxStatement::Kind::Label)
                continue;
            else if (i + 1 < statements.size() && statements[i + 1].isDirective(".branchtargets"))
                scope.branchTables[statements[i].text] = statements[i + 1].text;
            else
                scope.labels[statements[i].text] = m_flat.add({});
        }
    }

    /// `isCall` is set for the scope around a call that is inlined.
    void addScope(StatementSpan statements, const NameScope &outer, bool isCall)
    {
        NameScope scope{&outer, ++m_scopes};
        const std::int64_t localTop = m_localTop;
        declareLabels(statements, scope);
        for (std::size_t i = 0; i < statements.size(); ++i) {
            const PtxStatement &statement = statements[i];
            if (++m_statements > maxStatements)
                throw PassDeclined("is too large once the functions with loops are inlined");
            if (statement.kind == PtxStatement::Kind::OpenScope) {
                const std::size_t open = std::exchange(i, closingBrace(statements, i));
                addScope(statements.subspan(open + 1, i - open - 1), scope, false);
            } else if (statement.kind == PtxStatement::Kind::Label) {
                if (scope.labels.contains(statement.text))
                    startBlock(scope.labels[statement.text]);
            } else if (statement.kind == PtxStatement::Kind::Directive) {
                addDirective(statement, scope, isCall);
            } else if (isCall && statement.name() == "call") {
                inlineCall(statement, scope);
            } else {
                addInstruction(statement, scope);
            }
        }
        m_localTop = localTop;
    }

    void addDirective(const PtxStatement &directive, NameScope &scope, bool isCall)
    {
        const std::string &text = directive.text;
        if (directive.isDirective(".reg")) {
            PtxFunction one;
            appendPtx(one, text);
            const int width = text.find(".v4") != text.npos ? 4 : 2;
            for (const auto &[key, declared] : one.registers) {
                scope.declared.registers[key] = declared;
                scope.vectorWidths[key] = declared.survivesWrites ? width : 0;
            }
        } else if (directive.isDirective(".local") || (isCall && directive.isDirective(".param"))) {
            const PtxDeclaration variable = PtxDeclaration::parse(text);
            const std::int64_t alignment = std::max<std::int64_t>(variable.alignment, 16);
            m_localTop = ceilDiv(m_localTop, alignment) * alignment;
            scope.localOffsets[variable.name] = m_localTop;
            m_localTop += variable.bytes;
            m_flat.localBytes = std::max(m_flat.localBytes, m_localTop);
            m_flat.localAlignment = std::max(m_flat.localAlignment, alignment);
        } else if (directive.isDirective(".shared")) {
            m_flat.sharedDeclarations.push_back(text);
        } else if (directive.isDirective(".loc") || directive.isDirective(".pragma")) {
            m_flat.blocks[m_current].code.push_back(directive);
        } else if (!directive.isDirective(".branchtargets")) {
            throw PassDeclined(fmt::format("has a directive that cannot be moved ({})", text));
        }
    }

    /// The flat form of the name that starts `rest`. Takes the name, and a vector's element.
    std::string takeRenamed(std::string_view &rest, std::size_t length, const NameScope &innermost)
    {
        std::string name(rest.substr(0, length));
        rest.remove_prefix(length);
        const NameScope *scope = &innermost;
        for (; scope && scope->declared.typeOf(name).empty(); scope = scope->outer) {
            if (const auto local = scope->localOffsets.find(name);
                local != scope->localOffsets.end())
                return fmt::format("{}+{}", pauseLocalArray, local->second);
        }
        if (!scope)
            return name;
        const auto declare = [&](const std::string &suffix) {
            std::string flat = fmt::format("%k{}{}{}", scope->number, name[0] == '%' ? "_" : "$",
                                           name.substr(name[0] == '%' ? 1 : 0)) +
                               suffix;
            m_flat.function.registers[flat] = {std::string(scope->declared.typeOf(name))};
            return flat;
        };
        const int width = scope->vectorWidths.at(scope->declared.declarationKey(name));
        if (width == 0)
            return declare("");
        if (rest.size() >= 2 && rest[0] == '.') {
            const std::size_t element = std::string_view("xyzwrgba").find(rest[1]) % 4;
            rest.remove_prefix(2);
            return declare(fmt::format("${}", element));
        }
        PtxNames elements;
        for (int element = 0; element < width; ++element)
            elements.push_back(declare(fmt::format("${}", element)));
        return '{' + joined(elements, ",") + '}';
    }

    std::string renamed(std::string_view rest, const NameScope &scope)
    {
        std::string result;
        while (!rest.empty()) {
            const auto length = static_cast<std::size_t>(
                std::ranges::find_if_not(rest, isPtxIdentifierCharacter) - rest.begin());
            if (length > 0 && !result.ends_with('.')) {
                result += takeRenamed(rest, length, scope);
            } else {
                result += rest.substr(0, std::max<std::size_t>(length, 1));
                rest.remove_prefix(std::max<std::size_t>(length, 1));
            }
        }
        return result;
    }

    PtxStatement renamed(PtxStatement statement, const NameScope &scope)
    {
        statement.guard = renamed(statement.guard, scope);
        for (std::string &operand : statement.operands)
            operand = renamed(operand, scope);
        return statement;
    }

    /// The parameters of an inlined function are in local memory.
    void moveParameterAccess(PtxStatement &statement) const
    {
        if ((statement.name() != "ld" && statement.name() != "st") || !statement.has("param") ||
            (m_frames.size() == 1 &&
             joined(statement.operands, ",").find(pauseLocalArray) == std::string::npos))
            return;
        const std::size_t at = statement.opcode.find(".param");
        statement.opcode.replace(at, statement.opcode.find('.', at + 1) - at, ".local");
    }

    void addTableBranch(const PtxStatement &branch, const NameScope &scope)
    {
        const std::string *table = lookUp(scope, &NameScope::branchTables, branch.operands.back());
        if (!table)
            throw PassDeclined("branches through an unknown table");
        FlatBlock &block = m_flat.blocks[m_current];
        for (const std::string_view label : identifiersIn(*table))
            block.targets.push_back(blockOfLabel(scope, label));
        block.operand = branch.operands[0];
        block.isTable = true;
        m_hasEnded = true;
        startBlock(m_flat.add({}));
    }

    void addInstruction(const PtxStatement &original, const NameScope &scope)
    {
        if (!original.callSequence.empty())
            return addCall(original, scope);
        PtxStatement statement = renamed(original, scope);
        if (statement.name() == "call" || (statement.isBranch() && statement.operands.empty()))
            throw PassDeclined("has a call or a branch in a form that compilers do not write");
        if (statement.name() == "bra")
            return branchTo(blockOfLabel(scope, original.operands.back()), statement.guard);
        if (statement.name() == "ret" || statement.name() == "exit")
            return branchTo(statement.name() == "ret" ? m_frames.back().end : m_frames[0].end,
                            statement.guard);

        // A guard of the pass can stand only before an instruction that has no predicate.
        std::optional<std::size_t> skip;
        if (!statement.guard.empty() && (statement.isBranch() || concernsOtherThreads(statement))) {
            const std::string guard = std::exchange(statement.guard, "");
            skip = m_flat.add({});
            branchTo(*skip, guard[0] == '!' ? guard.substr(1) : '!' + guard);
        }
        moveParameterAccess(statement);
        if (statement.isBranch())
            addTableBranch(statement, scope);
        else
            m_flat.blocks[m_current].code.push_back(std::move(statement));
        if (skip)
            startBlock(*skip);
    }

    bool needsInlining(const PtxFunction &function)
    {
        const auto [known, isNew] = m_needsInlining.try_emplace(&function, false);
        if (isNew)
            known->second =
                hasOwnLoop(function) ||
                std::ranges::any_of(function.statements, [&](const PtxStatement &each) {
                    const PtxFunction *callee = m_module.definition(each.callee);
                    return concernsOtherThreads(each) || (callee && needsInlining(*callee));
                });
        return known->second;
    }

    void addCall(PtxStatement call, const NameScope &outer)
    {
        const PtxFunction *callee =
            call.isIndirectCall ? nullptr : m_module.definition(call.callee);
        const StatementSpan parts = call.callSequence;
        if (callee && needsInlining(*callee) && !contains(m_frames, callee, &Frame::function))
            return addScope(parts.subspan(1, parts.size() - 2), outer, true);

        for (const PtxFunction &function : m_module.functions) {
            if (&function == callee || (call.isIndirectCall && !function.isKernel))
                noteCalled(function);
        }
        NameScope scope{&outer, ++m_scopes};
        for (PtxStatement &part : call.callSequence) {
            if (part.isDirective(".reg"))
                addDirective(part, scope, false);
            part = renamed(std::move(part), scope);
            if (joined(part.operands, ",").find(pauseLocalArray) != std::string::npos)
                moveParameterAccess(part);
        }
        std::erase_if(call.callSequence, [](auto &part) { return part.isDirective(".reg"); });
        m_flat.blocks[m_current].code.push_back(std::move(call));
    }

    void noteCalled(const PtxFunction &function)
    {
        if (contains(m_flat.called, &function))
            return;
        for (const PtxFunction *reached : m_module.reachableFrom(function.name)) {
            if (!contains(m_flat.called, reached))
                m_flat.called.push_back(reached);
        }
    }

    /// The callee's parameters and result share the memory of the caller's arguments.
    void inlineCall(const PtxStatement &call, const NameScope &caller)
    {
        const PtxFunction &callee = *m_module.definition(call.callee);
        PtxNames declarations = callee.parameters;
        if (const std::size_t open = callee.prefix.rfind('(');
            open != std::string::npos && callee.prefix.find(".param", open) != std::string::npos)
            declarations.insert(
                declarations.begin(),
                callee.prefix.substr(open + 1, callee.prefix.rfind(')') - open - 1));
        const std::string operands = joined(call.operands, ",");
        std::vector<std::string_view> arguments = identifiersIn(operands);
        std::erase(arguments, call.callee);

        NameScope parameters;
        for (std::size_t i = 0; i < declarations.size(); ++i) {
            const std::int64_t *offset =
                arguments.size() == declarations.size()
                    ? lookUp(caller, &NameScope::localOffsets, arguments[i])
                    : nullptr;
            if (!offset || !declarations[i].starts_with(".param"))
                throw PassDeclined("has a call whose arguments are not in parameter memory");
            parameters.localOffsets[PtxDeclaration::parse(declarations[i]).name] = *offset;
        }
        addFunction(callee, parameters);
    }

    const PtxModule &m_module;
    FlatKernel m_flat;
    std::vector<Frame> m_frames;
    std::map<const PtxFunction *, bool> m_needsInlining;
    std::size_t m_current = 0;
    bool m_hasEnded = false; ///< the current block does not fall through
    std::size_t m_places = 0;
    std::size_t m_statements = 0;
    int m_scopes = 0;
    std::int64_t m_localTop = pauseLocalHeaderBytes;
};

/// Empties the blocks that no path leads to, and joins each block to the one before it if only
/// that one leads to it. The later steps then see the straight code that the assembler sees.
void simplifyBlocks(std::vector<FlatBlock> &blocks)
{
    std::vector<int> entries(blocks.size());
    for (std::vector<std::size_t> pending{0}; !pending.empty();) {
        const std::size_t block = pending.back();
        pending.pop_back();
        if (++entries[block] == 1)
            append(pending, blocks[block].targets);
    }
    for (std::size_t i = 1; i < blocks.size(); ++i) {
        FlatBlock &block = blocks[i];
        if (entries[i] == 0)
            block = {};
        while (block.targets.size() == 1 && !block.isTable && entries[block.targets[0]] == 1) {
            FlatBlock next = std::exchange(blocks[block.targets[0]], {});
            append(block.code, next.code);
            next.code = std::move(block.code);
            next.place = block.place;
            block = std::move(next);
        }
    }
}

} // namespace

FlatKernel flattenKernel(const PtxModule &module, const PtxFunction &kernel)
{
    FlatKernel flat = Flattener(module, kernel).take();
    simplifyBlocks(flat.blocks);
    return flat;
}

} // namespace kwb
