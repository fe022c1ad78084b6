#pragma once

#include <QWidget>

class QComboBox;
class QLabel;

namespace kwb {

class LineTable;
class Workspace;

/// The counts of the selected point of a profile: the table by line, and what a reader must know
/// about its figures.
class ProfileView : public QWidget
{
public:
    explicit ProfileView(Workspace &workspace);

private:
    void showSelectedPoint();

    Workspace &m_workspace;
    QComboBox *m_devices;
    LineTable *m_table;
    QLabel *m_remarks;
    std::string m_shownKey; ///< the selection that the table shows
};

} // namespace kwb
