#pragma once

#include <QPlainTextEdit>

namespace kwb {

class Workspace;

/// Shows the registers, memory use and PTX of the kernels in the selected measurement.
class CodeView : public QPlainTextEdit
{
public:
    explicit CodeView(Workspace &workspace);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void showSelectedPoint();

    Workspace &m_workspace;
    int m_requestId = 0; ///< the engine's id of the request for the PTX, or 0
};

} // namespace kwb
