#include "common/binary/LineTables.h"

#include "common/binary/ByteReader.h"
#include "common/model/RecordedPaths.h"

#include <algorithm>

namespace kwb {
namespace {

/// Says that the machine code from `address` on comes from a line.
struct LineRow {
    std::uint64_t address = 0;
    std::uint64_t file = 1; ///< an index into LineTable::paths
    std::uint64_t line = 1;
    std::uint64_t caller = 0; ///< for inlined code, the row of the call, counted from 1
};

/// The contents of one section of line tables.
struct LineTable {
    std::vector<std::string> paths;
    std::map<std::string, std::vector<LineRow>> functions;
};

/// Runs one unit of a DWARF 2 line program, which builds the rows of a LineTable.
class LineProgram
{
public:
    LineProgram(LineTable &table, std::string_view section, std::string_view unit,
                const std::map<std::uint64_t, std::string> &symbols)
        : m_table(table), m_section(section), m_code(unit), m_symbols(symbols),
          m_firstFile(table.paths.size())
    {}

    void run()
    {
        if (constexpr int lastVersion = 3; m_code.read<std::uint16_t>() > lastVersion)
            return;
        readHeader(ByteReader(m_code.take(m_code.read<std::uint32_t>())));
        while (!m_code.atEnd()) {
            const unsigned opcode = m_code.read<std::uint8_t>();
            if (opcode == 0)
                runExtended(ByteReader(m_code.take(m_code.variableLength())));
            else if (opcode <= m_operandCounts.size())
                runStandard(opcode);
            else
                runSpecial(opcode);
        }
    }

private:
    void readHeader(ByteReader header)
    {
        m_instructionSize = header.read<std::uint8_t>();
        header.take(1);
        m_lineBase = header.read<std::int8_t>(); // NOLINT(bugprone-signed-char-misuse): a number
        m_lineRange = std::max<unsigned>(header.read<std::uint8_t>(), 1);
        m_operandCounts = header.take(header.read<std::uint8_t>() - 1U);
        std::vector<std::string> folders{""};
        for (std::string_view folder; !(folder = header.text()).empty();)
            folders.push_back(std::string(folder) + '/');
        m_table.paths.emplace_back(); // files are counted from 1
        for (std::string_view name; !(name = header.text()).empty();) {
            const std::uint64_t folder = header.variableLength();
            const bool isRelative = folder < folders.size() && name[0] != '/';
            m_table.paths.push_back((isRelative ? folders[folder] : "").append(name));
            header.variableLength(); // the file's time
            header.variableLength(); // and its size
        }
    }

    void addRow()
    {
        m_table.functions[m_function].push_back(m_row);
        m_table.functions[m_function].back().file += m_firstFile;
    }

    unsigned adjusted(unsigned opcode) const
    {
        return opcode - static_cast<unsigned>(m_operandCounts.size()) - 1;
    }

    void runSpecial(unsigned opcode)
    {
        m_row.address += adjusted(opcode) / m_lineRange * m_instructionSize;
        m_row.line += m_lineBase + adjusted(opcode) % m_lineRange;
        addRow();
    }

    void runStandard(unsigned opcode)
    {
        enum { Copy = 1, AdvancePc, AdvanceLine, SetFile, ConstAddPc = 8, FixedAdvancePc };
        switch (opcode) {
        case Copy:
            return addRow();
        case AdvancePc:
            m_row.address += m_code.variableLength() * m_instructionSize;
            return;
        case AdvanceLine:
            m_row.line += m_code.variableLength(true);
            return;
        case SetFile:
            m_row.file = m_code.variableLength();
            return;
        case ConstAddPc:
            m_row.address += adjusted(255) / m_lineRange * m_instructionSize;
            return;
        case FixedAdvancePc:
            m_row.address += m_code.read<std::uint16_t>();
            return;
        default:
            for (int i = 0; i < m_operandCounts[opcode - 1]; ++i)
                m_code.variableLength();
        }
    }

    void runExtended(ByteReader instruction)
    {
        enum { EndSequence = 1, SetAddress, NvidiaInlinedCall = 0x90 };
        const auto opcode = instruction.read<std::uint8_t>();
        if (opcode == EndSequence) {
            m_row = {};
        } else if (opcode == SetAddress) {
            const auto symbol = m_symbols.find(instruction.rest().data() - m_section.data());
            m_function = symbol != m_symbols.end() ? symbol->second : "";
        } else if (opcode == NvidiaInlinedCall) {
            m_row.caller = instruction.variableLength();
        }
    }

    LineTable &m_table;
    std::string_view m_section;
    ByteReader m_code;
    const std::map<std::uint64_t, std::string> &m_symbols;
    std::size_t m_firstFile;
    std::uint64_t m_instructionSize = 1;
    std::int64_t m_lineBase = 0;
    unsigned m_lineRange = 1;
    std::string_view m_operandCounts; ///< of each standard opcode
    std::string m_function;
    LineRow m_row;
};

LineTable readLineTable(const Cubin &cubin, const std::string &name)
{
    const std::string_view section = cubin.section(name);
    const std::map<std::uint64_t, std::string> symbols = cubin.relocations(name);
    LineTable table;
    for (ByteReader units(section); !units.atEnd();)
        LineProgram(table, section, units.take(units.read<std::uint32_t>()), symbols).run();
    return table;
}

/// The innermost line outside library code that the instruction at `address` belongs to.
std::optional<RecordedLine> lineAt(const LineTable &table, const std::vector<LineRow> &rows,
                                   std::uint64_t address)
{
    auto number = static_cast<std::uint64_t>(
        std::ranges::upper_bound(rows, address, {}, &LineRow::address) - rows.begin());
    while (number > 0 && rows[number - 1].file < table.paths.size()) {
        const LineRow &row = rows[number - 1];
        if (const std::string &path = table.paths[row.file]; !isLibraryPath(path))
            return RecordedLine{path, static_cast<std::int64_t>(row.line)};
        number = row.caller < number ? row.caller : 0;
    }
    return std::nullopt;
}

} // namespace

std::vector<std::string> recordedPaths(const Cubin &cubin)
{
    return readLineTable(cubin, ".debug_line").paths;
}

std::map<std::int64_t, RecordedLine> sourceLinesOfPtx(const Cubin &cubin)
{
    const LineTable source = readLineTable(cubin, ".debug_line");
    std::map<std::int64_t, RecordedLine> lines;
    for (const auto &[function, ptxRows] : readLineTable(cubin, ".nv_debug_line_sass").functions) {
        const auto sourceRows = source.functions.find(function);
        for (std::size_t i = 0; i < ptxRows.size() && sourceRows != source.functions.end(); ++i) {
            // Of several rows for one address, only the last describes the instruction.
            if (i + 1 < ptxRows.size() && ptxRows[i + 1].address == ptxRows[i].address)
                continue;
            if (const auto line = lineAt(source, sourceRows->second, ptxRows[i].address))
                lines.emplace(static_cast<std::int64_t>(ptxRows[i].line), *line);
        }
    }
    return lines;
}

} // namespace kwb
