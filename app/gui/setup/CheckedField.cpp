#include "gui/setup/CheckedField.h"

#include "common/model/InputError.h"
#include "gui/window/ElidedLabel.h"
#include "gui/window/Theme.h"

#include <QEvent>
#include <QLabel>
#include <QLineEdit>
#include <QVBoxLayout>

#include <utility>

namespace kwb {

CheckedField::CheckedField(const QString &name, Check check,
                           std::function<void(const std::string &)> edited)
    : m_check(std::move(check)), m_edit(new QLineEdit), m_hint(new ElidedLabel)
{
    m_edit->setObjectName(name);
    m_edit->setAccessibleName(name);
    m_hint->setObjectName(name + "Hint");
    m_hint->setWordWrap(true);
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.9);
    m_hint->setFont(small);
    setFocusPolicy(Qt::StrongFocus); // needed for the label's Alt shortcut to reach the field
    setFocusProxy(m_edit);

    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(m_edit);
    layout->addWidget(m_hint);
    m_hint->hide();

    connect(m_edit, &QLineEdit::textChanged, this, &CheckedField::recheck);
    connect(m_edit, &QLineEdit::textEdited, this,
            [edited = std::move(edited)](const QString &text) { edited(text.toStdString()); });
}

void CheckedField::setText(const std::string &text)
{
    if (m_edit->text() == qt(text))
        return;
    m_edit->setText(qt(text));
    m_edit->setCursorPosition(0);
}

QLabel *CheckedField::takeHint()
{
    auto *line = new ElidedLabel;
    line->setObjectName(m_hint->objectName());
    line->setFont(m_hint->font());
    line->setFixedHeight(line->fontMetrics().height()); // The warning sign may have a taller font.
    delete std::exchange(m_hint, line);
    recheck();
    return line;
}

void CheckedField::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        recheck();
    QWidget::changeEvent(event);
}

void CheckedField::recheck()
{
    QPalette colors;
    colors.setColor(QPalette::WindowText, mutedColor(palette()));
    try {
        m_hint->setText(qt(m_check(m_edit->text().toStdString())));
    } catch (const InputError &error) {
        m_hint->setText("⚠ " + qt(error.message()));
        colors.setColor(QPalette::WindowText, severityColor(Severity::Error, palette()));
    }
    m_hint->setPalette(colors);
    m_edit->setAccessibleDescription(m_hint->text());
    if (m_hint->wordWrap())
        m_hint->setVisible(!m_hint->text().isEmpty());
}

} // namespace kwb
