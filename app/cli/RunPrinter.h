#pragma once

#include "control/results/Run.h"
#include "control/studies/Ranking.h"

#include <functional>

namespace kwb {

/// A run as text for a terminal. The table's widths are fixed beforehand, so that each row can be
/// printed as soon as its point is done.
class RunPrinter
{
public:
    explicit RunPrinter(const Run &run);

    std::string heading(const std::string &guesses) const;
    std::string rows(const std::vector<SeriesPoint> &points) const;
    /// The findings, and each series in a sentence.
    std::string conclusion() const;

private:
    struct Column {
        std::string title;
        std::size_t width;
        bool leftAligned;
        std::function<std::string(const Series &, const Point &)> text;
    };

    std::string rankedTable(const Ranking &ranking) const;
    std::string line(const std::function<std::string(const Column &)> &cellOf) const;

    const Run &m_run;
    std::vector<Column> m_columns;
};

/// Breaks `text` between words, and indents every line.
std::string wrapped(std::string_view text, std::size_t indent);

} // namespace kwb
