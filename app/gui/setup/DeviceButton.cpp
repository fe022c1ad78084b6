#include "gui/setup/DeviceButton.h"

#include "common/model/Text.h"
#include "gui/setup/DevicePicker.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QAction>
#include <QStyleOptionComboBox>
#include <QStylePainter>
#include <QVBoxLayout>

namespace kwb {

DeviceButton::DeviceButton(Workspace &workspace, QAction *addMachine) : m_workspace(workspace)
{
    withNames(this, "deviceButton", "Device");
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setMinimumWidth(120);

    auto *popup = new QFrame(this, Qt::Popup);
    popup->setFrameShape(QFrame::StyledPanel);
    popup->setAttribute(Qt::WA_NoMouseReplay); // or a click on the button would open it again
    auto *picker = new DevicePicker(workspace);
    auto *remote = new QPushButton("Add Remote Machine…");
    auto *layout = new QVBoxLayout(popup);
    layout->addWidget(picker);
    layout->addWidget(remote, 0, Qt::AlignLeft);
    connect(remote, &QPushButton::clicked, popup, &QWidget::hide);
    connect(remote, &QPushButton::clicked, addMachine, &QAction::trigger);
    connect(this, &QPushButton::clicked, this, [=, this] {
        const int wanted = picker->sizeHintForColumn(0) + 40;
        popup->resize(std::max(width(), std::min(wanted, 700)), popup->sizeHint().height());
        popup->move(mapToGlobal(rect().bottomLeft()));
        popup->show();
        picker->setFocus();
    });

    connect(&workspace, &Workspace::setupChanged, this, &DeviceButton::showDevices);
    showDevices();
}

void DeviceButton::showDevices()
{
    const std::vector<Device> devices = m_workspace.devices();
    QStringList names;
    for (const Device &device : devices)
        names << DevicePicker::textOf(device);
    QString shown = names.join(", ");
    if (devices.size() > 1)
        shown.prepend(qt(countText(std::ssize(devices), "device") + ": "));
    else if (devices.empty())
        shown = m_workspace.inventory() ? "None is ticked" : "Looking for devices…";
    setAccessibleDescription(shown);
    setText(QString(shown).replace('&', "&&"));
    setToolTip("<p>" + shown.toHtmlEscaped());
}

/// Draws the button as a combo box, like the scenario's beside it.
void DeviceButton::paintEvent(QPaintEvent *)
{
    QStyleOptionComboBox option;
    option.initFrom(this);
    const QRect field =
        style()->subControlRect(QStyle::CC_ComboBox, &option, QStyle::SC_ComboBoxEditField, this);
    option.currentText =
        fontMetrics().elidedText(accessibleDescription(), Qt::ElideRight, field.width() - 2);
    QStylePainter painter(this);
    painter.drawComplexControl(QStyle::CC_ComboBox, option);
    painter.drawControl(QStyle::CE_ComboBoxLabel, option);
}

} // namespace kwb
