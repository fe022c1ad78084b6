#pragma once

#include "worker/faults/FaultLog.h"

#include <concepts>
#include <map>
#include <stdexcept>

// The parsed form of PTX. parsePtx() builds a PtxModule, passes edit the module in place, and
// printPtx() turns the module back into text. Directives and instructions that the parser does not
// know are kept, and are printed again with the same meaning.

namespace kwb {

using PtxNames = std::vector<std::string>;

/// Thrown by a pass that cannot rewrite a module safely. what() gives the reason, for the user.
class PassDeclined : public std::runtime_error
{
public:
    using std::runtime_error::runtime_error;
};

/// An instruction, label, directive or brace in the body of a function.
struct PtxStatement {
    enum class Kind { Instruction, Label, Directive, OpenScope, CloseScope };

    Kind kind = Kind::Instruction;
    std::string text;   ///< a label's name, or the whole of a directive or brace
    std::string guard;  ///< "%p1" or "!%p1" for a predicated instruction
    std::string opcode; ///< with its qualifiers: "ld.global.f32"
    PtxNames operands;

    std::string callee; ///< of a call: the function, or the register that holds its address
    bool isIndirectCall = false;
    /// The compiler wraps a call in a scope that stores the arguments and loads the results. No
    /// code may be inserted there, so the whole scope is one "call" statement with these parts.
    std::vector<PtxStatement> callSequence;

    int scopeDepth = 0; ///< how many braces are open; an opening brace counts as outside its scope
    int sourceFile = 0; ///< a key of PtxModule::files
    std::int64_t sourceLine = 0; ///< from the latest .loc directive; 0 for code without a line
    /// The statement's line in the user's source; for library code, the nearest user's line before
    /// the statement. runCheckPass() sets it.
    SourceLocation userLine;
    bool isUserCode = false;  ///< false for code from a library header; set by runCheckPass()
    std::int64_t ptxLine = 0; ///< in the text that parsePtx() was given

    /// The opcode without its qualifiers: "ld" for ld.global.f32.
    std::string_view name() const { return std::string_view(opcode).substr(0, opcode.find('.')); }
    /// The last qualifier: "f32" for ld.global.f32.
    std::string_view type() const { return std::string_view(opcode).substr(opcode.rfind('.') + 1); }
    bool has(std::string_view qualifier) const;
    bool isDirective(std::string_view directive) const;
    bool isBranch() const { return name() == "bra" || name() == "brx"; }
    /// Whether the instruction leaves the function or ends the thread.
    bool isExit() const { return name() == "ret" || name() == "exit" || name() == "trap"; }
    /// The values that a call sequence passes to the callee.
    PtxNames callArguments() const;
};

/// The declaration of a single register, or of a numbered set such as %r<9>.
struct PtxRegister {
    std::string type;       ///< "f32" or "pred"
    std::int64_t count = 0; ///< 0 for a single register
    int scopeDepth = 0;     ///< 0 outside all braces of the function's body
    /// Whether a write may leave an earlier value in place. That holds for a vector, which is
    /// written by element, and for a name that scopes of different depths declare.
    bool survivesWrites = false;
};

/// A kernel or a device function: a definition, or a prototype with no body.
struct PtxFunction {
    PtxNames precedingDirectives; ///< at module level, since the previous function
    std::string prefix;           ///< ".visible .entry", or ".func" with its return value
    std::string name;
    PtxNames parameters;
    std::string attributes; ///< after the parameters: ".maxntid 128, 1, 1"
    std::vector<PtxStatement> statements;
    std::map<std::string, PtxRegister> registers; ///< a numbered set is under "%r<"
    bool isKernel = false;
    bool hasBody = false;
    bool isLibraryCode = false; ///< set by runCheckPass()

    /// The key in `registers` that declares the register, or else the name itself.
    std::string declarationKey(std::string_view registerName) const;
    /// The type of a register, or an empty string if the operand is not a declared register.
    std::string_view typeOf(std::string_view operand) const;
    /// The declared registers in an operand, which may be a list or an address.
    PtxNames registersIn(std::string_view operand) const;
    PtxNames registersRead(const PtxStatement &statement) const;
    PtxNames registersWritten(const PtxStatement &statement) const;
};

/// A variable in memory, declared at module level or in a function.
struct PtxVariable {
    std::string space;      ///< "shared", "global", "const" or "local"
    std::int64_t bytes = 0; ///< 0 for dynamic shared memory
    bool hasInitialiser = false;
    PtxNames addresses; ///< the variables and functions whose addresses the initialiser holds
};

/// A whole PTX file.
struct PtxModule {
    /// .version, .target and .address_size. A pass may append declarations of its own.
    PtxNames header;
    std::vector<PtxFunction> functions;
    PtxNames trailingDirectives; ///< after the last function, such as debug sections
    std::map<std::string, PtxVariable> variables;
    std::map<int, std::string> files; ///< the paths that the .file directives give

    /// The function of that name that has a body, or null.
    const PtxFunction *definition(std::string_view name) const;
    /// The named function and every function that it may call, in breadth-first order. An indirect
    /// call may reach any function that is not known to be library code.
    std::vector<const PtxFunction *> reachableFrom(std::string_view name) const;
    /// The statements of all the functions that reachableFrom() gives, with the parts of calls.
    std::vector<const PtxStatement *> statementsReachedFrom(std::string_view name) const;
};

/// Never fails. Text that the parser cannot make sense of is kept as a directive, for the assembler
/// to judge. Comments are dropped.
PtxModule parsePtx(std::string_view ptx);
/// Parses statements, appends them to the function's body, and records the registers that they
/// declare. Passes write their code with this function. `code` must have no comments.
void appendPtx(PtxFunction &function, std::string_view code);
/// The module as text for the assembler, with one statement on each line.
std::string printPtx(const PtxModule &module);

/// Throws PassDeclined for an instruction that PTX ISA 9.0 does not have, since nothing is known of
/// its effect on registers, memory and control flow.
void requireKnown(const PtxStatement &statement);

/// The size of a type such as "f32" or "u8", or 0 for a predicate.
int bytesOfType(std::string_view type);
/// The identifiers and numbers in a piece of PTX, without the words that follow a dot.
std::vector<std::string_view> identifiersIn(std::string_view code);
void identifiersIn(std::same_as<std::string> auto &&) = delete;
bool isPtxIdentifierCharacter(char c);

} // namespace kwb
