#include "gui/project/SourcePage.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/session/Project.h"
#include "gui/profile/HeatMargin.h"
#include "gui/project/SourceEditor.h"
#include "gui/window/Theme.h"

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

/// A note for each line of the trails of the first few findings. More would bury the code.
std::vector<Finding> trailNotes(const std::vector<Finding> &findings)
{
    constexpr int maxTrails = 2;
    std::vector<Finding> notes;
    for (int trails = 0; const Finding &finding : findings) {
        if (finding.trail.empty() || ++trails > maxTrails)
            continue;
        for (const TrailLine &line : finding.trail) {
            const Finding note{
                .kind = finding.workItem ? "work-item " + workItemText(*finding.workItem) : "trail",
                .severity = Severity::Note,
                .message = line.text,
                .file = line.file,
                .line = line.line};
            if (!contains(notes, note))
                notes.push_back(note);
        }
    }
    return notes;
}

} // namespace

SourcePage::SourcePage(Project &project)
    : m_project(project), m_tabs(new QTabWidget), m_conflictText(new QLabel),
      m_heatLegend(withNames(new QLabel, "heatLegend")), m_state(new QLabel),
      m_findText(new QLineEdit), m_findState(new QLabel)
{
    m_tabs->setObjectName("files");
    m_tabs->setDocumentMode(true);
    m_state->setObjectName("sourceState");
    m_heatLegend->setWordWrap(true);
    m_state->setWordWrap(true);
    m_state->setTextFormat(Qt::RichText);
    connect(m_state, &QLabel::linkActivated, this, [this] {
        const Finding first = m_project.buildErrors().at(0);
        goTo(first.file, static_cast<int>(first.line.value_or(1)));
    });

    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(makeConflictBar());
    layout->addWidget(m_tabs, 1);
    layout->addWidget(makeFindBar());
    layout->addWidget(m_heatLegend);
    layout->addWidget(m_state);
    setFocusProxy(m_tabs);

    connect(&project, &Project::opened, this, [this] {
        m_paths.clear();
        while (m_tabs->count() > 0)
            delete m_tabs->widget(0);
        updateEditors();
        goTo(m_project.source().file.text, 1);
    });
    connect(&project, &Project::changed, this, &SourcePage::updateEditors);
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

void SourcePage::setResults(std::vector<Finding> findings, LineHeat heat)
{
    if (findings == m_findings && heat.key == m_heat.key && heat.isStale == m_heat.isStale)
        return;
    m_findings = std::move(findings);
    m_heat = std::move(heat);
    updateEditors();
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

void SourcePage::goTo(const std::string &file, int line)
{
    const auto found =
        std::ranges::find(m_paths, (m_project.scenario().base / file).lexically_normal());
    if (found == m_paths.end())
        return;
    m_tabs->setCurrentIndex(static_cast<int>(found - m_paths.begin()));
    m_tabs->setFocusProxy(m_tabs->currentWidget());
    if (isVisible())
        editor(m_tabs->currentIndex())->goToLine(line);
}

void SourcePage::updateEditors()
{
    const Scenario &scenario = m_project.scenario();
    m_conflict.clear();
    int tab = 0;
    for (const Document &document : m_project.documents().all()) {
        if (document.path == scenario.path)
            continue;
        if (tab == m_tabs->count()) {
            m_tabs->addTab(new SourceEditor, {});
            connect(editor(tab), &QsciScintilla::textChanged, this,
                    [this, tab] { m_project.editSource(m_paths[tab], editor(tab)->contents()); });
        }
        m_paths.resize(m_tabs->count());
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
        // The error marks are replaced only once the source has been compiled. Until then, the
        // editor moves the old marks along with their lines.
        if (!m_project.isBusy())
            showResults(*editor(tab), document.path);
        ++tab;
    }
    m_conflictText->setText(qt("⚠ " + m_conflict.filename().string() +
                               " was changed by another program while it had unsaved edits here."));
    m_conflictText->parentWidget()->setVisible(!m_conflict.empty());
    showState();
}

void SourcePage::showResults(SourceEditor &shown, const std::filesystem::path &file) const
{
    const auto isInFile = [&](const auto &each) {
        return (m_project.scenario().base / each.file).lexically_normal() == file;
    };
    std::vector<Finding> marks = m_project.buildErrors();
    append(marks, m_findings);
    append(marks, trailNotes(m_findings));
    shown.mark(filtered(marks, isInFile));
    shown.heat().show({m_heat.key, filtered(m_heat.lines, isInFile), m_heat.isStale});
}

void SourcePage::showState()
{
    m_heatLegend->setVisible(!m_heat.key.empty());
    m_heatLegend->setText(
        m_heat.isStale ? "⚠ Stale: the source or the arguments have changed since the profile."
                       : "The margin shows each line's share of the instructions that were "
                         "counted. It is not a share of time.");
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
