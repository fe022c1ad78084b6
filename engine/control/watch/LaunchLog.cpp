#include "control/watch/LaunchLog.h"

namespace kwb {

LaunchLog::LaunchLog(std::filesystem::path file)
    : m_file(std::move(file)), m_out(m_file, std::ios::binary)
{}

void LaunchLog::add(const LoggedLaunch &launch)
{
    if (isIncomplete())
        return;
    m_out.write(reinterpret_cast<const char *>(&launch), sizeof launch);
    ++m_size;
}

void LaunchLog::forEach(const std::function<void(const LoggedLaunch &)> &visit, std::int64_t first)
{
    m_out.flush();
    std::ifstream in(m_file, std::ios::binary);
    in.seekg(first * std::streamoff{sizeof(LoggedLaunch)});
    for (LoggedLaunch launch; in.read(reinterpret_cast<char *>(&launch), sizeof launch);)
        visit(launch);
}

} // namespace kwb
