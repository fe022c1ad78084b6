#include "worker/faults/FunctionDomain.h"

#include <cmath>
#include <map>

namespace kwb {

const FunctionDomain *FunctionDomain::find(std::string_view function)
{
    static const FunctionDomain clamp{
        [](const auto &x, bool) { return x[1] > x[2]; }, "{1} > {2}",
        " is undefined: its minimum is above its maximum.",
        "The order is clamp(x, minimum, maximum). Handle an empty range separately."};
    static const FunctionDomain smoothstep{
        [](const auto &x, bool) { return x[0] >= x[1]; }, "{0} >= {1}",
        " is undefined: its first edge must be below its second.",
        "The order is smoothstep(low, high, x). For a falling step, subtract that from 1.",
        Severity::Warning};
    static const FunctionDomain factors{
        [](const auto &x, bool isUnsigned) {
            const auto [low, high] = std::minmax(x[0], x[1]);
            return isUnsigned ? high >= 0x1p24 : low < -0x1p23 || high >= 0x1p23;
        },
        "((as_{4}({0}) + {3}) | (as_{4}({1}) + {3})) > 0xffffff",
        " has a factor that does not fit in 24 bits.",
        "Use the * operator: some devices drop the factor's high bits, and others do not.",
        Severity::Error,
        Fault::IntegerOverflow};
    static const FunctionDomain angle{
        [](const auto &x, bool) { return std::abs(x[0]) > 0x1p16 && std::isfinite(x[0]); },
        "(fabs({0}) > 0x1p16f) & isfinite({0})",
        " is undefined: the angle must lie between -65536 and 65536.",
        "Reduce the angle first, or use the function without half_."};
    static const std::map<std::string_view, FunctionDomain> domains = {
        {"clamp", clamp},    {"smoothstep", smoothstep}, {"mul24", factors}, {"mad24", factors},
        {"half_sin", angle}, {"half_cos", angle},        {"half_tan", angle}};
    return domains.contains(function) ? &domains.at(function) : nullptr;
}

} // namespace kwb
