#pragma once

#include <QTableView>

namespace kwb {

class Workspace;

/// A row per point of the shown run. Numbers sort by value, and rows copy as plain numbers.
class ResultsTable : public QTableView
{
public:
    explicit ResultsTable(Workspace &workspace);

protected:
    void keyPressEvent(QKeyEvent *event) override;

private:
    void copy() const;
};

} // namespace kwb
