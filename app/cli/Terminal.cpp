#include "Terminal.h"

#include "common/model/InputError.h"
#include "common/platform/Console.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace kwb {

bool printResult(std::string_view text)
{
    const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
    return (std::fflush(stdout) == 0 && written) || hasReaderGone();
}

void printResultOrThrow(std::string_view text)
{
    if (!printResult(text))
        throw InputError("cannot write to stdout: {}", std::strerror(errno));
}

void printMessage(std::string_view text)
{
    std::fwrite(text.data(), 1, text.size(), stderr);
}

} // namespace kwb
