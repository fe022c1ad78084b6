#pragma once

#include "control/watch/WatchReport.h"
#include "gui/results/ValueTable.h"

namespace kwb {

class KernelModel;

/// A row for each kernel of a watched program, with its launches and times.
class KernelTable : public ValueTable
{
public:
    KernelTable();

    /// Shows the latest figures. The selection stays, unless kernels have been taken away.
    void setKernels(const std::vector<KernelTally> &kernels);
    /// The kernel's index in the report, if exactly one is selected.
    std::optional<int> selectedKernel() const;
    void selectKernel(std::optional<int> kernel);

private:
    KernelModel *m_model;
};

} // namespace kwb
