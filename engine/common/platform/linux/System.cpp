#include "common/platform/System.h"

#include "common/model/InputError.h"

#include <sys/resource.h>
#include <wordexp.h>

namespace kwb {

std::optional<Tdr> tdrOfThisMachine()
{
    return std::nullopt;
}

std::filesystem::path ownProgram()
{
    return std::filesystem::read_symlink("/proc/self/exe");
}

std::int64_t peakMemoryBytes()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024;
}

std::vector<std::string> commandWords(const std::string &command)
{
    wordexp_t expansion{};
    const int error = wordexp(command.c_str(), &expansion, WRDE_NOCMD);
    if (error == WRDE_BADCHAR || error == WRDE_CMDSUB)
        throw InputError("this is one command, and no shell runs it; put a word in single quotes "
                         "if it has one of | & ; < > ( ) {{ }} `");
    if (error != 0)
        throw InputError("a quote is not closed");
    std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
    wordfree(&expansion);
    return words;
}

} // namespace kwb
