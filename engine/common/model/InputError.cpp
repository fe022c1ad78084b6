#include "common/model/InputError.h"

#include "common/model/Remedies.h"

namespace kwb {

InputError InputError::withRemedies(std::vector<Remedy> remedies) const
{
    InputError error("{}", withCommandLineText(what(), remedies));
    error.m_advice = std::make_shared<const Advice>(Advice{message(), std::move(remedies)});
    return error;
}

InputError InputError::withPrefix(std::string_view prefix) const
{
    // A prefix may be the option whose value is wrong. Only a command line gives that dashes.
    const std::string_view plainPrefix = prefix.substr(prefix.starts_with("--") ? 2 : 0);
    InputError error("{}{}", prefix, what());
    error.m_advice =
        std::make_shared<const Advice>(Advice{std::string(plainPrefix) + message(), remedies()});
    return error;
}

std::string InputError::message() const
{
    return m_advice ? m_advice->message : what();
}

std::vector<Remedy> InputError::remedies() const
{
    return m_advice ? m_advice->remedies : std::vector<Remedy>();
}

} // namespace kwb
