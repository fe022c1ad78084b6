// PTX holds its DWARF sections as data directives. The numbers below are those of the DWARF
// standard. NVIDIA encodes a register as the characters of its name, such as "%r12".

#include "worker/ptx/DebugVariables.h"

#include "common/binary/ByteReader.h"
#include "common/model/Text.h"
#include "worker/ptx/PtxModule.h"
#include "worker/trail/DeclaredType.h"

#include <charconv>

namespace kwb {
namespace {

namespace dwarf {
constexpr std::uint64_t arrayType = 0x01, classType = 0x02, parameter = 0x05, member = 0x0d,
                        pointerType = 0x0f, referenceType = 0x10, structType = 0x13,
                        unionType = 0x17, baseType = 0x24, subprogram = 0x2e, variable = 0x34,
                        rvalueReferenceType = 0x42;
constexpr std::uint64_t location = 0x02, name = 0x03, byteSize = 0x0b, upperBound = 0x2f,
                        abstractOrigin = 0x31, count = 0x37, memberLocation = 0x38, encoding = 0x3e,
                        specification = 0x47, type = 0x49, linkageName = 0x2007;
constexpr char addressOperation = 0x03, addOperation = 0x23, registerOperation = '\x90';
} // namespace dwarf

/// The bytes of a section. A symbol counts as 0, and is listed under its offset.
struct DebugSection {
    std::string bytes;
    std::map<std::size_t, std::string> symbols;

    void append(std::string_view item, std::size_t size)
    {
        if (!item.empty() && item[0] != '-' && (item[0] < '0' || item[0] > '9')) {
            const std::size_t plus = item.find('+');
            symbols[bytes.size()] = item.substr(0, plus);
            item = plus == item.npos ? "" : item.substr(plus + 1);
        }
        std::int64_t value = 0;
        std::from_chars(item.data(), item.data() + item.size(), value);
        bytes.append(reinterpret_cast<const char *>(&value), std::min(size, sizeof value));
    }
};

std::map<std::string, DebugSection> debugSectionsOf(std::string_view ptx)
{
    std::map<std::string, DebugSection> sections;
    DebugSection *section = nullptr;
    for (std::string_view line : linesOf(ptx.substr(std::min(ptx.find(".section"), ptx.size())))) {
        line = trimmed(line.substr(0, line.find("//")));
        const std::size_t space = std::min(line.find_first_of(" \t"), line.size());
        std::string_view items = trimmed(line.substr(space));
        if (line.starts_with(".section"))
            section = &sections[std::string(items.substr(0, items.find_first_of(" \t{")))];
        while (section && line.starts_with(".b") && !items.empty()) {
            const std::size_t comma = std::min(items.find(','), items.size());
            section->append(trimmed(items.substr(0, comma)),
                            bytesOfType(line.substr(1, space - 1)));
            items.remove_prefix(std::min(comma + 1, items.size()));
        }
    }
    return sections;
}

/// A "debugging information entry", which describes a function, a variable or a type.
struct DebugEntry {
    struct Attribute {
        std::uint64_t number = 0; ///< a constant, or the offset of another entry
        std::string_view bytes;   ///< a string or an expression
    };

    std::uint64_t tag = 0;
    std::map<std::uint64_t, Attribute> attributes;
    std::vector<const DebugEntry *> children;

    Attribute operator[](std::uint64_t name) const
    {
        const auto found = attributes.find(name);
        return found != attributes.end() ? found->second : Attribute();
    }
};

DebugEntry::Attribute readAttribute(ByteReader &in, std::uint64_t form, std::uint64_t unitOffset)
{
    switch (form) {
    case 0x01: // an address
    case 0x07:
        return {in.read<std::uint64_t>()};
    case 0x03: // blocks
        return {0, in.take(in.read<std::uint16_t>())};
    case 0x0a:
        return {0, in.take(in.read<std::uint8_t>())};
    case 0x05: // constants
        return {in.read<std::uint16_t>()};
    case 0x06:
        return {in.read<std::uint32_t>()};
    case 0x0b:
    case 0x0c:
        return {in.read<std::uint8_t>()};
    case 0x0d:
    case 0x0f:
        return {in.variableLength()};
    case 0x08:
        return {0, in.text()};
    case 0x10: // references to an entry of any unit, and of this unit
        return {in.read<std::uint64_t>()};
    case 0x13:
        return {unitOffset + in.read<std::uint32_t>()};
    default:
        throw InputError("an attribute has an unknown form");
    }
}

class DebugReader
{
public:
    explicit DebugReader(std::string_view ptx) : m_sections(debugSectionsOf(ptx)) {}

    DebugVariables read()
    {
        for (ByteReader in(m_info.bytes); !in.atEnd();) {
            const std::uint64_t unitOffset = offsetOf(in.rest());
            readUnit(ByteReader(in.take(in.read<std::uint32_t>())), unitOffset);
        }
        for (const DebugEntry *root : m_root.children)
            collect(*root, "");
        return std::move(m_variables);
    }

private:
    struct Abbreviation {
        std::uint64_t tag = 0;
        bool hasChildren = false;
        std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes; ///< names and forms
    };

    std::uint64_t offsetOf(std::string_view part) const
    {
        return static_cast<std::uint64_t>(part.data() - m_info.bytes.data());
    }

    std::map<std::uint64_t, Abbreviation> readAbbreviations(std::uint64_t offset)
    {
        std::map<std::uint64_t, Abbreviation> all;
        ByteReader in(m_sections[".debug_abbrev"].bytes, offset);
        while (const std::uint64_t code = in.variableLength()) {
            Abbreviation &each = all[code] = {in.variableLength(), in.read<char>() != 0};
            while (const std::uint64_t name = in.variableLength())
                each.attributes.emplace_back(name, in.variableLength());
            in.take(1);
        }
        return all;
    }

    void readUnit(ByteReader in, std::uint64_t unitOffset)
    {
        constexpr std::size_t maxDepth = 200;
        in.take(2); // the version
        auto abbreviations = readAbbreviations(in.read<std::uint32_t>());
        in.take(1); // the size of an address
        for (std::vector parents{&m_root}; !in.atEnd() && parents.size() < maxDepth;) {
            const std::uint64_t offset = offsetOf(in.rest());
            const std::uint64_t code = in.variableLength();
            if (code == 0) {
                parents.resize(std::max<std::size_t>(parents.size(), 2) - 1);
                continue;
            }
            const Abbreviation &layout = abbreviations[code];
            DebugEntry &entry = m_entries[offset] = {layout.tag};
            for (const auto &[name, form] : layout.attributes)
                entry.attributes[name] = readAttribute(in, form, unitOffset);
            parents.back()->children.push_back(&entry);
            if (layout.hasChildren)
                parents.push_back(&entry);
        }
    }

    const DebugEntry *referredTo(const DebugEntry &entry, std::uint64_t attribute) const
    {
        const auto found = m_entries.find(entry[attribute].number);
        return found != m_entries.end() ? &found->second : nullptr;
    }

    /// The entry that has the name and the type, which for inlined code is another one.
    const DebugEntry &declarationOf(const DebugEntry &entry) const
    {
        const DebugEntry *origin = referredTo(entry, dwarf::abstractOrigin);
        origin = origin ? origin : referredTo(entry, dwarf::specification);
        return origin && entry[dwarf::name].bytes.empty() ? *origin : entry;
    }

    /// The type of an entry. Each entry that is visited takes one of the `steps`, which bounds the
    /// work for a damaged or a huge type.
    DeclaredType typeOf(const DebugEntry &owner, int &steps) const
    {
        using DeclaredKind = DeclaredType::Kind;
        const DebugEntry *entry = referredTo(owner, dwarf::type);
        if (!entry || --steps < 0)
            return {};
        const auto bytes = static_cast<std::int64_t>((*entry)[dwarf::byteSize].number & INT32_MAX);
        switch (entry->tag) {
        case dwarf::baseType:
            return {DeclaredType::kindOfEncoding((*entry)[dwarf::encoding].number), bytes};
        case dwarf::pointerType:
        case dwarf::referenceType:
        case dwarf::rvalueReferenceType:
            return {DeclaredKind::Pointer, 8};
        case dwarf::unionType:
            return {DeclaredKind::Other, bytes};
        case dwarf::arrayType:
            return arrayOf(*entry, steps);
        case dwarf::structType:
        case dwarf::classType:
            return structOf(*entry, bytes, steps);
        default: // a typedef, a qualifier or an enumeration
            return typeOf(*entry, steps);
        }
    }

    DeclaredType arrayOf(const DebugEntry &entry, int &steps) const
    {
        DeclaredType array{DeclaredType::Kind::Array, 0, {typeOf(entry, steps)}};
        auto bytes = static_cast<std::uint64_t>(array.parts[0].bytes);
        for (const DebugEntry *axis : entry.children)
            bytes *= axis->attributes.contains(dwarf::upperBound)
                         ? (*axis)[dwarf::upperBound].number + 1
                         : (*axis)[dwarf::count].number;
        array.bytes = static_cast<std::int64_t>(bytes & INT32_MAX);
        return array;
    }

    DeclaredType structOf(const DebugEntry &entry, std::int64_t bytes, int &steps) const
    {
        using DeclaredKind = DeclaredType::Kind;
        const std::string_view name = entry[dwarf::name].bytes;
        if (name == "__half" || name == "__nv_bfloat16")
            return {name == "__half" ? DeclaredKind::Float : DeclaredKind::BrainFloat, bytes};
        DeclaredType type{DeclaredKind::Struct, bytes};
        constexpr std::uint64_t bitSize = 0x0d;
        for (const DebugEntry *each : entry.children) {
            const std::string_view place = (*each)[dwarf::memberLocation].bytes;
            if (each->tag != dwarf::member || place.empty() || each->attributes.contains(bitSize))
                continue;
            DeclaredType &part = type.parts.emplace_back(typeOf(*each, steps));
            part.memberName = (*each)[dwarf::name].bytes;
            part.memberOffset =
                static_cast<std::int64_t>(ByteReader(place, 1).variableLength() & INT32_MAX);
        }
        return type;
    }

    /// The expressions that say where a variable is kept, in different parts of its function.
    std::vector<std::string_view> locationsOf(const DebugEntry &entry)
    {
        if (!entry.attributes.contains(dwarf::location))
            return {};
        if (!entry[dwarf::location].bytes.empty())
            return {entry[dwarf::location].bytes};
        const DebugSection &lists = m_sections[".debug_loc"];
        std::vector<std::string_view> expressions;
        for (ByteReader in(lists.bytes, entry[dwarf::location].number);
             lists.symbols.contains(lists.bytes.size() - in.rest().size());) {
            in.take(16); // the range of instructions
            if (const std::string_view each = in.take(in.read<std::uint16_t>());
                each.starts_with(dwarf::registerOperation))
                expressions.push_back(each);
        }
        return expressions;
    }

    void place(NamedMemory variable, std::string_view expression, const std::string &function)
    {
        ByteReader in(expression, 1);
        if (expression[0] == dwarf::registerOperation) {
            std::string name;
            for (std::uint64_t code = in.variableLength(); code != 0; code >>= 8)
                name.insert(name.begin(), static_cast<char>(code & 0xff));
            if (in.atEnd())
                m_variables.functions[function].inRegisters.try_emplace(name, std::move(variable));
            return;
        }
        const auto symbol = m_info.symbols.find(offsetOf(in.rest()));
        if (expression[0] != dwarf::addressOperation || symbol == m_info.symbols.end())
            return;
        in.take(8);
        if (!symbol->second.starts_with("__local_depot")) {
            m_variables.atSymbols[symbol->second] = std::move(variable);
        } else if (!in.atEnd() && in.read<char>() == dwarf::addOperation) {
            variable.address = in.variableLength();
            if (in.atEnd())
                m_variables.functions[function].inFrame.push_back(std::move(variable));
        }
    }

    void collect(const DebugEntry &entry, std::string function)
    {
        const DebugEntry &declaration = declarationOf(entry);
        if (entry.tag == dwarf::subprogram) {
            const DebugEntry &named = entry[dwarf::linkageName].bytes.empty() ? declaration : entry;
            function = named[dwarf::linkageName].bytes;
        } else if (entry.tag == dwarf::variable || entry.tag == dwarf::parameter) {
            for (const std::string_view expression : locationsOf(entry)) {
                int steps = 1000;
                NamedMemory variable = typeOf(declaration, steps).variable();
                variable.name = declaration[dwarf::name].bytes;
                if (!variable.name.empty() && variable.element.size > 0)
                    place(std::move(variable), expression, function);
            }
        }
        for (const DebugEntry *child : entry.children)
            collect(*child, function);
    }

    std::map<std::string, DebugSection> m_sections;
    const DebugSection &m_info = m_sections[".debug_info"];
    std::map<std::uint64_t, DebugEntry> m_entries; ///< by offset
    DebugEntry m_root;
    DebugVariables m_variables;
};

} // namespace

DebugVariables DebugVariables::of(std::string_view ptx)
{
    try {
        return DebugReader(ptx).read();
    } catch (const InputError &) {
        return {};
    }
}

} // namespace kwb
