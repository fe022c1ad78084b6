#include "gui/buffers/FlawBar.h"

#include "common/model/Text.h"
#include "gui/buffers/FlawMarks.h"
#include "gui/window/Theme.h"

#include <QGuiApplication>
#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace kwb {

FlawBar::FlawBar(ShownBuffer &buffer)
    : m_buffer(buffer), m_noFlaws(withNames(new QLabel, "noFlaws"))
{
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    for (const Flaw flaw : allFlaws) {
        QToolButton *button = m_buttons.emplace_back(new QToolButton);
        button->setObjectName("flaw " + flawName(flaw));
        button->setIcon(flawMark(flaw));
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setToolTip("Goes to the next such element, or with Shift to the previous one. In "
                           "a view, N goes to the next flaw of any kind.");
        connect(button, &QToolButton::clicked, this, [this, flaw] {
            step(bitOf(flaw), QGuiApplication::keyboardModifiers().testFlag(Qt::ShiftModifier));
        });
        layout->addWidget(button);
    }
    layout->addWidget(m_noFlaws);
    layout->addStretch();
    connect(&buffer, &ShownBuffer::changed, this, &FlawBar::showCounts);
    showCounts();
}

void FlawBar::step(Flaws flaws, bool backwards)
{
    if (!m_buffer.isReady())
        return;
    const std::int64_t from = m_buffer.selected().value_or(backwards ? m_buffer.facts().count : -1);
    m_buffer.pickFlaw({from + (backwards ? -1 : 1), backwards, flaws}, true);
}

void FlawBar::showCounts()
{
    for (const Flaw flaw : allFlaws) {
        QToolButton *button = m_buttons[static_cast<std::size_t>(flaw)];
        button->setText(qt(digitGrouped(m_buffer.countOf(flaw))) + ' ' + flawName(flaw));
        button->setAccessibleName(button->text() + ". Go to the next");
        button->setVisible(m_buffer.countOf(flaw) > 0);
    }
    // Only what has been looked for is said to be absent.
    QStringList absent;
    if (m_buffer.isReady() && m_buffer.facts().unwrittenCount == 0)
        absent << "Every element was written.";
    if (m_buffer.isReady() &&
        std::ranges::any_of(m_buffer.facts().type.fields, isFloating, &Field::scalar))
        absent << "All values are finite.";
    m_noFlaws->setText(absent.join(' '));
    m_noFlaws->setVisible(!m_buffer.hasFlaws());
}

} // namespace kwb
