#include "worker/checks/CheckedBuiltIns.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/checks/CheckedArithmetic.h"
#include "worker/checks/ShiftIdioms.h"

#include <bit>

namespace kwb {
namespace {

/// The bits of a sampler's addressing mode in Clang's header. They are 0 for CLK_ADDRESS_NONE.
constexpr std::int64_t addressingBits = 0xe;

class BuiltInCall
{
public:
    BuiltInCall(CodeWriter &code, CheckedMemory &memory, NodeId call,
                std::vector<KernelValue> arguments)
        : m_code(code), m_memory(memory), m_tree(code.tree), m_node(call),
          m_name(m_tree[call].name), m_type(m_tree.typeOf(call)), m_arguments(std::move(arguments))
    {}

    KernelValue write()
    {
        const bool takesPointer =
            !m_arguments.empty() && m_arguments[0].type->kind == TypeKind::Pointer;
        if (m_name.starts_with("vload") || m_name.starts_with("vstore"))
            return vectorAccess();
        if (m_name.starts_with("atom") && takesPointer)
            return atomic();
        if (m_name.starts_with("async_work_group") && m_arguments.size() <= 5)
            return asynchronousCopy();
        if (m_name.starts_with("read_image") || m_name.starts_with("write_image"))
            return imageAccess();
        if (m_name.starts_with("convert_"))
            return checkedConversion(m_code, m_node, m_arguments[0], m_type, m_name);
        if (m_name == "barrier" || m_name == "work_group_barrier" ||
            m_name == "sub_group_barrier") {
            m_arguments[0].text += " | KWB_FENCE";
        } else if (m_name == "wait_group_events" || m_name == "prefetch" || m_name == "printf") {
            return m_code.keep(m_type, callText());
        } else if (contains(std::array{"sincos", "fract", "modf", "frexp", "remquo", "lgamma_r"},
                            m_name)) {
            return withSecondResult();
        }
        for (const KernelValue &argument : m_arguments)
            m_memory.escape(argument);
        return computation();
    }

private:
    std::string callText() const
    {
        return fmt::format("{}({})", m_name, joined(mapped(m_arguments, &KernelValue::text), ", "));
    }

    KernelValue computation()
    {
        KernelValue result = m_code.keep(m_type, callText());
        // A kernel that tests for NaN expects it. The functions of groups may return another
        // work-item's value.
        const bool passesNoTaint = isFloatTest(m_name) || m_name.find("shuffle") != m_name.npos ||
                                   m_name.find("group_") != m_name.npos ||
                                   m_type.kind == TypeKind::Void;
        if (m_name == "select")
            inheritFromChoice(m_code, result, m_arguments[2], m_arguments[1], m_arguments[0]);
        else if (m_name == "shuffle" || m_name == "shuffle2")
            shuffleTaints(result);
        else if (m_name.find("group_reduce") != m_name.npos ||
                 m_name.find("group_scan") != m_name.npos)
            m_code.confirm(m_code.taintOf(m_arguments.at(0)));
        else if (!passesNoTaint)
            m_code.inherit(result, m_arguments);
        if (m_type.kind == TypeKind::Pointer)
            m_memory.locate(result);
        checkDomain(m_code, m_node, m_arguments, result);
        if (isCheckedFloat(m_tree, m_type)) {
            if (const auto operation = Operation::forFunction(m_name, scalarTypeOf(m_tree, m_type)))
                checkFloatResult(m_code, m_node, *operation, m_arguments, result);
        }
        return result;
    }

    /// The taints of the components move as the components do.
    void shuffleTaints(KernelValue &result)
    {
        std::string sources;
        for (std::size_t i = 0; i + 1 < m_arguments.size(); ++i) {
            const int lanes = m_arguments[i].lanes();
            sources += fmt::format("(uint{})({}), ", lanes, m_code.taintOf(m_arguments[i], lanes));
        }
        const KernelValue &mask = m_arguments.back();
        result.taint =
            m_code.keep(vectorName("uint", mask.lanes()),
                        fmt::format("{}({}convert_uint{}({})) | {}", m_name, sources, mask.lanes(),
                                    mask.text, m_code.taintOf(mask, mask.lanes())));
    }

    /// A function such as sincos, which stores through its last argument.
    KernelValue withSecondResult()
    {
        const KernelObject target = m_memory.objectAt(m_arguments.back());
        KernelValue second = m_code.keep(*target.type, "0");
        m_arguments.back() = {second.type, '&' + second.text};
        KernelValue result = computation();
        second.taint = result.taint;
        m_memory.store(target, second, m_node, target.text + " = " + second.text);
        return result;
    }

    /// vloadN and vstoreN need the alignment of one element, and vloada_halfN that of the vector.
    KernelValue vectorAccess()
    {
        const bool loads = m_name.starts_with("vload");
        const KernelValue &index = m_arguments[loads ? 0 : 1];
        KernelObject object = m_memory.objectAt(m_arguments.back());
        KernelValue value = loads ? KernelValue{&m_type} : m_arguments[0];
        const bool isAligned = m_name.find("a_half") != m_name.npos;
        const std::int64_t element = object.type->bytes;
        const std::int64_t step =
            element * (isAligned ? std::bit_ceil<unsigned>(value.lanes()) : value.lanes());
        object.type = value.type;
        object.text = callText();
        object.bytes = element * value.lanes();
        object.alignment = isAligned ? step : element;
        object.offset = m_code.keep(
            "ulong", fmt::format("{} + (ulong){} * {}", object.offset, index.text, step));
        m_code.confirm(index.taint);
        if (loads)
            return m_memory.load(object, m_type, m_node);
        if (m_name.find("_half") != m_name.npos && isCheckedFloat(m_tree, *value.type))
            checkHalves(value);
        m_memory.store(object, value, m_node, object.text);
        return {&m_type, "(void)0"};
    }

    /// Stores the halves in private memory too, and tests what comes back from there.
    void checkHalves(KernelValue &value)
    {
        const std::string halves = m_code.newName();
        const std::size_t rounding = m_name.find("_rt");
        m_code.write("ushort {0}[{1}];\n{2}{3}({4}, 0, (__private half *){0});\n", halves,
                     value.lanes(), vectorName("vstore_half", value.lanes()),
                     rounding != m_name.npos ? m_name.substr(rounding) : "", value.text);
        const std::string read = fmt::format("{}(0, (__private half *){})",
                                             vectorName("vload_half", value.lanes()), halves);
        KernelValue stored =
            m_code.keep(*value.type, fmt::format("convert_{}({})", value.type->name, read));
        stored.taint = value.taint;
        checkFloatResult(m_code, m_node,
                         {"(half)", OperationKind::Power, 1, scalarTypeOf(m_tree, *value.type)},
                         {value}, stored);
        value.taint = stored.taint;
    }

    KernelValue atomic()
    {
        for (std::size_t i = 1; i < m_arguments.size(); ++i) {
            m_code.confirm(m_code.taintOf(m_arguments[i]));
            m_memory.escape(m_arguments[i]);
        }
        const bool replaces = m_type.kind == TypeKind::Void || m_name.ends_with("_xchg") ||
                              m_name.starts_with("atomic_exchange");
        return m_memory.update(m_memory.objectAt(m_arguments[0]), m_node, callText(), !replaces);
    }

    KernelValue asynchronousCopy()
    {
        const std::int64_t size = m_tree.elementOf(*m_arguments[0].type).bytes;
        const bool toLocal = m_tree.elementOf(*m_arguments[0].type).space == AddressSpace::Local;
        const KernelValue local = m_arguments[toLocal ? 0 : 1];
        const std::string count = m_arguments[2].text;
        const std::string stride = m_arguments.size() == 5 ? m_arguments[3].text : "1";
        std::vector<std::string> tests;
        for (int side = 0; side < 2; ++side) {
            const KernelValue &pointer = m_arguments[side];
            tests.push_back(fmt::format("kwb_copy_fits(kwb, {}, {}, {}, {}, {} * {}, {})",
                                        m_code.addSite(m_node, {.size = size, .writes = side == 0}),
                                        pointer.region, pointer.offset, count,
                                        (side == 0) == toLocal ? "1" : stride, size, size));
        }
        for (std::size_t i = 0; i + 1 < m_arguments.size(); ++i)
            m_code.confirm(m_arguments[i].taint);
        const std::string fits = m_code.keep("int", joined(tests, " & "));
        m_arguments[2].text = m_code.keep("size_t", fmt::format("{} ? {} : 0", fits, count));
        m_code.write("if ({}.kind == KWB_LOCAL) {{\n", local.region);
        const std::string words = m_code.keep(
            "KWB_SHARED uint *", fmt::format("kwb->shared + {}.word + {} / KWB_LOCAL_GRANULE",
                                             local.region, local.offset));
        if (toLocal)
            m_code.write(
                "kwb_mark_copied({}, ({} * {} + KWB_LOCAL_GRANULE - 1) / KWB_LOCAL_GRANULE);\n"
                "if (!{}) kwb_escape(kwb, {});\n",
                words, m_arguments[2].text, size, fits, local.region);
        else
            m_code.write("KWB_EACH_OF(kwb_i, {0}) {{\nconst uint kwb_word = {1}[kwb_i * {2} / "
                         "KWB_LOCAL_GRANULE];\n"
                         "kwb->used |= kwb_word & KWB_UNSET ? kwb_unset(KWB_AT({3}), {4}.id, {5} + "
                         "kwb_i * {2}) : kwb_word;\n}}\n",
                         m_arguments[2].text, words, size,
                         m_code.addSite(m_node, {SourceSite::Kind::Unset}), local.region,
                         local.offset);
        m_code.write("}}\n");
        return m_code.keep(m_type, callText());
    }

    /// The tests for coordinates outside the image. There are none if a sampler handles those.
    std::vector<std::string> coordinateTests(const KernelValue &coordinates, bool hasSampler)
    {
        const std::string &image = m_arguments[0].type->name;
        if (hasSampler) {
            const std::optional<std::int64_t> flags =
                m_tree[resolvedValue(m_code.survey, m_tree.child(m_node, 1))].integer;
            if ((flags.value_or(0) & addressingBits) != 0)
                return {};
            if (!flags || isCheckedFloat(m_tree, *coordinates.type)) {
                m_code.source.remarks.insert(
                    "A read of an image through a sampler was checked only for integer coordinates "
                    "and a constant sampler.");
                return {};
            }
        }
        std::vector<const char *> sides{"width", "height", "depth"};
        sides.resize(image[image.find("image") + 5] - '0');
        if (image.find("_array") != image.npos && !hasSampler) // A sampler clamps the layer.
            sides.push_back("array_size");
        std::vector<std::string> tests;
        tests.reserve(sides.size());
        for (int axis = 0; axis < std::ssize(sides); ++axis)
            tests.push_back(fmt::format("(uint){} >= (uint)get_image_{}({})",
                                        laneOf(coordinates.text, axis, coordinates.lanes()),
                                        sides[axis], m_arguments[0].text));
        return tests;
    }

    KernelValue imageAccess()
    {
        const bool writes = m_name.starts_with("write");
        const bool hasSampler = m_arguments[1].type->name == "sampler_t";
        const KernelValue &coordinates = m_arguments[hasSampler ? 2 : 1];
        const std::vector<std::string> tests = coordinateTests(coordinates, hasSampler);
        KernelValue result = m_code.newValue(m_type);
        // Unused components of the coordinates are often left unset.
        std::string taint = "0";
        for (int axis = 0; axis < std::min(coordinates.lanes(), 3) && !coordinates.taint.empty();
             ++axis)
            taint += " | " + laneOf(coordinates.taint, axis, coordinates.lanes());
        if (writes) {
            m_code.confirm(taint + " | " + m_code.taintOf(m_arguments.back()));
        } else {
            m_code.write("{} = {};\n", result.taint, taint);
        }
        if (!tests.empty()) {
            std::string pixel;
            for (int axis = 0; axis < 3; ++axis)
                pixel += ", " + (axis < std::ssize(tests)
                                     ? laneOf(coordinates.text, axis, coordinates.lanes())
                                     : "0");
            m_code.write(
                "if ({}) {} |= KWB_GARBAGE | kwb_taint_of(kwb_log(KWB_AT({}), {}.id{})); else ",
                joined(tests, " || "), writes ? "kwb->used" : result.taint,
                m_code.addSite(m_node, {.kind = SourceSite::Kind::Pixel, .writes = writes}),
                m_arguments[0].region, pixel);
        }
        m_code.write("{}{};\n", writes ? "" : result.text + " = ", callText());
        return result;
    }

    CodeWriter &m_code;
    CheckedMemory &m_memory;
    const SyntaxTree &m_tree;
    NodeId m_node;
    const std::string &m_name;
    const SyntaxType &m_type;
    std::vector<KernelValue> m_arguments;
};

} // namespace

KernelValue checkedBuiltIn(CodeWriter &code, CheckedMemory &memory, NodeId call,
                           std::vector<KernelValue> arguments)
{
    return BuiltInCall(code, memory, call, std::move(arguments)).write();
}

void inheritFromChoice(CodeWriter &code, KernelValue &result, const KernelValue &condition,
                       const KernelValue &ifSet, const KernelValue &ifClear)
{
    const int lanes = result.lanes();
    const std::string type = vectorName("uint", lanes);
    // A vector's lanes are chosen by their highest bits.
    const std::string isSet =
        lanes == 1
            ? condition.text
            : fmt::format("convert_int{0}(as_{1}{0}({2}) < ({1})0)", lanes,
                          nameOf(static_cast<Scalar>(
                              static_cast<int>(scalarTypeOf(code.tree, *condition.type)) & ~1)),
                          condition.text);
    result.taint =
        code.keep(type, fmt::format("({0})({1}) | ({2} ? ({0})({3}) : ({0})({4}))", type,
                                    code.taintOf(condition, lanes), isSet,
                                    code.taintOf(ifSet, lanes), code.taintOf(ifClear, lanes)));
}

} // namespace kwb
