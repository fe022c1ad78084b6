#pragma once

#include "worker/checks/CodeWriter.h"

namespace kwb {

/// An object of the checked kernel: a variable whose address is never taken, or a piece of memory.
struct KernelObject {
    /// An index into an array that lies within a larger object.
    struct InnerIndex {
        std::string value;
        std::int64_t length = 0;
        bool isInFirstRow = false;
    };

    const SyntaxType *type = nullptr; ///< for some components of a vector, the vector's
    std::string text;                 ///< an lvalue without side effects
    std::vector<int> lanes;           ///< those components, or empty

    // A variable whose address is never taken.
    std::optional<KernelValue> variable;
    NodeId declaration = noNode;

    // A piece of memory.
    AddressSpace space = AddressSpace::Private;
    std::string region;
    std::string offset = "0";
    std::string addressTaint;
    std::int64_t alignment = 1;
    std::optional<std::int64_t> bytes; ///< if the type does not give them, as for vload3
    bool isInside = false;             ///< is known to lie within its region
    std::vector<InnerIndex> innerIndices;
};

/// Writes the loads and stores of a checked kernel, and keeps the shadows in step with them.
class CheckedMemory
{
public:
    explicit CheckedMemory(CodeWriter &code) : m_code(code), m_tree(code.tree) {}

    /// Returns the declarations that the function needs at its start, and begins the next one.
    std::string takeDeclarations();
    /// The number of a variable's region.
    int regionNumberOf(NodeId variable);
    KernelObject objectOf(NodeId variable);
    /// Makes `value`, the names of a function's parameters, the companions of `parameter`.
    void adopt(NodeId parameter, const KernelValue &value);
    /// An object that holds the value, for as long as the expression lasts.
    KernelObject objectHolding(const KernelValue &value);
    KernelObject objectAt(const KernelValue &pointer) const;

    KernelValue load(const KernelObject &object, const SyntaxType &type, NodeId node);
    /// Runs `statement`, which stores the value, if the access is valid.
    void store(const KernelObject &object, const KernelValue &value, NodeId node,
               const std::string &statement);
    /// Evaluates `call`, an atomic operation on the object, if the access is valid.
    KernelValue update(const KernelObject &object, NodeId node, const std::string &call,
                       bool reads);
    /// Records that the object holds the value, without a store or a check.
    void describe(const KernelObject &object, const KernelValue &value);
    /// Gives all of a variable one taint, such as KWB_UNSET.
    void reset(NodeId variable, std::string_view taint);

    /// Gives a pointer of unknown origin the region that its address lies in, if that can be known.
    void locate(KernelValue &pointer);
    /// Stops looking for unset memory in the region that the pointer came from.
    void escape(const KernelValue &pointer);

private:
    /// The shadow of an object: the expression for its first word, and the bytes of each word.
    struct Shadow {
        std::string words;
        std::string_view name; ///< "own" or "shared"
        std::int64_t granule = 0;
    };

    void withShadow(const KernelObject &object, const std::function<void(const Shadow &)> &writes);
    void guard(const KernelObject &object, NodeId node, bool writes,
               const std::function<void()> &ifValid, const std::function<void()> &ifSkipped);
    std::int64_t bytesOf(const KernelObject &object) const;
    std::pair<std::int64_t, std::int64_t> wordsOfLane(const KernelObject &object, int lane,
                                                      std::int64_t granule) const;
    KernelValue loadVariable(const KernelObject &object, const SyntaxType &type, NodeId node);
    void readShadow(const KernelObject &object, const Shadow &shadow, const KernelValue &result);
    void writeShadow(const KernelObject &object, const Shadow &shadow, const KernelValue &value);
    void reportUnset(const KernelValue &value, NodeId node, const std::string &region,
                     const std::string &offset);
    void findOrigin(const KernelObject &object, const KernelValue &pointer);

    CodeWriter &m_code;
    const SyntaxTree &m_tree;
    std::string m_declarations;
    std::map<NodeId, KernelObject> m_objects; ///< the variables that the function has named
    std::map<NodeId, int> m_regionNumbers;
    std::map<NodeId, std::int64_t> m_localWords; ///< where the shadow of each __local variable is
};

} // namespace kwb
