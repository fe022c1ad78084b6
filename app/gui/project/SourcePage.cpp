#include "gui/project/SourcePage.h"

#include "common/model/Lists.h"
#include "gui/project/RunSourceBar.h"
#include "gui/project/SourceEditor.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>
#include <QVBoxLayout>

namespace kwb {
namespace {

/// Hides `widget`, and gives it a horizontal layout without margins.
QHBoxLayout *makeBarLayout(QWidget *widget)
{
    auto *layout = new QHBoxLayout(widget);
    layout->setContentsMargins({});
    widget->hide();
    return layout;
}

} // namespace

SourcePage::SourcePage(Workspace &workspace)
    : m_workspace(workspace), m_project(workspace.project()), m_runBar(new RunSourceBar(workspace)),
      m_tabs(new QTabWidget), m_conflictText(new QLabel),
      m_heatLegend(withNames(new QLabel, "heatLegend")), m_state(new QLabel),
      m_findText(new QLineEdit), m_findState(new QLabel)
{
    withNames(m_tabs, "files", "Source files");
    m_tabs->setDocumentMode(true);
    m_state->setObjectName("sourceState");
    m_heatLegend->setWordWrap(true);
    m_state->setWordWrap(true);
    m_state->setTextFormat(Qt::RichText);
    connect(m_state, &QLabel::linkActivated, this, &SourcePage::goToBuildError);

    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(makeConflictBar());
    layout->addWidget(m_tabs, 1);
    layout->addWidget(makeFindBar());
    layout->addWidget(m_runBar);
    layout->addWidget(m_heatLegend);
    layout->addWidget(m_state);
    setFocusProxy(m_tabs);

    connect(&m_project, &Project::opened, this, [this] {
        m_paths.clear();
        m_copy = nullptr;
        while (m_tabs->count() > 0)
            delete m_tabs->widget(0);
        updateEditors();
        showTab(tabOf(m_project.scenario().base / m_project.source().file.text), 1);
    });
    connect(&m_project, &Project::changed, this, &SourcePage::updateEditors);
    connect(&workspace, &Workspace::buildErrorRequested, this, &SourcePage::goToBuildError);
    connect(&workspace, &Workspace::runChanged, this, &SourcePage::followRun);
    connect(&workspace, &Workspace::selectionChanged, this, &SourcePage::followSelection);
    connect(&workspace, &Workspace::findingChosen, this, &SourcePage::followChoice);
    connect(m_runBar, &RunSourceBar::otherVersionRequested, this, &SourcePage::showOtherVersion);
    connect(m_tabs, &QTabWidget::currentChanged, this, [this] {
        m_tabs->setFocusProxy(m_tabs->currentWidget());
        describeCurrentTab();
    });
}

SourcePage::~SourcePage()
{
    m_tabs->disconnect(this);
}

QWidget *SourcePage::makeConflictBar()
{
    auto *bar = new QWidget;
    QHBoxLayout *layout = makeBarLayout(bar);
    m_conflictText->setObjectName("conflict");
    m_conflictText->setTextFormat(Qt::PlainText);
    layout->addWidget(m_conflictText, 1);
    for (const bool reload : {true, false}) {
        auto *button = new QPushButton(reload ? "Take Theirs" : "Keep Mine");
        button->setObjectName(reload ? "takeTheirs" : "keepMine");
        connect(button, &QPushButton::clicked, this,
                [this, reload] { m_project.documents().resolve(m_conflict, reload); });
        layout->addWidget(button);
    }
    return bar;
}

QWidget *SourcePage::makeFindBar()
{
    auto *bar = new QWidget;
    QHBoxLayout *layout = makeBarLayout(bar);
    m_findText->setObjectName("findText");
    m_findText->setPlaceholderText("Find");
    m_findText->setAccessibleName("Find");
    layout->addWidget(m_findText, 1);
    layout->addWidget(m_findState);
    const auto add = [&](const char *text, const QKeySequence &key,
                         const std::function<void()> &action) {
        auto *button = new QPushButton(text);
        button->setShortcut(key);
        button->setToolTip(key.toString(QKeySequence::NativeText));
        connect(button, &QPushButton::clicked, this, action);
        layout->addWidget(button);
    };
    add("Previous", QKeySequence("Shift+F3"), [this] { find(false, true); });
    add("Next", QKeySequence("F3"), [this] { find(true, false); });
    add("Close", {}, [this, bar] {
        bar->hide();
        m_tabs->currentWidget()->setFocus();
    });
    connect(m_findText, &QLineEdit::textEdited, this, [this] { find(true, true); });
    connect(m_findText, &QLineEdit::returnPressed, this, [this] { find(true, false); });
    return bar;
}

SourceEditor *SourcePage::editor(int tab) const
{
    return static_cast<SourceEditor *>(m_tabs->widget(tab));
}

int SourcePage::tabOf(const std::filesystem::path &path) const
{
    const auto found = std::ranges::find(m_paths, path.lexically_normal());
    return found == m_paths.end() ? -1 : static_cast<int>(found - m_paths.begin());
}

void SourcePage::showFind()
{
    m_findText->parentWidget()->show();
    m_findText->selectAll();
    m_findText->setFocus();
}

void SourcePage::find(bool forward, bool fromSelectionStart)
{
    SourceEditor *current = editor(m_tabs->currentIndex());
    int line = -1;
    int column = -1;
    int ignored = 0;
    if (fromSelectionStart)
        current->getSelection(&line, &column, &ignored, &ignored);
    const bool found =
        current->findFirst(m_findText->text(), false, false, false, true, forward, line, column);
    m_findState->setText(found || m_findText->text().isEmpty() ? "" : "Not found");
}

void SourcePage::showTab(int tab, std::int64_t line, std::optional<std::int64_t> alsoShown)
{
    if (tab < 0)
        return;
    m_tabs->setCurrentIndex(tab);
    describeCurrentTab();
    if (!isVisible())
        return;
    layout()->activate(); // The editor needs its final height to bring the lines into view.
    editor(tab)->goToLine(line, alsoShown);
}

void SourcePage::goToBuildError()
{
    const std::vector<Finding> errors = m_project.buildErrors();
    if (errors.empty())
        return;
    emit m_workspace.pageRequested(Page::Source);
    showTab(tabOf(m_project.scenario().base / errors[0].file), errors[0].line.value_or(1));
    setFocus();
}

void SourcePage::updateEditors()
{
    const Scenario &scenario = m_project.scenario();
    m_conflict.clear();
    int tab = 0;
    for (const Document &document : m_project.documents().all()) {
        if (document.path == scenario.path)
            continue;
        if (tab == std::ssize(m_paths)) {
            m_paths.emplace_back();
            m_tabs->insertTab(tab, new SourceEditor, {});
            // An editor reports the start of its text when it is first drawn, which is no move.
            connect(editor(tab), &QsciScintilla::cursorPositionChanged, this,
                    [this, tab](int line, int column) {
                        if (line + column > 0 && editor(tab)->hasFocus())
                            m_followsRun = false;
                    });
            connect(editor(tab), &QsciScintilla::textChanged, this,
                    [this, tab] { m_project.editSource(m_paths[tab], editor(tab)->contents()); });
        }
        m_paths[tab] = document.path;
        m_tabs->setTabText(tab, qt(document.path.filename().string()).replace('&', "&&") +
                                    (document.isModified() ? " •" : ""));
        if (document.inConflict)
            m_conflict = document.path;
        editor(tab)->setReadOnly(false);
        editor(tab)->setContents(document.bytes);
        // Editing the source of a binary would not change what runs.
        editor(tab)->setReadOnly(
            document.binary || !contains(scenario.sources, ProgramForm::Source, &SourceSpec::form));
        ++tab;
    }
    // The marks are replaced only once the source has been compiled. Until then, the editor moves
    // the old marks along with their lines.
    if (!m_project.isBusy()) {
        m_runFiles = m_workspace.filesOfShownRun();
        showResults();
    }
    m_conflictText->setText(qt("⚠ " + m_conflict.filename().string() +
                               " was changed by another program while it had unsaved edits here."));
    m_conflictText->parentWidget()->setVisible(!m_conflict.empty());
    showState();
}

void SourcePage::showState()
{
    const QString red = severityColor(Severity::Error, palette()).name();
    if (m_project.origin() == Project::Origin::BuiltIn) {
        m_state->setText("This scenario is built in. Type here, and you are editing a copy.");
    } else if (m_project.isBusy()) {
        m_state->setText("Compiling…");
    } else if (!m_project.buildErrors().empty()) {
        m_state->setText(
            QString("<a href='first' style='color:%1'>✗ %2</a><br>%3")
                .arg(red, html(m_project.problem()), html(m_project.buildErrors()[0].advice)));
    } else if (!m_project.problem().empty()) {
        m_state->setText(
            QString("<span style='color:%1'>⚠ %2</span>").arg(red, html(m_project.problem())));
    } else {
        m_state->setText(m_project.source().form == ProgramForm::Source
                             ? "✓ Ready to run."
                             : "✓ Ready to run. A binary cannot be edited here, and is read again "
                               "when it changes.");
    }
}

} // namespace kwb
