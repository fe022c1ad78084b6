#include "control/scenario/VariableSpecs.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "common/source/VariableDeclarations.h"
#include "control/scenario/Syntax.h"

namespace kwb {

bool isVariable(const BufferSpec &buffer)
{
    return !buffer.variable.text.empty();
}

bool isSingleValue(const BufferSpec &buffer)
{
    return isVariable(buffer) && buffer.count.text == "1";
}

std::string fillTextOf(const BufferSpec &buffer)
{
    return isVariable(buffer) && buffer.fill.text == initialFill ? "zero" : buffer.fill.text;
}

bool takesVariableSize(const BufferSpec &buffer)
{
    return isVariable(buffer) && !buffer.image && buffer.count.text.empty() && !buffer.file() &&
           !isGenerator(FillSyntax::parse(buffer.fill.text).kind);
}

std::optional<VariableLink> variableLinkOf(const BufferSpec &buffer)
{
    if (!isVariable(buffer))
        return std::nullopt;
    return VariableLink{buffer.variable.text, takesVariableSize(buffer),
                        buffer.fill.text == initialFill};
}

const BufferSpec *findVariable(const std::vector<BufferSpec> &buffers, std::string_view name)
{
    name.remove_prefix(name.starts_with("::") ? 2 : 0);
    std::vector<const BufferSpec *> namesakes;
    for (const BufferSpec &buffer : buffers) {
        if (isVariable(buffer) && buffer.variable.text == name)
            return &buffer;
        if (isVariable(buffer) &&
            (buffer.name == name || unqualifiedName(buffer.variable.text) == name))
            namesakes.push_back(&buffer);
    }
    if (namesakes.size() > 1)
        throw InputError("'{}' may mean the variable '{}' or '{}'; give the full name", name,
                         namesakes[0]->variable.text, namesakes[1]->variable.text);
    return namesakes.empty() ? nullptr : namesakes[0];
}

std::optional<std::string> specForVariable(Scenario &scenario, std::string_view name,
                                           std::string &spec)
{
    for (const ScenarioBody *body : scenario.bodies()) {
        const BufferSpec *buffer = findVariable(body->buffers, name);
        if (!buffer)
            continue;
        spec = trimmed(spec);
        const bool hasFill = spec.starts_with('@') || spec.find(':') != spec.npos;
        const bool isFill = spec.starts_with('{') || spec == initialFill || spec == "zero" ||
                            spec.starts_with("random") || spec.starts_with("iota");
        if (buffer->image || spec.starts_with(':') || spec.starts_with("1:"))
            return buffer->name;
        if (isSingleValue(*buffer) ? !spec.starts_with('@') : isFill)
            spec.insert(0, ":");
        else if (!hasFill)
            throw InputError(
                "the variable '{}' is an array of a fixed size, so give its values, as "
                "in {{1, 2}}, :{} or @FILE.npy",
                buffer->variable.text, spec);
        return buffer->name;
    }
    return std::nullopt;
}

} // namespace kwb
