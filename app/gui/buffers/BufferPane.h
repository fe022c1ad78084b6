#pragma once

#include "gui/buffers/ShownBuffer.h"

#include <QWidget>

class QLabel;
class QStackedWidget;

namespace kwb {

/// One buffer in the chosen kind of view, under a caption. A line below the view gives the value
/// under the pointer, or else that of the selected element.
class BufferPane : public QWidget
{
public:
    /// The object names of the pane's widgets start with `name`, and their accessible names end
    /// with `accessibleName`.
    BufferPane(BufferReader &reader, const QString &name, const QString &accessibleName);

    ShownBuffer &buffer() { return m_buffer; }
    /// Shows the value of an element for as long as the pointer is over it, here or in another
    /// pane.
    void pointAt(std::optional<std::int64_t> index);

private:
    void showBuffer();
    void requestValue();
    void showValue(std::int64_t index, const ElementsAnswer &elements);
    QString valuesText(const ElementsAnswer &elements) const;

    ShownBuffer m_buffer;
    QLabel *m_caption;
    QStackedWidget *m_views;
    QLabel *m_value;
    std::optional<std::int64_t> m_pointedAt;
};

/// Names a version of a buffer, as in "out before the run".
QString versionText(const std::string &buffer, BufferVersion version);

} // namespace kwb
