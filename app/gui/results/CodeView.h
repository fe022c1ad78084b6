#pragma once

#include <QPlainTextEdit>

namespace kwb {

class Workspace;

/// What the driver made of the selected point's kernels: their resources, and their PTX.
class CodeView : public QPlainTextEdit
{
public:
    explicit CodeView(Workspace &workspace);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void describe();

    Workspace &m_workspace;
    int m_question = 0;
};

} // namespace kwb
