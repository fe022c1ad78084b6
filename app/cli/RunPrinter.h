#pragma once

#include "control/results/Columns.h"
#include "control/results/Run.h"
#include "control/studies/Ranking.h"

namespace kwb {

/// Formats a run as text for a terminal. The column widths are fixed in advance, so that each row
/// can be printed as soon as its point (the measurement at one size n) is done. The run must
/// outlive the printer.
class RunPrinter
{
public:
    explicit RunPrinter(const Run &run);

    /// The scenario, devices and settings, then `guesses`, then the table's column titles.
    /// `guesses` describes the launch sizes and arguments that were guessed because the user gave
    /// none.
    std::string heading(const std::string &guesses) const;
    std::string rows(const std::vector<SeriesPoint> &points) const;
    /// The text below the table: the errors and warnings, the ranking of a tuning run, and a
    /// summary of each device's results.
    std::string conclusion() const;

private:
    std::string findingsText() const;
    std::string summariesText() const;
    std::string rankedTable(const Ranking &ranking) const;
    std::string tableLine(const std::function<std::string(const Column &)> &textOf) const;
    std::string pointLine(int series, const Point &point) const;

    const Run &m_run;
    std::vector<Column> m_columns;
};

/// Breaks `text` between words into lines of at most 100 columns, and indents every line.
std::string wrapped(std::string_view text, std::size_t indent);

} // namespace kwb
