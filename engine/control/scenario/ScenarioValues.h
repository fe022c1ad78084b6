#pragma once

#include "common/model/Expression.h"
#include "control/scenario/Scenario.h"

#include <map>

namespace kwb {

/// Evaluates the expressions of a scenario for one source, device and n. Names are evaluated on
/// first use, so they may refer to each other in any order. The functions throw InputError.
class ScenarioValues
{
public:
    /// The scenario and its source must outlive this object.
    ScenarioValues(const Scenario &scenario, const SourceSpec &source, const Device &device,
                   std::int64_t n);

    const Scenario &scenario() const { return m_scenario; }
    const SourceSpec &source() const { return m_source; }
    /// The scenario's body, with the overrides of the source.
    const ScenarioBody &body() const { return m_body; }

    WideInteger valueOf(const std::string &name);
    void set(const std::string &name, WideInteger value) { m_values[name] = value; }
    NameLookup names();

    std::int64_t integer(const std::string &text);
    /// `what` names the entry in an error message.
    std::int64_t atLeast(std::int64_t least, const UserText &entry, std::string_view what);
    std::vector<Number> numbers(const std::vector<std::string> &texts);
    /// The text of a define, with a value in place of each expression in braces.
    std::string defineText(const Binding &define);
    /// Like countedBuffer(), but only for a buffer whose count is unknown until a worker fills it.
    const BufferSpec *generatedBuffer(std::string_view text) const;

private:
    /// Returns nothing if the scenario does not define the name.
    std::optional<WideInteger> evaluateName(const std::string &name);
    /// The buffer that a text such as "primes.count" refers to, or null.
    const BufferSpec *countedBuffer(std::string_view text) const;
    /// The value of a name such as "photo.width", or nothing for any other name.
    std::optional<std::int64_t> imageSide(const std::string &name);

    const Scenario &m_scenario;
    const SourceSpec &m_source;
    ScenarioBody m_body;
    std::map<std::string, WideInteger> m_values;
    std::vector<std::string> m_evaluating; ///< the names being evaluated, to detect cycles
};

/// The names that every expression may use: "n" and the device's properties.
std::vector<std::string> builtInNames();

} // namespace kwb
