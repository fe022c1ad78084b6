#include "gui/setup/OptionsDrawer.h"

#include "gui/setup/OptionFields.h"
#include "gui/setup/TrapsButton.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QGridLayout>
#include <QLabel>

namespace kwb {
namespace {

constexpr int fieldsPerRow = 4;

bool isInDrawer(const Option &option)
{
    return !option.field.label.empty() && option.name != "range";
}

} // namespace

OptionsDrawer::OptionsDrawer(Workspace &workspace)
    : m_workspace(workspace), m_grid(new QGridLayout(this))
{
    setObjectName("optionsDrawer");
    m_grid->setContentsMargins(0, 8, 0, 0);
    m_grid->setVerticalSpacing(1);
    for (const Option &option : optionTable()) {
        if (isInDrawer(option))
            addField(option.name, makeOptionWidgets(option, workspace));
    }
    const OptionWidgets traps{new QLabel("Host &traps"), new TrapsButton(workspace), new QLabel};
    traps.label->setBuddy(traps.field);
    addField("host-traps", traps);
}

/// Each field takes two rows of the grid, so that a hint can come and go without moving anything.
void OptionsDrawer::addField(const std::string &option, const OptionWidgets &widgets)
{
    const int count = static_cast<int>(m_fields.size());
    const int row = 2 * (count / fieldsPerRow);
    const int column = 2 * (count % fieldsPerRow);
    const int gap = column > 0 ? 14 : 0;
    widgets.label->setContentsMargins(gap, 0, 0, 0);
    widgets.hint->setContentsMargins(gap, 0, 0, 0);
    widgets.hint->setFixedHeight(fontMetrics().height());
    m_grid->addWidget(widgets.label, row, column);
    m_grid->addWidget(widgets.field, row, column + 1);
    m_grid->addWidget(widgets.hint, row + 1, column, 1, 2);
    m_grid->setColumnStretch(column + 1, 1);
    m_fields[qt(option)] = widgets.field;
}

QStringList OptionsDrawer::changedOptions() const
{
    QStringList changed;
    for (const Option &option : optionTable()) {
        if (isInDrawer(option) && m_workspace.option(option.name) != option.defaultText)
            changed << qt(option.field.label).remove('&') + ": " +
                           qt(m_workspace.option(option.name));
    }
    if (const std::string traps = m_workspace.option("host-traps"); !traps.empty())
        changed << "Host traps: " + qt(traps);
    return changed;
}

QWidget *OptionsDrawer::fieldOf(const std::string &option) const
{
    return m_fields.value(qt(option));
}

} // namespace kwb
