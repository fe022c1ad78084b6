#include "worker/viewing/KernelStores.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"

namespace kwb {
namespace {

enum class PointerUse { Harmless, Read, Store, Update, Unknown };

/// Classifies the use of the pointer or image whose name is the token at `at`.
PointerUse useAt(Tokens body, std::size_t at, Api api)
{
    // An index before the start wraps round, and so lies past the end too.
    const auto token = [body](std::size_t i) { return i < body.size() ? body[i] : Token(); };
    if (token(at - 1) == "(" && token(at - 2).text.starts_with("write_image"))
        return PointerUse::Store;
    if (isOneOf(token(at - 1), {".", "->"}) ||
        (token(at - 1) == "(" && token(at - 2).text.starts_with("get_image_")))
        return PointerUse::Harmless;
    if (token(at + 1) != "[" || token(at - 1) == "&" ||
        (token(at - 1) == "(" && token(at - 2) == "&"))
        return PointerUse::Unknown;

    const std::size_t afterIndex = closingToken(body, at + 1) + 1;
    std::size_t next = afterIndex;
    while (isOneOf(token(next), {".", "["}))
        next = token(next) == "." ? next + 2 : closingToken(body, next) + 1;
    if (token(next) == "=" && token(at - 1) != "*")
        return PointerUse::Store;
    const bool namesMember = next != afterIndex;
    while (token(next) == ")")
        ++next;
    if (isOneOf(token(at - 1), {"++", "--"}) ||
        isOneOf(token(next),
                {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"}))
        return PointerUse::Update;
    // C++ may bind a reference to the element, and a member may be an array that is passed on.
    return api == Api::OpenCl && !namesMember && token(next) != "." ? PointerUse::Read
                                                                    : PointerUse::Unknown;
}

std::pair<std::string, std::int64_t> placeOf(const Program &program, const Token &token)
{
    const std::string_view before = std::string_view(program.text).substr(0, token.begin);
    auto place = originalLocation(program.text, std::ranges::count(before, '\n') + 1);
    if (place.first.empty())
        place.first = program.fileName;
    return place;
}

} // namespace

KernelStores::KernelStores(const Plan &plan, const Device &device)
    : m_plan(plan), m_outline(plan.program, device.api, device.computeCapability)
{}

StoreSites KernelStores::sites(const LaunchPlan &launch, const BufferPlan &buffer) const
{
    if (!mayReach(launch, buffer))
        return {};
    const Declaration *kernel = m_outline.function(launch.kernel);
    if (m_plan.program.isBinary() || buffer.variable || buffer.number != 0 || !kernel ||
        !kernel->body || kernel->parameters.size() != launch.arguments.size())
        return {{}, false, true};

    std::vector<std::string> names;
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        const Argument &argument = launch.arguments[i];
        if (argument.kind == ArgumentKind::Buffer && argument.buffer == buffer.name)
            names.push_back(declaredName(kernel->parameters[i]));
    }
    StoreSites found;
    const Tokens body = *kernel->body;
    for (std::size_t at = 0; at < body.size(); ++at) {
        if (!contains(names, body[at].text))
            continue;
        const PointerUse use = useAt(body, at, m_outline.api());
        if (use == PointerUse::Store || use == PointerUse::Update)
            found.lines.insert(placeOf(m_plan.program, body[at]));
        found.isComplete = found.isComplete && use != PointerUse::Unknown;
        found.mayRead = found.mayRead || (use != PointerUse::Store && use != PointerUse::Harmless);
    }
    return found;
}

bool KernelStores::isOnlyWritten(const BufferPlan &buffer) const
{
    bool isStoredTo = false;
    for (const LaunchPlan &launch : m_plan.launches) {
        const StoreSites found = sites(launch, buffer);
        if (found.mayRead)
            return false;
        isStoredTo = isStoredTo || !found.lines.empty();
    }
    return isStoredTo;
}

bool KernelStores::ignoresGroups() const
{
    // A CUDA kernel always computes its position from the size of its block.
    if (m_outline.api() != Api::OpenCl || m_plan.program.isBinary())
        return false;
    const auto concernsGroups = [](const Token &token) {
        return std::ranges::any_of(std::array{"local", "group", "barrier"}, [&](const char *word) {
            return token.text.find(word) != std::string::npos;
        });
    };
    return std::ranges::none_of(m_outline.declarations(), [&](const Declaration &each) {
        return std::ranges::any_of(each.tokens, concernsGroups);
    });
}

} // namespace kwb
