#pragma once

#include <QTableWidget>

namespace kwb {

class Project;

/// A row for each argument of one launch. Giving two arguments the same buffer name shares it.
class ArgumentTable : public QTableWidget
{
public:
    enum Column { Name, Type, Value, Count, Fill, NonFinite };

    explicit ArgumentTable(Project &project);

    void showLaunch(std::size_t launch);
    /// The buffer of the current row, or empty.
    std::string currentBuffer() const;

private:
    void setCell(int row, Column column, const std::string &text, bool editable,
                 const char *tip = "");
    void apply(const QTableWidgetItem *changed);

    Project &m_project;
    std::size_t m_launch = 0;
};

} // namespace kwb
