// Stands in for a worker: starts the real one, which KWB_TEST_WORKER names, and passes its bytes on
// until, at a random one, it does one of the things that an engine must survive.

#include <array>
#include <csignal>
#include <cstdlib>
#include <random>
#include <unistd.h>

namespace {

void say(const char *bytes, std::size_t count)
{
    if (write(STDOUT_FILENO, bytes, count) < 0)
        std::_Exit(EXIT_FAILURE);
}

[[noreturn]] void misbehave(unsigned how, pid_t worker)
{
    if (how == 0) {
        kill(worker, SIGKILL);
        raise(SIGKILL);
    } else if (how == 1) {
        kill(worker, SIGSTOP);
        raise(SIGSTOP);
    } else if (how == 2) {
        say("\xff\xff\xff\xff\xff\xff\xff\xff", 8);
        pause();
    }
    std::_Exit(EXIT_SUCCESS); // in the middle of a frame, as a rule
}

} // namespace

int main()
{
    const char *program = std::getenv("KWB_TEST_WORKER");
    std::array<int, 2> ends{};
    if (!program || pipe(ends.data()) != 0)
        return EXIT_FAILURE;
    const pid_t worker = fork();
    if (worker == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execl(program, program, nullptr);
        return EXIT_FAILURE;
    }
    close(ends[1]);

    std::random_device random;
    std::size_t left = random() % 6000;
    std::array<char, 4096> block{};
    for (ssize_t got = 0; (got = read(ends[0], block.data(), block.size())) > 0; left -= got) {
        say(block.data(), std::min<std::size_t>(got, left));
        if (static_cast<std::size_t>(got) >= left)
            misbehave(random() % 4, worker);
    }
    return EXIT_SUCCESS;
}
