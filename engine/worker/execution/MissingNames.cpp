#include "worker/execution/MissingNames.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <regex>

namespace kwb {
namespace {

using Names = std::vector<std::string>;

/// The undeclared name that an error of Clang or NVRTC is about. Empty for any other error.
std::string missingNameIn(const std::string &message)
{
    static const std::regex pattern(
        R"((?:undeclared identifier|unknown type name|declaration of function|undeclared function) )"
        R"re('(\w+)'|identifier "(\w+)" is undefined)re");
    std::smatch parts;
    return std::regex_search(message, parts, pattern) ? parts.str(1) + parts.str(2) : "";
}

/// Whether the code appears to declare `name` with the type `type`. If that type is missing, an
/// error about `name` is only a consequence.
bool isDeclaredAs(std::string_view code, const std::string &name, const std::string &type)
{
    for (std::size_t at = findToken(code, type); at != code.npos;
         at = findToken(code, type, at + 1)) {
        const std::string_view before = trimmed(code.substr(0, at));
        if (!before.empty() && std::string_view("=+-*/%<>[|&^").find(before.back()) != code.npos)
            continue;
        const std::size_t from = at + type.size();
        const std::string_view rest = code.substr(from, code.find_first_of(";{", from) - from);
        const std::size_t place = findToken(rest, name);
        if (place == code.npos)
            continue;
        const std::string_view between = trimmed(rest.substr(0, place));
        if (between.ends_with(',') || between.find_first_of("=()[") == code.npos)
            return true;
    }
    return false;
}

/// An open #if, with the conditions of its branches up to the current line.
struct Conditional {
    Names conditions;
    bool inTrueBranch = false; ///< the last condition holds here; false after #else or #ifndef
};

/// Calls `visit` for each line inside an #if, except the conditional directives themselves. `visit`
/// gets the line, its identifiers, and the enclosing conditionals, outermost first.
void forEachConditionalLine(std::string_view code, const auto &visit)
{
    std::vector<Conditional> open;
    for (const std::string_view rawLine : logicalLinesOf(code)) {
        const std::string_view line = trimmed(rawLine);
        const Names words = namesInCode(line);
        const std::string directive = line.starts_with('#') && !words.empty() ? words[0] : "";
        if (directive.starts_with("if"))
            open.emplace_back();
        if (open.empty() || words.empty())
            continue;
        if (directive.starts_with("if") || directive == "elif") {
            open.back().conditions.emplace_back(
                trimmed(line.substr(line.find(directive) + directive.size())));
            open.back().inTrueBranch = directive != "ifndef";
        } else if (directive == "else") {
            open.back().inTrueBranch = false;
        } else if (directive == "endif") {
            open.pop_back();
        } else {
            visit(line, words, open);
        }
    }
}

/// The conditions of the #if branches in which the source defines `name`, as a macro or a type.
Names conditionsDefining(std::string_view code, const std::string &name)
{
    Names conditions;
    forEachConditionalLine(code, [&](std::string_view, const Names &words, const auto &open) {
        const bool defines = words[0] == "define" ? words.size() > 1 && words[1] == name
                                                  : words[0] == "typedef" && words.back() == name;
        const auto inner =
            std::ranges::find_if(open.rbegin(), open.rend(), &Conditional::inTrueBranch);
        if (defines && inner != open.rend() && !contains(conditions, inner->conditions.back()))
            conditions.push_back(inner->conditions.back());
    });
    return conditions;
}

/// The conditions that lead to the #error which the message quotes. Empty if there is no such
/// #error.
Names conditionsOfError(std::string_view code, const std::string &message)
{
    Names conditions;
    forEachConditionalLine(code, [&](std::string_view line, const Names &words, const auto &open) {
        constexpr std::string_view directive = "error";
        if (line.starts_with('#') && words[0] == directive && words.size() > 1 &&
            message.ends_with(trimmed(line.substr(line.find(directive) + directive.size()))))
            conditions = open.back().conditions;
    });
    return conditions;
}

/// Advises `lead`, followed by the defines or the extension that would meet the conditions.
void adviseOnConditions(Finding &error, const std::string &lead, const Names &conditions,
                        std::string_view code)
{
    const auto isUsedAsValue = [&](const std::string &name) {
        return std::ranges::any_of(logicalLinesOf(code), [&](std::string_view line) {
            return !trimmed(line).starts_with('#') && findToken(line, name) != line.npos;
        });
    };
    std::vector<Remedy> defines;
    Names extensions;
    for (const std::string &condition : conditions) {
        const bool compares = condition.find_first_of("=<>") != condition.npos;
        for (const std::string &word : namesInCode(condition)) {
            const Remedy define = compares || isUsedAsValue(word)
                                      ? chooseOption("define", word + "=VALUE")
                                      : tryOption("define", word);
            if (word.starts_with("cl_"))
                extensions.push_back(word);
            else if (word != "defined" && !word.starts_with("__") && !contains(defines, define))
                defines.push_back(define);
        }
    }
    error.advice = lead;
    error.remedies = defines;
    if (!defines.empty()) {
        error.advice += " Add the define that the host program sets.";
    } else if (!extensions.empty()) {
        error.advice +=
            fmt::format(" This device lacks {}, so choose another.", joined(extensions, " and "));
        error.remedies = {chooseOption("device", "D")};
    }
}

/// Says what provides one of OpenCL's optional built-in functions, or else suggests a define.
void adviseOnName(Finding &error, const std::string &name)
{
    constexpr std::string_view version2 = "OpenCL C 2.0";
    // Each pattern matches the start of the names that belong to an extension or a version.
    static const std::vector<std::pair<const char *, std::string_view>> providers = {
        {"intel_", "one of Intel's extensions"},
        {"amd_", "one of AMD's extensions"},
        {"__builtin_amdgcn_", "AMD's compiler"},
        {"arm_", "one of Arm's extensions"},
        {"qcom_", "one of Qualcomm's extensions"},
        {"(get_)?sub_group_|get_max_sub_group_size|get_num_sub_groups",
         "the extension cl_khr_subgroups"},
        {"atom_", "the extensions for 64-bit atomics"},
        {"dot_acc_sat", "the extension cl_khr_integer_dot_product"},
        {"(convert|as)_half", "the extension cl_khr_fp16"},
        {"work_group_(reduce_|scan_|broadcast|barrier)|get_(global|local)_linear_id", version2},
        {"atomic_fetch_|memory_(order|scope)_", version2},
    };
    for (const auto &[pattern, provider] : providers) {
        if (!std::regex_search(name, std::regex(pattern), std::regex_constants::match_continuous))
            continue;
        error.advice = fmt::format(
            "'{}' belongs to {}, which this build does not have. {} a device that has it.", name,
            provider, provider == version2 ? "Build for that version, on" : "Choose");
        error.remedies = {chooseOption("device", "D")};
        if (provider == version2)
            error.remedies.insert(error.remedies.begin(),
                                  tryOption("build-option", "-cl-std=CL2.0"));
        return;
    }
    error.advice = fmt::format(
        "If the host program defines '{}' when it compiles the kernel, add it as a define.", name);
    error.remedies = {chooseOption("define", name + "=VALUE")};
}

} // namespace

void explainMissingNames(std::vector<Finding> &errors, std::string_view source)
{
    const std::string code = blankComments(source);
    const std::string codeWithLiterals = blankComments(source, Literals::Keep);
    Names missing;
    std::vector<Finding> kept;
    bool lacksDefine = false;
    for (Finding &error : errors) {
        const std::string name = missingNameIn(error.message);
        const auto isTypeOfName = [&](const std::string &type) {
            return isDeclaredAs(code, name, type);
        };
        if (!name.empty() &&
            (contains(missing, name) || std::ranges::any_of(missing, isTypeOfName)))
            continue;
        if (const Names tests = conditionsOfError(codeWithLiterals, error.message);
            !tests.empty()) {
            adviseOnConditions(error,
                               fmt::format("The source stops here after it has tested {}.",
                                           joined(tests, ", and ")),
                               tests, code);
            std::ranges::for_each(tests, [&](auto &test) { append(missing, namesInCode(test)); });
            kept.push_back(std::move(error));
            lacksDefine = true;
            continue;
        }
        if (!name.empty()) {
            missing.push_back(name);
            const Names conditions = conditionsDefining(code, name);
            if (conditions.empty())
                adviseOnName(error, name);
            else
                adviseOnConditions(
                    error,
                    fmt::format("The source defines '{}' only under the condition {}.", name,
                                joined(conditions, ", or ")),
                    conditions, code);
            lacksDefine = lacksDefine || !conditions.empty() ||
                          std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; }) ||
                          error.message.starts_with("unknown type");
        }
        // After a missing define, the compiler's other errors are mostly consequences, and mislead.
        if (!name.empty() || !lacksDefine)
            kept.push_back(std::move(error));
    }
    errors = std::move(kept);
}

} // namespace kwb
