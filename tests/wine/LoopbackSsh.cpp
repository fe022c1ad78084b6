// Stands in for ssh.exe, which Wine lacks. "ssh PORT sh" copies its stdin to that port of the
// loopback address, and the answer to its stdout. check-port listens there.

#include <winsock2.h>

#include <array>
#include <cstdlib>
#include <thread>

int main(int argc, char **argv)
{
    WSADATA unused;
    WSAStartup(MAKEWORD(2, 2), &unused);
    const SOCKET link = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{AF_INET, htons(static_cast<u_short>(argc > 1 ? std::atoi(argv[1]) : 0))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (connect(link, reinterpret_cast<sockaddr *>(&address), sizeof address) != 0)
        return 255;

    constexpr int blockBytes = 65'536;
    std::thread([link] {
        std::array<char, blockBytes> block{};
        for (DWORD count = 0;
             ReadFile(GetStdHandle(STD_INPUT_HANDLE), block.data(), blockBytes, &count, nullptr);)
            send(link, block.data(), static_cast<int>(count), 0);
        shutdown(link, SD_SEND);
    }).detach();
    std::array<char, blockBytes> block{};
    DWORD written = 0;
    for (int count = 0; (count = recv(link, block.data(), blockBytes, 0)) > 0;)
        WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), block.data(), count, &written, nullptr);
    return 0;
}
