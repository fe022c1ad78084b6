#pragma once

#include <array>

namespace kwb {

/// The pages of the work view, in the order of their tabs.
enum class Page { Results, Source, Data, Arguments, History, Accuracy };

inline constexpr std::array pageTitles = {"Results",   "Source",  "Data",
                                          "Arguments", "History", "Accuracy"};

} // namespace kwb
