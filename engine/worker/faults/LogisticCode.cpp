#include "worker/faults/LogisticCode.h"

#include <regex>

namespace kwb {
namespace {

/// Returns the offset after the parenthesis that closes the one at `open`, or npos.
std::size_t endOfParentheses(const std::string &code, std::size_t open)
{
    int depth = 0;
    for (std::size_t at = open; at < code.size(); ++at) {
        depth += (code[at] == '(') - (code[at] == ')');
        if (depth == 0)
            return at + 1;
    }
    return std::string::npos;
}

} // namespace

bool usesExpOnlyInLogistic(const std::string &code)
{
    // The regular expressions recurse for each character, so generated lines are left alone.
    if (code.size() > 1000 || code.find("exp") == std::string::npos)
        return false;
    static const std::string one = R"(\s*1(\.0*)?[fF]?\s*)";
    static const std::regex call(R"(((std)?::)?\b(native_|half_|__)?exp(2|10)?f?\s*\()");
    static const std::regex onePlus(R"(/\s*\()" + one + R"(\+\s*$)");
    static const std::regex closing(R"(^\s*\))");
    static const std::regex opening(R"(/\s*\(\s*$)");
    static const std::regex plusOne(R"(^\s*\+)" + one + R"(\))");

    const std::sregex_iterator first(code.begin(), code.end(), call);
    for (auto match = first; match != std::sregex_iterator(); ++match) {
        const std::size_t end = endOfParentheses(code, match->position() + match->length() - 1);
        if (end == std::string::npos)
            return false;
        const std::string before = code.substr(0, match->position());
        const std::string after = code.substr(end);
        if (!(std::regex_search(before, onePlus) && std::regex_search(after, closing)) &&
            !(std::regex_search(before, opening) && std::regex_search(after, plusOne)))
            return false;
    }
    return first != std::sregex_iterator();
}

} // namespace kwb
