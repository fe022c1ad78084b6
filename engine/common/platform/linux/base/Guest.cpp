#include "common/platform/Guest.h"

#include <cerrno>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kwb {

std::int64_t ownProcessId()
{
    return getpid();
}

std::string ownProgramName()
{
    return program_invocation_short_name;
}

void onForkInChild(void (*action)())
{
    pthread_atfork(nullptr, nullptr, action);
}

std::vector<Trap> unmaskedTraps()
{
    constexpr std::array bitsByTrap = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW,
                                       FE_INEXACT};
    int unmasked = fegetexcept();
#ifdef __SSE__
    // fegetexcept() reads only the x87 unit. The SSE unit has its masks in bits 7 to 12.
    unmasked |= static_cast<int>(~__builtin_ia32_stmxcsr() >> 7) & FE_ALL_EXCEPT;
#endif
    std::vector<Trap> traps;
    for (std::size_t i = 0; i < bitsByTrap.size(); ++i) {
        if ((unmasked & bitsByTrap[i]) != 0)
            traps.push_back(static_cast<Trap>(i));
    }
    return traps;
}

void closeHandle(SystemHandle handle)
{
    close(handle);
}

void runHelper(const std::vector<std::string> &command, const std::vector<SystemHandle> &handles,
               std::string_view withoutVariable)
{
    std::vector<char *> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i)
        words[i] = const_cast<char *>(command[i].c_str());
    std::vector<char *> variables;
    for (char **each = environ; *each; ++each) {
        if (!std::string_view(*each).starts_with(std::string(withoutVariable) + '='))
            variables.push_back(*each);
    }
    variables.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    for (const SystemHandle handle : handles)
        posix_spawn_file_actions_adddup2(&actions, handle, handle); // clears close-on-exec
    pid_t child = 0;
    if (posix_spawn(&child, words[0], &actions, nullptr, words.data(), variables.data()) == 0) {
        while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
        }
    }
    posix_spawn_file_actions_destroy(&actions);
}

} // namespace kwb
