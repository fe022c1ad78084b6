#include "gui/profile/ProfileView.h"

#include "common/model/LossKinds.h"
#include "common/model/Text.h"
#include "gui/profile/LineTable.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

namespace kwb {

ProfileView::ProfileView(Workspace &workspace)
    : m_workspace(workspace), m_devices(withNames(new QComboBox, "profileDevice", "Device")),
      m_table(new LineTable([&workspace](const std::string &file, int line) {
          emit workspace.sourceRequested(file, line);
      })),
      m_remarks(withNames(new QLabel, "profileRemarks"))
{
    m_remarks->setTextFormat(Qt::PlainText);
    m_remarks->setWordWrap(true);
    m_remarks->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_table->setMinimumHeight(6 * fontMetrics().height());
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_devices, 0, Qt::AlignLeft);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_remarks);

    connect(m_devices, &QComboBox::activated, this, [this] {
        m_workspace.select({m_devices->currentData().toInt(), 0});
    });
    for (const auto signal :
         {&RunList::runChanged, &RunList::pointsAdded, &RunList::selectionChanged})
        connect(&workspace, signal, this, &ProfileView::showSelectedPoint);
}

void ProfileView::showSelectedPoint()
{
    const Run *run = m_workspace.shownRun();
    if (!run || run->setup.kind != StudyKind::Profile)
        return;
    const std::optional<PointRef> &selected = m_workspace.selection();
    m_devices->clear();
    for (int series = 0; series < std::ssize(run->series); ++series) {
        if (!run->series[series].points.empty())
            m_devices->addItem(qt(run->series[series].label()), series);
    }
    m_devices->setCurrentIndex(selected ? m_devices->findData(selected->series) : -1);
    m_devices->setVisible(run->series.size() > 1);

    const Point point = selected ? m_workspace.point(*selected) : Point();
    const auto worst = std::ranges::find_if(point.findings, isLossNote);
    const bool hasWorstLine = worst != point.findings.end() && worst->line;
    if (const std::string key = m_workspace.selectionKey(); key != std::exchange(m_shownKey, key)) {
        m_table->setLines(point.lines);
        if (hasWorstLine)
            m_table->selectLine(worst->file, *worst->line);
    }
    std::vector<std::string> remarks =
        point.profile ? point.profile->remarks : std::vector<std::string>();
    if (point.profile)
        remarks.insert(remarks.begin(), "These are counts, not times.");
    if (hasWorstLine)
        remarks.insert(remarks.begin(), "Line " + std::to_string(*worst->line) +
                                            " loses the most, though another may be busier.");
    m_remarks->setText(qt(joined(remarks, " ")));
}

} // namespace kwb
