#pragma once

#include "control/formats/CsvCells.h"
#include "control/formats/Shapes.h"

#include <functional>

namespace kwb {

/// A table of numbers in CSV, as spreadsheets, NumPy and pandas save it. The separator, the decimal
/// mark and the header are found from the text. Each function throws InputError, which gives the
/// row and the column of a bad cell.
class CsvTable
{
public:
    /// The text has LF line endings and no byte-order mark.
    explicit CsvTable(std::string text);

    /// The shape that the table has in elements of the buffer. Axes of length 1 are left out.
    Shape shapeFor(const Destination &destination) const;
    /// Calls `write` with consecutive parts of the buffer's contents.
    void convert(const Destination &destination,
                 const std::function<void(std::string_view)> &write) const;

private:
    /// Calls `visit` with each row below the header, except comments and empty rows.
    void forEachRow(const std::function<void(const CsvRows &)> &visit) const;
    void findHeader();
    void measure();
    bool mayBeOneColumn() const;
    void findDecimalMark();
    /// The columns that the buffer takes from each row, in the order of its values.
    std::vector<std::size_t> columnsFor(const Destination &destination) const;
    std::vector<std::size_t> columnsOfMembers(const DataType &type) const;
    std::optional<std::size_t> columnOf(const std::string &name) const;
    Number numberAt(const CsvRows &row, std::size_t column) const;
    [[noreturn]] void fail(const CsvRows &row, std::size_t column, const std::string &what) const;

    std::string m_text;
    char m_separator = ',';
    bool m_isSeparatorStated = false; ///< the first line is like "sep=;"
    char m_decimalMark = 0;           ///< 0 if the numbers that have a mark leave it open
    std::vector<std::string> m_header;
    /// A row of as many words above m_header, which has the names if m_header has the units.
    std::vector<std::string> m_upperHeader;
    std::int64_t m_firstRow = 1; ///< the number of the first row of data
    std::int64_t m_rows = 0;
    std::size_t m_columns = 0;
    std::size_t m_firstColumn = 0; ///< 1 if the first column is the row index that pandas adds
    /// Rows such as "1,5" could be two whole numbers, or one number with a decimal comma.
    bool m_mayBeOneColumn = false;
};

} // namespace kwb
