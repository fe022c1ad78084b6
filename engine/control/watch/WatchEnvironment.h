#pragma once

#include <QProcessEnvironment>

#include <filesystem>

namespace kwb {

/// The user's environment, with what makes the drivers load the watching libraries. `binFolder`
/// holds the product's programs, and `sharedFolder` the control file. Throws InputError.
QProcessEnvironment watchEnvironment(const std::filesystem::path &binFolder,
                                     const std::filesystem::path &sharedFolder);

} // namespace kwb
