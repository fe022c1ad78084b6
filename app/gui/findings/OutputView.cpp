#include "gui/findings/OutputView.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QFontDatabase>

namespace kwb {

OutputView::OutputView(Workspace &workspace)
{
    withNames(this, "output", "Kernel output");
    setReadOnly(true);
    setTabChangesFocus(true);
    setLineWrapMode(NoWrap);
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setPlaceholderText("What a kernel prints with printf appears here.");

    m_refreshTimer.setSingleShot(true);
    m_refreshTimer.setInterval(std::chrono::milliseconds(250));
    m_refreshTimer.callOnTimeout(this, [this] {
        setPlainText(QString::fromUtf8(m_latestOutput));
        moveCursor(QTextCursor::End);
    });
    connect(&workspace, &Workspace::printed, this, [this](const QByteArray &text) {
        constexpr qsizetype maxBytes = 32'768;
        m_latestOutput = (m_latestOutput + text.right(maxBytes)).right(maxBytes);
        if (!m_refreshTimer.isActive())
            m_refreshTimer.start();
    });
    connect(&workspace, &Workspace::runningChanged, this, [this, &workspace] {
        if (workspace.isRunning()) {
            m_latestOutput.clear();
            clear();
        }
    });
}

} // namespace kwb
