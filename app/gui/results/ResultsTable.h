#pragma once

#include "gui/results/ValueTable.h"

namespace kwb {

class RunList;

/// The table of the shown run, with a row per point (the measurement at one size n).
class ResultsTable : public ValueTable
{
public:
    explicit ResultsTable(RunList &runList);
};

} // namespace kwb
