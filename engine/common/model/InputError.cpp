#include "common/model/InputError.h"

#include "common/model/Remedies.h"

namespace kwb {

InputError InputError::withRemedies(std::vector<Remedy> remedies) const
{
    std::string prose = message();
    InputError error("{}", withCommandLineText(prose, remedies));
    error.m_advice = std::make_shared<const Advice>(Advice{std::move(prose), std::move(remedies)});
    return error;
}

InputError InputError::withPrefix(std::string_view prefix) const
{
    return InputError("{}{}", prefix, message()).withRemedies(remedies());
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
