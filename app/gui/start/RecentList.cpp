#include "gui/start/RecentList.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QFileInfo>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QSettings>

#include <ranges>

namespace kwb {

RecentList::RecentList(Workspace &workspace, QSettings &settings)
    : m_workspace(workspace), m_settings(settings)
{
    withNames(this, "recentWork", "Recent work");
    setHeaderLabels({"Kind", "Name", "Details"});
    setHeaderHidden(true);
    setRootIsDecorated(false);
    setAllColumnsShowFocus(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    setColumnWidth(1, 26 * fontMetrics().horizontalAdvance('0'));
    connect(this, &QTreeWidget::itemClicked, this, &RecentList::resume);
    connect(&workspace.history(), &AsyncHistory::listed, this, &RecentList::fill);
}

void RecentList::fill(const std::vector<StoredRun> &runs)
{
    constexpr int maxOfEachKind = 5;
    clear();
    m_resumers.clear();
    if (m_workspace.shownRun() || m_workspace.project().hasUnsavedWork())
        addRow("Open", qt(m_workspace.scenario().id), "Go back to the work view.",
               [this] { emit m_workspace.pageRequested(Page::Results); });
    for (const QString &target : m_settings.value("recent").toStringList().mid(0, maxOfEachKind)) {
        const QFileInfo file(target.section('\n', 0, 0));
        // Captures and shrunk cases differ only in the names of their folders.
        addRow("File",
               file.fileName() == "scenario.toml" ? file.path().section('/', -1) : file.fileName(),
               file.path(), [this, target] { m_workspace.openAndTry(target.toStdString()); });
    }
    if (const QString command = m_settings.value("watch/command").toString(); !command.isEmpty())
        addRow("Program", command, m_settings.value("watch/folder").toString(),
               [this] { emit m_workspace.actionRequested("watch"); });
    for (const StoredRun &run : runs | std::views::take(maxOfEachKind)) {
        addRow("Run", qt(run.name.empty() ? run.scenario : run.name), qt(run.outcome()),
               [this, id = run.id] {
                   m_workspace.history().load(id, [this](const Run &loaded) {
                       m_workspace.showRun(m_workspace.addRun(loaded));
                   });
               });
    }
}

void RecentList::addRow(const QString &kind, const QString &name, const QString &details,
                        std::function<void()> resume)
{
    auto *item = new QTreeWidgetItem(this, {kind + "  ", name, details});
    item->setSizeHint(1, {0, fontMetrics().height() + 8});
    for (const int column : {1, 2})
        item->setToolTip(column, "<p>" + item->text(column).toHtmlEscaped());
    m_resumers.push_back(std::move(resume));
}

void RecentList::resume(QTreeWidgetItem *item)
{
    if (item)
        m_resumers.at(indexOfTopLevelItem(item))();
}

void RecentList::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        resume(currentItem());
    else
        QTreeWidget::keyPressEvent(event);
}

void RecentList::paintEvent(QPaintEvent *event)
{
    QTreeWidget::paintEvent(event);
    if (topLevelItemCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(mutedColor(palette()));
    painter.drawText(viewport()->rect(), Qt::AlignCenter,
                     "Your files, programs and runs will be listed here.");
}

void RecentList::showEvent(QShowEvent *event)
{
    m_workspace.history().list();
    QTreeWidget::showEvent(event);
}

} // namespace kwb
