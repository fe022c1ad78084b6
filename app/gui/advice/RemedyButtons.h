#pragma once

#include "gui/advice/RemedyActions.h"

#include <QWidget>

class QPushButton;

namespace kwb {

/// Makes a button with the remedy's label and names. It does nothing yet.
QPushButton *makeRemedyButton(const Remedy &remedy, QWidget *parent);

/// A button for each remedy, which carries it out. The buttons wrap onto further rows, and the
/// widget is hidden while it has none.
class RemedyButtons : public QWidget
{
    Q_OBJECT

public:
    explicit RemedyButtons(Workspace &workspace, AdviceSubject subject = AdviceSubject::ShownRun);

    /// Leaves out the remedies that cannot be carried out here.
    void setRemedies(std::vector<Remedy> remedies);

signals:
    void aboutToCarryOut();

private:
    void addButton(const Remedy &remedy);

    Workspace &m_workspace;
    AdviceSubject m_subject;
    std::vector<Remedy> m_remedies;
};

} // namespace kwb
