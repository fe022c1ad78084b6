#pragma once

#include <QTableWidget>

#include <functional>

namespace kwb {

class Project;
struct BufferSpec;
struct UserText;

/// A table with a row for each argument of one launch, and then for each variable. Arguments that
/// name the same buffer share it.
class ArgumentTable : public QTableWidget
{
public:
    enum Column { Name, Type, Value, Count, Fill, NonFinite, Sampling };

    explicit ArgumentTable(Project &project);

    /// Is called after each edit, with the reason why the text was refused, or with an empty text.
    std::function<void(const std::string &)> reportTypingError;

    void showLaunch(std::size_t launch);
    /// The name of the current row's buffer; empty if the argument is not a buffer.
    std::string currentBuffer() const;

private:
    void setCell(int row, Column column, const std::string &text, bool editable,
                 const char *tip = "");
    void showImage(int row, const BufferSpec *buffer);
    /// Throws InputError.
    static void editBuffer(BufferSpec &buffer, const QTableWidgetItem &cell, const UserText &typed);
    void apply(const QTableWidgetItem *changed);

    Project &m_project;
    std::size_t m_launch = 0;
    int m_argumentRows = 0;
};

} // namespace kwb
