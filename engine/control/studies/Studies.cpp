#include "control/studies/Studies.h"

#include "control/studies/DiagnosisStudy.h"
#include "control/studies/LimitSearch.h"
#include "control/studies/ProfileStudy.h"
#include "control/studies/Sweep.h"
#include "control/studies/Tuning.h"

namespace kwb {

std::shared_ptr<Study> makeStudy(Setup setup, std::optional<Failure> unbuildable)
{
    if (!unbuildable && !axesOf(setup.scenario).empty())
        return std::make_shared<Tuning>(setup);
    if (unbuildable && setup.kind != StudyKind::Sweep)
        setup.range.values.resize(1);
    if (unbuildable || setup.kind == StudyKind::Sweep)
        return std::make_shared<Sweep>(std::move(setup), std::move(unbuildable));
    if (setup.kind == StudyKind::Profile)
        return std::make_shared<ProfileStudy>(std::move(setup));
    if (setup.kind == StudyKind::Diagnose)
        return std::make_shared<DiagnosisStudy>(std::move(setup));
    return std::make_shared<LimitSearch>(std::move(setup));
}

} // namespace kwb
