#include "gui/advice/RemedyButtons.h"

#include "gui/advice/RemedyWords.h"
#include "gui/advice/WrappingLayout.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QPushButton>

#include <memory>

namespace kwb {

QPushButton *makeRemedyButton(const Remedy &remedy, QWidget *parent)
{
    constexpr int maxLabelWidth = 280;
    const QString label = labelOf(remedy);
    QString shown = parent->fontMetrics().elidedText(label, Qt::ElideMiddle, maxLabelWidth);
    auto *button = new QPushButton(shown.replace('&', "&&"), parent);
    button->setAccessibleName(label);
    button->setAccessibleDescription(explanationOf(remedy));
    button->setToolTip("<p>" + explanationOf(remedy).toHtmlEscaped());
    button->setAutoDefault(true); // so that Return presses it too
    return button;
}

RemedyButtons::RemedyButtons(Workspace &workspace, AdviceSubject subject)
    : m_workspace(workspace), m_subject(subject)
{
    setAccessibleName("What to try");
    new WrappingLayout(this);
    hide();
}

void RemedyButtons::setRemedies(std::vector<Remedy> remedies)
{
    remedies = offered(m_workspace, std::move(remedies), m_subject);
    if (remedies == m_remedies)
        return;
    m_remedies = std::move(remedies);
    while (const std::unique_ptr<QLayoutItem> item{layout()->takeAt(0)}) {
        // The button may be the one whose click is being handled.
        item->widget()->setParent(nullptr);
        item->widget()->deleteLater();
    }
    for (const Remedy &remedy : m_remedies)
        addButton(remedy);
    setVisible(!m_remedies.empty());
}

void RemedyButtons::addButton(const Remedy &remedy)
{
    QPushButton *button = makeRemedyButton(remedy, this);
    if (layout()->count() == 0) { // the first remedy is the most promising
        QFont bold;
        bold.setBold(true);
        button->setFont(bold);
    }
    connect(button, &QPushButton::clicked, this, [this, remedy] {
        emit aboutToCarryOut();
        carryOut(m_workspace, remedy);
    });
    const auto updateState = [this, button, remedy] {
        const bool mustWait = m_workspace.isBusy() && !needsUser(remedy);
        button->setEnabled(!mustWait);
        button->setToolTip("<p>" + (mustWait ? html(m_workspace.whyNotRunnable())
                                             : explanationOf(remedy).toHtmlEscaped()));
    };
    connect(&m_workspace, &Workspace::setupChanged, button, updateState);
    updateState();

    // A new widget is last in its window's tab order, wherever it stands.
    const int count = layout()->count();
    QWidget *previous = count > 0 ? layout()->itemAt(count - 1)->widget() : this;
    const Qt::FocusPolicy policy = previous->focusPolicy();
    previous->setFocusPolicy(Qt::TabFocus); // setTabOrder() ignores a widget that takes no focus
    setTabOrder(previous, button);
    previous->setFocusPolicy(policy);
    layout()->addWidget(button);
    button->show();
}

} // namespace kwb
