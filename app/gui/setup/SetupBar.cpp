#include "gui/setup/SetupBar.h"

#include "gui/setup/DeviceButton.h"
#include "gui/setup/OptionFields.h"
#include "gui/setup/OptionsDrawer.h"
#include "gui/setup/ScenarioPicker.h"
#include "gui/window/Theme.h"
#include "gui/window/WindowActions.h"
#include "gui/window/Workspace.h"

#include <QAction>
#include <QGridLayout>
#include <QLabel>
#include <QToolButton>

#include <algorithm>

namespace kwb {
namespace {

QLabel *captionFor(QWidget *field, const QString &text)
{
    auto *label = new QLabel(text);
    label->setBuddy(field);
    return label;
}

} // namespace

SetupBar::SetupBar(Workspace &workspace, const WindowActions &windowActions)
    : m_drawerButton(makeToolButton(windowActions["options"])),
      m_drawer(new OptionsDrawer(workspace))
{
    auto *devices = new DeviceButton(workspace, windowActions["addMachine"]);
    auto *scenarios = new ScenarioPicker(workspace);
    const OptionWidgets range =
        makeOptionWidgets(*std::ranges::find(optionTable(), "range", &Option::name), workspace);
    m_devices = devices;
    m_range = range.field;
    auto *rangeCaption = new QHBoxLayout;
    rangeCaption->setSpacing(10);
    rangeCaption->addWidget(range.label);
    rangeCaption->addWidget(range.hint, 1);
    // The button has room for its longest text, so that the fields stay in place.
    m_drawerButton->setMinimumWidth(fontMetrics().horizontalAdvance("Options: 10 changed") + 36);

    const std::array<std::pair<QWidget *, int>, 8> fieldsAndStretches = {
        {{makeToolButton(windowActions["startPage"]), 0},
         {devices, 5},
         {scenarios, 4},
         {range.field, 6},
         {m_drawerButton, 0},
         {makeToolButton(windowActions["run"]), 0},
         {makeToolButton(windowActions["stop"]), 0},
         {makeToolButton(windowActions["exportCsv"]), 0}}};
    auto *grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(2);
    int column = 0;
    for (const auto &[field, stretch] : fieldsAndStretches) {
        grid->addWidget(field, 1, column);
        grid->setColumnStretch(column++, stretch);
    }
    grid->addWidget(captionFor(devices, "&Device"), 0, 1);
    grid->addWidget(captionFor(scenarios, "&Scenario"), 0, 2);
    grid->addLayout(rangeCaption, 0, 3, 1, column - 3);
    grid->addWidget(m_drawer, 2, 0, 1, column);

    const auto showDrawer = [this](bool isOpen) {
        m_drawerButton->setArrowType(isOpen ? Qt::DownArrow : Qt::RightArrow);
        m_drawer->setVisible(isOpen);
    };
    showDrawer(false);
    connect(windowActions["options"], &QAction::toggled, this, showDrawer);
    connect(&workspace, &Workspace::setupChanged, this, &SetupBar::countOptions);
}

void SetupBar::countOptions()
{
    const QStringList changed = m_drawer->changedOptions();
    QAction *action = m_drawerButton->defaultAction();
    action->setIconText(changed.isEmpty() ? "Options"
                                          : QString("Options: %1 changed").arg(changed.size()));
    action->setToolTip("<p>" + html(changed.isEmpty() ? "The chunk time, the watchdog and more"
                                                      : changed.join('\n').toStdString()));
}

bool SetupBar::focusOption(const std::string &name)
{
    QWidget *field = name == "range"    ? m_range
                     : name == "device" ? m_devices
                                        : m_drawer->fieldOf(name);
    if (!field)
        return false;
    if (m_drawer->isAncestorOf(field))
        m_drawerButton->defaultAction()->setChecked(true);
    field->setFocus(Qt::ShortcutFocusReason);
    return true;
}

} // namespace kwb
