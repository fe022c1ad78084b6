#pragma once

#include "control/results/Summary.h"
#include "control/shrink/ShrinkStudy.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QProgressBar;
class QSpinBox;

namespace kwb {

class FindingsList;
class RemedyButtons;
class Workspace;

/// Shrinks one finding of the shown run, and shows the progress and the result. The dialog does not
/// block the window, and closing it does not stop the work.
class ShrinkDialog : public QDialog
{
public:
    /// Makes the action that opens the dialog for the current item of `findings`.
    static QAction *makeAction(Workspace &workspace, FindingsList &findings, QWidget *window);

protected:
    void changeEvent(QEvent *event) override;

private:
    /// A finding of a run, or with no run, the difference between the two ticked devices.
    struct Choice {
        std::optional<int> run;
        MergedFinding merged;
    };

    ShrinkDialog(Workspace &workspace, QWidget *window);

    static std::vector<Choice> choicesIn(const Workspace &workspace);
    void offer(const MergedFinding *current);
    Setup setupFor(const Choice &choice) const;
    void start();
    void save();
    void makeLayout();
    void connectControls();
    void showStatus(const QString &richText);
    void showProblem(const InputError &error);
    void updateButtons();

    Workspace &m_workspace;
    std::vector<Choice> m_choices;
    QComboBox *m_finding;
    QLineEdit *m_folder;
    QSpinBox *m_repeats;
    QLabel *m_status;
    RemedyButtons *m_remedies;
    QProgressBar *m_progress;
    QPlainTextEdit *m_source;
    QPushButton *m_startButton;
    QPushButton *m_openButton;
    std::shared_ptr<ShrinkStudy> m_study;  ///< while it runs
    std::optional<ShrinkResult> m_unsaved; ///< a result that could not be written yet
    std::string m_savedFolder;
    std::string m_problem; ///< what the status line says, if that is an error
};

} // namespace kwb
