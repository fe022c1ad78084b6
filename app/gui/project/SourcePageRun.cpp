// The part of the Source page that shows a run: its marks, its counts, and its own copy of a file.

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "gui/profile/HeatMargin.h"
#include "gui/project/RunSourceBar.h"
#include "gui/project/SourceEditor.h"
#include "gui/project/SourcePage.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QLabel>
#include <QTabWidget>

namespace kwb {
namespace {

/// The line to show together with a finding's own: its other line, or the start of its trail.
std::optional<std::int64_t> companionLineOf(const Finding &finding)
{
    if (!finding.related.empty() && finding.related[0].file == finding.file)
        return finding.related[0].line;
    const auto start = std::ranges::find(finding.trail, finding.file, &TrailLine::file);
    return start != finding.trail.end() ? std::optional(start->line) : std::nullopt;
}

/// What to open in order to edit the source of a run. A stored run does not know the path of its
/// scenario file, but has that file's folder and name.
std::string targetOfRun(const Scenario &scenario)
{
    const std::filesystem::path id = scenario.id;
    if (id.extension() == ".toml")
        return (scenario.base / id.filename()).string();
    if (!id.has_extension())
        return scenario.id;
    return joined(mapped(scenario.sources.at(0).files(),
                         [&](const std::string &file) { return (scenario.base / file).string(); }),
                  "\n");
}

} // namespace

void SourcePage::followRun()
{
    if (m_copy) {
        const bool wasOnView = m_tabs->currentWidget() == m_copy;
        delete std::exchange(m_copy, nullptr);
        if (wasOnView)
            m_tabs->setCurrentIndex(std::max(0, tabOf(m_copyPath)));
    }
    m_runFiles = m_workspace.filesOfShownRun();
    m_findings.clear();
    m_heat = {};
    m_chosen = {};
    m_followsRun = true;
    showResults();
}

void SourcePage::followSelection()
{
    const std::optional<PointRef> &selected = m_workspace.selection();
    if (!selected)
        return;
    const Point &point = m_workspace.point(*selected);
    const std::string heatKey = point.lines.empty() ? "" : m_workspace.selectionKey();
    if (point.findings == m_findings && heatKey == m_heat.key)
        return;
    m_findings = point.findings;
    m_heat = {heatKey, point.lines};
    showResults();
}

void SourcePage::followChoice(const Finding &finding)
{
    if (std::exchange(m_chosen, finding) == finding)
        return;
    m_hasShownChosen = false;
    showResults();
    QMetaObject::invokeMethod(this, &SourcePage::showFirstFinding, Qt::QueuedConnection);
}

void SourcePage::showEvent(QShowEvent *event)
{
    QMetaObject::invokeMethod(this, &SourcePage::showFirstFinding, Qt::QueuedConnection);
    QWidget::showEvent(event);
}

/// A new run's first finding comes into view by itself, unless the user is at work elsewhere.
void SourcePage::showFirstFinding()
{
    if (m_followsRun && m_chosen.line && isVisible())
        showLine(m_chosen.file, *m_chosen.line);
}

std::filesystem::path SourcePage::pathInRun(const std::string &file) const
{
    const Run *run = m_workspace.shownRun();
    return ((run ? run->setup.scenario : m_project.scenario()).base / file).lexically_normal();
}

const RunFile *SourcePage::runFileAt(const std::filesystem::path &path) const
{
    const auto found = std::ranges::find(m_runFiles, path, &RunFile::path);
    return found != m_runFiles.end() ? &*found : nullptr;
}

LineMap SourcePage::editOf(const RunFile &file, int tab) const
{
    return {file.used.text, editor(tab)->contents()};
}

void SourcePage::goTo(const std::string &file, std::int64_t line)
{
    showLine(file, line);
    setFocus();
}

void SourcePage::showLine(const std::string &file, std::int64_t line)
{
    m_followsRun = false;
    m_hasShownChosen = true;
    // The file may have been edited a moment ago, or by another program.
    m_runFiles = m_workspace.filesOfShownRun();
    const RunFile *used = runFileAt(pathInRun(file));
    const int tab = tabOf(pathInRun(file));
    if (!used) {
        // The listing of a binary is no part of a run.
        if (!m_workspace.shownRun() || (m_workspace.showsThisProject() && !m_workspace.isStale()))
            return showTab(tab, line);
        return emit m_workspace.notice(Severity::Note,
                                       "The run did not keep the text of " + qt(file) + '.');
    }
    const std::optional<std::int64_t> companion =
        m_chosen.line == line && m_chosen.file == file ? companionLineOf(m_chosen) : std::nullopt;
    if (tab < 0)
        return showCopy(*used, line, companion);
    // While the user mends the findings of the latest run one by one, a line that is still as the
    // run used it opens where it can be edited.
    const LineMap edit = editOf(*used, tab);
    const bool isBeingMended = m_workspace.shownRun() == m_workspace.lastStarted();
    if (used->state != RunFile::State::Unchanged && !(isBeingMended && edit.isKept(line)))
        return showCopy(*used, line, companion);
    showTab(tab, edit.nearestTo(line), edit.nearestTo(companion.value_or(line)));
}

void SourcePage::showCopy(const RunFile &file, std::int64_t line,
                          std::optional<std::int64_t> alsoShown)
{
    if (!m_copy) {
        m_copy = withNames(new SourceEditor, "runSource", "The source that the run used");
        m_tabs->addTab(m_copy, {});
    }
    m_copyPath = file.path;
    m_copy->setReadOnly(false);
    m_copy->setContents(file.used.text);
    m_copy->setReadOnly(true);
    const int tab = m_tabs->indexOf(m_copy);
    m_tabs->setTabText(tab, QString("%1 in run %2 (read-only)")
                                .arg(qt(file.path.filename().string()).replace('&', "&&"),
                                     QString::number(m_workspace.shownIndex() + 1)));
    showResults();
    showTab(tab, line, alsoShown);
}

void SourcePage::showOtherVersion()
{
    const bool showsCopy = m_tabs->currentWidget() == m_copy;
    const std::filesystem::path path = showsCopy ? m_copyPath : m_paths.at(m_tabs->currentIndex());
    const int line = editor(m_tabs->currentIndex())->cursorLine();
    const auto showInEditor = [this, path, line] {
        if (const RunFile *file = runFileAt(path); file && tabOf(path) >= 0)
            showTab(tabOf(path), editOf(*file, tabOf(path)).nearestTo(line));
        m_followsRun = false;
        setFocus();
    };
    if (!showsCopy) {
        const RunFile &file = *runFileAt(path);
        showCopy(file, LineMap(editor(tabOf(path))->contents(), file.used.text).nearestTo(line),
                 {});
        setFocus();
    } else if (tabOf(path) >= 0) {
        showInEditor();
    } else {
        m_workspace.open(targetOfRun(m_workspace.shownRun()->setup.scenario),
                         [this, showInEditor, run = m_workspace.shownIndex()] {
                             m_workspace.showRun(run);
                             emit m_workspace.pageRequested(Page::Source);
                             showInEditor();
                         });
    }
}

void SourcePage::showResults()
{
    const std::vector<LineMark> found =
        marksOf(m_findings, contains(m_findings, m_chosen) ? m_chosen : Finding());
    const std::vector<LineMark> errors = marksOfBuildErrors(m_project.buildErrors());
    const bool isStale =
        m_workspace.isStale() || contains(m_runFiles, RunFile::State::Edited, &RunFile::state);
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        const bool isCopy = editor(tab) == m_copy;
        const std::filesystem::path &path = isCopy ? m_copyPath : m_paths[tab];
        const auto isInFile = [&](const auto &each) { return pathInRun(each.file) == path; };
        std::vector<LineMark> marks = filtered(found, isInFile);
        if (!isCopy) {
            if (const RunFile *file = runFileAt(path); file && !marks.empty())
                marks = marksAfterEdit(std::move(marks), editOf(*file, tab));
            else if (isStale)
                marks.clear();
            append(marks, filtered(errors, [&](const LineMark &each) {
                       return tabOf(m_project.scenario().base / each.file) == tab;
                   }));
        }
        editor(tab)->heat().show(
            {m_heat.key, filtered(m_heat.lines, isInFile), isStale && !isCopy});
        editor(tab)->mark(std::move(marks));
    }
    m_heat.isStale = isStale;
    describeCurrentTab();
}

void SourcePage::describeCurrentTab()
{
    const int tab = m_tabs->currentIndex();
    const bool showsCopy = m_copy && m_tabs->currentWidget() == m_copy;
    const bool showsFile = tab >= 0 && tab < std::ssize(m_paths);
    const RunFile *file = showsCopy   ? runFileAt(m_copyPath)
                          : showsFile ? runFileAt(m_paths[tab])
                                      : nullptr;
    m_runBar->describe(file, showsCopy);
    m_state->setVisible(!showsCopy);
    m_heatLegend->setVisible(!m_heat.key.empty() && (file || m_workspace.showsThisProject()));
    m_heatLegend->setText(
        m_heat.isStale && !showsCopy
            ? "⚠ Stale: the source or the arguments have changed since the profile."
            : "The margin shows each line's share of the instructions that were "
              "counted. It is not a share of time.");
}

} // namespace kwb
