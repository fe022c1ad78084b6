#pragma once

#include "common/model/Names.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Clang's view of a program, as plain values. Clang runs in a process of its own (see Parser.h), so
// code that reads or rewrites a program needs none of its headers.

namespace kwb {

using NodeId = int; ///< an index into SyntaxTree::nodes
using TypeId = int; ///< an index into SyntaxTree::types
inline constexpr NodeId noNode = -1;

/// The bytes of a text from `begin` up to, but not including, `end`.
struct TextRange {
    int begin = 0;
    int end = 0;

    bool contains(TextRange other) const { return begin <= other.begin && other.end <= end; }
    auto operator<=>(const TextRange &) const = default;
};

/// OpenCL's address spaces. Everything in a CUDA program is Private.
enum class AddressSpace { Private, Global, Constant, Local, Generic };
template <>
inline constexpr std::array enumNames<AddressSpace> = {"__private", "__global", "__constant",
                                                       "__local", "__generic"};

/// An enumeration is an Integer, and a struct, a union or a class is a Record.
enum class TypeKind { Other, Void, Bool, Integer, Float, Vector, Pointer, Array, Record, Image };
template <>
inline constexpr std::array enumNames<TypeKind> = {
    "other", "void", "bool", "integer", "float", "vector", "pointer", "array", "record", "image"};

/// A type with its qualifiers, and with typedefs resolved.
struct SyntaxType {
    TypeKind kind = TypeKind::Other;
    /// The name without the outermost qualifiers: "uint", "float4", "struct node", the typedef of
    /// a struct that has no name, or "const __global float *". A variable can be declared by
    /// putting its name after it, except for arrays and pointers to arrays. Empty if the type has
    /// no name that source code can use.
    std::string name;
    std::int64_t bytes = 0; ///< with 64-bit pointers; 0 if the type is incomplete
    std::int64_t alignment = 0;
    TypeId element = 0;     ///< of a Vector or an Array, or what a Pointer points to
    std::int64_t count = 0; ///< the elements of a Vector or an Array
    AddressSpace space = AddressSpace::Private; ///< where an object of this type lies
    bool isSigned = false;                      ///< of an Integer
    bool isConst = false;
    bool isVolatile = false;
    bool isUnion = false;
    NodeId declaration = noNode; ///< of a Record, if it is in the text
};

/// The comments list each kind's children, and say what SyntaxNode::name holds.
enum class NodeKind {
    Program, ///< the declarations at file scope
    Absent,  ///< stands for a part of a statement that was left out

    // Declarations. Each has its name.
    Function,  ///< Parameter..., and a Block if it is a definition; the type is that of its result
    Parameter, ///< no children
    Variable,  ///< its initialiser, if it has one; in `int a, b` both ranges begin at `int`
    Record,    ///< Field..., and other members
    Field,
    Typedef,
    OtherDeclaration, ///< the declarations in it: a namespace, a template, an enumeration...

    // Statements. The range includes the semicolon at the end.
    Block,                ///< the statements
    DeclarationStatement, ///< the declarations
    ExpressionStatement,  ///< the expression
    If,                   ///< condition, then, else or Absent
    For,                  ///< first statement, condition, step, body; the first three may be Absent
    While,                ///< condition, body
    Do,                   ///< body, condition
    Switch,               ///< condition, body
    Case,                 ///< the statement after `case ...:` or `default:`
    Label,                ///< the statement after the label
    Goto,
    Break,
    Continue,
    Return, ///< the value, if there is one
    Empty,
    Assembly,
    OtherStatement, ///< whatever it holds, such as the loop after `#pragma unroll`

    // Expressions.
    Literal,
    Reference,      ///< a name, with its `declaration`
    Parentheses,    ///< the expression
    Load,           ///< the object whose value is read; implicit
    Decay,          ///< the array that becomes a pointer to its first element; implicit
    Cast,           ///< the operand; the name is Clang's for the conversion, such as "IntegralCast"
    Reinterpret,    ///< the operand of as_float() or the like
    Unary,          ///< the operand; the name is one of + - ~ !
    Dereference,    ///< the pointer
    AddressOf,      ///< the object
    Increment,      ///< the object; the name is "++x", "--x", "x++" or "x--"
    Binary,         ///< left, right; the name is the operator, which may also be && || or a comma
    Assignment,     ///< object, value; the name is the operator, such as "=" or "+="
    Conditional,    ///< condition, then, else
    Subscript,      ///< pointer or vector, index; in this order even for `2[p]`
    Member,         ///< the record, or a pointer to it; the name and `declaration` are the Field's
    Swizzle,        ///< the vector, or a pointer to it; the name is "xy", "s0", "lo"...
    Call,           ///< the arguments; the name and `declaration` are the function's
    List,           ///< the values in braces, or in the parentheses of `(float4)(a, b, c, d)`
    Compound,       ///< the List of a compound or a vector literal
    Unevaluated,    ///< sizeof, alignof or vec_step; no children
    OtherExpression ///< whatever it holds
};
// clang-format off
template <>
inline constexpr std::array enumNames<NodeKind> = {
    "program", "absent", "function", "parameter", "variable", "record", "field", "typedef",
    "other-declaration", "block", "declaration-statement", "expression-statement", "if", "for",
    "while", "do", "switch", "case", "label", "goto", "break", "continue", "return", "empty",
    "assembly", "other-statement", "literal", "reference", "parentheses", "load", "decay", "cast",
    "reinterpret", "unary", "dereference", "address-of", "increment", "binary", "assignment",
    "conditional", "subscript", "member", "swizzle", "call", "list", "compound", "unevaluated",
    "other-expression"};
// clang-format on

/// A declaration, a statement or an expression.
struct SyntaxNode {
    NodeKind kind = NodeKind::Absent;
    std::string name;
    TypeId type = 0; ///< type 0 is of the kind Other
    NodeId parent = noNode;
    std::vector<NodeId> children;
    /// What a Reference, a Member or a Call refers to, or noNode if the text does not declare that,
    /// as for a built-in function. For a function, this is its definition if there is one. A
    /// Function that is only declared refers to its definition too.
    NodeId declaration = noNode;
    TextRange range;
    /// The place of a declaration's name, and of a Call's. For a Binary or an Assignment, the place
    /// of the operator.
    TextRange nameRange;
    int file = 0; ///< an index into SyntaxTree::files
    int line = 0; ///< of the name or the operator, or else of the start; #line directives count
    std::optional<std::int64_t> integer; ///< the value of a constant integer, or a Field's offset
    bool isConstant = false;             ///< an expression whose value the compiler knows
    bool isObject = false;               ///< an expression that is an lvalue
    bool isImplicit = false;             ///< has no text of its own, and the range of its child
    /// The node is only a part of what a macro expands to. Its range covers the macro's whole use,
    /// so it cannot be edited by itself. A node within a macro's argument has its own range.
    bool isInMacro = false;
    bool isKernel = false; ///< of a Function
    bool isStatic = false; ///< a Variable that is not on the stack, or a static Function
    /// For an Assignment such as +=, the type in which the operation is done.
    TypeId operationType = 0;

    bool isDeclaration() const { return kind >= NodeKind::Function && kind < NodeKind::Block; }
    bool isStatement() const { return kind >= NodeKind::Block && kind < NodeKind::Literal; }
    bool isExpression() const { return kind >= NodeKind::Literal; }
};

/// The declarations in a text. Those in headers that Clang read from disk are left out, unless the
/// macros were expanded, which makes the headers part of the text.
struct SyntaxTree {
    std::string text; ///< what the ranges refer to
    /// Node 0 is the Program. A node is followed at once by all of its descendants, so a loop from
    /// the last node to the first meets every node before its parent.
    std::vector<SyntaxNode> nodes;
    std::vector<SyntaxType> types;
    std::vector<std::string> files;
    /// Clang's errors, each as "file:line: message". The tree may lack the code that has errors.
    std::vector<std::string> errors;
    /// Clang's warnings, each as "file:line: message [-Wname]".
    std::vector<std::string> warnings;

    const SyntaxNode &operator[](NodeId node) const { return nodes[node]; }
    const SyntaxType &typeOf(NodeId node) const { return types[nodes[node].type]; }
    const SyntaxType &elementOf(const SyntaxType &type) const { return types[type.element]; }
    /// The type itself, or the element of a vector.
    const SyntaxType &scalarOf(const SyntaxType &type) const;
    NodeId child(NodeId node, int index = 0) const { return nodes[node].children[index]; }
    std::string_view textOf(NodeId node) const;
    /// One more than the id of the node's last descendant.
    NodeId endOf(NodeId node) const;
    /// The expression within any parentheses and implicit nodes.
    NodeId stripped(NodeId node) const;
    /// The nearest ancestor of that kind, or noNode.
    NodeId enclosing(NodeId node, NodeKind kind) const;
    /// The Block of a Function, or noNode if the function is only declared.
    NodeId bodyOf(NodeId function) const;
    /// The definition of the kernel with that name, or noNode.
    NodeId kernelNamed(std::string_view name) const;
    /// The function and the definitions of all that it calls, directly or not, in the text's order.
    std::vector<NodeId> functionsReachedFrom(NodeId function) const;
};

/// What to parse, and how.
struct SyntaxRequest {
    bool isCuda = false;
    std::string fileName;
    std::string text;
    /// Compiler options, a word each. Only -D, -U, -I, -W, -cl-std and the like are heeded.
    std::vector<std::string> options;
    /// Source that is read before the text, and is no part of the tree, such as #define lines. For
    /// CUDA, it follows declarations of the built-in variables, vector types and qualifiers.
    std::string prelude;
    /// Preprocesses the text first, and parses the result, which becomes SyntaxTree::text. That has
    /// #line directives, and needs no defines. The macros of the language itself, such as FLT_MAX
    /// and as_float, stay as they are, since their values are the driver's business.
    bool expandsMacros = false;
};

} // namespace kwb
