#include "gui/watch/WatchFindings.h"

#include "common/model/Text.h"
#include "gui/window/Theme.h"

#include <QEvent>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace kwb {
namespace {

QLabel *makeParagraphs(const QString &name)
{
    auto *label = withNames(new QLabel, name);
    label->setTextFormat(Qt::RichText);
    label->setWordWrap(true);
    label->setAlignment(Qt::AlignTop);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setForegroundRole(QPalette::Text);
    label->setMinimumWidth(1); // A long word must not widen the panel.
    return label;
}

QString mutedParagraph(const QString &text, const QPalette &palette)
{
    return QString("<p style='margin:4px 0 0 0; color:%1'>%2")
        .arg(mutedColor(palette).name(), text);
}

QString catchHtml(const Catch &caught, const QPalette &palette)
{
    QString text = caught.reason == CatchReason::Chosen
                       ? severityHeading(Severity::Note, "chosen launch", palette)
                       : severityHeading(Severity::Error, nameOf(caught.reason), palette);
    text += "<br>" + html(caught.message);
    for (const std::string &remark : caught.remarks)
        text += mutedParagraph(html(remark), palette);
    if (!caught.path.empty())
        text += mutedParagraph("Saved in " + html(caught.path.string()), palette);
    return text;
}

QString findingsHtml(const std::vector<Finding> &findings, const QPalette &palette)
{
    constexpr std::size_t maxShown = 50;
    constexpr std::size_t maxMessageBytes = 4000;
    QString text;
    for (std::size_t i = 0; i < std::min(findings.size(), maxShown); ++i) {
        const Finding &finding = findings[i];
        text += QString("<p style='margin:%1px 0 0 0'>").arg(i > 0 ? 12 : 0) +
                severityHeading(finding.severity, finding.kind, palette);
        if (finding.count)
            text += " &nbsp;" + html(countText(*finding.count, "time"));
        text += "<br>" + html(finding.message.substr(0, maxMessageBytes));
        if (finding.message.size() > maxMessageBytes)
            text += "… Export Report saves the rest.";
        if (!finding.advice.empty() && (i == 0 || findings[i - 1].advice != finding.advice))
            text += mutedParagraph("<b>Next:</b> " + html(finding.advice), palette);
    }
    if (findings.size() > maxShown)
        text += mutedParagraph(
            QString("Export Report lists %1 more.").arg(findings.size() - maxShown), palette);
    return text;
}

} // namespace

QString openingLabelOf(const Catch &caught)
{
    return (caught.reason == CatchReason::Chosen ? "Run Launch " : "Diagnose Launch ") +
           qt(digitGrouped(caught.launch));
}

WatchFindings::WatchFindings()
    : m_cardLayout(new QVBoxLayout), m_findingsText(makeParagraphs("watchFindings"))
{
    setAccessibleName("Catches and findings");
    auto *content = new QWidget;
    content->setBackgroundRole(QPalette::Base);
    auto *layout = new QVBoxLayout(content);
    layout->addLayout(m_cardLayout);
    layout->addWidget(m_findingsText, 1);
    setWidget(content);
    setWidgetResizable(true);
    setMinimumWidth(280);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    updateCards();
}

void WatchFindings::setReport(const WatchReport &report)
{
    for (; m_cards.size() > report.catches.size(); m_cards.pop_back())
        delete m_cards.back().widget;
    while (m_cards.size() < report.catches.size())
        addCard(report.catches[m_cards.size()]);
    m_findings = report.findings;
    std::ranges::stable_sort(m_findings, {}, &Finding::severity);
    updateCards();
}

void WatchFindings::setWhyNotOpenable(const std::string &whyNot)
{
    m_whyNotOpenable = whyNot;
    updateCards();
}

void WatchFindings::addCard(const Catch &caught)
{
    const Card card{caught, new QWidget, makeParagraphs("catch"),
                    new QPushButton(openingLabelOf(caught))};
    card.open->setObjectName("openCapture");
    card.open->setAutoDefault(true); // Return presses the button while it has the focus.
    connect(card.open, &QPushButton::clicked, this, [this, caught] { emit openRequested(caught); });
    auto *layout = new QVBoxLayout(card.widget);
    layout->setContentsMargins(0, 0, 0, 8);
    layout->addWidget(card.text);
    layout->addWidget(card.open, 0, Qt::AlignLeft);
    card.open->setHidden(caught.path.empty());
    m_cardLayout->addWidget(card.widget);
    setTabOrder(m_cards.empty() ? static_cast<QWidget *>(this) : m_cards.back().open, card.open);
    m_cards.push_back(card);
}

void WatchFindings::updateCards()
{
    for (const Card &card : m_cards) {
        card.text->setText(catchHtml(card.caught, palette()));
        card.open->setEnabled(m_whyNotOpenable.empty());
        card.open->setToolTip(m_whyNotOpenable.empty() ? "Opens the capture in the main window"
                                                       : html(m_whyNotOpenable));
    }
    m_findingsText->setText(findingsHtml(m_findings, palette()));
}

void WatchFindings::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        updateCards();
    QScrollArea::changeEvent(event);
}

} // namespace kwb
