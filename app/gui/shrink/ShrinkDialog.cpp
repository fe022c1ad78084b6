#include "gui/shrink/ShrinkDialog.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "control/session/Replay.h"
#include "control/shrink/ShrinkReport.h"
#include "gui/advice/RemedyButtons.h"
#include "gui/findings/FindingsList.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QAction>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QEvent>
#include <QFontDatabase>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QSpinBox>

namespace kwb {
namespace {

/// A folder that does not exist yet, beside the user's files if the project has any.
std::filesystem::path unusedShrinkFolder(Project &project)
{
    const std::filesystem::path target = project.target();
    const std::filesystem::path parent =
        target.is_absolute() ? target.parent_path() : std::filesystem::current_path();
    return unusedPath(parent / "shrunk");
}

} // namespace

QAction *ShrinkDialog::makeAction(Workspace &workspace, FindingsList &findings, QWidget *window)
{
    auto *dialog = new ShrinkDialog(workspace, window);
    auto *action = new QAction("Shrin&k…", window);
    action->setObjectName("shrink");
    action->setShortcut(QKeySequence("Ctrl+K"));
    findings.setContextMenuPolicy(Qt::ActionsContextMenu);
    findings.addAction(action);
    connect(action, &QAction::triggered, dialog, [dialog, &findings] {
        if (!dialog->m_study && !dialog->m_unsaved)
            dialog->offer(findings.currentFinding());
        bringToFront(*dialog);
    });
    const auto update = [=, &workspace] {
        enable(action, dialog->m_study || dialog->m_unsaved || !choicesIn(workspace).empty()
                           ? ""
                           : "Needs a run with an error or a warning, or two ticked devices");
    };
    connect(&workspace, &Workspace::setupChanged, action, update);
    connect(&workspace, &Workspace::runChanged, action, update);
    update();
    return action;
}

ShrinkDialog::ShrinkDialog(Workspace &workspace, QWidget *window)
    : QDialog(window), m_workspace(workspace),
      m_finding(withNames(new QComboBox, "shrinkFinding", "Finding")),
      m_folder(withNames(new QLineEdit, "shrinkFolder", "New folder")),
      m_repeats(withNames(new QSpinBox, "shrinkRepeats", "Repeats")),
      m_status(withNames(new QLabel, "shrinkStatus")), m_remedies(new RemedyButtons(workspace)),
      m_progress(withNames(new QProgressBar, "shrinkProgress", "Shrinking")),
      m_source(withNames(new QPlainTextEdit, "shrunkSource", "The smallest source")),
      m_startButton(withNames(new QPushButton, "startShrinking")),
      m_openButton(withNames(new QPushButton("&Open the Result"), "openShrunk"))
{
    setWindowTitle("Shrink a Finding");
    resize(760, 560);
    m_finding->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_repeats->setRange(0, 10'000);
    m_repeats->setSpecialValueText("auto");
    m_repeats->setToolTip("How many runs a case gets to show a finding that comes only sometimes");
    m_status->setTextFormat(Qt::RichText);
    m_status->setWordWrap(true);
    m_status->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_status->setMinimumWidth(1); // or a long path would widen the dialog
    m_progress->setRange(0, 0);
    m_progress->setFixedHeight(6);
    m_progress->setTextVisible(false);
    m_source->setReadOnly(true);
    m_source->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_source->setTabChangesFocus(true);
    m_source->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_source->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_source->setPlaceholderText("The smallest source appears here. Your files are not changed.");
    makeLayout();
    connectControls();
}

void ShrinkDialog::makeLayout()
{
    auto *browse = withNames(new QPushButton("&Choose…"), "shrinkBrowse", "Choose the folder");
    browse->setAutoDefault(false);
    auto *folderLabel = new QLabel("&New folder");
    folderLabel->setBuddy(m_folder);
    auto *folderRow = new QHBoxLayout;
    folderRow->addWidget(m_folder, 1);
    folderRow->addWidget(browse);
    auto *buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    buttons->addButton(m_startButton, QDialogButtonBox::ActionRole);
    buttons->addButton(m_openButton, QDialogButtonBox::ActionRole);
    m_startButton->setDefault(true);
    auto *form = new QFormLayout;
    form->addRow("&Finding", m_finding);
    form->addRow(folderLabel, folderRow);
    form->addRow("&Repeats", m_repeats);
    auto *layout = new QVBoxLayout(this);
    layout->addLayout(form);
    layout->addWidget(m_status);
    layout->addWidget(m_remedies);
    layout->addWidget(m_progress);
    layout->addWidget(m_source, 1);
    layout->addWidget(buttons);

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(browse, &QPushButton::clicked, this, [this] {
        chooseFileToWrite(
            this, "Name a New Folder for the Smallest Case", {}, m_folder->text().toStdString(),
            [this](const std::filesystem::path &name) { m_folder->setText(qt(name.string())); });
    });
}

void ShrinkDialog::connectControls()
{
    connect(m_remedies, &RemedyButtons::aboutToCarryOut, this, &QDialog::accept);
    connect(m_startButton, &QPushButton::clicked, this, [this] {
        m_study ? m_workspace.stop() : m_unsaved ? save() : start();
    });
    connect(m_openButton, &QPushButton::clicked, this, [this] {
        accept();
        m_workspace.open(m_savedFolder);
    });
    connect(&m_workspace, &Workspace::setupChanged, this, &ShrinkDialog::updateButtons);
    connect(&m_workspace, &Workspace::studyWithoutRunProgressed, this,
            [this](const StudyProgress &progress) {
                if (m_study)
                    showStatus(html(activityText(progress)));
            });
    connect(&m_workspace, &Workspace::studyWithoutRunFinished, this, [this] {
        const std::shared_ptr<ShrinkStudy> study = std::exchange(m_study, nullptr);
        if (!study)
            return;
        m_unsaved = study->result();
        m_unsaved ? save() : showProblem(study->problem());
        show();
    });
}

std::vector<ShrinkDialog::Choice> ShrinkDialog::choicesIn(const Workspace &workspace)
{
    std::vector<Choice> choices;
    if (const Run *run = workspace.shownRun()) {
        for (const MergedFinding &merged : mergedFindings(*run)) {
            if (isShrinkable(merged.finding))
                choices.push_back({workspace.shownIndex(), merged});
        }
    }
    if (const std::vector<Device> devices = workspace.devices(); devices.size() == 2)
        choices.push_back({std::nullopt,
                           {{std::string(differenceKind), Severity::Error,
                             fmt::format("The outputs of {} and {} differ at the range's last n.",
                                         devices[0].id(), devices[1].id())}}});
    return choices;
}

void ShrinkDialog::offer(const MergedFinding *current)
{
    m_choices = choicesIn(m_workspace);
    m_finding->clear();
    for (const auto &[run, merged] : m_choices) {
        const Finding &finding = merged.finding;
        m_finding->addItem(qt(fmt::format(
            "{}{}{}{}: {}", finding.kind, finding.line ? " at " : "", locationOf(finding),
            run ? ", " + pointsText(merged, m_workspace.runs()[*run]) : "", finding.message)));
        m_finding->setItemData(m_finding->count() - 1, "<p>" + html(finding.message),
                               Qt::ToolTipRole);
        if (current && current->series == merged.series && current->finding == finding)
            m_finding->setCurrentIndex(m_finding->count() - 1);
    }
    m_folder->setText(qt(unusedShrinkFolder(m_workspace.project()).string()));
    showStatus("Shrinking removes code, launches and data for as long as the finding stays. You "
               "can go on reading in the main window meanwhile.");
    m_source->clear();
    m_savedFolder.clear();
    updateButtons();
    m_startButton->setFocus();
}

Setup ShrinkDialog::setupFor(const Choice &choice) const
{
    Session &session = m_workspace.session();
    if (!choice.run && m_workspace.project().isBusy())
        throw InputError("The kernel is still being compiled. Try again in a moment.");
    if (!choice.run)
        return session.setup(session.request());
    const Run &run = m_workspace.runs()[*choice.run];
    const Point &point = run.series[choice.merged.series].points[choice.merged.points[0]];
    Setup setup = setupOfPoint(run, choice.merged.series, point,
                               m_workspace.inventory().value_or(Inventory()));
    setup.range = {{point.n}};
    Setup current;
    session.request().applySettings(current);
    setup.budget = current.budget;
    return setup;
}

void ShrinkDialog::start()
{
    const Choice &choice = m_choices.at(m_finding->currentIndex());
    const Finding &finding = choice.merged.finding;
    const ShrinkOptions options{finding.kind, finding.line, finding.file,
                                m_repeats->value() > 0 ? std::optional(m_repeats->value())
                                                       : std::nullopt};
    const auto begin = [this, options](Setup setup, const DataThread::Outcome &loading) {
        try {
            if (!loading.error.empty())
                throw InputError("{}", loading.error);
            m_study = std::make_shared<ShrinkStudy>(std::move(setup), options);
        } catch (const InputError &error) {
            return showProblem(error);
        }
        m_savedFolder.clear();
        m_source->clear();
        showStatus("Looking for the finding…");
        m_workspace.startStudyWithoutRun(m_study);
        m_startButton->setFocus(); // It was disabled while the inputs were read.
    };
    try {
        checkShrinkFolder(m_folder->text().toStdString());
        m_workspace.session().loadInputs(setupFor(choice), begin);
    } catch (const InputError &error) {
        showProblem(error);
    }
}

void ShrinkDialog::save()
{
    const std::string folder = m_folder->text().toStdString();
    const ShrinkCase &smallest = m_unsaved->smallest;
    m_source->setPlainText(smallest.hasEditableSource() ? qt(smallest.source().text) : QString());
    m_workspace.session().startDataWork(
        [result = *m_unsaved, folder](const DataWatcher &watcher) {
            writeShrinkFolder(result, folder, watcher);
        },
        [this, folder](const DataThread::Outcome &outcome) {
            if (!outcome.error.empty())
                return showProblem(
                    InputError("Not saved: {}. The result is still here.", outcome.error));
            QString text;
            for (const std::string &paragraph : shrinkSummary(*m_unsaved))
                text += "<p style='margin:2px'>" + html(paragraph);
            showStatus(text + "<p style='margin:2px'><b>Wrote " + html(folder) + "</b>");
            m_savedFolder = folder;
            m_unsaved.reset();
            m_folder->setText(qt(unusedShrinkFolder(m_workspace.project()).string()));
            updateButtons();
            m_openButton->setFocus();
        });
}

void ShrinkDialog::showStatus(const QString &richText)
{
    m_problem.clear();
    m_remedies->setRemedies({});
    m_status->setText(richText);
}

void ShrinkDialog::showProblem(const InputError &error)
{
    showStatus(severityHeading(Severity::Error, error.message(), palette()));
    m_problem = error.message();
    updateButtons();
    // The field for the repeats is in this dialog, so it needs no button that leads there.
    std::vector<Remedy> remedies = error.remedies();
    if (std::erase_if(remedies, [](const Remedy &each) {
            return contains(each.options, "repeats", &OptionValue::option);
        }) > 0)
        m_repeats->setFocus();
    m_remedies->setRemedies(std::move(remedies));
}

void ShrinkDialog::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange && !m_problem.empty())
        m_status->setText(severityHeading(Severity::Error, m_problem, palette()));
    QDialog::changeEvent(event);
}

void ShrinkDialog::updateButtons()
{
    const bool mayStart = !m_workspace.isBusy() && !m_choices.empty();
    m_startButton->setText(m_study ? "&Stop and Keep" : m_unsaved ? "&Save" : "&Shrink");
    m_startButton->setEnabled(m_study || mayStart);
    m_startButton->setToolTip(m_study || mayStart ? QString() : qt(m_workspace.whyNotRunnable()));
    m_progress->setVisible(m_study != nullptr);
    m_openButton->setEnabled(!m_savedFolder.empty());
    m_finding->setEnabled(!m_study && !m_unsaved);
    m_repeats->setEnabled(m_finding->isEnabled());
}

} // namespace kwb
