#pragma once

#include <QPlainTextEdit>
#include <QTimer>

namespace kwb {

class Workspace;

/// What kernels and drivers print during a run. Only the end of a flood is kept.
class OutputView : public QPlainTextEdit
{
public:
    explicit OutputView(Workspace &workspace);

private:
    QByteArray m_tail;
    QTimer m_refresh;
};

} // namespace kwb
