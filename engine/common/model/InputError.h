#pragma once

#include "common/model/Remedy.h"

#include <fmt/core.h>

#include <memory>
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

    /// The same error with things to try. Its what() adds them in the words of a command line.
    InputError withRemedies(std::vector<Remedy> remedies) const;
    InputError withPrefix(std::string_view prefix) const;

    /// The cause without the remedies, for a program that words those in its own way.
    std::string message() const;
    std::vector<Remedy> remedies() const;

private:
    struct Advice {
        std::string message;
        std::vector<Remedy> remedies;
    };

    std::shared_ptr<const Advice> m_advice; ///< shared, so that copying the error cannot throw
};

/// Runs `action`, and puts `context` in front of the message of an InputError that it throws.
template <class Action>
auto inContext(std::string_view context, Action &&action)
{
    try {
        return action();
    } catch (const InputError &error) {
        throw error.withPrefix(std::string(context) + ": ");
    }
}

} // namespace kwb
