// Turns PTX text into a PtxModule.

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/ptx/PtxModule.h"

#include <iomanip>
#include <sstream>
#include <utility>

namespace kwb {
namespace {

using StatementKind = PtxStatement::Kind;

// Each take function removes what it returns from the front of `rest`, with the blanks after it.

std::string_view take(std::string_view &rest, std::size_t length)
{
    const std::string_view taken = rest.substr(0, length);
    rest = trimmed(rest.substr(taken.size()));
    return trimmed(taken);
}

std::string_view takeIdentifier(std::string_view &rest)
{
    return take(rest, std::ranges::find_if_not(rest, isPtxIdentifierCharacter) - rest.begin());
}

/// Takes qualifiers such as ".global.L2::128B .f32", and returns them without blanks.
std::string takeQualifiers(std::string_view &rest)
{
    const auto isPart = [](char c) { return isWordCharacter(c) || c == '.' || c == ':'; };
    std::string qualifiers;
    while (rest.starts_with('.'))
        qualifiers += take(rest, std::ranges::find_if_not(rest, isPart) - rest.begin());
    return qualifiers;
}

/// The position of the first of `stops` that is outside string literals, or the size of the text.
std::size_t findOutsideStrings(std::string_view text, std::string_view stops, std::size_t at = 0)
{
    for (bool inString = false; at < text.size() && (inString || !contains(stops, text[at])); ++at)
        inString = inString != (text[at] == '"');
    return std::min(at, text.size());
}

/// Takes a directive or an instruction. Most end with a semicolon, but a few end with their line.
std::string_view takeStatement(std::string_view &rest)
{
    static constexpr std::array<std::string_view, 5> lineDirectives = {
        ".version", ".target", ".address_size", ".file", ".loc"};
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
    if (contains(lineDirectives, word))
        return take(rest, rest.find('\n'));
    if (const std::size_t open = word == ".section" ? rest.find('{') : rest.npos; open != rest.npos)
        return take(rest, skipBrackets(rest, open));
    return take(rest, findOutsideStrings(rest, ";") + 1);
}

/// Splits at the commas outside brackets. Drops the blanks that do not separate two words.
PtxNames splitList(std::string_view text)
{
    PtxNames items(trimmed(text).empty() ? 0 : 1);
    int depth = 0;
    bool afterBlank = false;
    for (const char c : trimmed(text)) {
        depth += static_cast<int>(c == '{' || c == '(' || c == '[') -
                 static_cast<int>(c == '}' || c == ')' || c == ']');
        const bool isBlank = contains(std::string_view(" \t\r\n"), c);
        std::string &item = items.back();
        if (afterBlank && !item.empty() && isPtxIdentifierCharacter(item.back()) &&
            (isPtxIdentifierCharacter(c) || c == '.'))
            item += ' ';
        if (c == ',' && depth == 0)
            items.emplace_back();
        else if (!isBlank)
            item += c;
        afterBlank = isBlank;
    }
    return items;
}

PtxStatement parseInstruction(std::string_view whole)
{
    std::string_view rest = whole.substr(0, whole.size() - 1);
    PtxStatement statement;
    if (rest.starts_with('@')) {
        take(rest, 1);
        statement.guard = take(rest, rest.starts_with('!') ? 1 : 0);
        statement.guard += takeIdentifier(rest);
    }
    statement.opcode = take(rest, std::ranges::find_if_not(rest, isWordCharacter) - rest.begin());
    if (!statement.opcode.empty())
        statement.opcode += takeQualifiers(rest);
    if (statement.type().empty() || !whole.ends_with(';'))
        return {StatementKind::Directive, std::string(whole)};
    statement.operands = splitList(rest);

    // call (results), callee, (arguments), prototype; only an indirect call has the prototype.
    const PtxNames &operands = statement.operands;
    const auto callee = std::ranges::find_if(
        operands, [](const std::string &operand) { return !operand.starts_with('('); });
    if (statement.name() == "call" && callee != operands.end()) {
        statement.callee = *callee;
        statement.isIndirectCall = &*callee != &operands.back() && !operands.back().ends_with(')');
    }
    return statement;
}

PtxStatement takeBodyStatement(std::string_view &rest)
{
    if (rest[0] == '{' || rest[0] == '}')
        return {rest[0] == '{' ? StatementKind::OpenScope : StatementKind::CloseScope,
                std::string(take(rest, 1))};
    std::string_view afterName = rest;
    if (const std::string_view name = takeIdentifier(afterName); afterName.starts_with(':')) {
        rest = trimmed(afterName.substr(1));
        return {StatementKind::Label, std::string(name)};
    }
    return parseInstruction(takeStatement(rest));
}

/// Records a declaration such as ".reg .b32 %r<9>, temp;".
void declareRegisters(PtxFunction &function, std::string_view declaration, int scopeDepth)
{
    const std::string qualifiers = takeQualifiers(declaration);
    for (const std::string &name : splitList(declaration.substr(0, declaration.find(';')))) {
        PtxRegister declared{qualifiers.substr(qualifiers.rfind('.') + 1), 0, scopeDepth,
                             qualifiers.starts_with(".reg.v")};
        const std::size_t open = name.find('<');
        if (open != name.npos)
            declared.count = std::atoll(name.c_str() + open + 1);
        const std::string key =
            open != name.npos ? name.substr(0, open + 1) : function.declarationKey(name);
        PtxRegister &known = function.registers.try_emplace(key, declared).first->second;
        known.survivesWrites |= declared.survivesWrites || known.scopeDepth != scopeDepth;
    }
}

/// Replaces the scope from `open` to the end of the list by one statement, if the scope is the
/// straight-line sequence around a call.
void foldCallSequence(std::vector<PtxStatement> &statements, std::size_t open)
{
    const std::span scope = std::span(statements).subspan(open);
    const auto preventsFolding = [](const PtxStatement &each) {
        return !each.guard.empty() || each.isBranch() || each.isExit() ||
               !each.callSequence.empty();
    };
    if (std::ranges::count(scope, "call", &PtxStatement::name) != 1 ||
        std::ranges::any_of(scope, preventsFolding))
        return;
    PtxStatement folded = *std::ranges::find(scope, "call", &PtxStatement::name);
    folded.scopeDepth = scope.front().scopeDepth;
    folded.operands.clear();
    folded.callSequence.assign(scope.begin(), scope.end());
    statements.resize(open);
    statements.push_back(std::move(folded));
}

/// Gives the line numbers of places in a text, which must be asked for in ascending order.
struct PtxLineCounter {
    const char *counted;
    std::int64_t line = 1;

    std::int64_t lineAt(const char *place)
    {
        line += std::count(std::exchange(counted, place), place, '\n');
        return line;
    }
};

void appendStatements(PtxFunction &function, std::string_view code, PtxLineCounter &lines)
{
    std::vector<PtxStatement> &statements = function.statements;
    std::vector<std::size_t> openScopes;
    int file = 0;
    std::int64_t line = 0;
    for (code = trimmed(code); !code.empty();) {
        const std::int64_t ptxLine = lines.lineAt(code.data());
        PtxStatement &statement = statements.emplace_back(takeBodyStatement(code));
        statement.ptxLine = ptxLine;
        if (statement.isDirective(".loc"))
            std::istringstream(statement.text.substr(4)) >> file >> line;
        statement.sourceFile = file;
        statement.sourceLine = line;
        statement.scopeDepth = static_cast<int>(openScopes.size());
        if (statement.isDirective(".reg")) {
            declareRegisters(function, statement.text, statement.scopeDepth);
        } else if (statement.kind == StatementKind::OpenScope) {
            openScopes.push_back(statements.size() - 1);
        } else if (statement.kind == StatementKind::CloseScope && !openScopes.empty()) {
            foldCallSequence(statements, openScopes.back());
            openScopes.pop_back();
        }
    }
}

/// Takes a function whose .entry or .func directive ends at `keywordEnd`.
PtxFunction takeFunction(std::string_view &rest, std::size_t keywordEnd, PtxLineCounter &lines)
{
    PtxFunction function{.prefix = std::string(take(rest, keywordEnd))};
    function.isKernel = function.prefix.ends_with(".entry");
    while (rest.starts_with('(') || rest.starts_with('.')) { // attributes and the return value
        function.prefix += ' ';
        function.prefix +=
            rest[0] == '.' ? takeQualifiers(rest) : take(rest, skipBrackets(rest, 0));
    }
    function.name = takeIdentifier(rest);
    if (rest.starts_with('(')) {
        const std::string_view list = take(rest, skipBrackets(rest, 0));
        function.parameters = splitList(list.substr(1, list.size() - 2));
    }

    // A semicolon ends a prototype, unless the semicolon belongs to a .pragma.
    std::size_t end = findOutsideStrings(rest, "{;");
    while (rest.substr(end).starts_with(';') && trimmed(rest.substr(0, end)).ends_with('"'))
        end = findOutsideStrings(rest, "{;", end + 1);
    function.attributes = take(rest, end);
    function.hasBody = rest.starts_with('{');
    const std::string_view body = take(rest, function.hasBody ? skipBrackets(rest, 0) : 1);
    if (function.hasBody)
        appendStatements(function, body.substr(1, body.size() - 2), lines);
    return function;
}

void readInitialiser(std::string_view directive, PtxVariable &variable)
{
    const std::size_t equals = directive.find('=');
    variable.hasInitialiser = equals != directive.npos;
    for (const std::string_view word :
         identifiersIn(variable.hasInitialiser ? directive.substr(equals) : "")) {
        if ((word[0] < '0' || word[0] > '9') && word != "generic")
            variable.addresses.emplace_back(word);
    }
}

/// Records a declaration such as ".shared .align 4 .b8 tile[256];". Ignores other directives.
void declareVariable(PtxModule &module, const std::string &directive)
{
    std::istringstream words(directive.substr(0, directive.find_first_of("=;{")));
    PtxVariable variable;
    for (std::string word; words >> word;) {
        if (word == ".shared" || word == ".global" || word == ".const" || word == ".local") {
            variable.space = word.substr(1);
        } else if (word[0] == '.') {
            variable.bytes = bytesOfType(word.substr(1));
        } else if (!variable.space.empty() && variable.bytes > 0) {
            const std::size_t open = word.find('[');
            variable.bytes *= open == word.npos ? 1 : std::atoll(word.c_str() + open + 1);
            readInitialiser(directive, variable);
            module.variables[word.substr(0, open)] = variable;
            return;
        }
    }
}

} // namespace

void appendPtx(PtxFunction &function, std::string_view code)
{
    PtxLineCounter lines{code.data()};
    appendStatements(function, code, lines);
}

PtxModule parsePtx(std::string_view ptx)
{
    const std::string code = blankComments(ptx, Literals::Keep);
    PtxLineCounter lines{code.data()};
    PtxModule module;
    PtxNames &directives = module.trailingDirectives;
    for (std::string_view rest = trimmed(code); !rest.empty();) {
        // Only linkage directives, such as .visible, come before a function's keyword.
        std::string_view afterKeywords = rest;
        takeQualifiers(afterKeywords);
        const std::string_view keywords = rest.substr(0, rest.size() - afterKeywords.size());
        if (const std::size_t at = std::min(keywords.find(".entry"), keywords.find(".func"));
            at != rest.npos) {
            module.functions.push_back(
                takeFunction(rest, at + (rest[at + 1] == 'e' ? 6 : 5), lines));
            module.functions.back().precedingDirectives.swap(directives);
            for (const PtxStatement &statement : module.functions.back().statements) {
                if (statement.isDirective(".shared") || statement.isDirective(".local"))
                    declareVariable(module, statement.text);
            }
            continue;
        }
        const std::string directive(takeStatement(rest));
        const bool isHeader = directive.starts_with(".version") ||
                              directive.starts_with(".target") ||
                              directive.starts_with(".address_size");
        (isHeader ? module.header : directives).push_back(directive);
        declareVariable(module, directive);
        if (int number = 0; directive.starts_with(".file")) {
            std::istringstream words(directive.substr(5));
            words >> number;
            words >> std::quoted(module.files[number]);
        }
    }
    return module;
}

} // namespace kwb
