#pragma once

#include "control/scenario/guess/Estimate.h"
#include "control/scenario/guess/Operators.h"

namespace kwb {

/// An abstract interpreter that runs a kernel's tokens on Estimates (upper bounds and dependencies)
/// instead of numbers, and collects a KernelUsage on the way. Both sides of each branch are taken,
/// and each loop body is run once.
class KernelWalker
{
public:
    KernelWalker(const Outline &outline, const Signature &signature,
                 const UsageAssumptions &assumptions)
        : m_outline(outline), m_signature(signature), m_assumptions(assumptions)
    {}

    KernelUsage walk(const Declaration &kernel);

private:
    static constexpr int maxDepth = 200;
    static constexpr std::size_t maxCallDepth = 6;
    static constexpr std::int64_t workBudget = 5'000'000; ///< the most tokens to visit

    /// What governs the current code. `conditions` and `bounds` are the parameters that decide
    /// whether it runs, as in StatementInputs, and it runs about n^loopDegree times.
    struct ControlFlow {
        NameSet conditions;
        NameSet bounds;
        int loopDegree = 0;
    };

    // Statements are handled in KernelWalkerStatements.cpp.
    void block(Tokens tokens);
    /// Interprets the first statement in `tokens`, and returns its length in tokens.
    std::size_t statement(Tokens tokens);
    std::size_t branchOrLoop(Tokens tokens);
    void hoistIncrements(Tokens body);
    void simpleStatement(Tokens tokens);
    void declareLocalArrays(Tokens tokens);
    /// Evaluates a full expression, and records its inputs in KernelUsage::statements.
    Estimate evaluateAndRecord(Tokens tokens);
    void bind(const std::vector<Tokens> &parameters, const std::vector<Estimate> &arguments);
    Estimate inlineCall(const Declaration &function, const std::vector<Estimate> &templateArguments,
                        const std::vector<Estimate> &arguments);
    void recordComparison(Tokens tokens, const Estimate &subject, const Estimate &other,
                          bool below);
    Estimate assignVariable(const std::string &name, const std::string &operation,
                            const Estimate &assigned, bool declares);
    Estimate assign(Tokens target, const std::string &operation, Tokens source);

    // Expressions are handled in KernelWalkerExpressions.cpp.
    Estimate evaluate(Tokens tokens);
    std::vector<Estimate> values(Tokens list);
    Estimate binary(Tokens tokens, Operator last);
    Estimate operand(Tokens tokens);
    Estimate unary(const std::string &operation, Tokens rest);
    Estimate variableOrId(Tokens tokens);
    Estimate cast(Tokens type, Estimate subject) const;
    bool selectsElement(const Estimate &address, Tokens following) const;
    Estimate postfix(Estimate base, Tokens rest);
    Estimate load(const Estimate &at);
    void store(const Estimate &at, const Estimate &stored, bool updates);
    void recordAccess(const Estimate &at);
    Estimate libraryCall(const std::string &name, const std::vector<Estimate> &arguments);
    Estimate call(const std::string &name, Tokens templateList, Tokens list);
    std::optional<Estimate> memoryCall(const std::string &name,
                                       const std::vector<Estimate> &arguments);
    void noteIncrement(const std::string &name);
    void noteTile(const Estimate &side);
    void noteUse(const NameSet &parameters, Use use);

    /// Handles the functions for images, textures and surfaces, in KernelWalkerImages.cpp. Returns
    /// nothing for any other function. `following` holds the tokens after the call.
    std::optional<Estimate> imageCall(const std::string &name, Tokens templateList, Tokens list,
                                      Tokens following);

    // Structs that hold pointers are handled in KernelWalkerMembers.cpp.
    void declareStructs(const Declaration &kernel);
    /// The member, or the inner struct or array, that has this name among the parameters.
    std::optional<Estimate> partNamed(const std::string &path) const;
    /// A struct that is indexed has an operator[], which is taken to index its first pointer. Any
    /// other value is returned as it is.
    Estimate indexedPointerOf(const Estimate &value) const;
    Estimate memberOf(Estimate whole, const std::string &member) const;
    /// Makes an element that was loaded from a buffer of pointers, or of structs with pointers,
    /// lead to their targets.
    Estimate withStoredPointers(Estimate element, const std::string &buffer) const;
    /// Handles an assignment to a member of a struct variable, and returns whether it was one.
    bool assignMember(Tokens target, Estimate assigned);
    /// Handles ++ or -- on a stored pointer, after which its indices no longer show its reach.
    void noteMoved(const Estimate &value);
    void copyUsageToArrayElements();

    // Ids and group sizes are handled in KernelWalkerIds.cpp.
    std::optional<Estimate> builtInId(const std::string &name, int axis);
    std::optional<Estimate> cooperativeId(const Estimate &group, Tokens call);
    bool foldsGrid(Tokens product) const;
    void noteFlattening(const std::string &operation, const Estimate &a, const Estimate &b,
                        Estimate &result);
    void noteAssertion(Tokens condition);
    void noteIntendedGroupSize(Tokens tokens);
    std::optional<std::int64_t> groupSizeIn(Tokens expression);

    const Outline &m_outline;
    const Signature &m_signature;
    const UsageAssumptions &m_assumptions;
    KernelUsage m_usage;
    Tokens m_kernelBody;
    std::map<std::string, Estimate> m_globals;
    std::map<std::string, Estimate> m_variables;
    std::map<std::string, Estimate> m_members;  ///< the parameters that are members of structs
    std::map<std::string, Estimate> m_contents; ///< the elements of each buffer and array
    NameSet m_counters;                         ///< loop counters, such as i in `i < n`
    Estimate m_tripCount;                       ///< the iterations of the latest loop
    std::set<const Token *> m_hoisted;          ///< statements that hoistIncrements() has run
    Estimate m_returned;                        ///< the return value of the current function
    Estimate m_accessed; ///< the address of the most recently accessed element
    ControlFlow m_control;
    StatementInputs m_statement; ///< the inputs of the current statement
    std::vector<std::string> m_callStack;
    bool m_inLoopTest = false;
    bool m_inBranchTest = false;
    bool m_exitsIfTrue = true; ///< the current test guards a return, break or continue
    int m_depth = 0;
    std::int64_t m_budget = workBudget;
};

} // namespace kwb
