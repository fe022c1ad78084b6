#pragma once

#include "common/model/Profile.h"

namespace kwb {

/// A figure of a profile's line, for the terminal, the window and CSV.
struct LineColumn {
    std::string name; ///< in JSON and CSV
    std::string title;
    std::string help;
    std::optional<double> (*value)(const LineProfile &line);
    int decimals = 0;
    std::string unit;     ///< follows the number at once, as "%" does
    bool isBrief = false; ///< one of the few columns that the terminal has room for

    /// The value for people to read, or an empty text if the line has none.
    std::string text(const LineProfile &line) const;
};

const std::vector<LineColumn> &lineColumns();

} // namespace kwb
