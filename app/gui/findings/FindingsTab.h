#pragma once

#include <QWidget>

class QLabel;

namespace kwb {

class FindingsList;
class RemedyButtons;
class Workspace;

/// The list of findings, between a sentence on what the latest edit has changed and the buttons
/// that carry out the chosen finding's advice.
class FindingsTab : public QWidget
{
public:
    explicit FindingsTab(Workspace &workspace);

    FindingsList &list() { return *m_list; }

private:
    void refresh();

    Workspace &m_workspace;
    QLabel *m_changes;
    FindingsList *m_list;
    RemedyButtons *m_remedies;
};

} // namespace kwb
