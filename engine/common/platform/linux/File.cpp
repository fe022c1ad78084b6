#include "common/platform/File.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace kwb {
namespace {

template <class Result>
Result succeeded(Result result)
{
    if (result < 0)
        throw std::system_error(errno, std::generic_category());
    return result;
}

std::int64_t nanosecondsOf(const timespec &time)
{
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

} // namespace

File::File(int descriptor) : m_descriptor(succeeded(descriptor))
{
    // A scenario may have more data files than the usual soft limit of 1,024 open files allows.
    constexpr int manyFiles = 512;
    if (rlimit limit{}; descriptor > manyFiles && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

File::~File()
{
    if (m_descriptor >= 0)
        close(m_descriptor);
}

File File::openForReading(const std::filesystem::path &path)
{
    return File(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

File File::temporaryIn(const std::filesystem::path &folder)
{
    // O_TMPFILE is not used, because network file systems lack it.
    std::string name = folder / "kwb-XXXXXX";
    File file(mkostemp(name.data(), O_CLOEXEC));
    succeeded(unlink(name.c_str()));
    return file;
}

File File::temporaryInMemory()
{
    return File(memfd_create("kwb", MFD_CLOEXEC));
}

std::filesystem::path File::temporaryFolder()
{
    // Many systems hold /tmp in memory, and /var/tmp on a disk.
    const char *chosen = std::getenv("TMPDIR");
    return chosen && *chosen != '\0' ? chosen : "/var/tmp";
}

std::int64_t File::read(std::int64_t offset, std::span<char> out) const
{
    std::int64_t done = 0;
    for (ssize_t count = 1; count > 0 && done < std::ssize(out); done += count)
        count = succeeded(
            TEMP_FAILURE_RETRY(pread(m_descriptor, &out[done], out.size() - done, offset + done)));
    return done;
}

void File::write(std::int64_t offset, std::string_view bytes) const
{
    for (std::int64_t done = 0; done < std::ssize(bytes);)
        done += succeeded(TEMP_FAILURE_RETRY(
            pwrite(m_descriptor, &bytes[done], bytes.size() - done, offset + done)));
}

FileStamp File::stamp() const
{
    struct stat status = {};
    succeeded(fstat(m_descriptor, &status));
    return {status.st_size, nanosecondsOf(status.st_mtim),
            status.st_nlink > 0 ? nanosecondsOf(status.st_ctim) : 0};
}

bool File::isAt(const std::filesystem::path &path) const
{
    struct stat own = {};
    struct stat other = {};
    return fstat(m_descriptor, &own) == 0 && stat(path.c_str(), &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

std::filesystem::path File::pathForOtherProcesses() const
{
    return std::filesystem::canonical("/proc/self") / "fd" / std::to_string(m_descriptor);
}

} // namespace kwb
