#pragma once

#include <QWidget>

namespace kwb {

class Workspace;

/// The page for the shown run, with its charts and its table.
class ResultsPage : public QWidget
{
public:
    explicit ResultsPage(Workspace &workspace);
};

} // namespace kwb
