#include "control/formats/CsvTable.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <cctype>
#include <numeric>

namespace kwb {
namespace {

constexpr std::string_view csvDigits = "0123456789";

bool isCsvNumber(const std::string &cell)
{
    return parseCsvNumber(cell, '.') || parseCsvNumber(cell, ',');
}

/// Whether the cells are all words, as in a header or a title. A mistyped number is not a word.
bool areWords(const std::vector<std::string> &cells)
{
    return std::ranges::none_of(cells, isCsvNumber) &&
           std::ranges::any_of(cells, [](const std::string &cell) {
               return !cell.empty() && cell.find_first_of("0123456789+-.") != 0 &&
                      !isMissingValue(cell);
           });
}

/// Whether the cells are ",0,1,2", the header that pandas gives to columns without names.
bool areColumnNumbers(const std::vector<std::string> &cells)
{
    for (std::size_t i = 1; i < cells.size(); ++i) {
        if (cells[i] != std::to_string(i - 1))
            return false;
    }
    return cells.size() > 1 && cells[0].empty();
}

/// The separator of the last line with a digit, because the first lines may be titles in any form.
char separatorOf(std::string_view text)
{
    std::string_view line;
    do {
        const std::size_t digit = text.find_last_of(csvDigits);
        text = text.substr(0, digit == text.npos ? 0 : text.find('\n', digit));
        line = text.substr(text.rfind('\n') + 1);
        text.remove_suffix(line.size());
    } while (line.starts_with('#'));
    std::string unquoted;
    bool isQuoted = false;
    for (const char letter : trimmed(line)) {
        isQuoted = isQuoted != (letter == '"');
        unquoted += isQuoted ? '"' : letter;
    }
    for (const char separator : std::string_view("\t;|, ")) {
        if (unquoted.find(separator) != unquoted.npos)
            return separator;
    }
    // A last row of a single whole number does not rule out commas in the rows before it.
    return ',';
}

/// Reduces a column's or a member's name to its letters and digits, without a unit in brackets. The
/// components of "position[1]", "position.y" and "Position Y (m)" all become the same digit.
std::string columnKey(const std::string &name)
{
    std::string text = lowered(trimmed(name.substr(0, std::min(name.find('('), name.find(" [")))));
    const std::size_t component =
        text.empty() ? text.npos : std::string_view("xyzw").find(text.back());
    if (component != text.npos &&
        (text.size() == 1 || std::isalnum(static_cast<unsigned char>(text[text.size() - 2])) == 0))
        text.back() = csvDigits[component];
    std::erase_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    return text;
}

/// The first column whose name is `name`, preferring an exact match.
std::optional<std::size_t> columnNamed(const std::vector<std::string> &header,
                                       const std::string &name)
{
    const auto squeezed = [](const std::string &text) {
        std::string letters = lowered(text);
        std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
        return letters;
    };
    using Key = std::function<std::string(const std::string &)>;
    for (const Key &key : {Key(std::identity()), Key(squeezed), Key(columnKey)}) {
        const auto found = std::ranges::find(header, key(name), key);
        if (found == header.end() || key(name).empty())
            continue;
        if (std::ranges::count(header, key(name), key) > 1)
            throw InputError("more than one column is named '{}'", *found);
        return found - header.begin();
    }
    return std::nullopt;
}

} // namespace

CsvTable::CsvTable(std::string text) : m_text(std::move(text))
{
    m_isSeparatorStated = m_text.starts_with("sep=") && m_text.find('\n') == 5;
    m_separator = m_isSeparatorStated ? m_text[4] : separatorOf(m_text);
    findHeader();
    measure();
    if (m_rows == 0)
        throw InputError("the file has no rows of numbers");
    m_mayBeOneColumn = m_header.size() < 2 && m_columns == 2 && mayBeOneColumn();
    bool isCertain = !m_header.empty();
    if (m_mayBeOneColumn) {
        // No whole number is written as 05, and no row of a table of two columns has only one.
        forEachRow([&](const CsvRows &row) {
            const std::vector<std::string> &cells = row.cells();
            isCertain =
                isCertain || cells.size() == 1 || (cells[1].size() > 1 && cells[1][0] == '0');
        });
    }
    if (m_mayBeOneColumn && isCertain) {
        m_separator = ';';
        m_mayBeOneColumn = false;
        measure();
    }
    findDecimalMark();
}

void CsvTable::forEachRow(const std::function<void(const CsvRows &)> &visit) const
{
    for (CsvRows row(m_text, m_separator); row.next();) {
        if (row.number() >= m_firstRow && !row.isComment() && !row.cells().empty())
            visit(row);
    }
}

/// The header is the last row of words above the data. Earlier ones are titles.
void CsvTable::findHeader()
{
    bool isComment = false;
    for (CsvRows row(m_text, m_separator); row.next(); ++m_firstRow) {
        const std::vector<std::string> &cells = row.cells();
        if (cells.empty() || (row.number() == 1 && m_isSeparatorStated))
            continue;
        if (!row.isComment() && !areWords(cells) &&
            !(m_header.empty() && areColumnNumbers(cells))) {
            // NumPy writes the header as a comment, but other comments are remarks.
            if (isComment && m_header.size() != cells.size())
                m_header.clear();
            break;
        }
        if (row.isComment() && !isComment && !m_header.empty())
            continue;
        m_upperHeader = m_header.size() == cells.size() ? m_header : std::vector<std::string>();
        m_header = cells;
        isComment = row.isComment();
    }
    m_firstColumn = m_header.size() > 1 && m_header[0].empty() ? 1 : 0;
}

void CsvTable::measure()
{
    m_rows = 0;
    m_columns = m_header.size();
    forEachRow([this](const CsvRows &row) {
        ++m_rows;
        m_columns = std::max(m_columns, row.cells().size());
    });
}

bool CsvTable::mayBeOneColumn() const
{
    bool may = m_separator == ',' && !m_isSeparatorStated && m_text.find(", ") == m_text.npos;
    forEachRow([&](const CsvRows &row) {
        const std::vector<std::string> &cells = row.cells();
        may = may &&
              (cells.size() == 1 || (!cells[0].empty() && cells[0].find('.') == cells[0].npos &&
                                     parseCsvNumber(cells[0] + ',' + cells[1], ',')));
    });
    return may;
}

/// The first number that can be read with only one of the two marks decides. If all are like 1,234
/// or 1.234, the mark that usually goes with the separator is taken, provided that they have it.
void CsvTable::findDecimalMark()
{
    const char usual = m_separator == ';' ? ',' : '.';
    bool hasOtherMark = false;
    forEachRow([&](const CsvRows &row) {
        for (std::size_t i = 0; i < row.cells().size() && m_decimalMark == 0; ++i) {
            const std::string &cell = row.cells()[i];
            if (cell.find_first_of(".,") == cell.npos)
                continue;
            const bool withPoint = parseCsvNumber(cell, '.').has_value();
            if (withPoint != parseCsvNumber(cell, ',').has_value())
                m_decimalMark = withPoint ? '.' : ',';
            hasOtherMark = hasOtherMark || (withPoint && cell.find(usual) == cell.npos);
        }
    });
    if (m_decimalMark == 0 && !hasOtherMark)
        m_decimalMark = usual;
}

std::optional<std::size_t> CsvTable::columnOf(const std::string &name) const
{
    const std::optional<std::size_t> column = columnNamed(m_upperHeader, name);
    return column ? column : columnNamed(m_header, name);
}

std::vector<std::size_t> CsvTable::columnsOfMembers(const DataType &type) const
{
    const std::vector<Lane> lanes = type.lanes();
    std::vector<std::size_t> columns;
    std::vector<std::string> missing;
    bool isInOrder = true;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
        if (const auto column = columnOf(lanes[i].name)) {
            columns.push_back(*column);
            isInOrder = isInOrder && *column == m_firstColumn + i;
        } else {
            missing.push_back(lanes[i].name);
        }
    }
    if (missing.empty())
        return columns;
    // Other names are accepted if there is a column for each value, and no name suggests another
    // order.
    if (!isInOrder || (type.isStruct() && m_columns - m_firstColumn != lanes.size()))
        throw InputError("its columns are ({}), and none is named '{}'; {} needs a column for each "
                         "of its members, under that member's name",
                         joined(m_header, ", "), joined(missing, "' or '"), type.name);
    return {};
}

std::vector<std::size_t> CsvTable::columnsFor(const Destination &destination) const
{
    const DataType &type = destination.type;
    if (type.fields.empty())
        throw InputError("the members of {} could not be read, so it cannot be filled from a table",
                         type.name);
    if (m_mayBeOneColumn && type.isScalar() && isFloating(type.fields[0].scalar))
        throw InputError("rows such as 1,5 may be two whole numbers, or one number with a decimal "
                         "comma; add a first line with a name for each column, or sep=, or sep=;");
    std::vector<std::size_t> columns;
    if (!type.isScalar() && !m_header.empty())
        columns = columnsOfMembers(type);
    else if (const auto column = columnOf(destination.buffer))
        columns = {*column};
    if (columns.empty()) {
        columns.resize(m_columns - m_firstColumn);
        std::iota(columns.begin(), columns.end(), m_firstColumn);
    }
    return columns;
}

Shape CsvTable::shapeFor(const Destination &destination) const
{
    const std::int64_t columns = std::ssize(columnsFor(destination));
    const std::int64_t values = std::ssize(destination.type.lanes());
    if ((columns == 1 ? m_rows : columns) % values != 0)
        throw InputError("it has {}, which do not make whole elements of type {}, with {} each",
                         columns == 1 ? countText(m_rows, "row") + " of one column"
                                      : countText(columns, "column"),
                         destination.type.name, countText(values, "value"));
    Shape shape = columns == 1 ? Shape{m_rows / values} : Shape{m_rows, columns / values};
    std::erase(shape, 1);
    return shape;
}

void CsvTable::fail(const CsvRows &row, std::size_t column, const std::string &what) const
{
    const bool isNamed = column < m_header.size() && !m_header[column].empty();
    throw InputError("row {}, column {}{}: {}", row.number(), column + 1,
                     isNamed ? " (" + m_header[column] + ")" : "", what);
}

Number CsvTable::numberAt(const CsvRows &row, std::size_t column) const
{
    if (column >= row.cells().size() || row.cells()[column].empty())
        fail(row, column,
             fmt::format("the cell is empty, in a table of {}",
                         countText(static_cast<std::int64_t>(m_columns), "column")));
    const std::string &cell = row.cells()[column];
    const std::optional<Number> number = parseCsvNumber(cell, m_decimalMark == ',' ? ',' : '.');
    if (!number && isCsvNumber(cell))
        fail(row, column,
             fmt::format("'{}' does not have the decimal mark '{}' of the other numbers", cell,
                         m_decimalMark));
    if (!number)
        fail(row, column, fmt::format("'{}' is not a number", cell.substr(0, 60)));
    if (m_decimalMark == 0 && cell.find_first_of(".,") != cell.npos)
        fail(row, column,
             fmt::format("'{}' may have decimals or grouped thousands; save the numbers without "
                         "grouping, or one of them with another number of decimals",
                         cell));
    return *number;
}

void CsvTable::convert(const Destination &destination,
                       const std::function<void(std::string_view)> &write) const
{
    shapeFor(destination);
    const std::vector<std::size_t> columns = columnsFor(destination);
    const std::vector<Lane> lanes = destination.type.lanes();
    std::string element(destination.type.size, '\0');
    std::size_t filled = 0;
    std::int64_t previousRow = 0;
    forEachRow([&](const CsvRows &row) {
        if (m_header.size() > 1 && row.cells().size() > m_header.size())
            fail(row, m_header.size(), "the row has more cells than the header has names");
        // With one column, an empty row may be a missing value, which would shift all later ones.
        if (m_columns == 1 && previousRow != 0 && row.number() != previousRow + 1)
            throw InputError("row {}, column 1: the cell has no number; fill in or delete the row",
                             previousRow + 1);
        previousRow = row.number();
        for (const std::size_t column : columns) {
            const Lane &lane = lanes[filled];
            const Number number = numberAt(row, column);
            if (!fits(lane.scalar, number))
                fail(row, column,
                     fmt::format("{} does not fit the type {}", row.cells()[column],
                                 nameOf(lane.scalar)));
            store(lane.scalar, number, &element[lane.offset]);
            filled = (filled + 1) % lanes.size();
            if (filled == 0)
                write(element);
        }
    });
}

} // namespace kwb
