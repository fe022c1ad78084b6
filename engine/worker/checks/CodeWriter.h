#pragma once

#include "worker/checks/CheckedSource.h"
#include "worker/checks/Survey.h"

#include <fmt/core.h>

namespace kwb {

/// A value of the checked kernel with its companions, each as an expression without side effects.
struct KernelValue {
    const SyntaxType *type = nullptr;
    std::string text;
    /// A uint, or a vector of them for a vector. For a struct, this names an array that is like the
    /// struct's shadow. It is empty if the value cannot come from a fault.
    std::string taint;
    std::string region; ///< the kwb_region of a pointer or an image
    std::string offset; ///< of a pointer, in bytes

    int lanes() const { return type->kind == TypeKind::Vector ? static_cast<int>(type->count) : 1; }
};

/// A test of one operation, on each of its lanes.
struct ValueTest {
    std::string condition;           ///< is cheap, and rarely holds
    std::string refinement;          ///< must hold too, if it is given
    std::string rule = "KWB_ALWAYS"; ///< how kwb_judge() decides
    /// Up to three operands and the result. Each is its type's name and an expression.
    std::vector<std::pair<std::string, std::string>> values;
};

/// The name of a vector type, or of the scalar if there is one lane.
std::string vectorName(std::string_view scalar, int lanes);
/// An expression for one lane of a value that has `lanes` of them.
std::string laneOf(const std::string &text, int lane, int lanes);

/// Collects the statements that an expression turns into. Each step of the expression puts its
/// result in a new variable, so that every operand is evaluated once.
class CodeWriter
{
public:
    CodeWriter(const Survey &facts, CheckedSource &result)
        : survey(facts), tree(facts.tree), source(result)
    {}

    template <class... Values>
    void write(fmt::format_string<Values...> format, Values &&...values)
    {
        m_code += fmt::format(format, std::forward<Values>(values)...);
    }
    /// Returns what `writes` writes, instead of adding it to the code so far.
    std::string captured(const std::function<void()> &writes);
    [[noreturn]] void decline(NodeId node, std::string_view construct) const;

    std::string newName() { return fmt::format("kwb_{}", m_nameCount++); }
    /// Declares a variable, and returns its name.
    std::string keep(std::string_view type, std::string_view value);
    /// Declares a variable of one of the program's types, which has no companions yet.
    KernelValue keep(const SyntaxType &type, std::string_view value);
    /// Declares variables for the companions of a value of the type.
    KernelValue newCompanions(const SyntaxType &type);
    /// Declares variables for a value of the type, which starts as zero, and for its companions.
    KernelValue newValue(const SyntaxType &type);
    void assignCompanions(const KernelValue &to, const KernelValue &from);

    /// The words in the shadow of a private object. An object that is too large has none.
    std::int64_t shadowWordsOf(const SyntaxType &type) const;
    /// The value's taint for a result with that many lanes. Is "0" for a value that has none.
    std::string taintOf(const KernelValue &value, int lanes = 1) const;
    /// Gives the result the taints of all operands.
    void inherit(KernelValue &result, const std::vector<KernelValue> &operands);
    /// Notes that the kernel has used a value with this taint.
    void confirm(const std::string &taint);

    int addSite(NodeId node, SourceSite site);
    /// Logs a fault for each lane that fails the test, and taints that lane of the result.
    void check(KernelValue &result, int site, const ValueTest &test);
    /// Adds a function to those that are put before the program, unless it is there already.
    void define(const std::string &function) { m_functions.insert(function); }
    std::string definedFunctions() const;

    const Survey &survey;
    const SyntaxTree &tree;
    CheckedSource &source;

private:
    std::string laneJudge(const ValueTest &test, int lanes);

    std::string m_code;
    int m_nameCount = 0;
    std::set<std::string> m_functions;
};

} // namespace kwb
