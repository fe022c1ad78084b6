#include "gui/window/WindowSettings.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QScreen>
#include <QSettings>
#include <QSplitter>

namespace kwb {
namespace {

constexpr const char *firstExample = "trial-division/original";

QList<QSplitter *> namedSplittersOf(const QWidget &window)
{
    QList<QSplitter *> splitters = window.findChildren<QSplitter *>();
    splitters.removeIf([](const QSplitter *each) { return each->objectName().isEmpty(); });
    return splitters;
}

} // namespace

void restoreLayout(QWidget &window, const QSettings &settings)
{
    constexpr int titleBarHeight = 30;
    window.resize(
        QSize(1400, 860).boundedTo(window.screen()->availableSize() - QSize(0, titleBarHeight)));
    window.restoreGeometry(settings.value("layout/geometry").toByteArray());
    for (QSplitter *splitter : namedSplittersOf(window))
        splitter->restoreState(settings.value("layout/" + splitter->objectName()).toByteArray());
}

void saveLayout(const QWidget &window, QSettings &settings)
{
    settings.setValue("layout/geometry", window.saveGeometry());
    for (const QSplitter *splitter : namedSplittersOf(window))
        settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
}

void restoreSetup(Workspace &workspace, const QSettings &settings)
{
    if (const QString last = settings.value("setup/target").toString(); !last.isEmpty())
        workspace.open(last.toStdString());
    if (workspace.scenario().sources.empty()) {
        workspace.open(firstExample);
    } else {
        for (const Option &option : optionTable()) {
            const QString key = "setup/" + qt(option.field.settingsKey);
            if (!option.field.settingsKey.empty() && settings.contains(key))
                workspace.setOption(option.name, settings.value(key).toString().toStdString());
        }
    }
    std::vector<std::string> ids = workspace.tickedIds();
    for (const QString &id : settings.value("setup/devices").toStringList())
        ids.push_back(id.toStdString());
    workspace.setTickedIds(std::move(ids));
}

void saveSetup(Workspace &workspace, QSettings &settings)
{
    settings.setValue("setup/target", qt(workspace.project().target()));
    for (const Option &option : optionTable()) {
        if (!option.field.settingsKey.empty())
            settings.setValue("setup/" + qt(option.field.settingsKey),
                              qt(workspace.option(option.name)));
    }
    QStringList ids;
    for (const std::string &id : workspace.tickedIds())
        ids << qt(id);
    settings.setValue("setup/devices", ids);
}

} // namespace kwb
