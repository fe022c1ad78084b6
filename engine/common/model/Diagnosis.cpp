#include "common/model/Diagnosis.h"

namespace kwb {

std::vector<Fault> allChecks(bool withHang)
{
    std::vector<Fault> checks;
    checks.reserve(enumNames<Fault>.size());
    for (int fault = 0; fault < static_cast<int>(Fault::Hang) + (withHang ? 1 : 0); ++fault)
        checks.push_back(static_cast<Fault>(fault));
    std::erase(checks, Fault::WarpMask);
    return checks;
}

std::vector<Fault> allPtxChecks(bool withHang)
{
    // The kinds are listed, so that a new kind is never reported as checked on CUDA by default.
    using enum Fault;
    std::vector checks = {Uninitialised,     OutOfBounds,        Misaligned,
                          BarrierDivergence, WarpMask,           Race,
                          UnwrittenOutput,   IntegerOverflow,    IntegerDivByZero,
                          ShiftOutOfRange,   UndefinedBehaviour, FpUnderflow,
                          FpAbsorption,      FpOverflow,         FpDivByZero,
                          FpInvalid};
    if (withHang)
        checks.push_back(Hang);
    return checks;
}

} // namespace kwb
