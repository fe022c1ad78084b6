#include "worker/execution/Variables.h"

#include "common/data/Blobs.h"
#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/VariableDeclarations.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

#include <cmath>

namespace kwb {
namespace {

bool standsFor(const BufferPlan &buffer, const Variable &variable)
{
    return buffer.variable &&
           (buffer.variable->name == variable.name || buffer.variable->name == variable.symbol);
}

/// A variable, with the first kernel that uses it.
struct UsedVariable {
    const Variable *variable = nullptr;
    Kernel *kernel = nullptr;
    bool isWritten = false; ///< by any of the kernels
};

std::vector<UsedVariable> variablesUsedBy(Kernels kernels)
{
    std::vector<UsedVariable> all;
    for (const std::unique_ptr<Kernel> &kernel : kernels) {
        for (const Variable &variable : kernel->signature().variables) {
            auto known = std::ranges::find(all, variable.symbol,
                                           [](auto &each) { return each.variable->symbol; });
            if (known == all.end())
                known = all.insert(known, {&variable, kernel.get()});
            known->isWritten = known->isWritten || !variable.readOnly;
        }
    }
    return all;
}

bool hasNonFinite(const DataType &type, std::string_view bytes)
{
    const std::vector<Lane> lanes = type.lanes();
    for (std::int64_t at = 0; at + type.size <= std::ssize(bytes); at += type.size) {
        for (const Lane &lane : lanes) {
            if (!std::isfinite(toDouble(load(lane.scalar, &bytes[at + lane.offset]))))
                return true;
        }
    }
    return false;
}

void checkFitsVariable(const BufferPlan &buffer, const Variable &variable)
{
    const DataType &type = buffer.type;
    const std::int64_t room = variable.bytes / type.size;
    const std::int64_t lanes = std::max<std::int64_t>(std::ssize(type.lanes()), 1);
    const std::int64_t listed =
        buffer.fill.kind == FillKind::List ? ceilDiv(std::ssize(buffer.fill.values), lanes) : 0;
    if (variable.bytes % type.size != 0)
        throw WorkError(Status::LaunchError,
                        fmt::format("The variable '{}' has {}, which is not a whole number of "
                                    "elements of type {}.",
                                    variable.name, countText(variable.bytes, "byte"), type.name),
                        "Give its buffer the variable's type, or the type uchar.");
    if (const std::int64_t given = std::max(buffer.count, listed); given > room)
        throw WorkError(
            Status::LaunchError,
            fmt::format("The variable '{}' has room for {} of type {}, but is given {}.",
                        variable.name, countText(room, "element"), type.name, digitGrouped(given)),
            "Give it fewer values, or enlarge it in the source.");
}

/// Makes the buffer as large as the variable. The elements beyond the buffer's count keep their
/// initial values, as they do when a program sets only the start of a variable.
void completeBuffer(BufferPlan &buffer, const UsedVariable &used, std::uint64_t seed)
{
    const Variable &variable = *used.variable;
    if (isGenerator(buffer.fill.kind))
        buffer.count = Filler(buffer, seed).generatedCount();
    checkFitsVariable(buffer, variable);
    const std::int64_t room = variable.bytes / buffer.type.size;
    if (buffer.variable->coversWhole)
        buffer.count = room;
    buffer.padding = buffer.inBoundsPadding = room - buffer.count;
    // A diagnosis may have replaced the fill by the contents that earlier launches left.
    const bool keepsInitialValue =
        buffer.variable->keepsInitialValue && buffer.fill.kind == FillKind::Constant;
    if (!keepsInitialValue && (buffer.padding == 0 || buffer.isSnapshot))
        return;

    std::string bytes = used.kernel->initialValueOf(variable);
    if (keepsInitialValue) {
        // An infinity with which a search for a minimum starts may well remain.
        buffer.allowNonFinite = buffer.allowNonFinite ||
                                (!buffer.allowInitialNonFinite && hasNonFinite(buffer.type, bytes));
    } else {
        const std::int64_t filled = buffer.count * buffer.type.size;
        bytes.resize(std::max(std::ssize(bytes), filled));
        Filler(buffer, seed).write(0, std::span(bytes).first(filled));
    }
    buffer.fill = bytes.empty() ? Fill() : Fill{FillKind::Data, {}, blobOf(bytes)};
}

void checkImageVariable(const BufferPlan &buffer, const Variable &variable)
{
    const Parameter &element = variable.element;
    std::string wanted;
    if (buffer.image && element.kind != ParameterKind::Image && variable.bytes != pointerBytes)
        wanted = "plain data";
    else if (buffer.image && element.imageKind.value_or(buffer.image->kind) != buffer.image->kind)
        wanted = fmt::format("a {} image", nameOf(*element.imageKind));
    else if (!buffer.image && element.kind == ParameterKind::Image && buffer.pointers.empty())
        wanted = "an image";
    if (!wanted.empty())
        throw WorkError(Status::LaunchError,
                        fmt::format("The variable '{}' needs {}, but '{}' is {}.", variable.name,
                                    wanted, buffer.name,
                                    buffer.image
                                        ? fmt::format("a {} image", nameOf(buffer.image->kind))
                                        : "a plain buffer"),
                        "Make the scenario match the variable.");
}

/// A listed variable that no kernel uses is no error, since another configuration or the reference
/// kernel may use it. A name that the source does not have at all is a mistake.
void checkUnusedVariable(const BufferPlan &buffer, const Program &program,
                         const std::vector<UsedVariable> &used)
{
    const std::string &name = buffer.variable->name;
    const std::string plainName = unqualifiedName(name);
    const auto names = mapped(used, [](const UsedVariable &each) { return each.variable->name; });
    const auto namesake = std::ranges::find(names, name, unqualifiedName);
    if (namesake != names.end())
        throw WorkError(Status::BuildError,
                        fmt::format("The variable '{}' has the full name '{}'.", name, *namesake),
                        "Give the full name as the buffer's 'variable'.");
    if (!program.isBinary() && !name.starts_with("_Z") &&
        findToken(program.text, plainName) == std::string::npos)
        throw WorkError(Status::BuildError,
                        fmt::format("{} has no variable '{}'{}", program.fileName, name,
                                    suggestion(name, names)),
                        "Correct the name in the buffer's 'variable'.");
}

BufferPlan unlistedBuffer(const Variable &variable, const std::vector<BufferPlan> &buffers)
{
    BufferPlan buffer{variable.name, DataType::fromScalar(Scalar::UChar)};
    while (findNamed(buffers, buffer.name))
        buffer.name += '_';
    if (variable.element.kind == ParameterKind::Value && variable.element.type.size > 0)
        buffer.type = variable.element.type;
    buffer.allowNonFinite = true;
    buffer.variable = {variable.symbol, true, true, true};
    return buffer;
}

} // namespace

std::vector<BufferPlan> buffersWithVariables(const Plan &plan, Kernels kernels, std::uint64_t seed)
{
    std::vector<BufferPlan> buffers = plan.buffers;
    const std::vector<UsedVariable> used = variablesUsedBy(kernels);
    for (const BufferPlan &buffer : buffers) {
        const auto isLinked = [&](auto &each) { return standsFor(buffer, *each.variable); };
        if (buffer.variable && !buffer.variable->isUnlisted && std::ranges::none_of(used, isLinked))
            checkUnusedVariable(buffer, plan.program, used);
    }
    for (const UsedVariable &each : used) {
        const Variable &variable = *each.variable;
        const auto isLinked = [&](const BufferPlan &buffer) { return standsFor(buffer, variable); };
        auto buffer = std::ranges::find_if(buffers, isLinked);
        if (buffer == buffers.end() && variable.element.kind == ParameterKind::Image)
            throw WorkError(Status::LaunchError,
                            fmt::format("The variable '{}' is a texture or a surface, but is given "
                                        "no image.",
                                        variable.name),
                            fmt::format("Add an image with variable = \"{}\".", variable.name));
        if (buffer == buffers.end() && (!each.isWritten || !variable.whyUnreachable.empty()))
            continue;
        if (!variable.whyUnreachable.empty())
            throw WorkError(Status::LaunchError,
                            fmt::format("The variable '{}' cannot be set or read. {}",
                                        variable.name, variable.whyUnreachable),
                            "Use another driver, or pass the data as a parameter.");
        if (buffer == buffers.end())
            buffer = buffers.insert(buffer, unlistedBuffer(variable, buffers));
        if (std::ranges::count_if(buffers, isLinked) > 1)
            throw WorkError(Status::LaunchError,
                            fmt::format("Two buffers stand for the variable '{}'.", variable.name),
                            "Remove one of them.");
        checkImageVariable(*buffer, variable);
        if (!buffer->image)
            completeBuffer(*buffer, each, seed);
        // Unlike a symbol, the name is the same in every build of a source.
        buffer->variable->name = variable.name;
    }
    return buffers;
}

std::unique_ptr<DeviceBuffer> variableMemory(const BufferPlan &buffer, Kernels kernels)
{
    if (!buffer.variable || buffer.image)
        return nullptr;
    for (const UsedVariable &each : variablesUsedBy(kernels)) {
        if (standsFor(buffer, *each.variable))
            return each.kernel->memoryOf(*each.variable);
    }
    return nullptr;
}

void bindVariables(Kernel &kernel, BufferSet &buffers)
{
    for (const Variable &variable : kernel.signature().variables) {
        const auto linked = std::ranges::find_if(
            buffers.all(), [&](const auto &each) { return standsFor(each.plan, variable); });
        // A debug build may use a variable that the build for which the buffers were made did not.
        if (linked == buffers.all().end() ||
            (!linked->plan.image && linked->plan.bytes() != variable.bytes))
            continue;
        BufferSet::Buffer &buffer = buffers[linked->name];
        const BufferPlan &plan = buffer.plan;
        const bool isTexture = variable.element.kind == ParameterKind::Image
                                   ? variable.element.readOnly
                                   : plan.sampler.has_value();
        buffer.writable = buffer.writable || !(plan.image ? isTexture : variable.readOnly);
        if (!buffer.memory || (variable.holdsOwnAddresses && plan.variable->keepsInitialValue))
            continue;
        if (!plan.image)
            kernel.bindVariable(variable, &buffer.memory->storage());
        else if (isTexture)
            kernel.bindVariable(variable,
                                BoundImage{buffer.memory.get(), plan.sampler.value_or(Sampler())});
        else
            kernel.bindVariable(variable, BoundImage{buffer.memory.get()});
    }
}

} // namespace kwb
