#include "common/symbols/KernelNames.h"

#include "common/platform/System.h"

namespace kwb {
namespace {

/// Removes the bracketed group that ends `name`, such as a list of parameters.
std::string_view withoutLastGroup(std::string_view name, char open, char close)
{
    if (!name.ends_with(close))
        return name;
    int depth = 0;
    for (std::size_t at = name.size(); at-- > 0;) {
        depth += static_cast<int>(name[at] == close) - static_cast<int>(name[at] == open);
        if (depth == 0)
            return name.substr(0, at);
    }
    return name;
}

} // namespace

std::string readableKernelName(const std::string &symbol)
{
    const std::string whole = demangled(symbol).value_or(symbol);
    std::string_view name = withoutLastGroup(whole, '(', ')');
    if (constexpr std::string_view returnType = "void "; name.starts_with(returnType))
        name.remove_prefix(returnType.size());
    return std::string(name);
}

std::vector<std::string> parameterTypesOf(const std::string &symbol)
{
    const std::string whole = demangled(symbol).value_or("");
    std::vector<std::string> types;
    int depth = 0;
    for (const char c : whole.substr(withoutLastGroup(whole, '(', ')').size())) {
        depth -= static_cast<int>(c == ')' || c == '>');
        if (depth == 0 ? c == '(' : depth == 1 && c == ',')
            types.emplace_back();
        else if (depth > 0 && !(c == ' ' && types.back().empty()))
            types.back() += c;
        depth += static_cast<int>(c == '(' || c == '<');
    }
    std::erase(types, ""); // A kernel without parameters has one empty entry.
    return types;
}

bool namesKernel(std::string_view text, const std::string &symbol)
{
    const std::string name = readableKernelName(symbol);
    const auto matches = [&](std::string_view candidate) {
        return candidate == text || candidate.ends_with("::" + std::string(text));
    };
    return text == symbol || matches(name) || matches(withoutLastGroup(name, '<', '>'));
}

} // namespace kwb
