#include "common/platform/System.h"

#include "common/model/InputError.h"
#include "common/platform/windows/base/Win32.h"

#include <psapi.h>

#include <algorithm>

namespace kwb {
namespace {

/// Reads a command from left to right, by the rules of a Windows program's command line. Single
/// quotes work too, so that commands from a scenario or the manual can be used as they are.
class WordReader
{
public:
    explicit WordReader(std::string_view command) : m_rest(command) {}

    std::optional<std::string> next()
    {
        m_rest.remove_prefix(std::min(m_rest.find_first_not_of(" \t"), m_rest.size()));
        if (m_rest.empty())
            return std::nullopt;
        m_word.clear();
        while (!m_rest.empty() && (m_isQuoted || (m_rest[0] != ' ' && m_rest[0] != '\t')))
            readPart();
        if (m_isQuoted)
            throw InputError("a quote is not closed");
        return m_word;
    }

private:
    void readPart()
    {
        const char first = m_rest[0];
        if (first == '\\')
            return readBackslashes();
        m_rest.remove_prefix(1);
        if (first == '"')
            m_isQuoted = !m_isQuoted;
        else if (first == '\'' && !m_isQuoted)
            readSingleQuoted();
        else if (!m_isQuoted && std::string_view("|&<>\n").find(first) != std::string_view::npos)
            throw InputError("this is one command, and no shell runs it; put a word in quotes if "
                             "it has one of | & < >");
        else if (first != '%' || !readVariable())
            m_word += first;
    }

    /// Backslashes are ordinary characters, except in front of a quotation mark.
    void readBackslashes()
    {
        const std::size_t count = std::min(m_rest.find_first_not_of('\\'), m_rest.size());
        m_rest.remove_prefix(count);
        const bool isBeforeQuote = m_rest.starts_with('"');
        m_word.append(isBeforeQuote ? count / 2 : count, '\\');
        if (isBeforeQuote && count % 2 == 1) {
            m_word += '"';
            m_rest.remove_prefix(1);
        }
    }

    void readSingleQuoted()
    {
        const std::size_t end = m_rest.find('\'');
        if (end == std::string_view::npos)
            throw InputError("a quote is not closed");
        m_word += m_rest.substr(0, end);
        m_rest.remove_prefix(end + 1);
    }

    /// Returns false, and reads nothing, unless the name of a variable and a '%' follow.
    bool readVariable()
    {
        const std::size_t end = m_rest.find('%');
        const char *value = end == std::string_view::npos
                                ? nullptr
                                : std::getenv(std::string(m_rest.substr(0, end)).c_str());
        if (!value)
            return false;
        m_word += value;
        m_rest.remove_prefix(end + 1);
        return true;
    }

    std::string_view m_rest;
    std::string m_word;
    bool m_isQuoted = false;
};

} // namespace

std::optional<Tdr> tdrOfThisMachine()
{
    return Tdr::fromRegistry([](const char *name) -> std::optional<std::uint32_t> {
        DWORD value = 0;
        DWORD bytes = sizeof value;
        if (RegGetValueA(HKEY_LOCAL_MACHINE, R"(System\CurrentControlSet\Control\GraphicsDrivers)",
                         name, RRF_RT_REG_DWORD, nullptr, &value, &bytes) != ERROR_SUCCESS)
            return std::nullopt;
        return value;
    });
}

std::filesystem::path ownProgram()
{
    return libraryAt(GetModuleHandleW(nullptr));
}

std::int64_t peakMemoryBytes()
{
    PROCESS_MEMORY_COUNTERS counters{};
    K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return static_cast<std::int64_t>(counters.PeakWorkingSetSize);
}

std::vector<std::string> commandWords(const std::string &command)
{
    std::vector<std::string> words;
    for (WordReader reader(command); std::optional<std::string> word = reader.next();)
        words.push_back(std::move(*word));
    return words;
}

} // namespace kwb
