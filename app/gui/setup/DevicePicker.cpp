#include "gui/setup/DevicePicker.h"

#include "common/model/Lists.h"
#include "control/scenario/DeviceChoice.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <fmt/core.h>

namespace kwb {
namespace {

constexpr int deviceRole = Qt::UserRole;
constexpr int machineRole = Qt::UserRole + 1; ///< the machine that a double click connects to

} // namespace

DevicePicker::DevicePicker(Workspace &workspace) : m_workspace(workspace)
{
    setObjectName("devices");
    setAccessibleName("Devices");
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSelectionMode(NoSelection);
    connect(&workspace, &Workspace::inventoryChanged, this, &DevicePicker::refresh);
    connect(&workspace.project(), &Project::changed, this, &DevicePicker::refresh);
    connect(this, &QListWidget::itemChanged, this, &DevicePicker::storeTicks);
    connect(this, &QListWidget::itemActivated, this, [this](const QListWidgetItem *item) {
        // The search for the machine's devices is queued, since it deletes the row whose signal is
        // being handled.
        const std::string name = item->data(machineRole).toString().toStdString();
        if (!name.empty())
            QMetaObject::invokeMethod(
                this, [this, name] { m_workspace.machineList().search(name); },
                Qt::QueuedConnection);
    });
    refresh();
}

void DevicePicker::refresh()
{
    const QSignalBlocker blocker(this);
    const int row = currentRow();
    clear();
    const Inventory inventory = m_workspace.inventory().value_or(Inventory());
    for (const Device &device : inventory.devices)
        addDevice(device);
    for (const auto &[machine, found, requestId] : m_workspace.machineList().entries()) {
        if (!machine.isRemote() && !found)
            addUnusableRow("Looking for devices…", "The drivers are starting.");
        else if (requestId != 0)
            addUnusableRow(qt(machine.name + ": waiting…"),
                           "Waiting for this command: " + machine.via);
        else if (!found)
            addUnusableRow(qt(machine.name + ": double-click to connect"),
                           "Connecting submits a job: " + machine.via, machine);
    }
    for (const auto &[title, missing] : unavailableApis(inventory))
        addUnusableRow(qt(title + ": " + missing.reason),
                       missing.reason + (missing.unreachable ? "\nDouble-click to try again." : ""),
                       missing.unreachable ? missing.machine : Machine());
    setCurrentRow(row);
    setFixedHeight(std::clamp(count(), 2, 6) * sizeHintForRow(0) + 2 * frameWidth() + 4);
}

QString DevicePicker::textOf(const Device &device)
{
    return QString("%1%2 %3: %4")
        .arg(device.machine.isRemote() ? qt(device.machine.name + " · ") : "",
             qt(titleOf(device.api)), qt(nameOf(device.type)).toUpper(), qt(device.name));
}

void DevicePicker::addDevice(const Device &device)
{
    const QString text = textOf(device);
    if (!m_workspace.scenario().sourceFor(device))
        return addUnusableRow(text, fmt::format("This scenario has no {} source for this device.",
                                                titleOf(device.api)));
    auto *item = new QListWidgetItem(text, this);
    item->setData(deviceRole, qt(device.id()));
    item->setToolTip(
        "<p>" + html(fmt::format("{} ({})\n{}", device.name, device.id(), deviceDetails(device))));
    item->setCheckState(contains(m_workspace.tickedIds(), device.id()) ? Qt::Checked
                                                                       : Qt::Unchecked);
}

void DevicePicker::addUnusableRow(const QString &text, const std::string &why,
                                  const Machine &machine)
{
    auto *item = new QListWidgetItem(text, this);
    item->setFlags(machine.isRemote() ? Qt::ItemIsEnabled : Qt::NoItemFlags);
    item->setData(machineRole, qt(machine.name));
    item->setToolTip("<p>" + html(why));
    if (!machine.isRemote())
        item->setForeground(QColor(Qt::gray).darker(120));
}

/// Tells the workspace which devices are ticked. A device that this scenario cannot use keeps its
/// tick, for the next scenario.
void DevicePicker::storeTicks()
{
    std::vector<std::string> ids = m_workspace.tickedIds();
    for (int row = 0; row < count(); ++row) {
        const std::string id = item(row)->data(deviceRole).toString().toStdString();
        std::erase(ids, id);
        if (item(row)->checkState() == Qt::Checked)
            ids.push_back(id);
    }
    m_workspace.setTickedIds(std::move(ids));
}

} // namespace kwb
