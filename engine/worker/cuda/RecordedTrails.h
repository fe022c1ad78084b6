#pragma once

#include "worker/diagnosis/GroupRunner.h"
#include "worker/nvrtc/CheckedBuild.h"

namespace kwb {

/// Gives trails to the findings that the `checked` build has made. If any finding can have one, the
/// kernel is built again with a recorder for one thread, and replaces the runner's kernel.
void addRecordedTrails(Diagnosis &diagnosis, const Diagnose &request, Context &context,
                       GroupRunner &runner, Monitor &monitor, const CheckedBuild &checked,
                       int architecture);

} // namespace kwb
