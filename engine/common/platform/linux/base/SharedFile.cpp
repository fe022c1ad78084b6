#include "common/platform/SharedFile.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace kwb {
namespace {

/// Closes a file descriptor at the end of its scope.
struct OpenFile {
    int descriptor = -1;

    OpenFile(const std::filesystem::path &path, int flags)
        : descriptor(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR))
    {}
    ~OpenFile()
    {
        if (descriptor >= 0)
            close(descriptor);
    }
    OpenFile(const OpenFile &) = delete;
    OpenFile &operator=(const OpenFile &) = delete;
};

std::span<char> mapShared(const OpenFile &file, std::int64_t bytes)
{
    void *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0);
    if (address == MAP_FAILED)
        throw std::system_error(errno, std::generic_category());
    madvise(address, bytes, MADV_DONTFORK);
    return {static_cast<char *>(address), static_cast<std::size_t>(bytes)};
}

} // namespace

SharedFile::SharedFile(const std::filesystem::path &path, std::int64_t bytes)
{
    // Growing a file past this limit would end the process with SIGXFSZ.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && rlim_t(bytes) > limit.rlim_cur)
        throw std::system_error(EFBIG, std::generic_category());
    const std::filesystem::path unfinished = path.string() + ".new";
    const OpenFile file(unfinished, O_RDWR | O_CREAT | O_TRUNC);
    const int error = file.descriptor < 0 ? errno : posix_fallocate(file.descriptor, 0, bytes);
    if (error != 0) {
        unlink(unfinished.c_str());
        throw std::system_error(error, std::generic_category());
    }
    // The lock belongs to the open file, which the mapping keeps open after the descriptor's end.
    flock(file.descriptor, LOCK_EX);
    std::filesystem::rename(unfinished, path);
    m_bytes = mapShared(file, bytes);
}

SharedFile::SharedFile(const std::filesystem::path &path)
{
    const OpenFile file(path, O_RDWR);
    if (file.descriptor < 0)
        throw std::system_error(errno, std::generic_category());
    m_bytes = mapShared(file, lseek(file.descriptor, 0, SEEK_END));
}

SharedFile::~SharedFile()
{
    munmap(m_bytes.data(), m_bytes.size());
}

bool SharedFile::isHeld(const std::filesystem::path &path)
{
    const OpenFile file(path, O_RDONLY);
    return file.descriptor >= 0 && flock(file.descriptor, LOCK_SH | LOCK_NB) != 0;
}

} // namespace kwb
