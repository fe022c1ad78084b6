#pragma once

#include <QWidget>

class QLabel;

namespace kwb {

class Workspace;

/// The page for the shown run, with its summary, charts, list of errors and warnings, and table.
class ResultsPage : public QWidget
{
public:
    /// The name of a Qt property. While it is true for a splitter, that splitter's layout is
    /// temporary and must not be saved.
    static constexpr const char *transientLayoutProperty = "transient";

    explicit ResultsPage(Workspace &workspace);

protected:
    void changeEvent(QEvent *event) override;

private:
    void summarise();

    Workspace &m_workspace;
    QLabel *m_summary;
};

} // namespace kwb
