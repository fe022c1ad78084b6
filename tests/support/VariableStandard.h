#pragma once

#include <QString>

namespace kwb::test {

/// The option with which an OpenCL driver accepts program-scope variables. Later versions of PoCL
/// refuse OpenCL C 2.0, and have such variables as a feature of 3.0.
inline QString variableStandard(const QString &driver)
{
    const bool isLaterPocl = driver.startsWith("Portable") && !driver.contains("Language 3.");
    return isLaterPocl ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
}

} // namespace kwb::test
