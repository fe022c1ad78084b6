#include "worker/checks/CheckedMemory.h"

#include "common/model/Text.h"

#include <numeric>
#include <utility>

namespace kwb {
namespace {

/// The components of a vector that an access touches.
std::vector<int> lanesOf(const KernelObject &object)
{
    if (!object.lanes.empty())
        return object.lanes;
    std::vector<int> lanes(KernelValue{object.type}.lanes());
    std::iota(lanes.begin(), lanes.end(), 0);
    return lanes;
}

std::string vectorOf(const std::vector<std::string> &taints)
{
    return fmt::format("({})({})", vectorName("uint", static_cast<int>(taints.size())),
                       joined(taints, ", "));
}

bool mayHaveShadow(AddressSpace space)
{
    return space != AddressSpace::Global && space != AddressSpace::Constant;
}

} // namespace

std::string CheckedMemory::takeDeclarations()
{
    m_objects.clear();
    return std::exchange(m_declarations, {});
}

int CheckedMemory::regionNumberOf(NodeId variable)
{
    std::vector<SourceRegion> &regions = m_code.source.regions;
    const auto [entry, isNew] =
        m_regionNumbers.try_emplace(variable, static_cast<int>(regions.size()));
    if (isNew) {
        const SyntaxType &type = m_tree.typeOf(variable);
        const SyntaxType *element = &type;
        while (element->kind == TypeKind::Array)
            element = &m_tree.elementOf(*element);
        regions.push_back({{m_tree[variable].name, type.bytes, element->bytes},
                           type.space == AddressSpace::Local});
    }
    return entry->second;
}

KernelObject CheckedMemory::objectOf(NodeId variable)
{
    if (const auto known = m_objects.find(variable); known != m_objects.end())
        return known->second;
    const SyntaxType &type = m_tree.typeOf(variable);
    KernelObject object{.type = &type, .text = m_tree[variable].name, .declaration = variable};
    m_declarations += m_code.captured([&] {
        if (!m_code.survey.isInMemory(variable)) {
            object.variable = m_code.newCompanions(type);
            // The head of a `for` has no room to mark it, and a jump may skip its declaration.
            if (m_code.survey.startsUnset(variable))
                m_code.write("{} = KWB_UNSET;\n", object.variable->taint);
            return;
        }
        const bool isPrivate = type.space == AddressSpace::Private && !m_tree[variable].isStatic;
        object.space =
            isPrivate || type.space != AddressSpace::Private ? type.space : AddressSpace::Global;
        object.isInside = true;
        object.alignment = type.alignment;
        std::string shadow = isPrivate ? "KWB_NO_SHADOW" : "KWB_GLOBAL";
        if (const std::int64_t words = m_code.shadowWordsOf(type); isPrivate && words > 0) {
            const std::string name = m_code.newName();
            m_code.write("uint {}[{}] = {{0}};\n", name, words);
            shadow = "KWB_PRIVATE, 0, " + name;
        } else if (isPrivate) {
            m_code.source.remarks.insert(
                fmt::format("The private '{}' is too large to be checked for uninitialised values.",
                            object.text));
        } else if (type.space == AddressSpace::Local) {
            shadow = fmt::format("KWB_LOCAL, {}", m_code.source.localWords);
            m_code.source.localWords += ceilDiv(type.bytes, m_code.survey.localGranule);
            m_code.source.usesLocalMemory = true;
        }
        object.region = m_code.keep(
            "const kwb_region",
            fmt::format("{{{}, {}, {}}}", type.bytes > 0 ? std::to_string(type.bytes) : "LONG_MAX",
                        regionNumberOf(variable), shadow));
    });
    return m_objects[variable] = object;
}

void CheckedMemory::adopt(NodeId parameter, const KernelValue &value)
{
    if (m_code.survey.isInMemory(parameter))
        return describe(objectOf(parameter), value);
    m_objects[parameter] = {
        .type = value.type, .text = value.text, .variable = value, .declaration = parameter};
}

KernelObject CheckedMemory::objectHolding(const KernelValue &value)
{
    KernelObject object{value.type, value.text};
    if (value.type->kind != TypeKind::Record) {
        object.variable = value;
        return object;
    }
    object.isInside = true;
    object.region = m_code.keep(
        "const kwb_region",
        fmt::format("{{{}, 0, {}}}", value.type->bytes,
                    value.taint.empty() ? "KWB_NO_SHADOW" : "KWB_PRIVATE, 0, " + value.taint));
    return object;
}

KernelObject CheckedMemory::objectAt(const KernelValue &pointer) const
{
    const SyntaxType &type = m_tree.elementOf(*pointer.type);
    return {.type = &type,
            .text = "(*" + pointer.text + ')',
            .space = type.space,
            .region = pointer.region,
            .offset = pointer.offset,
            .addressTaint = pointer.taint,
            .alignment = std::max<std::int64_t>(type.alignment, 1)};
}

std::int64_t CheckedMemory::bytesOf(const KernelObject &object) const
{
    return object.bytes.value_or(object.type->bytes);
}

/// The first word of a lane's shadow, and one past its last.
std::pair<std::int64_t, std::int64_t>
CheckedMemory::wordsOfLane(const KernelObject &object, int lane, std::int64_t granule) const
{
    const std::int64_t size = object.bytes ? *object.bytes / KernelValue{object.type}.lanes()
                                           : m_tree.scalarOf(*object.type).bytes;
    return {lane * size / granule, ceilDiv((lane + 1) * size, granule)};
}

void CheckedMemory::withShadow(const KernelObject &object,
                               const std::function<void(const Shadow &)> &writes)
{
    const bool isGeneric = object.space == AddressSpace::Generic;
    if (object.space == AddressSpace::Private || isGeneric) {
        m_code.write("if ({}.kind == KWB_PRIVATE) {{\n", object.region);
        const std::int64_t granule = m_code.survey.privateGranule;
        writes({m_code.keep("__private uint *", fmt::format("{}.own + ({}) / {}", object.region,
                                                            object.offset, granule)),
                "own", granule});
        m_code.write("}}\n");
    }
    if (object.space == AddressSpace::Local || isGeneric) {
        m_code.write("if ({}.kind == KWB_LOCAL) {{\n", object.region);
        const std::int64_t granule = m_code.survey.localGranule;
        writes(
            {m_code.keep("KWB_SHARED uint *", fmt::format("kwb->shared + {}.word + ({}) / {}",
                                                          object.region, object.offset, granule)),
             "shared", granule});
        m_code.write("}}\n");
    }
}

void CheckedMemory::guard(const KernelObject &object, NodeId node, bool writes,
                          const std::function<void()> &ifValid,
                          const std::function<void()> &ifSkipped)
{
    m_code.confirm(object.addressTaint);
    std::int64_t size = bytesOf(object);
    std::string offset = object.offset;
    std::int64_t alignment =
        object.bytes ? object.alignment : std::min(object.alignment, object.type->alignment);
    if (writes && object.lanes.size() == 1) { // The other components are not touched.
        size = m_tree.scalarOf(*object.type).bytes;
        offset += fmt::format(" + {}", object.lanes[0] * size);
        alignment = std::min(alignment, size);
    }
    if (!m_code.survey.changesPointerTypes && !object.bytes)
        alignment = 1;
    if (!object.isInside)
        m_code.write("if (KWB_INSIDE({}, {}, {}) && ({}) % {} == 0) ", object.region, offset, size,
                     offset, alignment);
    m_code.write("{{\n");
    for (const KernelObject::InnerIndex &index : object.innerIndices) {
        const int site = m_code.addSite(node, {.kind = SourceSite::Kind::InnerIndex,
                                               .size = index.length,
                                               .writes = writes,
                                               .isInFirstRow = index.isInFirstRow});
        m_code.write("if ((ulong){0} >= {1}) kwb_log(KWB_AT({2}), {3}.id, {0}, 0, 0);\n",
                     index.value, index.length, site, object.region);
    }
    ifValid();
    if (!object.isInside) {
        const int site =
            m_code.addSite(node, {.size = size, .alignment = alignment, .writes = writes});
        m_code.write("}} else {{\nkwb_stray(KWB_AT({0}), {1}.id, {1}.bytes, {2}, {3}, {4});\n",
                     site, object.region, offset, size, alignment);
        m_code.confirm("KWB_GARBAGE");
        ifSkipped();
    }
    m_code.write("}}\n");
}

void CheckedMemory::reportUnset(const KernelValue &value, NodeId node, const std::string &region,
                                const std::string &offset)
{
    const std::string call =
        fmt::format("kwb_unset(KWB_AT({}), {}, {})",
                    m_code.addSite(node, {SourceSite::Kind::Unset}), region, offset);
    // Copying a partly set struct is allowed. Its unset members stay unset in the copy.
    if (value.type->kind == TypeKind::Record)
        m_code.write("if (kwb_all({0}, {1}) & KWB_UNSET) kwb_fill_own({0}, {1}, {2});\n",
                     value.taint, m_code.shadowWordsOf(*value.type), call);
    else if (value.lanes() > 1)
        m_code.write("if (any(as_int{1}({0}))) {0} = select({0}, (uint{1})({2}), {0});\n",
                     value.taint, value.lanes(), call);
    else // A compiler may assume anything about code that uses an undefined value.
        m_code.write("if ({0} & KWB_UNSET) {{ {0} = {1}; {2} }}\n", value.taint, call,
                     value.type->kind != TypeKind::Other ? value.text + " = 0;" : "");
}

KernelValue CheckedMemory::loadVariable(const KernelObject &object, const SyntaxType &type,
                                        NodeId node)
{
    const NodeId declaration = object.declaration;
    const bool startsUnset = m_code.survey.startsUnset(declaration);
    KernelValue value = *object.variable;
    value.type = &type;
    value.text = object.text;
    if (!object.lanes.empty() && !value.taint.empty()) {
        const int lanes = KernelValue{object.type}.lanes();
        std::vector<std::string> taints;
        taints.reserve(object.lanes.size());
        for (const int lane : object.lanes)
            taints.push_back(lane < lanes ? laneOf(value.taint, lane, lanes) : "0");
        value.taint = vectorOf(taints);
    }
    if (declaration == noNode || (!startsUnset && !m_code.survey.isAssigned(declaration)))
        return value;
    // The rest of the expression may change the variable.
    value.text = m_code.keep(type, object.text).text;
    value.taint = m_code.keep(vectorName("uint", value.lanes()), value.taint);
    if (type.kind == TypeKind::Pointer) {
        value.region = m_code.keep("kwb_region", value.region);
        value.offset = m_code.keep("ulong", value.offset);
    }
    if (startsUnset)
        reportUnset(value, node, std::to_string(regionNumberOf(declaration)), "0");
    return value;
}

void CheckedMemory::readShadow(const KernelObject &object, const Shadow &shadow,
                               const KernelValue &result)
{
    if (object.type->kind == TypeKind::Record) {
        const std::int64_t words = m_code.shadowWordsOf(*object.type);
        if (shadow.granule == m_code.survey.privateGranule)
            return m_code.write("kwb_get_{}({}, {}, {});\n", shadow.name, result.taint,
                                shadow.words, words);
        return m_code.write("for (uint kwb_i = 0; kwb_i < {}; ++kwb_i) {}[kwb_i] = {}[kwb_i * "
                            "KWB_PRIVATE_GRANULE / {}];\n",
                            words, result.taint, shadow.words, shadow.granule);
    }
    std::vector<std::string> taints;
    for (const int lane : lanesOf(object)) {
        const auto [first, end] = wordsOfLane(object, lane, shadow.granule);
        taints.push_back(fmt::format("{}[{}]", shadow.words, first));
        if (end > first + 1)
            taints.back() += fmt::format(" | {}[{}]", shadow.words, end - 1);
    }
    m_code.write("{} = {};\n", result.taint, vectorOf(taints));
}

KernelValue CheckedMemory::load(const KernelObject &object, const SyntaxType &type, NodeId node)
{
    if (object.variable)
        return loadVariable(object, type, node);
    KernelValue result = m_code.newValue(type);
    const auto read = [&] {
        m_code.write("{} = {}{};\n", result.text,
                     type.kind == TypeKind::Pointer ? '(' + type.name + ')' : "", object.text);
        if (!result.taint.empty() && mayHaveShadow(object.space)) {
            withShadow(object, [&](const Shadow &shadow) { readShadow(object, shadow, result); });
            reportUnset(result, node, object.region + ".id", object.offset);
        }
        if (type.kind == TypeKind::Pointer)
            findOrigin(object, result);
    };
    guard(object, node, false, read, [&] {
        if (type.kind != TypeKind::Record)
            m_code.write("{} = KWB_GARBAGE;\n", result.taint);
        else if (!result.taint.empty())
            m_code.write("kwb_fill_own({}, {}, KWB_GARBAGE);\n", result.taint,
                         m_code.shadowWordsOf(type));
    });
    return result;
}

/// The shadow of a pointer in private memory names an entry in the work-item's table of origins.
void CheckedMemory::findOrigin(const KernelObject &object, const KernelValue &pointer)
{
    const bool isPrivate =
        object.space == AddressSpace::Private || object.space == AddressSpace::Generic;
    if (isPrivate) {
        m_code.source.storesPointers = true;
        m_code.write(
            "if ({0} & KWB_ORIGIN) {{\n"
            "const kwb_origin kwb_entry = kwb->origins[({0} & KWB_ORIGIN) >> KWB_TAINT_BITS];\n"
            "{1} = kwb_entry.region; {2} = (ulong){3} - kwb_entry.base; {0} &= ~KWB_ORIGIN;\n}} "
            "else ",
            pointer.taint, pointer.region, pointer.offset, pointer.text);
    }
    m_code.write("{{\n");
    KernelValue located = pointer;
    locate(located);
    m_code.assignCompanions(pointer, located);
    m_code.write("}}\n");
    if (!isPrivate && m_tree.elementOf(*pointer.type).space != AddressSpace::Global)
        m_code.source.remarks.insert("A pointer that is kept in local or global memory is followed "
                                     "only if it is a __global pointer.");
}

void CheckedMemory::locate(KernelValue &pointer)
{
    pointer.region = m_code.keep("kwb_region", "KWB_UNKNOWN");
    pointer.offset = m_code.keep(
        "ulong", m_tree.elementOf(*pointer.type).space == AddressSpace::Global
                     ? fmt::format("kwb_find(kwb, (ulong){}, &{})", pointer.text, pointer.region)
                     : "KWB_UNKNOWN_OFFSET");
    m_code.source.locatesPointers = true;
}

void CheckedMemory::escape(const KernelValue &pointer)
{
    if (pointer.type->kind == TypeKind::Pointer &&
        mayHaveShadow(m_tree.elementOf(*pointer.type).space))
        m_code.write("kwb_escape(kwb, {});\n", pointer.region);
}

void CheckedMemory::writeShadow(const KernelObject &object, const Shadow &shadow,
                                const KernelValue &value)
{
    if (object.type->kind == TypeKind::Record) {
        const std::int64_t words = ceilDiv(object.type->bytes, shadow.granule);
        if (value.taint.empty())
            m_code.write("kwb_fill_{}({}, {}, 0);\n", shadow.name, shadow.words, words);
        else if (shadow.name == "own")
            m_code.write("kwb_put_own({}, {}, {});\n", shadow.words, value.taint, words);
        else // An origin means nothing to another work-item.
            m_code.write("for (uint kwb_i = 0; kwb_i < {}; ++kwb_i) {}[kwb_i] = {}[kwb_i * {} / "
                         "KWB_PRIVATE_GRANULE] & ~KWB_ORIGIN;\n",
                         words, shadow.words, value.taint, shadow.granule);
        return;
    }
    std::string origin;
    if (object.type->kind == TypeKind::Pointer && shadow.name == "own") {
        m_code.source.storesPointers = true;
        // On some devices, a generic pointer is not the same number as a local or a private one.
        const bool isGeneric = m_tree.elementOf(*object.type).space == AddressSpace::Generic;
        const std::string entry = m_code.keep(
            "uint", fmt::format("{0}.id ? 2 * {0}.id + {1:d} : 0", value.region, isGeneric));
        m_code.write("kwb->origins[{}] = (kwb_origin){{{}, (ulong){} - {}}};\n", entry,
                     value.region, value.text, value.offset);
        origin = " | " + entry + " << KWB_TAINT_BITS";
    }
    const std::vector<int> lanes = lanesOf(object);
    for (int i = 0; i < std::ssize(lanes); ++i) {
        const std::string taint = value.taint.empty() ? "0" : laneOf(value.taint, i, value.lanes());
        for (auto [word, end] = wordsOfLane(object, lanes[i], shadow.granule); word < end; ++word)
            m_code.write("{}[{}] = {}{};\n", shadow.words, word, taint, origin);
    }
    // The fourth component of a float3 is written too.
    if (object.lanes.empty() && !object.bytes && lanes.size() == 3) {
        for (auto [word, end] = wordsOfLane(object, 3, shadow.granule); word < end; ++word)
            m_code.write("{}[{}] = 0;\n", shadow.words, word);
    }
}

void CheckedMemory::describe(const KernelObject &object, const KernelValue &value)
{
    if (object.variable && object.lanes.empty()) {
        KernelValue variable = *object.variable;
        variable.type = object.type;
        return m_code.assignCompanions(variable, value);
    }
    if (object.variable) {
        const int lanes = KernelValue{object.type}.lanes();
        const std::string taint =
            m_code.keep(vectorName("uint", value.lanes()), m_code.taintOf(value, value.lanes()));
        for (int i = 0; i < std::ssize(object.lanes); ++i) {
            if (object.lanes[i] < lanes)
                m_code.write("{} = {};\n", laneOf(object.variable->taint, object.lanes[i], lanes),
                             laneOf(taint, i, value.lanes()));
        }
        return;
    }
    withShadow(object, [&](const Shadow &shadow) { writeShadow(object, shadow, value); });
    if (object.space == AddressSpace::Generic && !value.taint.empty())
        m_code.write("if ({}.kind == KWB_GLOBAL) ", object.region);
    if (object.space == AddressSpace::Generic || !mayHaveShadow(object.space))
        m_code.confirm(m_code.taintOf(value));
    if (value.type->kind == TypeKind::Pointer) {
        m_code.write("if ({}.kind != KWB_PRIVATE || {}.id == 0) {{\n", object.region, value.region);
        escape(value);
        m_code.write("}}\n");
    }
}

void CheckedMemory::store(const KernelObject &object, const KernelValue &value, NodeId node,
                          const std::string &statement)
{
    const auto write = [&] {
        describe(object, value);
        m_code.write("{};\n", statement);
    };
    if (object.variable)
        return write();
    guard(object, node, true, write, [&] {
        // What a skipped store should have set is not reported as unset.
        if (mayHaveShadow(object.space) && m_code.survey.changesPointerTypes)
            m_code.write("kwb_spoil(kwb, {}, {}, {});\n", object.region, object.offset,
                         bytesOf(object));
    });
}

KernelValue CheckedMemory::update(const KernelObject &object, NodeId node, const std::string &call,
                                  bool reads)
{
    KernelValue result = m_code.newValue(m_tree.typeOf(node));
    const std::string taint = result.taint.empty() ? m_code.keep("uint", "0") : result.taint;
    const auto run = [&] {
        m_code.write("{}{};\n", result.taint.empty() ? "" : result.text + " = ", call);
        withShadow(object, [&](const Shadow &shadow) {
            const std::int64_t words = ceilDiv(bytesOf(object), shadow.granule);
            const int site = m_code.addSite(node, {SourceSite::Kind::Unset});
            m_code.write(
                "{} = {}[0];\nif ({} & KWB_UNSET) {{\n{} = kwb_unset(KWB_AT({}), {}.id, {});\n",
                taint, shadow.words, taint, taint, site, object.region, object.offset);
            m_code.write("kwb_fill_{}({}, {}, {});\n}}\n", shadow.name, shadow.words, words,
                         reads ? taint : "0");
            if (!reads)
                m_code.write("else kwb_fill_{}({}, {}, 0);\n", shadow.name, shadow.words, words);
        });
    };
    guard(object, node, true, run, [&] { m_code.write("{} = KWB_GARBAGE;\n", taint); });
    return result;
}

void CheckedMemory::reset(NodeId variable, std::string_view taint)
{
    const KernelObject object = objectOf(variable);
    if (object.variable)
        m_code.write("{} = {};\n", object.variable->taint, taint);
    else if (const std::int64_t words = m_code.shadowWordsOf(*object.type);
             words > 0 && object.space == AddressSpace::Private)
        m_code.write("kwb_fill_own({}.own, {}, {});\n", object.region, words, taint);
}

} // namespace kwb
