#include "worker/execution/Arguments.h"

#include "common/model/InferredParameter.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/execution/PointerArguments.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {
namespace {

constexpr const char *argumentMismatchAdvice = "Make the launch's arguments match the kernel.";

/// Encodes the values as the bytes of `type`. A single value goes into every lane (each scalar of a
/// vector or struct), and a list that is too short is padded with zeros. `subject` names the
/// parameter in messages.
std::string encodeValue(const DataType &type, const std::vector<Number> &values,
                        const std::string &subject)
{
    const std::vector<Lane> lanes = type.lanes();
    // A struct whose members are unknown is passed as zero bytes. The user asks for that with the
    // value 0. Saved scenario files of format 1 may have a 1 instead, so that is accepted too.
    const auto meansZeroBytes = [](double value) { return value == 0 || value == 1; };
    if (lanes.empty() && !values.empty() &&
        (values.size() > 1 || !meansZeroBytes(toDouble(values[0]))))
        throw WorkError(
            Status::LaunchError,
            fmt::format("{} is a {}, whose members could not be read.", subject, type.name),
            "Give it the value 0, or pass its members as separate parameters.");
    if (values.size() > std::max<std::size_t>(lanes.size(), 1))
        throw WorkError(
            Status::LaunchError,
            fmt::format("{} is a {}, but is given {} values.", subject, type.name, values.size()),
            argumentMismatchAdvice);

    std::string bytes(type.size, '\0');
    for (std::size_t i = 0; i < (values.size() == 1 ? lanes.size() : values.size()); ++i) {
        const Number &value = values[i % values.size()];
        const Scalar scalar = lanes[i].scalar;
        if (lanes[i].isPointer && toDouble(value) != 0)
            throw WorkError(Status::LaunchError,
                            fmt::format("{} holds the pointer '{}', which cannot be a number.",
                                        subject, lanes[i].name),
                            "Give each member by its name, as in 'params.data = BUFFER'.");
        if (!fits(scalar, value)) {
            const bool tooLarge = toDouble(value) > toDouble(largestOf(scalar));
            throw WorkError(Status::LaunchError,
                            fmt::format("{} has type {}, which cannot hold {}{}.", subject,
                                        nameOf(scalar), digitGrouped(value),
                                        tooLarge ? " (its largest value is " +
                                                       digitGrouped(largestOf(scalar)) + ")"
                                                 : ""),
                            tooLarge ? "Use a smaller n, or a wider type in the kernel."
                                     : argumentMismatchAdvice);
        }
        store(scalar, value, &bytes[lanes[i].offset]);
    }
    return bytes;
}

/// Whether the struct layout that the user's scenario file gives matches the compiler's layout.
/// Types with different names are not compared, and count as matching.
bool agreesWithCompiler(const DataType &given, const DataType &compiled)
{
    const auto hasMoved = [&](const Field &field) {
        const Field *actual = findNamed(compiled.fields, field.name);
        return actual && actual->offset != field.offset;
    };
    return (compiled.name != given.name && compiled.name != "struct " + given.name) ||
           (given.size == compiled.size && std::ranges::none_of(given.fields, hasMoved));
}

BoundArgument bindArgument(const Parameter &parameter, const Argument &argument, BufferSet &buffers,
                           const std::string &subject)
{
    const auto expect = [&](bool matches, std::string_view wanted) {
        if (!matches)
            throw WorkError(Status::LaunchError, fmt::format("{} needs {}.", subject, wanted),
                            argumentMismatchAdvice);
    };
    if (auto bound = bindStoredPointers(parameter, argument, buffers, subject))
        return std::move(*bound);
    switch (parameter.kind) {
    case ParameterKind::Buffer: {
        expect(argument.kind == ArgumentKind::Buffer, "the name of a buffer");
        BufferSet::Buffer &buffer = buffers[argument.buffer];
        expect(!buffer.plan.image, "a plain buffer, but '" + buffer.name + "' is an image");
        expect(agreesWithCompiler(buffer.plan.type, parameter.type),
               "the compiler's layout of " + parameter.type.name +
                   ", as in a guessed scenario, but this one has another");
        buffer.writable = buffer.writable || !parameter.readOnly;
        return memoryOfArgument(argument, buffers, subject);
    }
    case ParameterKind::LocalMemory:
        expect(argument.kind == ArgumentKind::LocalMemory, "local memory, written local(COUNT)");
        return LocalMemory{localBytesOf(argument, parameter)};
    case ParameterKind::Value:
        if (argument.kind == ArgumentKind::BufferCount)
            return encodeValue(parameter.type, {buffers[argument.buffer].plan.count}, subject);
        expect(argument.kind == ArgumentKind::Value, "a value of type " + parameter.type.name);
        return encodeValue(parameter.type, argument.values, subject);
    case ParameterKind::Image: {
        expect(argument.kind == ArgumentKind::Buffer, "the name of an image");
        BufferSet::Buffer &buffer = buffers[argument.buffer];
        const std::optional<ImageLayout> &image = buffer.plan.image;
        expect(image.has_value(), "an image, but '" + buffer.name + "' is a plain buffer");
        const ImageKind kind = parameter.imageKind.value_or(image->kind);
        expect(kind == image->kind, fmt::format("a {} image, but '{}' is a {} image", nameOf(kind),
                                                buffer.name, nameOf(image->kind)));
        buffer.writable = buffer.writable || !parameter.readOnly;
        if (!parameter.readOnly)
            return BoundImage{buffer.memory.get()};
        return BoundImage{buffer.memory.get(), buffer.plan.sampler.value_or(Sampler())};
    }
    case ParameterKind::Sampler:
        expect(argument.kind == ArgumentKind::Sampler, "a sampler, written sampler(SETTINGS)");
        expect(argument.sampler.laterAxes.empty(), "one addressing mode for all axes");
        return argument.sampler;
    case ParameterKind::Unsupported:
        break;
    }
    throw WorkError(Status::LaunchError,
                    fmt::format("{} is {}, which is not supported.", subject, parameter.type.name),
                    "Pass the data in a plain buffer.");
}

/// Such as "16,8". The sides beyond `dimensions` are left out if they are 1.
std::string sizesOption(const Extent &sizes, int dimensions)
{
    std::vector<std::string> sides = mapped(sizes, [](auto side) { return std::to_string(side); });
    while (std::ssize(sides) > dimensions && sides.back() == "1")
        sides.pop_back();
    return joined(sides, ",");
}

} // namespace

std::int64_t localBytesOf(const Argument &argument, const Parameter &parameter)
{
    return argument.partBytes.value_or(
        saturatingProduct(std::get<std::int64_t>(argument.values.at(0)), parameter.type.size));
}

std::vector<BoundArgument> bindArguments(const Signature &signature, const LaunchPlan &launch,
                                         BufferSet &buffers)
{
    const std::vector<Parameter> &parameters = signature.parameters;
    if (parameters.size() != launch.arguments.size())
        throw WorkError(Status::LaunchError,
                        fmt::format("'{}' has {}, but is given {}.", launch.kernel,
                                    countText(std::ssize(parameters), "parameter"),
                                    countText(std::ssize(launch.arguments), "argument")),
                        argumentMismatchAdvice);
    if (signature.requiredLocal && signature.requiredLocal != launch.local)
        throw WorkError(
            Status::LaunchError,
            fmt::format("'{}' requires groups of {}, but is launched in groups of {}.",
                        launch.kernel, extentText(*signature.requiredLocal, 3),
                        extentText(launch.local, 3)),
            "Use the required group size.",
            {tryOption("local", sizesOption(*signature.requiredLocal, launch.dimensions))});

    std::vector<BoundArgument> bound;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const std::string &name = parameters[i].name;
        const std::string subject =
            fmt::format("Parameter {} of '{}'",
                        name.empty() ? std::to_string(i + 1) : "'" + name + "'", launch.kernel);
        const Argument &argument = launch.arguments[i];
        const BufferPlan *buffer =
            argument.kind == ArgumentKind::Buffer ? &buffers[argument.buffer].plan : nullptr;
        bound.push_back(
            bindArgument(adaptedTo(argument, buffer, parameters[i]), argument, buffers, subject));
    }
    return bound;
}

std::vector<ValueArgument> valueArguments(const Signature &signature, const LaunchPlan &plan,
                                          const std::vector<BoundArgument> &bound, int launch)
{
    std::vector<ValueArgument> values;
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        const Parameter &parameter = signature.parameters[i];
        if (const auto *bytes = std::get_if<std::string>(&bound[i]);
            bytes && parameter.kind == ParameterKind::Value)
            values.push_back({parameter.name.empty() ? fmt::format("arg{}", i + 1) : parameter.name,
                              launch, parameter.type,
                              withPortablePointers(*bytes, parameter.type, plan.arguments[i])});
    }
    return values;
}

} // namespace kwb
