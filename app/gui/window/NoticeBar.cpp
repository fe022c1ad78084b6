#include "gui/window/NoticeBar.h"

#include "gui/advice/RemedyButtons.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace kwb {

NoticeBar::NoticeBar() : m_label(new QLabel)
{
    setObjectName("noticeBar");
    m_label->setObjectName("notice");
    m_label->setTextFormat(Qt::PlainText);
    m_label->setWordWrap(true);
    m_label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto *dismiss = new QPushButton("Dismiss");
    connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);

    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 4, 4, 4);
    layout->addWidget(m_label, 1);
    layout->addWidget(dismiss);
    hide();
}

void NoticeBar::showRemediesOf(Workspace &workspace)
{
    m_remedies = withNames(new RemedyButtons(workspace, AdviceSubject::Project), "noticeRemedies",
                           "What to try");
    static_cast<QHBoxLayout *>(layout())->insertWidget(1, m_remedies);
    connect(&workspace, &Workspace::remediesOffered, m_remedies, &RemedyButtons::setRemedies);
}

void NoticeBar::post(Severity severity, const QString &text)
{
    if (m_remedies)
        m_remedies->setRemedies({});
    QColor color = severityColor(severity, palette());
    const QString border = color.name();
    color.setAlpha(36);
    setStyleSheet(
        QString("#noticeBar { background: %1; border: 1px solid %2; border-radius: 4px; }")
            .arg(color.name(QColor::HexArgb), border));
    m_label->setText((severity == Severity::Note ? "" : "⚠ ") + text);
    show();
}

} // namespace kwb
