#include "common/binary/Cubin.h"

#include "common/binary/ByteReader.h"

#include <algorithm>

namespace kwb {
namespace {

// The layouts of 64-bit ELF.
struct ElfHeader {
    std::array<std::uint8_t, 16> identity;
    std::uint16_t type, machine;
    std::uint32_t version;
    std::uint64_t entry, segmentsAt, sectionsAt;
    std::uint32_t flags;
    std::uint16_t headerSize, segmentSize, segmentCount, sectionSize, sectionCount, namesSection;
};

struct ElfSection {
    std::uint32_t name, type;
    std::uint64_t flags, address, offset, size;
    std::uint32_t link, info;
    std::uint64_t alignment, entrySize;
};

struct ElfSymbol {
    std::uint32_t name;
    std::uint8_t info, other;
    std::uint16_t section;
    std::uint64_t value, size;
};

/// The attributes in a kernel's .nv.info section that matter for a launch.
enum class KernelAttribute : std::uint8_t {
    MaxThreads = 0x05,
    RequiredThreads = 0x10,
    Parameter = 0x17,
    ClusterSize = 0x3d,
    ExplicitCluster = 0x3e,
    LargeParameter = 0x45 ///< replaces Parameter if the parameters have more than 4 KiB
};

Extent readBlockSize(ByteReader value)
{
    return {value.read<std::uint32_t>(), value.read<std::uint32_t>(), value.read<std::uint32_t>()};
}

void readAttribute(CubinKernel &kernel, KernelAttribute attribute, ByteReader value)
{
    if (attribute == KernelAttribute::Parameter || attribute == KernelAttribute::LargeParameter) {
        value.take(4);
        const std::size_t position = value.read<std::uint16_t>();
        value.take(2); // the offset
        const auto bits = value.read<std::uint32_t>();
        kernel.parameterBytes.resize(std::max(kernel.parameterBytes.size(), position + 1));
        kernel.parameterBytes[position] =
            attribute == KernelAttribute::Parameter ? bits >> 18U : bits & 0xffffU;
    } else if (attribute == KernelAttribute::RequiredThreads) {
        kernel.requiredBlock = readBlockSize(value);
    } else if (attribute == KernelAttribute::MaxThreads) {
        kernel.maxBlockSize = volume(readBlockSize(value));
    } else if (attribute == KernelAttribute::ClusterSize ||
               attribute == KernelAttribute::ExplicitCluster) {
        kernel.usesClusters = true;
    }
}

} // namespace

bool Cubin::isCubin(std::string_view bytes)
{
    constexpr std::uint16_t cudaMachine = 190;
    return bytes.starts_with("\177ELF") && bytes.size() >= 20 &&
           ByteReader(bytes, 18).read<std::uint16_t>() == cudaMachine;
}

Cubin::Cubin(std::string_view bytes)
{
    const auto header = ByteReader(bytes).read<ElfHeader>();
    if (header.identity[4] != 2)
        throw InputError("the CUBIN is for 32-bit addresses, which CUDA no longer runs");
    // Version 8 of NVIDIA's ABI moved the architecture to the second byte of the flags.
    const bool isNewAbi = header.identity[8] >= 8;
    m_architecture = static_cast<std::uint8_t>(header.flags >> (isNewAbi ? 8U : 0U));
    m_virtualArchitecture = isNewAbi ? 0 : static_cast<std::uint8_t>(header.flags >> 16U);

    ByteReader(bytes, header.segmentsAt)
        .take(std::uint64_t{header.segmentCount} * header.segmentSize);
    const auto sectionAt = [&](std::uint64_t index) {
        return ByteReader(ByteReader(bytes, header.sectionsAt).rest(), index * sizeof(ElfSection))
            .read<ElfSection>();
    };
    // Numbers that are too large for the header stand in the first section.
    const std::uint64_t count = header.sectionCount > 0 ? header.sectionCount : sectionAt(0).size;
    const ElfSection names =
        sectionAt(header.namesSection < 0xffff ? header.namesSection : sectionAt(0).link);
    const std::string_view nameTable = ByteReader(bytes, names.offset).take(names.size);
    for (std::uint64_t index = 1; index < count; ++index) {
        const ElfSection each = sectionAt(index);
        const std::string &name =
            m_sectionNames.emplace_back(ByteReader(nameTable, each.name).text());
        // Sections of variables may have a size and yet no contents, under several types.
        const bool isVariables = name.find(".shared") != name.npos ||
                                 name.find(".global") != name.npos ||
                                 name.find(".local") != name.npos;
        if (constexpr std::uint32_t noBits = 8; each.type != noBits && !isVariables)
            m_sections[name] = ByteReader(bytes, each.offset).take(each.size);
    }
}

std::string_view Cubin::section(const std::string &name) const
{
    const auto found = m_sections.find(name);
    return found != m_sections.end() ? found->second : std::string_view();
}

int Cubin::virtualArchitecture() const
{
    constexpr std::size_t place = 26; // after the note's header, its owner's name and a version
    const std::string_view note = section(".note.nv.cuinfo");
    if (m_virtualArchitecture == 0 && !note.empty())
        return ByteReader(note, place).read<std::uint16_t>();
    return m_virtualArchitecture != 0 ? m_virtualArchitecture : m_architecture;
}

std::vector<std::string> Cubin::kernels() const
{
    constexpr unsigned functionType = 2;
    constexpr unsigned entryFlag = 0x10;
    const std::string_view names = section(".strtab");
    std::vector<std::string> symbols;
    for (ByteReader table(section(".symtab")); !table.atEnd();) {
        const auto symbol = table.read<ElfSymbol>();
        if ((symbol.info & 0xfU) == functionType && (symbol.other & entryFlag) != 0 &&
            symbol.section != 0)
            symbols.emplace_back(ByteReader(names, symbol.name).text());
    }
    return symbols;
}

CubinKernel Cubin::kernel(const std::string &symbol) const
{
    CubinKernel kernel;
    for (ByteReader info(section(".nv.info." + symbol)); !info.atEnd();) {
        // An attribute has two bytes of value, or in format 4 the size of a value that follows.
        const auto format = info.read<std::uint8_t>();
        const auto attribute = info.read<KernelAttribute>();
        const auto size = info.read<std::uint16_t>();
        readAttribute(kernel, attribute, ByteReader(info.take(format == 4 ? size : 0)));
    }
    return kernel;
}

std::vector<CubinVariable> Cubin::variables() const
{
    std::vector<CubinVariable> variables;
    const auto constantAddresses = relocations(".nv.constant3");
    const auto globalAddresses = relocations(".nv.global.init");
    for (ByteReader table(section(".symtab")); !table.atEnd();) {
        const auto symbol = table.read<ElfSymbol>();
        const std::string place =
            symbol.section < m_sectionNames.size() ? m_sectionNames[symbol.section] : "";
        const bool isConstant = place == ".nv.constant3";
        if (symbol.size == 0 || symbol.size >> 48U != 0 ||
            (!isConstant && !place.starts_with(".nv.global")))
            continue;
        const auto &addresses = isConstant ? constantAddresses : globalAddresses;
        const bool isZeroed = place == ".nv.global";
        variables.push_back({std::string(ByteReader(section(".strtab"), symbol.name).text()),
                             static_cast<std::int64_t>(symbol.size), isConstant,
                             isConstant ? ByteReader(section(place), symbol.value)
                                                  .take(symbol.size)
                                                  .find_first_not_of('\0') != place.npos
                                        : !isZeroed,
                             !isZeroed && addresses.lower_bound(symbol.value) !=
                                              addresses.lower_bound(symbol.value + symbol.size)});
    }
    return variables;
}

std::string Cubin::ptx() const
{
    // A linker appends a number to the name. If it has joined several modules, none is complete.
    const auto holdsPtx = [](const std::string &name) {
        return name.starts_with(".nv_debug_ptx_txt");
    };
    if (std::ranges::count_if(m_sectionNames, holdsPtx) != 1)
        return "";
    std::string text(section(*std::ranges::find_if(m_sectionNames, holdsPtx)));
    std::ranges::replace(text, '\0', '\n');
    return text;
}

std::map<std::uint64_t, std::string> Cubin::relocations(const std::string &name) const
{
    std::map<std::uint64_t, std::string> symbols;
    for (const bool hasAddend : {true, false}) {
        for (ByteReader table(section((hasAddend ? ".rela" : ".rel") + name)); !table.atEnd();) {
            const auto place = table.read<std::uint64_t>();
            const std::uint64_t number = table.read<std::uint64_t>() >> 32U;
            table.take(hasAddend ? 8 : 0);
            const auto symbol =
                ByteReader(section(".symtab"), number * sizeof(ElfSymbol)).read<ElfSymbol>();
            symbols[place] = ByteReader(section(".strtab"), symbol.name).text();
        }
    }
    return symbols;
}

} // namespace kwb
