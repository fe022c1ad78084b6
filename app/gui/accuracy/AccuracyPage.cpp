#include "gui/accuracy/AccuracyPage.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/accuracy/AccuracyReport.h"
#include "control/results/OutputFile.h"
#include "control/scenario/Syntax.h"
#include "gui/accuracy/AccuracyChart.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

namespace kwb {
namespace {

constexpr const char *expressionChoice = "an expression";

} // namespace

AccuracyPage::AccuracyPage(Workspace &workspace)
    : m_workspace(workspace), m_functions(new QComboBox), m_measureButton(new QPushButton),
      m_exportButton(new QPushButton("Export CSV…")), m_summary(new QLabel),
      m_chart(new AccuracyChart)
{
    m_summary->setObjectName("accuracySummary");
    m_summary->setTextFormat(Qt::RichText);
    m_summary->setWordWrap(true);
    m_summary->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_measureButton->setObjectName("measureAccuracy");
    withNames(m_exportButton, "exportAccuracy", "Export the measurement as CSV");

    auto *layout = new QVBoxLayout(this);
    layout->addLayout(makeForm());
    layout->addWidget(m_summary);
    layout->addWidget(m_chart, 1);
    setFocusProxy(m_functions);

    connect(m_measureButton, &QPushButton::clicked, this, &AccuracyPage::startOrStop);
    connect(m_exportButton, &QPushButton::clicked, this, &AccuracyPage::exportCsv);
    connect(&workspace, &Workspace::studyWithoutRunProgressed, this, &AccuracyPage::showProgress);
    connect(&workspace, &Workspace::studyWithoutRunFinished, this, &AccuracyPage::showResults);
    connect(&workspace, &Workspace::setupChanged, this, &AccuracyPage::listFunctions);
    listFunctions();
}

void AccuracyPage::showProgress(const StudyProgress &progress)
{
    if (!m_study || progress.series >= std::ssize(m_measuredDevices))
        return;
    // The kernels that do the measuring are not the user's, so they go unnamed.
    std::string activity = "preparing";
    if (progress.worker.stage == Stage::Launch)
        activity = "trying " + countText(progress.n, "input");
    else if (progress.worker.stage > Stage::Launch)
        activity = "comparing the worst cases with exact results";
    std::string text = "Measuring on " + m_measuredDevices[progress.series].name + ": " + activity;
    if (progress.worker.stage >= Stage::Launch)
        text += ", " + std::to_string(qRound(100 * progress.worker.fraction)) + '%';
    if (progress.timeLeft >= std::chrono::seconds(2))
        text += ", about " +
                timeText(std::chrono::round<std::chrono::seconds>(*progress.timeLeft)) + " left";
    m_summary->setText(html(text + '.'));
}

void AccuracyPage::exportCsv()
{
    chooseFileToWrite(this, "Export CSV", "CSV (*.csv)", "accuracy.csv",
                      [this](const std::filesystem::path &file) {
                          m_workspace.attempt([&] { OutputFile::save(file, toCsv(m_results)); },
                                              "Not exported: ");
                      });
}

QLineEdit *AccuracyPage::makeField(const char *name, const char *accessibleName,
                                   const char *placeholder, std::string AccuracyRequest::*text)
{
    auto *edit = withNames(new QLineEdit, name, accessibleName);
    edit->setPlaceholderText(placeholder);
    connect(edit, &QLineEdit::textChanged, this, [this, text](const QString &typed) {
        if (text)
            m_request.*text = typed.toStdString();
        else
            m_request.options = splitList(typed.simplified().toStdString(), ' ');
        std::erase(m_request.options, "");
    });
    connect(edit, &QLineEdit::returnPressed, m_measureButton, &QPushButton::click);
    return edit;
}

QLayout *AccuracyPage::makeForm()
{
    withNames(m_functions, "accuracyFunction", "Function");
    m_functions->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    auto *type = withNames(new QComboBox, "accuracyType", "Floating-point type");
    type->addItems({"float", "double"});
    connect(type, &QComboBox::currentTextChanged, this,
            [this](const QString &text) { m_request.type = text.toStdString(); });

    auto *form = new QVBoxLayout;
    const auto addRow = [&](std::initializer_list<std::pair<const char *, QWidget *>> widgets) {
        auto *row = new QWidget(this);
        auto *layout = new QHBoxLayout(row);
        layout->setContentsMargins({});
        for (const auto &[label, widget] : widgets) {
            if (*label != '\0')
                layout->addWidget(new QLabel(label));
            layout->addWidget(widget, qobject_cast<QLineEdit *>(widget) ? 1 : 0);
        }
        form->addWidget(row);
        return row;
    };
    addRow({{"Function", m_functions},
            {"in", type},
            {"for x from", makeField("accuracyFrom", "Smallest x", "any", &AccuracyRequest::from)},
            {"to", makeField("accuracyTo", "Largest x", "any", &AccuracyRequest::to)},
            {"", m_measureButton}});
    QLineEdit *expression = makeField("accuracyExpression", "Expression to measure",
                                      "such as exp(y * log(x))", &AccuracyRequest::expression);
    QWidget *expressionRow =
        addRow({{"Expression", expression},
                {"against", makeField("accuracyAgainst", "Exact formula", "such as pow(x, y)",
                                      &AccuracyRequest::against)}});
    addRow({{"Samples",
             makeField("accuracySamples", "Samples", "all, or 2^24", &AccuracyRequest::samples)},
            {"Compiler options", makeField("accuracyOptions", "Compiler options", "none", nullptr)},
            {"", m_exportButton}});

    // The fields of an expression appear only when they apply.
    expressionRow->hide();
    connect(m_functions, &QComboBox::currentTextChanged, expressionRow,
            [=](const QString &text) { expressionRow->setVisible(text == expressionChoice); });
    return form;
}

/// Fills the list with the functions of the first ticked device's API.
void AccuracyPage::listFunctions()
{
    const std::vector<Device> devices = m_workspace.tickedDevices();
    QStringList names;
    for (const std::string &name :
         accuracyFunctions(devices.empty() ? Api::OpenCl : devices[0].api))
        names << qt(name);
    names << expressionChoice;
    if (names.size() != m_functions->count()) {
        const QString chosen = m_functions->currentText();
        m_functions->clear();
        m_functions->addItems(names);
        m_functions->setCurrentText(chosen);
    }
    updateButtons();
}

void AccuracyPage::updateButtons()
{
    const char *whyDisabled = m_workspace.isBusy() && !m_study      ? "A run is in progress"
                              : m_workspace.tickedDevices().empty() ? "Tick a device"
                                                                    : "";
    m_measureButton->setText(m_study ? "Stop" : "Measure");
    m_measureButton->setAccessibleName(m_measureButton->text());
    m_measureButton->setEnabled(m_study || *whyDisabled == '\0');
    m_measureButton->setToolTip(whyDisabled);
    m_exportButton->setEnabled(!m_results.empty());
    m_exportButton->setToolTip(m_results.empty() ? "Nothing has been measured yet"
                                                 : "The worst case of each part of the range");
}

void AccuracyPage::startOrStop()
{
    if (m_study)
        return m_workspace.stop();
    AccuracyRequest request = m_request;
    request.seed = m_workspace.option("seed");
    if (m_functions->currentText() != expressionChoice) {
        request.function = m_functions->currentText().toStdString();
        request.expression = request.against = "";
    }
    try {
        m_measuredDevices = m_workspace.tickedDevices();
        m_study = std::make_shared<AccuracyStudy>(request, m_measuredDevices);
        m_summary->setText("Measuring…");
        m_workspace.startStudyWithoutRun(m_study);
        m_chart->showMeasuring();
    } catch (const InputError &error) {
        m_summary->setText(
            QString("<span style='color:%1'>⚠ %2</span>")
                .arg(severityColor(Severity::Error, palette()).name(), html(error.message())));
    }
    updateButtons();
}

void AccuracyPage::showResults()
{
    if (!m_study)
        return;
    m_results = std::exchange(m_study, nullptr)->results();
    QString text;
    for (const Accuracy &accuracy : m_results) {
        const std::vector<std::string> lines = accuracyLines(accuracy);
        text += "<p style='margin-top:4px'><big>" +
                html((m_results.size() > 1 ? accuracy.device.id() + ": " : "") + lines[0]) +
                "</big>";
        constexpr std::size_t maxLines = 7;
        for (const std::string &line :
             std::span(lines).subspan(1, std::min(lines.size() - 1, maxLines / m_results.size())))
            text += "<br>" + html(line);
    }
    m_summary->setText(text);
    m_chart->setResults(m_results);
    updateButtons();
}

} // namespace kwb
