#include "worker/ptx/SymbolUses.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "worker/ptx/PtxModule.h"

#include <set>
#include <utility>

namespace kwb {
namespace {

using SymbolSet = std::set<std::string>;

/// Whether the result is an address in the same variable if an operand is.
bool computesAddress(const PtxStatement &statement)
{
    static constexpr std::array<std::string_view, 9> names = {"mov",  "cvta", "cvt", "add", "sub",
                                                              "selp", "mad",  "and", "or"};
    return contains(names, statement.name());
}

/// Follows the addresses of variables through the registers of one function.
class AddressFlow
{
public:
    explicit AddressFlow(const PtxModule &module) : m_module(module) {}

    /// Adds the variables that the function names to `used`. Adds to `written` those whose address
    /// goes anywhere but into a load or a comparison.
    void follow(const PtxFunction &function, SymbolSet &used, SymbolSet &written)
    {
        for (bool changed = true; std::exchange(changed, false);) {
            for (const PtxStatement &statement : function.statements) {
                const SymbolSet reached = variablesIn(statement);
                used.insert(reached.begin(), reached.end());
                if (reached.empty() || statement.name() == "ld" || statement.name() == "setp")
                    continue;
                if (!computesAddress(statement)) {
                    written.insert(reached.begin(), reached.end());
                    continue;
                }
                for (const std::string &name : function.registersWritten(statement)) {
                    for (const std::string &symbol : reached)
                        changed = m_pointsInto[name].insert(symbol).second || changed;
                }
            }
        }
    }

private:
    SymbolSet variablesIn(const PtxStatement &statement) const
    {
        SymbolSet found;
        for (const PtxStatement &part : statement.callSequence)
            found.merge(variablesIn(part));
        for (const std::string &operand : statement.operands) {
            for (const std::string_view identifier : identifiersIn(operand)) {
                const std::string name(identifier);
                if (const auto held = m_pointsInto.find(name); held != m_pointsInto.end())
                    found.insert(held->second.begin(), held->second.end());
                else if (isOnDevice(name))
                    found.insert(name);
            }
        }
        return found;
    }

    bool isOnDevice(const std::string &name) const
    {
        const auto found = m_module.variables.find(name);
        return found != m_module.variables.end() &&
               (found->second.space == "global" || found->second.space == "const");
    }

    const PtxModule &m_module;
    std::map<std::string, SymbolSet> m_pointsInto;
};

std::optional<ImageKind> kindOfAccess(const PtxStatement &statement)
{
    // tex1Dfetch, which reads linear memory, is the only texture read with an integer coordinate.
    if (statement.has("1d"))
        return statement.name() == "tex" && statement.type() == "s32" ? ImageKind::Image1dBuffer
                                                                      : ImageKind::Image1d;
    for (const auto &[geometry, kind] :
         {std::pair("2d", ImageKind::Image2d), std::pair("3d", ImageKind::Image3d),
          std::pair("a1d", ImageKind::Image1dArray), std::pair("a2d", ImageKind::Image2dArray)}) {
        if (statement.has(geometry))
            return kind;
    }
    return std::nullopt;
}

/// A symbol and an offset in bytes.
using SymbolPlace = std::pair<std::string, std::int64_t>;

/// Records where a load or a move gets its result from. `addresses` has the registers that point to
/// a known place, and `values` those that hold what such a place holds.
void traceCopy(const PtxFunction &function, const PtxStatement &statement,
               std::map<std::string, SymbolPlace> &addresses,
               std::map<std::string, SymbolPlace> &values)
{
    const PtxNames results = function.registersWritten(statement);
    if (statement.operands.size() != 2 || results.empty())
        return;
    const std::string &source = statement.operands[1];
    const std::vector<std::string_view> words = identifiersIn(source);
    const std::string base(words.empty() ? "" : words[0]);
    if (statement.name() == "mov" && values.contains(source))
        values[results[0]] = values[source];
    if (!function.typeOf(base).empty() && !addresses.contains(base))
        return;
    SymbolPlace place = addresses.contains(base) ? addresses[base] : SymbolPlace{base, 0};
    if (statement.name() == "mov" || statement.name() == "cvta")
        addresses[results[0]] = place;
    if (statement.name() != "ld")
        return;
    if (const std::size_t plus = source.find('+'); plus != source.npos)
        place.second += std::atoll(source.c_str() + plus + 1);
    for (const std::string &result : results) {
        values[result] = place;
        place.second += bytesOfType(statement.type());
    }
}

void addTextureUses(const PtxFunction &function, std::vector<TextureUse> &uses)
{
    static constexpr std::array<std::string_view, 5> accesses = {"tex", "tld4", "suld", "sust",
                                                                 "sured"};
    std::map<std::string, SymbolPlace> addresses;
    std::map<std::string, SymbolPlace> values;
    for (const PtxStatement &statement : function.statements) {
        if (!contains(accesses, statement.name())) {
            traceCopy(function, statement, addresses, values);
            continue;
        }
        const auto address = std::ranges::find_if(
            statement.operands, [](const std::string &each) { return each.starts_with('['); });
        const PtxNames registers =
            address != statement.operands.end() ? function.registersIn(*address) : PtxNames();
        if (registers.empty() || !values.contains(registers[0]))
            continue;
        const SymbolPlace &place = values[registers[0]];
        TextureUse use{std::nullopt,
                       place.first,
                       place.second,
                       kindOfAccess(statement),
                       statement.name().starts_with("su"),
                       statement.opcode.find(".v4.f") != std::string::npos};
        for (std::size_t i = 0; function.isKernel && i < function.parameters.size(); ++i) {
            if (contains(identifiersIn(function.parameters[i]), use.symbol))
                use.parameter = i;
        }
        uses.push_back(std::move(use));
    }
}

void markAsImage(Parameter &parameter, const TextureUse &use)
{
    if (!use.kind) {
        parameter = {
            parameter.name, ParameterKind::Unsupported, {"a cube map or a multisampled texture"}};
        return;
    }
    parameter = {.name = parameter.name,
                 .kind = ParameterKind::Image,
                 .type = {use.isSurface ? "cudaSurfaceObject_t" : "cudaTextureObject_t"},
                 .readOnly = !use.isSurface,
                 .imageKind = use.kind};
    if (!use.isSurface)
        parameter.type.fields = {{"", use.readsFloats ? Scalar::Float : Scalar::UInt}};
}

} // namespace

std::string variableNameOf(const std::string &symbol)
{
    std::string name = symbol.starts_with("_Z") ? demangled(symbol).value_or(symbol) : symbol;
    // Neither of these prefixes can be written in source code.
    if (name.starts_with("_INTERNAL_") && name.find("::") != name.npos)
        name.erase(0, name.find("::") + 2);
    constexpr std::string_view unnamed = "(anonymous namespace)::";
    for (std::size_t at = 0; (at = name.find(unnamed)) != name.npos;)
        name.erase(at, unnamed.size());
    return name;
}

bool isCompilersVariable(std::string_view symbol)
{
    return std::ranges::any_of(std::array{"$", "__", "_ZT", "kwb_"},
                               [&](const char *prefix) { return symbol.starts_with(prefix); });
}

Variable untypedVariable(const std::string &symbol, std::int64_t bytes)
{
    Variable variable{variableNameOf(symbol), symbol};
    variable.element = {variable.name, ParameterKind::Value, DataType::fromScalar(Scalar::UChar)};
    variable.element.isInferred = true;
    variable.count = variable.bytes = bytes;
    variable.isArray = true;
    return variable;
}

std::vector<Variable> variablesOf(const PtxModule &module, std::string_view kernel)
{
    SymbolSet used;
    SymbolSet written;
    for (const PtxFunction *function : module.reachableFrom(kernel))
        AddressFlow(module).follow(*function, used, written);
    // The kernel can also reach a variable through an address in another's initial value.
    for (PtxNames pending(used.begin(), used.end()); !pending.empty();) {
        const PtxVariable &holder = module.variables.at(pending.back());
        pending.pop_back();
        for (const std::string &target : holder.addresses) {
            written.insert(target);
            if (module.variables.contains(target) && used.insert(target).second)
                pending.push_back(target);
        }
    }

    std::vector<Variable> variables;
    for (const std::string &symbol : used) {
        const PtxVariable &declared = module.variables.at(symbol);
        if (isCompilersVariable(symbol) || declared.bytes == 0)
            continue;
        Variable &variable = variables.emplace_back(untypedVariable(symbol, declared.bytes));
        variable.readOnly = declared.space == "const" || !written.contains(symbol);
        variable.hasInitialiser = declared.hasInitialiser;
        variable.holdsOwnAddresses = !declared.addresses.empty();
    }
    return variables;
}

std::vector<TextureUse> textureUsesOf(const PtxModule &module, std::string_view kernel)
{
    std::vector<TextureUse> uses;
    for (const PtxFunction *function : module.reachableFrom(kernel))
        addTextureUses(*function, uses);
    return uses;
}

void markImages(Signature &signature, const std::vector<TextureUse> &uses)
{
    constexpr std::int64_t objectBytes = 8;
    for (const TextureUse &use : uses) {
        if (use.parameter && *use.parameter < signature.parameters.size()) {
            Parameter &parameter = signature.parameters[*use.parameter];
            if (parameter.kind == ParameterKind::Image || parameter.type.size == objectBytes)
                markAsImage(parameter, use);
        }
        for (Variable &variable : signature.variables) {
            if (variable.symbol == use.symbol && variable.bytes == objectBytes) {
                markAsImage(variable.element, use);
                variable.count = 1;
                variable.isArray = false;
            }
        }
    }
}

} // namespace kwb
