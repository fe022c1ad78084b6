#pragma once

#include "common/model/DataType.h"

// The rows, cells and numbers in the text of a CSV file. The text has LF line endings.

namespace kwb {

/// Reads one row after another. Cells may be quoted, and a quoted cell may span lines.
class CsvRows
{
public:
    /// A space as the separator stands for any run of spaces.
    CsvRows(std::string_view text, char separator) : m_rest(text), m_separator(separator) {}

    /// Moves to the next row, and returns false if there is none. Throws InputError.
    bool next();
    /// The number of the row in a spreadsheet, from 1.
    std::int64_t number() const { return m_number; }
    /// The cells without their quotes and outer spaces. Empty cells at the end are left out.
    const std::vector<std::string> &cells() const { return m_cells; }
    /// Whether the row starts with a '#' that is not part of an error value such as #N/A.
    bool isComment() const { return m_isComment; }

private:
    std::string takeCell();

    std::string_view m_rest;
    char m_separator;
    std::int64_t m_number = 0;
    std::vector<std::string> m_cells;
    bool m_isComment = false;
};

/// Reads a number as spreadsheets write it: with grouped digits, as a percentage, or as TRUE or
/// FALSE. `decimalMark` is '.' or ','. Returns nothing for any other text.
std::optional<Number> parseCsvNumber(std::string_view cell, char decimalMark);
/// Whether the cell is how programs write a missing value or a failed formula, such as NA.
bool isMissingValue(std::string_view cell);

} // namespace kwb
