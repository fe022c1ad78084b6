#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace kwb {

/// Something the user typed or saved cannot be used. The message names the cause.
class InputError : public std::runtime_error
{
public:
    template <class... Args>
    explicit InputError(fmt::format_string<Args...> format, Args &&...args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...))
    {}
};

/// Runs `action`, and puts `context` in front of the message of an InputError that it throws.
template <class Action>
auto inContext(std::string_view context, Action &&action)
{
    try {
        return action();
    } catch (const InputError &error) {
        throw InputError("{}: {}", context, error.what());
    }
}

} // namespace kwb
