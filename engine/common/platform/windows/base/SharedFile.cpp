#include "common/platform/SharedFile.h"

#include <system_error>

// Only watching a program shares files, and that is not ported to Windows.

namespace kwb {

SharedFile::SharedFile(const std::filesystem::path &path, std::int64_t /*bytes*/) : SharedFile(path)
{}

SharedFile::SharedFile(const std::filesystem::path & /*path*/)
{
    throw std::system_error(make_error_code(std::errc::not_supported));
}

SharedFile::~SharedFile() = default;

bool SharedFile::isHeld(const std::filesystem::path & /*path*/)
{
    return false;
}

} // namespace kwb
