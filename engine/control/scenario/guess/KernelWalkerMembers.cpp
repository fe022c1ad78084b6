#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "control/scenario/guess/FlatSignature.h"
#include "control/scenario/guess/KernelWalker.h"

// Follows the members of structs that flattened() has made parameters. The elements of an array of
// pointers, such as "inputs[0]" and "inputs[1]", are all taken for the first one.

namespace kwb {
namespace {

/// The name with 0 for each of its indices.
std::string withFirstElements(std::string name)
{
    for (std::size_t open = 0; (open = name.find('[', open)) != name.npos; ++open)
        name.replace(open + 1, name.find(']', open) - open - 1, "0");
    return name;
}

} // namespace

void KernelWalker::declareStructs(const Declaration &kernel)
{
    for (const Parameter &parameter : m_signature.parameters) {
        if (!isMember(parameter))
            continue;
        m_members[parameter.name] = m_variables[parameter.name];
        const std::string root = parameter.name.substr(0, parameter.name.find('.'));
        if (hasToken(*kernel.body, root))
            m_usage.usedParameters.insert(parameter.name);
        if (!findNamed(m_signature.parameters, root))
            m_variables[root] = {.object = root};
        if (canChain(m_signature, parameter))
            m_members[parameter.name] = {.bound = {0, 0},
                                         .inputs = {{parameter.name}},
                                         .pointer = holderOf(m_signature, parameter)->name};
    }
}

std::optional<Estimate> KernelWalker::partNamed(const std::string &path) const
{
    if (const auto known = m_members.find(path); known != m_members.end())
        return known->second;
    for (const char separator : {'.', '['}) {
        const auto inner = m_members.lower_bound(path + separator);
        if (inner != m_members.end() && inner->first.starts_with(path + separator))
            return Estimate{.varies = true, .object = path};
    }
    return std::nullopt;
}

Estimate KernelWalker::indexedPointerOf(const Estimate &value) const
{
    for (const Parameter &each : m_signature.parameters) {
        if (value.pointer.empty() && each.kind == ParameterKind::Buffer &&
            each.name.starts_with(value.object + '.'))
            return m_members.at(each.name);
    }
    return value;
}

Estimate KernelWalker::memberOf(Estimate whole, const std::string &member) const
{
    if (const auto assigned = std::ranges::find(whole.members, member, &Estimate::memberName);
        assigned != whole.members.end())
        return *assigned;
    if (whole.object.empty())
        return whole;
    if (const std::optional<Estimate> part = partNamed(whole.object + '.' + member))
        return *part;
    // The member has its value from the buffer's fill.
    whole.object.clear();
    whole.members.clear();
    return whole;
}

Estimate KernelWalker::withStoredPointers(Estimate element, const std::string &buffer) const
{
    const Parameter *parameter = findNamed(m_signature.parameters, buffer);
    if (m_members.empty() || !parameter || !holdsPointers(parameter->type))
        return element;
    element.object = buffer;
    return isPointer(parameter->type) ? memberOf(element, "data") : element;
}

bool KernelWalker::assignMember(Tokens target, Estimate assigned)
{
    if (m_members.empty() || target.size() != 3 || target[1] != ".")
        return false;
    Estimate &whole = m_variables[target[0].text];
    if (assigned.pointer.empty())
        whole = whole.apply("max", assigned);
    assigned.memberName = target[2].text;
    assigned.members.clear();
    std::erase_if(whole.members, [&](auto &each) { return each.memberName == target[2].text; });
    whole.members.push_back(std::move(assigned));
    return true;
}

void KernelWalker::noteMoved(const Estimate &value)
{
    if (m_members.contains(value.pointer) || !withStoredPointers({}, value.pointer).object.empty())
        m_usage.passedToUnknownCode.insert(value.pointer);
}

void KernelWalker::copyUsageToArrayElements()
{
    for (const Parameter &parameter : m_signature.parameters) {
        const std::string first = withFirstElements(parameter.name);
        if (first == parameter.name)
            continue;
        if (m_usage.reach.contains(first))
            m_usage.reach[parameter.name] = m_usage.reach[first];
        m_usage.uses[parameter.name] = m_usage.uses[first];
        for (NameSet *names : {&m_usage.written, &m_usage.passedToUnknownCode}) {
            if (names->contains(first))
                names->insert(parameter.name);
        }
    }
}

} // namespace kwb
