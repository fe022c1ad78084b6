#pragma once

#include "common/model/Finding.h"

#include <QFrame>

class QLabel;

namespace kwb {

class RemedyButtons;
class Workspace;

/// A bar that shows one message without interrupting the user, until it is dismissed or replaced.
class NoticeBar : public QFrame
{
public:
    NoticeBar();

    /// Shows the buttons that the workspace offers with its notices.
    void showRemediesOf(Workspace &workspace);
    void post(Severity severity, const QString &text);

private:
    QLabel *m_label;
    RemedyButtons *m_remedies = nullptr;
};

} // namespace kwb
