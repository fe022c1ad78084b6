#pragma once

#include "common/model/Finding.h"

namespace kwb {

class LineMap;

/// A source line that an editor marks, with the text that it shows below that line.
struct LineMark {
    std::string file;
    std::int64_t line = 0;
    Severity severity = Severity::Note; ///< a note's line is neither tinted nor underlined
    std::string text;
    std::string title; ///< the kind of the finding; empty for the values of a trail
};

/// Marks the line and the related lines of each finding. Only the trail of `chosen` is added, since
/// more would bury the code.
std::vector<LineMark> marksOf(const std::vector<Finding> &findings, const Finding &chosen);
std::vector<LineMark> marksOfBuildErrors(const std::vector<Finding> &errors);

/// Moves the marks of one file to where an edit has put their lines. On a line that was changed or
/// deleted, a finding becomes a note that says so, and the values of a trail are dropped.
std::vector<LineMark> marksAfterEdit(std::vector<LineMark> marks, const LineMap &edit);

} // namespace kwb
