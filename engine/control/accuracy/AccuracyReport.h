#pragma once

#include "control/accuracy/Accuracy.h"

namespace kwb {

/// "sin(0x1.8f5c76p+21) gave 0.124818, not 0.12481801"
std::string caseText(const Accuracy &accuracy, const Case &judged);
/// The worst error and the verdict, and then a line each on the worst input, the inputs tried and
/// any wrong special cases.
std::vector<std::string> accuracyLines(const Accuracy &accuracy);

std::string toJson(const std::vector<Accuracy> &results);
/// The curves.
std::string toCsv(const std::vector<Accuracy> &results);

} // namespace kwb
