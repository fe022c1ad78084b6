#include "common/platform/File.h"

#include "common/platform/windows/base/Win32.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cwchar>

namespace kwb {
namespace {

constexpr DWORD shareEverything = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr std::int64_t mostBytesPerCall = 1 << 24;

OVERLAPPED atOffset(std::int64_t offset)
{
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return place;
}

int descriptorOf(HANDLE handle)
{
    return HandleToLong(owned(handle).release());
}

HANDLE copyOfHandle(DWORD processId, LONG handle)
{
    const OwnedHandle process = owned(OpenProcess(PROCESS_DUP_HANDLE, FALSE, processId));
    HANDLE copy = nullptr;
    requireSuccess(DuplicateHandle(process.get(), LongToHandle(handle), GetCurrentProcess(), &copy,
                                   FILE_GENERIC_READ, FALSE, 0));
    return copy;
}

} // namespace

File::File(int descriptor) : m_descriptor(descriptor) {}

File::~File()
{
    if (m_descriptor != -1)
        CloseHandle(LongToHandle(m_descriptor));
}

File File::openForReading(const std::filesystem::path &path)
{
    DWORD processId = 0;
    LONG handle = 0;
    if (std::swscanf(path.c_str(), L"<process %lu, handle %ld>", &processId, &handle) == 2)
        return File(descriptorOf(copyOfHandle(processId, handle)));
    return File(descriptorOf(CreateFileW(path.c_str(), GENERIC_READ, shareEverything, nullptr,
                                         OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr)));
}

/// The file keeps its name until its last handle is closed, but nobody can open it by that name.
File File::temporaryIn(const std::filesystem::path &folder)
{
    static std::atomic<unsigned> count = 0;
    HANDLE handle = nullptr;
    do {
        const std::filesystem::path path =
            folder /
            fmt::format("kwb-{}-{}-{}.tmp", GetCurrentProcessId(), GetTickCount64(), ++count);
        handle = CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, CREATE_NEW,
                             FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    } while (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_FILE_EXISTS);
    File file(descriptorOf(handle));
    // Windows may update a file's times long after a write, which stamp() would take for a change.
    // A time of -1 turns the updates off.
    FILE_BASIC_INFO times{};
    times.LastWriteTime.QuadPart = times.ChangeTime.QuadPart = -1;
    SetFileInformationByHandle(handle, FileBasicInfo, &times, sizeof times);
    return file;
}

/// Windows keeps a temporary file in its cache for as long as it has memory to spare.
File File::temporaryInMemory()
{
    return temporaryIn(std::filesystem::temp_directory_path());
}

std::filesystem::path File::temporaryFolder()
{
    const wchar_t *chosen = _wgetenv(L"TMPDIR");
    return chosen && *chosen != L'\0' ? chosen : std::filesystem::temp_directory_path();
}

std::int64_t File::read(std::int64_t offset, std::span<char> out) const
{
    std::int64_t done = 0;
    for (DWORD count = 1; count > 0 && done < std::ssize(out); done += count) {
        OVERLAPPED place = atOffset(offset + done);
        const auto wanted = static_cast<DWORD>(std::min(std::ssize(out) - done, mostBytesPerCall));
        requireSuccess(ReadFile(LongToHandle(m_descriptor), &out[done], wanted, &count, &place) ||
                       GetLastError() == ERROR_HANDLE_EOF);
    }
    return done;
}

void File::write(std::int64_t offset, std::string_view bytes) const
{
    DWORD count = 0;
    for (std::int64_t done = 0; done < std::ssize(bytes); done += count) {
        OVERLAPPED place = atOffset(offset + done);
        const auto wanted =
            static_cast<DWORD>(std::min(std::ssize(bytes) - done, mostBytesPerCall));
        requireSuccess(WriteFile(LongToHandle(m_descriptor), &bytes[done], wanted, &count, &place));
    }
}

FileStamp File::stamp() const
{
    const HANDLE handle = LongToHandle(m_descriptor);
    FILE_STANDARD_INFO size{};
    FILE_BASIC_INFO times{};
    requireSuccess(GetFileInformationByHandleEx(handle, FileStandardInfo, &size, sizeof size) &&
                   GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times));
    // Windows counts in units of 100 ns from 1601. The product may wrap, since it is only compared.
    const auto nanoseconds = [](LARGE_INTEGER time) {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.QuadPart) * 100);
    };
    const bool isDeleted = size.DeletePending || size.NumberOfLinks == 0;
    return {size.EndOfFile.QuadPart, nanoseconds(times.LastWriteTime),
            isDeleted ? 0 : nanoseconds(times.ChangeTime)};
}

bool File::isAt(const std::filesystem::path &path) const
{
    const OwnedHandle named(
        CreateFileW(path.c_str(), 0, shareEverything, nullptr, OPEN_EXISTING, 0, nullptr));
    BY_HANDLE_FILE_INFORMATION own{};
    BY_HANDLE_FILE_INFORMATION other{};
    return GetFileInformationByHandle(LongToHandle(m_descriptor), &own) &&
           GetFileInformationByHandle(named.get(), &other) &&
           own.dwVolumeSerialNumber == other.dwVolumeSerialNumber &&
           own.nFileIndexHigh == other.nFileIndexHigh && own.nFileIndexLow == other.nFileIndexLow;
}

/// No real path has angle brackets. openForReading() copies the handle that such a path names.
std::filesystem::path File::pathForOtherProcesses() const
{
    return fmt::format("<process {}, handle {}>", GetCurrentProcessId(), m_descriptor);
}

} // namespace kwb
