#pragma once

#include "control/accuracy/AccuracyStudy.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace kwb {

class AccuracyChart;
class Workspace;

/// The page that measures the accuracy of a math function or an expression on the devices that the
/// user has ticked.
class AccuracyPage : public QWidget
{
public:
    explicit AccuracyPage(Workspace &workspace);

    bool hasResults() const { return !m_results.empty(); }
    /// Asks for a file, and writes the last measurement to that file.
    void exportCsv();

private:
    QLayout *makeForm();
    /// Makes a field that edits the member `text` of m_request. If `text` is null, the field edits
    /// the compiler options.
    QLineEdit *makeField(const char *name, const char *accessibleName, const char *placeholder,
                         std::string AccuracyRequest::*text);
    void listFunctions();
    void startOrStop();
    void showProgress(const StudyProgress &progress);
    void showResults();
    void updateButtons();

    Workspace &m_workspace;
    AccuracyRequest m_request;
    std::shared_ptr<AccuracyStudy> m_study;
    std::vector<Device> m_measuredDevices;
    std::vector<Accuracy> m_results;
    QComboBox *m_functions;
    QPushButton *m_measureButton;
    QPushButton *m_exportButton;
    QLabel *m_summary;
    AccuracyChart *m_chart;
};

} // namespace kwb
