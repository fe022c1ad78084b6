#pragma once

#include "worker/checks/CodeWriter.h"

// Writes the arithmetic of a checked kernel. `node` gives the line for a fault.

namespace kwb {

/// A binary operator other than && || and the comma, on operands that Clang has converted.
KernelValue checkedOperator(CodeWriter &code, NodeId node, const std::string &name,
                            const KernelValue &left, const KernelValue &right,
                            const SyntaxType &type);

/// A product with a term added, in one expression, so that the compiler fuses the two wherever it
/// would in the user's code. `name` is + or -, and the product is on its left or on its right.
KernelValue checkedMultiplyAdd(CodeWriter &code, NodeId node, const std::string &name,
                               const std::array<KernelValue, 2> &factors, const KernelValue &term,
                               bool productIsLeft);

/// Converts a number by a cast, or by the built-in `function`, such as convert_int_rte.
KernelValue checkedConversion(CodeWriter &code, NodeId node, const KernelValue &value,
                              const SyntaxType &type, const std::string &function = {});

/// Tests the result of a floating-point operation.
void checkFloatResult(CodeWriter &code, NodeId node, const Operation &operation,
                      const std::vector<KernelValue> &operands, KernelValue &result);

/// Tests the arguments of a built-in function, if it has a FunctionDomain.
void checkDomain(CodeWriter &code, NodeId call, const std::vector<KernelValue> &arguments,
                 KernelValue &result);

/// The type of a number or of a vector's components.
Scalar scalarTypeOf(const SyntaxTree &tree, const SyntaxType &type);
/// Whether the type is float or double, or a vector of them. Arithmetic in half is not checked.
bool isCheckedFloat(const SyntaxTree &tree, const SyntaxType &type);

} // namespace kwb
