#pragma once

#include "common/model/Profile.h"
#include "gui/results/ValueTable.h"

class QStandardItemModel;

namespace kwb {

/// The counts of a profile, with a row for each source line. It starts with the busiest line.
class LineTable : public ValueTable
{
public:
    using LineHandler = std::function<void(const std::string &file, int line)>;

    /// `opened` is called when the user clicks a row, or presses Return on it.
    explicit LineTable(const LineHandler &opened);

    void setLines(const std::vector<LineProfile> &lines);
    void selectLine(const std::string &file, std::int64_t line);

private:
    QStandardItemModel *m_model;
};

} // namespace kwb
