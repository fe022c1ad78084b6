#include "common/platform/ChildProcess.h"

#include "common/model/Text.h"
#include "common/platform/windows/qt/HandleWatcher.h"

#include <QDeadlineTimer>
#include <QDir>
#include <QStandardPaths>
#include <QUuid>
#include <fmt/core.h>

#include <array>
#include <map>

// Each child runs in a job object of its own, to which the processes that it starts belong too.
// Windows kills a job's processes when its last handle is closed, and so when this process dies.

namespace kwb {
namespace {

/// The exit code of a process that stop() has killed. Bit 29 marks a code that is not Windows' own.
constexpr DWORD killedCode = 0xE000'0009;

ProcessExit decodeExitCode(DWORD code)
{
    using enum ProcessExit::Cause;
    static const std::map<DWORD, std::pair<ProcessExit::Cause, const char *>> exceptions = {
        {STATUS_ACCESS_VIOLATION, {Crashed, "an access violation"}},
        {STATUS_ILLEGAL_INSTRUCTION, {Crashed, "an illegal instruction"}},
        {STATUS_STACK_OVERFLOW, {Crashed, "a stack overflow"}},
        {STATUS_STACK_BUFFER_OVERRUN, {Crashed, "an abort or a damaged stack"}},
        {STATUS_HEAP_CORRUPTION, {Crashed, "a damaged heap"}},
        {STATUS_BREAKPOINT, {Crashed, "a breakpoint"}},
        {STATUS_INTEGER_DIVIDE_BY_ZERO, {ArithmeticTrap, "an integer division by zero"}},
        {STATUS_INTEGER_OVERFLOW, {ArithmeticTrap, "an integer overflow"}},
        {STATUS_DLL_NOT_FOUND, {LibraryMissing, "a missing DLL"}},
        {STATUS_CONTROL_C_EXIT, {KilledFromOutside, "Ctrl+C"}},
        {killedCode, {KilledFromOutside, "a request to end it"}}};
    const auto ended = [code](ProcessExit::Cause cause, const char *what) {
        return ProcessExit{cause, 0, fmt::format("{} (0x{:08X})", what, code)};
    };
    if (const auto known = exceptions.find(code); known != exceptions.end())
        return ended(known->second.first, known->second.second);
    if (isFloatingPointException(code))
        return ended(ArithmeticTrap, "a floating-point exception");
    // The codes of errors have both top bits set, as has a small negative status.
    if (code >= 0xC000'0000 && code < 0xFFFF'0000)
        return ended(Crashed, "an exception");
    return {Exited, static_cast<int>(code)};
}

/// A pipe whose own end works in the background, which an anonymous pipe cannot, and whose child's
/// end blocks as programs expect.
struct PipeEnds {
    explicit PipeEnds(Pipe::Direction ownDirection) : direction(ownDirection)
    {
        constexpr DWORD bufferBytes = 1 << 18;
        const bool reads = direction == Pipe::Direction::Read;
        const std::wstring name =
            LR"(\\.\pipe\kwb-)" + QUuid::createUuid().toString().toStdWString();
        own = owned(CreateNamedPipeW(name.c_str(),
                                     (reads ? PIPE_ACCESS_INBOUND : PIPE_ACCESS_OUTBOUND) |
                                         FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                     PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, bufferBytes,
                                     bufferBytes, 0, nullptr));
        SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
        childs = owned(CreateFileW(name.c_str(),
                                   reads ? GENERIC_WRITE | FILE_READ_ATTRIBUTES
                                         : GENERIC_READ | FILE_WRITE_ATTRIBUTES,
                                   0, &inherited, OPEN_EXISTING, 0, nullptr));
    }
    Pipe *newPipe(QObject *parent)
    {
        return new Pipe(HandleToLong(own.release()), direction, parent);
    }

    Pipe::Direction direction;
    OwnedHandle own;
    OwnedHandle childs;
};

/// Makes a new process inherit only its three streams, and belong to `job` from its very start.
class StartSettings
{
public:
    StartSettings(std::array<HANDLE, 3> streams, HANDLE job) : m_streams(streams), m_job(job)
    {
        SIZE_T bytes = 0;
        InitializeProcThreadAttributeList(nullptr, 2, 0, &bytes);
        m_memory.resize(bytes);
        const auto list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(m_memory.data());
        m_settings = {{.cb = sizeof m_settings,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = streams[0],
                       .hStdOutput = streams[1],
                       .hStdError = streams[2]},
                      list};
        constexpr DWORD_PTR jobListAttribute = 0x2000D; // which MinGW 10's headers lack
        requireSuccess(InitializeProcThreadAttributeList(list, 2, 0, &bytes) &&
                       UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                                 m_streams.data(), sizeof m_streams, nullptr,
                                                 nullptr) &&
                       UpdateProcThreadAttribute(list, 0, jobListAttribute, &m_job, sizeof m_job,
                                                 nullptr, nullptr));
    }
    ~StartSettings() { DeleteProcThreadAttributeList(m_settings.lpAttributeList); }
    StartSettings(const StartSettings &) = delete;
    StartSettings &operator=(const StartSettings &) = delete;

    STARTUPINFOW *get() { return &m_settings.StartupInfo; }

private:
    std::array<HANDLE, 3> m_streams;
    HANDLE m_job;
    std::vector<char> m_memory;
    STARTUPINFOEXW m_settings{};
};

OwnedHandle newJob()
{
    OwnedHandle job = owned(CreateJobObjectW(nullptr, nullptr));
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    requireSuccess(SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                           sizeof limits));
    return job;
}

/// Adds ".exe" or the like to the name, and looks in PATH if the name has no folder.
QString findProgram(const QString &name, const QDir &folder)
{
    const QFileInfo file(folder, name);
    const QString found =
        file.fileName() == name
            ? QStandardPaths::findExecutable(name)
            : QStandardPaths::findExecutable(file.fileName(), {file.absolutePath()});
    if (found.isEmpty())
        throw std::system_error(make_error_code(std::errc::no_such_file_or_directory));
    return QDir::toNativeSeparators(found);
}

void stopWatching(const ChildProcess &process)
{
    for (QObject *child : process.children()) {
        if (auto *watcher = dynamic_cast<HandleWatcher *>(child))
            watcher->stop();
    }
}

std::wstring commandLineOf(QStringList words)
{
    for (QString &word : words)
        word = QString::fromStdString(windowsQuoted(word.toStdString()));
    return words.join(' ').toStdWString();
}

} // namespace

ChildProcess::ChildProcess(const QStringList &command, Stop /*whenOrphaned*/, QObject *parent,
                           const QProcessEnvironment &environment, const std::string &folder)
    : QObject(parent)
{
    const QDir start(QString::fromStdString(folder));
    std::wstring line =
        commandLineOf(QStringList{findProgram(command.first(), start)} + command.mid(1));
    QStringList variables = environment.toStringList();
    variables.sort(Qt::CaseInsensitive);
    std::wstring block = (variables.join(QChar(0)) + QChar(0)).toStdWString();
    PipeEnds in(Pipe::Direction::Write);
    PipeEnds out(Pipe::Direction::Read);
    PipeEnds err(Pipe::Direction::Read);
    OwnedHandle job = newJob();
    StartSettings settings({in.childs.get(), out.childs.get(), err.childs.get()}, job.get());

    // The child inherits this mode, and so shows no dialog if it crashes or lacks a DLL.
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    PROCESS_INFORMATION started{};
    requireSuccess(CreateProcessW(
        nullptr, line.data(), nullptr, nullptr, TRUE,
        CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT, block.data(),
        QDir::toNativeSeparators(start.absolutePath()).toStdWString().c_str(), settings.get(),
        &started));
    CloseHandle(started.hThread);
    m_id = static_cast<int>(started.dwProcessId);
    m_processHandle = started.hProcess;
    m_jobHandle = job.release();

    m_input = in.newPipe(this);
    m_output = out.newPipe(this);
    m_errors = err.newPipe(this);
    new HandleWatcher(
        m_processHandle, [this] { checkForExit(); }, this);
}

ChildProcess::~ChildProcess()
{
    disconnectFrom(nullptr);
    stop(Stop::Kill);
    waitForFinished(std::chrono::seconds(3));
    stopWatching(*this);
    CloseHandle(m_processHandle);
    CloseHandle(m_jobHandle);
}

void ChildProcess::disconnectFrom(const QObject *receiver)
{
    for (const QObject *sender : std::array<QObject *, 4>{this, m_input, m_output, m_errors})
        sender->disconnect(receiver);
}

void ChildProcess::stop(Stop /*how*/)
{
    TerminateJobObject(m_jobHandle, killedCode);
}

bool ChildProcess::waitForFinished(std::chrono::milliseconds timeout)
{
    for (const QDeadlineTimer deadline(timeout); !m_result && !deadline.hasExpired();) {
        WaitForSingleObject(m_processHandle, 1);
        checkForExit();
    }
    return m_result.has_value();
}

void ChildProcess::checkForExit()
{
    const bool hasEnded = !m_result && WaitForSingleObject(m_processHandle, 0) == WAIT_OBJECT_0;
    if (hasEnded) {
        DWORD code = 0;
        GetExitCodeProcess(m_processHandle, &code);
        m_result = decodeExitCode(code);
        stopWatching(*this);
    }
    m_output->readNow();
    m_errors->readNow();
    if (hasEnded)
        emit finished();
}

} // namespace kwb
