#include "gui/window/ManualWindow.h"

#include <QScreen>
#include <QShortcut>
#include <QTextBlock>

namespace kwb {

ManualWindow::ManualWindow(const std::filesystem::path &binFolder, QWidget *parent)
    : QTextBrowser(parent)
{
    setObjectName("manual");
    setAccessibleName("Manual");
    setWindowFlag(Qt::Window);
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Manual — Kernel Workbench (Alt+Left goes back)");
    setOpenExternalLinks(true);
    resize(QSize(940, 900).boundedTo(screen()->availableSize() * 0.9));
    document()->setDocumentMargin(18);
    new QShortcut(QKeySequence("Esc"), this, this, &QWidget::close);

    // Qt's Markdown gives headings no anchors, so a link's fragment is matched with their text.
    connect(this, &QTextBrowser::sourceChanged, this, [this](const QUrl &url) {
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            if (block.blockFormat().headingLevel() > 0 &&
                block.text().toLower().replace(' ', '-').remove('\'') == url.fragment()) {
                moveCursor(QTextCursor::End);
                setTextCursor(QTextCursor(block));
            }
        }
    });
    setSource(QUrl::fromLocalFile(QString::fromStdString(
        (binFolder / "../share/doc/kernel-workbench/README.md").lexically_normal().string())));
}

/// Scales the manual's screenshots to the width of the window.
QVariant ManualWindow::loadResource(int type, const QUrl &name)
{
    QVariant resource = QTextBrowser::loadResource(type, name);
    if (type != QTextDocument::ImageResource)
        return resource;
    QImage image = QImage::fromData(resource.toByteArray());
    image.setDevicePixelRatio(devicePixelRatio());
    return image.scaledToWidth(qRound((width() - 70) * devicePixelRatio()),
                               Qt::SmoothTransformation);
}

} // namespace kwb
