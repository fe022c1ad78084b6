#pragma once

#include "control/accuracy/AccuracyStudy.h"
#include "control/scheduler/Engine.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace kwb {

class AccuracyChart;
class Workspace;

/// Measures a math function or an expression on the ticked devices. It has an engine of its own,
/// since what it makes is no run.
class AccuracyPage : public QWidget
{
public:
    explicit AccuracyPage(Workspace &workspace);

private:
    QLayout *makeForm();
    QLineEdit *field(const char *name, const char *placeholder, std::string AccuracyRequest::*text);
    void listFunctions();
    void startOrStop();
    void showResults();
    void updateButtons();

    Workspace &m_workspace;
    Engine m_engine;
    AccuracyRequest m_request;
    std::shared_ptr<AccuracyStudy> m_study;
    std::vector<Accuracy> m_results;
    QComboBox *m_functions;
    QPushButton *m_measure;
    QPushButton *m_export;
    QLabel *m_summary;
    AccuracyChart *m_chart;
};

} // namespace kwb
