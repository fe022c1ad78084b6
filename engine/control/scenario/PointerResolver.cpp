#include "control/scenario/PointerResolver.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/scenario/Syntax.h"

namespace kwb {
namespace {

/// The bytes of the buffer's elements, without its padding.
std::int64_t statedBytes(const BufferPlan &buffer)
{
    if (isGenerator(buffer.fill.kind) || !buffer.countFrom.empty())
        throw InputError("the size of '{}' is not known until it is generated, so it can neither "
                         "hold pointers nor be taken at an offset",
                         buffer.name);
    return saturatingProduct(buffer.count, buffer.type.size);
}

/// Throws unless `length` bytes from `offset` on lie in the buffer.
void checkInside(const BufferPlan &buffer, std::int64_t offset, std::int64_t length)
{
    if (offset == 0 && length == 0)
        return;
    const std::int64_t bytes = statedBytes(buffer);
    if (offset > bytes)
        throw InputError("byte {} is past the end of '{}', which has {}", digitGrouped(offset),
                         buffer.name, countText(bytes, "byte"));
    if (length > bytes - offset)
        throw InputError("{} from byte {} on go past the end of '{}', which has {}",
                         countText(length, "byte"), digitGrouped(offset), buffer.name,
                         countText(bytes, "byte"));
}

bool isAddress(const Argument &argument)
{
    return argument.kind == ArgumentKind::Buffer || argument.kind == ArgumentKind::Null;
}

/// A chain is resolved to null, with the chain's length as its value.
bool isChain(const Argument &argument)
{
    return argument.kind == ArgumentKind::Null && !argument.values.empty();
}

/// The position of the argument that the one at `member` is a member of: the earlier one of the
/// same parameter with the longest label that begins the member's label.
std::optional<std::size_t> ownerOf(const std::vector<Binding> &bindings, std::size_t first,
                                   std::size_t member)
{
    std::optional<std::size_t> owner;
    for (std::size_t i = first; i < member; ++i) {
        const std::string &label = labelOf(bindings[i]);
        if (bindings[member].name.starts_with(label + '.') &&
            (!owner || label.size() > labelOf(bindings[*owner]).size()))
            owner = i;
    }
    return owner;
}

} // namespace

std::int64_t PointerResolver::notNegative(const std::string &expression,
                                          std::string_view what) const
{
    const std::int64_t value = m_evaluate(expression);
    if (value < 0)
        throw InputError("{} '{}' is {}, but must be at least 0", what, expression,
                         digitGrouped(value));
    return value;
}

std::int64_t PointerResolver::bytesOf(const AmountSyntax &amount, const BufferPlan &buffer) const
{
    return saturatingProduct(notNegative(amount.expression, "the offset or size"),
                             amount.inBytes ? 1 : buffer.type.size);
}

Argument PointerResolver::addressOf(const AddressSyntax &address) const
{
    if (address.buffer.empty())
        return {ArgumentKind::Null};
    Argument argument{ArgumentKind::Buffer, address.buffer};
    if (!address.offset)
        return argument;
    const BufferPlan &buffer = *findNamed(m_buffers, address.buffer);
    if (buffer.image)
        throw InputError("'{}' is an image, so it can only be passed whole", buffer.name);
    argument.offset = bytesOf(*address.offset, buffer);
    if (address.size)
        argument.partBytes = bytesOf(*address.size, buffer);
    if (argument.partBytes == 0)
        throw InputError("the sub-buffer of '{}' is empty", buffer.name);
    checkInside(buffer, argument.offset, argument.partBytes.value_or(0));
    return argument;
}

Relocation PointerResolver::pointerAt(std::int64_t at, const Argument &target) const
{
    if (target.kind == ArgumentKind::Null)
        return {at};
    const BufferPlan *buffer = findNamed(m_buffers, target.buffer);
    if (target.partBytes)
        throw InputError("a stored pointer has no size, so write BUFFER + FIRST for sub()");
    return {at, buffer->name,
            portableAddress(static_cast<int>(buffer - m_buffers.data()) + 1, target.offset)};
}

Relocation PointerResolver::relocationOf(const StoredPointerSyntax &pointer,
                                         std::int64_t holderBytes) const
{
    const Argument target = addressOf(pointer.target);
    Relocation relocation = pointerAt(notNegative(pointer.at, "the offset"), target);
    relocation.count = notNegative(pointer.count, "the count");
    relocation.stride = notNegative(pointer.stride, "the stride");
    if (relocation.stride < pointerBytes)
        throw InputError("the stride is {}, but a pointer has 8 bytes", relocation.stride);
    const std::int64_t steps = std::max<std::int64_t>(relocation.count - 1, 0);
    if (relocation.at > holderBytes ||
        saturatingProduct(steps, relocation.stride) > holderBytes - relocation.at - pointerBytes)
        throw InputError("{} from byte {} on cannot fit in {}",
                         countText(relocation.count, "pointer"), digitGrouped(relocation.at),
                         countText(holderBytes, "byte"));
    if (target.kind == ArgumentKind::Buffer && steps > 0) {
        relocation.step = notNegative(pointer.step, "the step");
        checkInside(*findNamed(m_buffers, target.buffer), target.offset,
                    saturatingProduct(steps, relocation.step));
    }
    return relocation;
}

std::optional<Argument> PointerResolver::argument(const std::string &text) const
{
    if (const auto address = AddressSyntax::parse(text, m_body))
        return addressOf(*address);
    if (const auto expression = chainLengthIn(text)) {
        const std::int64_t length = m_evaluate(*expression);
        if (length < 1)
            throw InputError("a chain needs a length of at least 1, but has {}", length);
        return Argument{ArgumentKind::Null, "", {length}};
    }
    if (const auto value = RawValueSyntax::parse(text, m_body)) {
        Argument raw{.kind = ArgumentKind::Bytes, .bytes = value->bytes};
        for (const StoredPointerSyntax &pointer : value->pointers)
            raw.pointers.push_back(relocationOf(pointer, std::ssize(raw.bytes)));
        return raw;
    }
    if (!trimmed(text).starts_with("local("))
        return std::nullopt;
    const AmountSyntax amount = AmountSyntax::parse(ArgumentSyntax::parse(text).values[0]);
    const std::int64_t count = notNegative(amount.expression, "local memory");
    return Argument{.kind = ArgumentKind::LocalMemory,
                    .values = {count},
                    .partBytes = amount.inBytes ? std::optional(count) : std::nullopt};
}

void PointerResolver::setInElements(BufferPlan &holder, const std::string &member,
                                    const std::string &text, const Argument &value)
{
    if (const auto [known, isNew] = m_memberTexts.try_emplace({holder.name, member}, text);
        !isNew) {
        if (known->second != text)
            throw InputError("this member of '{}' is already set to {}", holder.name,
                             known->second);
        return;
    }
    const Field &field = memberOf(holder.type, member, isAddress(value));
    if (!isAddress(value)) {
        holder.members.push_back({member, value.values});
        encodeMembers(holder.type, holder.members); // checks that the values fit
        return;
    }
    statedBytes(holder);
    const std::int64_t count = holder.count + std::min(holder.padding, INT64_MAX - holder.count);
    const std::int64_t size = holder.type.size;
    Relocation run = pointerAt(field.offset, value);
    run.count = count;
    run.stride = size;
    if (isChain(value)) {
        // Each element points to the next, and then the last of each chain is set to null.
        const std::int64_t length = std::get<std::int64_t>(value.values[0]);
        const auto nullFrom = [&](std::int64_t element, std::int64_t nulls) {
            holder.pointers.push_back({field.offset + saturatingProduct(element, size), "", 0,
                                       nulls, saturatingProduct(nulls > 1 ? length : 1, size)});
        };
        run = pointerAt(field.offset, {ArgumentKind::Buffer, holder.name, {}, size});
        holder.pointers.push_back({run.at, run.buffer, run.address, holder.count - 1, size, size});
        if (length <= holder.count)
            nullFrom(length - 1, holder.count / length);
        if (holder.count > 0)
            nullFrom(holder.count - 1, 1);
        return;
    }
    if (value.buffer == text && holder.count > 1) {
        // The elements get equal shares of the buffer, and so do those of the holder's padding.
        BufferPlan &target = *findNamed(m_buffers, value.buffer);
        const std::int64_t share = statedBytes(target) / target.type.size / holder.count;
        run.step = share * target.type.size;
        target.padding = std::max(target.padding, saturatingProduct(share, holder.padding));
        target.inBoundsPadding =
            std::max(target.inBoundsPadding, saturatingProduct(share, holder.inBoundsPadding));
    }
    holder.pointers.push_back(run);
}

void PointerResolver::addMember(Argument &whole, const std::string &member,
                                const Argument &value) const
{
    if (isChain(value))
        throw InputError("a chain links the elements of a buffer, but this struct is not in one");
    if (findNamed(whole.members, member) || contains(whole.pointers, member, &Relocation::member))
        throw InputError("this member is given twice");
    if (isAddress(value))
        whole.pointers.emplace_back(pointerAt(0, value)).member = member;
    else
        whole.members.push_back({member, value.values});
}

std::vector<Argument> PointerResolver::joinMembers(const std::vector<Binding> &bindings,
                                                   const std::vector<Argument> &arguments)
{
    const std::vector<std::size_t> positions = parameterPositionsOf(bindings);
    std::vector<Argument> whole;
    std::size_t first = 0;
    for (std::size_t i = 0; i < bindings.size(); ++i) {
        const std::string &label = bindings[i].name;
        const Argument &value = arguments[i];
        const std::size_t dot = label.find('.');
        if (positions[i] == whole.size()) {
            first = i;
            whole.push_back(dot == label.npos ? value : Argument{ArgumentKind::Members});
        }
        if (dot == label.npos && isChain(value))
            throw InputError("only a member of a buffer's elements can be a chain");
        if (dot == label.npos)
            continue;
        inContext("'" + label + "'", [&] {
            if (!isAddress(value) && value.kind != ArgumentKind::Value)
                throw InputError("a member takes a value, a buffer or null");
            const std::optional<std::size_t> owner = ownerOf(bindings, first, i);
            if (!owner)
                return addMember(whole.back(), label.substr(dot + 1), value);
            const std::string &ownerLabel = labelOf(bindings[*owner]);
            if (arguments[*owner].kind != ArgumentKind::Buffer)
                throw InputError("'{}' is not a buffer, so it has no members to set", ownerLabel);
            setInElements(*findNamed(m_buffers, arguments[*owner].buffer),
                          label.substr(ownerLabel.size() + 1), bindings[i].value.text, value);
        });
    }
    return whole;
}

void PointerResolver::finish(const Plan &plan)
{
    for (const BufferSpec &spec : m_body.buffers) {
        BufferPlan &holder = *findNamed(m_buffers, spec.name);
        for (const UserText &entry : spec.pointers) {
            inContext("buffer '" + spec.name + "': pointer '" + entry.text + "'", [&] {
                if (holder.image)
                    throw InputError("an image cannot hold pointers");
                holder.pointers.push_back(relocationOf(
                    StoredPointerSyntax::parse(entry.text, m_body), statedBytes(holder)));
            });
        }
    }
    bool storesPointers =
        std::ranges::any_of(m_buffers, [](const BufferPlan &each) { return holdsPointers(each); });
    std::vector<LaunchPlan> launches = plan.launches;
    for (const CheckPlan &check : plan.checks)
        append(launches, check.launches);
    for (const LaunchPlan &launch : launches) {
        for (const Argument &each : launch.arguments)
            storesPointers = storesPointers || !each.pointers.empty();
    }
    for (std::size_t i = 0; storesPointers && i < m_buffers.size(); ++i)
        m_buffers[i].number = static_cast<int>(i) + 1;
}

} // namespace kwb
