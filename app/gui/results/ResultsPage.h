#pragma once

#include <QWidget>

class QLabel;

namespace kwb {

class Workspace;

/// The shown run: its summary first, then the charts, the findings and the table.
class ResultsPage : public QWidget
{
public:
    /// A splitter with this property set is not to be remembered as it now is.
    static constexpr const char *isTransient = "transient";

    explicit ResultsPage(Workspace &workspace);

protected:
    void changeEvent(QEvent *event) override;

private:
    QWidget *makeFindings();
    void summarise();

    Workspace &m_workspace;
    QLabel *m_summary;
};

} // namespace kwb
