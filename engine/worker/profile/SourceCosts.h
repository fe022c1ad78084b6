#pragma once

#include "common/syntax/SyntaxTree.h"
#include "worker/profile/CodeMap.h"

// What the expressions of OpenCL C do, in the terms of a profile.

namespace kwb {

/// Adds the node's own operation, without those of its children and without its accesses.
void addEffortOf(const SyntaxTree &tree, NodeId node, Effort &effort);

/// The sizes of an access to an object of this type, and where such an object lies.
AccessSite siteFor(const SyntaxType &object, AccessSite::Kind kind);

/// An access that a built-in function makes.
struct BuiltInAccess {
    AccessSite site;         ///< without its place and block
    NodeId pointer = noNode; ///< the argument with the address, unless the access is to an image
    NodeId offset = noNode;  ///< the argument that counts whole vectors from there, if there is one
    int vectorStride = 1;    ///< in elements
};

std::optional<BuiltInAccess> builtInAccessOf(const SyntaxTree &tree, NodeId call);

/// The size of the private array in which the object lies at an index that is no constant, or 0.
std::int64_t indexedArrayBytes(const SyntaxTree &tree, NodeId object);

} // namespace kwb
