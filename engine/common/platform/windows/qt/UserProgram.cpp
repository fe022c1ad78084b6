#include "common/platform/UserProgram.h"

#include <system_error>

// Watching a program is not ported to Windows, as WatchSettings tells the user. No UserProgram can
// therefore be made, and these definitions only let the watcher link.

namespace kwb {

UserProgram::UserProgram(const std::vector<std::string> &, const QProcessEnvironment &,
                         const std::filesystem::path &, const std::filesystem::path &)
{
    throw std::system_error(make_error_code(std::errc::not_supported));
}

const std::optional<ProcessExit> &UserProgram::poll()
{
    return m_result;
}

bool UserProgram::wasStoppedFromOutside()
{
    return false;
}

void UserProgram::stop(ChildProcess::Stop) {}

bool UserProgram::wasSignalledSinceEnd()
{
    return false;
}

std::vector<std::filesystem::path> findLibraries(const std::string &, const QProcessEnvironment &)
{
    return {};
}

QProcessEnvironment startingEnvironment()
{
    return QProcessEnvironment::systemEnvironment();
}

} // namespace kwb
