#include "gui/buffers/LookBar.h"

#include "gui/buffers/Colouring.h"
#include "gui/window/Theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace kwb {
namespace {

QDoubleSpinBox *makeIndexBox(const QString &name, const QString &accessibleName)
{
    auto *box = withNames(new QDoubleSpinBox, name, accessibleName);
    box->setDecimals(0);
    box->setGroupSeparatorShown(true);
    box->setKeyboardTracking(false);
    return box;
}

} // namespace

LookBar::LookBar(ShownBuffer &buffer)
    : m_buffer(buffer), m_value(withNames(new QComboBox, "shownValue", "Value to show")),
      m_rowWidth(makeIndexBox("rowWidth", "Width of a row")),
      m_index(makeIndexBox("selectedIndex", "Index of the selected element")),
      m_marksFlaws(withNames(new QCheckBox("Marks"), "marksFlaws", "Mark the flaws"))
{
    auto *row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(m_marksFlaws);
    m_valueField = addLabelled("Value", m_value);
    m_rowWidthField = addLabelled("Width", m_rowWidth);
    addLabelled("Index", m_index);
    for (const auto &[text, name, factor] :
         {std::tuple("−", "Zoom out", 0.5), std::tuple("+", "Zoom in", 2.0),
          std::tuple("All", "Show all", 0.0)}) {
        auto *button = withNames(new QToolButton, name, name);
        button->setText(text);
        button->setToolTip(name);
        connect(button, &QToolButton::clicked, this, [this, by = factor] { m_buffer.zoomBy(by); });
        row->addWidget(button);
        m_zoomButtons << button;
    }
    m_value->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_marksFlaws->setToolTip("Clear this to see what lies under the marks");
    m_rowWidth->setToolTip("The number of pixels in a row");
    m_rowWidth->setMinimum(1);
    m_index->setMinimum(-1);
    m_index->setSpecialValueText(" ");

    connect(m_value, &QComboBox::activated, this, &LookBar::applyLook);
    connect(m_marksFlaws, &QCheckBox::clicked, this, &LookBar::applyLook);
    connect(m_rowWidth, &QDoubleSpinBox::valueChanged, this, [this](double pixels) {
        BufferLook look = m_buffer.look();
        look.rowWidth = static_cast<std::int64_t>(pixels);
        m_buffer.setLook(look);
    });
    connect(m_index, &QDoubleSpinBox::valueChanged, this,
            [this](double index) { m_buffer.goTo(static_cast<std::int64_t>(index)); });
    connect(&buffer, &ShownBuffer::selectionChanged, this, &LookBar::showLook);
    connect(&buffer, &ShownBuffer::changed, this, &LookBar::showLook);
    showLook();
}

QWidget *LookBar::addLabelled(const QString &text, QWidget *control)
{
    auto *field = new QWidget;
    auto *label = new QLabel(text);
    label->setBuddy(control);
    auto *row = new QHBoxLayout(field);
    row->setContentsMargins({});
    row->addWidget(label);
    row->addWidget(control);
    layout()->addWidget(field);
    return field;
}

void LookBar::applyLook()
{
    BufferLook look = m_buffer.look();
    const QVariant lane = m_value->currentData();
    look.lane = lane.isValid() ? std::optional(lane.toInt()) : std::nullopt;
    look.marksFlaws = m_marksFlaws->isChecked();
    m_buffer.setLook(look);
}

void LookBar::showLook()
{
    setEnabled(m_buffer.isReady());
    if (!m_buffer.isReady())
        return;
    const ViewKind kind = m_buffer.kind();
    const QStringList names = valueNames(m_buffer);
    m_value->clear();
    if (kind != ViewKind::HeatMap)
        m_value->addItem(names.size() > 6 ? "first six" : "all");
    for (int lane = 0; lane < names.size(); ++lane)
        m_value->addItem(names[lane], lane);
    m_value->setCurrentIndex(std::max(0, m_value->findData(m_buffer.look().lane.value_or(-1))));
    m_valueField->setVisible(names.size() > 1 && kind != ViewKind::Picture &&
                             kind != ViewKind::Table);

    const QSignalBlocker widthBlocker(m_rowWidth);
    m_rowWidth->setMaximum(static_cast<double>(m_buffer.pixelCount()));
    m_rowWidth->setValue(static_cast<double>(m_buffer.shape().width));
    m_rowWidthField->setVisible(m_buffer.isInRows() && !m_buffer.plan().image);
    const QSignalBlocker indexBlocker(m_index);
    m_index->setMaximum(static_cast<double>(m_buffer.facts().count - 1));
    m_index->setValue(static_cast<double>(m_buffer.selected().value_or(-1)));

    m_marksFlaws->setChecked(m_buffer.look().marksFlaws);
    m_marksFlaws->setVisible(m_buffer.isInRows() && m_buffer.hasFlaws());
    for (QWidget *button : m_zoomButtons)
        button->setVisible(kind != ViewKind::Table);
}

} // namespace kwb
