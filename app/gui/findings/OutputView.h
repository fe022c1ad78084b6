#pragma once

#include <QPlainTextEdit>
#include <QTimer>

namespace kwb {

class Workspace;

/// Shows what kernels and drivers print during a run. Of a long output, only the end is kept.
class OutputView : public QPlainTextEdit
{
public:
    explicit OutputView(Workspace &workspace);

private:
    QByteArray m_latestOutput;
    QTimer m_refreshTimer;
};

} // namespace kwb
