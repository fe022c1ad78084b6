#include "control/watch/CaptureArguments.h"
#include "control/scenario/PixelFit.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Pixels.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "common/symbols/KernelNames.h"
#include "control/scenario/BufferResolver.h"
#include "control/scenario/guess/Guess.h"
#include "control/watch/StoredAddresses.h"

#include <cmath>

namespace kwb {
namespace {

/// A group size that divides the launch, for a program that left the choice to the driver.
Extent dividingGroup(const LaunchRecord &launch)
{
    Extent local{1, 1, 1};
    for (int d = 0; d < launch.dimensions; ++d) {
        local[d] = usualGroupSide(launch.dimensions);
        while (launch.global[d] % local[d] != 0)
            --local[d];
    }
    return local;
}

ImageFormat formatOf(const ImageRecord &image, Api api)
{
    if (api == Api::OpenCl) {
        for (const ImageFormat &format : allImageFormats()) {
            if (openClCodes(format) == std::pair(image.channels, image.channelType))
                return format;
        }
        throw InputError("it uses an image format that a scenario cannot state");
    }
    const std::map<unsigned, Scalar> scalarsByArrayFormat = {
        {0x01, Scalar::UChar}, {0x02, Scalar::UShort}, {0x03, Scalar::UInt}, {0x08, Scalar::Char},
        {0x09, Scalar::Short}, {0x0a, Scalar::Int},    {0x10, Scalar::Half}, {0x20, Scalar::Float}};
    if (!scalarsByArrayFormat.contains(image.channelType))
        throw InputError("it uses a texture format that a scenario cannot state");
    const Scalar channel = scalarsByArrayFormat.at(image.channelType);
    return {image.channels == 1   ? ChannelOrder::R
            : image.channels == 2 ? ChannelOrder::Rg
                                  : ChannelOrder::Rgba,
            channel, image.readsAsFloat && !isFloating(channel) && sizeOf(channel) < 4};
}

/// A value as numbers, or nothing if they would not give the same bytes again.
std::optional<std::string> numbersText(const DataType &type, const std::string &bytes)
{
    const std::vector<Lane> lanes = type.lanes();
    constexpr std::size_t maxLanes = 64;
    if (type.size != std::ssize(bytes) || lanes.empty() || lanes.size() > maxLanes)
        return std::nullopt;
    std::vector<std::string> texts;
    std::string again(bytes.size(), '\0');
    for (const Lane &lane : lanes) {
        const Number number = load(lane.scalar, &bytes[lane.offset]);
        std::string text = toText(lane.scalar, number);
        if (isFloating(lane.scalar) && text.find_first_of(".e") == text.npos)
            text += ".0";
        const bool isExpression = !isFloating(lane.scalar) && toDouble(number) > -9e18;
        const std::optional<Number> read = isExpression ? number : parseLiteral(text);
        if (!read || !std::isfinite(toDouble(number)) || lane.isPointer)
            return std::nullopt;
        store(lane.scalar, *read, &again[lane.offset]);
        if (again.compare(lane.offset, sizeOf(lane.scalar), bytes, lane.offset,
                          sizeOf(lane.scalar)))
            return std::nullopt;
        texts.push_back(text);
    }
    return type.isScalar() ? texts[0] : '{' + joined(texts, ", ") + '}';
}

class ArgumentCapturer
{
public:
    ArgumentCapturer(CapturedLaunch program, const LaunchRecord &launch,
                     const std::optional<Signature> &signature, std::filesystem::path files,
                     const CaptureFolder &capture)
        : m_launch(launch), m_signature(signature), m_files(std::move(files)), m_capture(capture),
          m_addresses(launch.regions), m_result(std::move(program)), m_types(launch.regions.size())
    {
        m_result.bufferNames.resize(launch.regions.size());
    }

    CapturedLaunch run()
    {
        setSizes();
        for (int i = 0; i < std::ssize(m_launch.regions); ++i) {
            if (isUsedVariable(m_launch.regions[i]))
                bufferName(i, readableKernelName(m_launch.regions[i].variable));
        }
        for (std::size_t i = 0; i < m_launch.arguments.size(); ++i) {
            const Parameter parameter = parameterAt(i);
            launchSpec().arguments.push_back(
                {isIdentifier(parameter.name) ? parameter.name : "", {argumentText(i, parameter)}});
        }
        // The list grows as stored pointers lead to further regions.
        for (std::size_t i = 0; i < m_used.size(); ++i) // NOLINT(modernize-loop-convert)
            addBuffer(m_used[i]);
        if (m_launch.api == Api::OpenCl && m_signature && !m_signature->variables.empty())
            m_result.remarks.push_back(fmt::format(
                "The capture starts with the initial values of the program-scope variables ({}), "
                "because a driver does not show their values. Each can be set like an argument.",
                joined(namesOf(m_signature->variables), ", ")));
        return std::move(m_result);
    }

private:
    LaunchSpec &launchSpec() { return m_result.scenario.body.launches[0]; }

    Parameter parameterAt(std::size_t index) const
    {
        const bool isKnown =
            m_signature && m_signature->parameters.size() == m_launch.arguments.size();
        return isKnown ? m_signature->parameters[index] : Parameter{.isInferred = true};
    }

    const Variable *variableOf(const RegionRecord &region) const
    {
        if (!m_signature || region.variable.empty())
            return nullptr;
        const auto &all = m_signature->variables;
        const auto found = std::ranges::find_if(all, [&](const Variable &each) {
            return each.symbol == region.variable ||
                   each.name == readableKernelName(region.variable);
        });
        return found == all.end() ? nullptr : &*found;
    }

    bool isUsedVariable(const RegionRecord &region) const
    {
        const Variable *variable = variableOf(region);
        return m_signature ? variable && !variable->holdsOwnAddresses : !region.variable.empty();
    }

    void setSizes()
    {
        const Extent local = m_launch.local.value_or(m_signature && m_signature->requiredLocal
                                                         ? *m_signature->requiredLocal
                                                         : dividingGroup(m_launch));
        if (std::ranges::min(local) < 1 || std::ranges::min(m_launch.global) < 0)
            throw InputError("its sizes are invalid");
        if (!m_launch.local)
            m_result.remarks.emplace_back("The program lets the driver choose the size of a group, "
                                          "so the capture may use another.");
        LaunchSpec &spec = launchSpec();
        spec.size = extentTexts(m_launch.global, m_launch.dimensions);
        spec.local = extentTexts(local, m_launch.dimensions);
        for (int d = 0; d < m_launch.dimensions; ++d)
            spec.partialGroups = spec.partialGroups || m_launch.global[d] % local[d] != 0;
        if (m_launch.offset != Extent{})
            spec.offset = extentTexts(m_launch.offset, m_launch.dimensions);
        if (m_launch.sharedBytes > 0)
            spec.shared = {std::to_string(m_launch.sharedBytes)};
        spec.cooperative = m_launch.cooperative;
        if (m_launch.cluster)
            spec.cluster = extentTexts(*m_launch.cluster, 3);
    }

    /// The name of a region's buffer. The first use gives the name, and puts the buffer in the
    /// scenario.
    const std::string &bufferName(int region, std::string wish = {})
    {
        std::string &name = m_result.bufferNames[region];
        if (!name.empty())
            return name;
        wish.erase(0, wish.rfind(':') + 1);
        const std::string stem = isIdentifier(wish) ? wish.substr(0, 64) : "memory";
        const auto isTaken = [&](const std::string &text) {
            return contains(m_result.bufferNames, text) ||
                   contains(std::array{"n", "null", "step", "group_size", "memory"}, text) ||
                   findNamed(m_result.scenario.body.defines, text);
        };
        std::string candidate = stem;
        for (int number = 1; isTaken(candidate); ++number)
            candidate = stem + std::to_string(number);
        m_used.push_back(region);
        return name = candidate;
    }

    std::string addressText(int region, std::int64_t offset, const std::string &wish = {})
    {
        const std::string &name = bufferName(region, wish);
        return offset == 0 ? name : fmt::format("{} + bytes({})", name, offset);
    }

    /// Notes the type to which a parameter points. Parameters that disagree leave the region bytes.
    void noteType(int region, std::int64_t offset, const Parameter &parameter)
    {
        const DataType &type = parameter.type;
        const bool fits = parameter.kind == ParameterKind::Buffer && !type.fields.empty() &&
                          !parameter.isInferred && offset % type.size == 0 &&
                          std::ranges::none_of(type.lanes(), &Lane::isPointer);
        std::optional<DataType> &known = m_types[region];
        known = fits && known.value_or(type) == type ? type : DataType::fromScalar(Scalar::UChar);
    }

    std::string argumentText(std::size_t index, const Parameter &parameter)
    {
        const ArgumentRecord &argument = m_launch.arguments[index];
        switch (argument.kind) {
        case ArgumentRecord::Kind::Value:
            return valueText(index, parameter);
        case ArgumentRecord::Kind::LocalMemory:
            return fmt::format("local(bytes({}))", argument.size);
        case ArgumentRecord::Kind::Sampler:
            return fmt::format("sampler({})", toText(argument.sampler));
        case ArgumentRecord::Kind::Memory:
            break;
        }
        if (!argument.region)
            return "null";
        noteType(*argument.region, argument.offset, parameter);
        const std::string &name = bufferName(*argument.region, parameter.name);
        return argument.size == 0 ? name
                                  : fmt::format("sub({}, bytes({}), bytes({}))", name,
                                                argument.offset, argument.size);
    }

    /// Whether a value that equals a texture or surface object is one.
    bool isHandle(std::size_t index, const Parameter &parameter) const
    {
        const std::vector<std::string> types = parameterTypesOf(m_launch.symbol);
        const bool mayBeHandle =
            index < types.size() ? types[index] == "unsigned long long" : parameter.isInferred;
        return m_launch.arguments[index].bytes.size() == sizeof(std::uint64_t) &&
               (parameter.kind == ParameterKind::Image ||
                (mayBeHandle && m_result.scenario.sources[0].form != ProgramForm::Source));
    }

    /// The members of a struct that are texture or surface objects. Only a source tells them from
    /// small numbers.
    std::vector<StoredAddress> texturesInStruct(std::size_t index, const Parameter &parameter)
    {
        const ArgumentRecord &argument = m_launch.arguments[index];
        std::vector<StoredAddress> textures;
        for (const HandleRecord &handle : argument.handles) {
            if (std::ranges::any_of(parameter.type.fields, [&](const Field &field) {
                    return field.pointee == imagePointee && handle.offset >= field.offset &&
                           handle.offset < field.offset + field.count * sizeOf(field.scalar);
                }))
                textures.push_back({handle.offset, handle.region});
        }
        if (!argument.handles.empty() && argument.bytes.size() > sizeof(std::uint64_t) &&
            (parameter.isInferred || parameter.type.fields.empty() ||
             m_result.scenario.sources[0].form != ProgramForm::Source)) {
            m_result.mayLackTexture = true;
            m_result.remarks.push_back(fmt::format(
                "If argument {} holds a texture object, the capture lacks that texture.",
                index + 1));
        }
        return textures;
    }

    std::string valueText(std::size_t index, const Parameter &parameter)
    {
        const ArgumentRecord &argument = m_launch.arguments[index];
        const std::string &bytes = argument.bytes;
        if (!argument.handles.empty() && isHandle(index, parameter))
            return bufferName(argument.handles[0].region, parameter.name);
        std::vector<StoredAddress> addresses = m_addresses.inValue(bytes);
        if (!addresses.empty() && bytes.size() == sizeof(std::uint64_t)) {
            noteType(addresses[0].region, addresses[0].offset, parameter);
            return addressText(addresses[0].region, addresses[0].offset, parameter.name);
        }
        if (parameter.kind == ParameterKind::Buffer) {
            if (bytes.find_first_not_of('\0') == bytes.npos)
                return "null";
            if (!parameter.isInferred)
                m_result.remarks.push_back(fmt::format(
                    "Argument {} points to no allocation that the GPU can reach. It may be a host "
                    "pointer, or memory that was freed.",
                    index + 1));
        }
        append(addresses, texturesInStruct(index, parameter));
        if (addresses.empty() && parameter.kind == ParameterKind::Value && !parameter.isInferred) {
            if (const std::optional<std::string> numbers = numbersText(parameter.type, bytes))
                return *numbers;
        }
        return hexText(bytes, addresses);
    }

    std::string hexText(std::string bytes, const std::vector<StoredAddress> &addresses)
    {
        std::string pointers;
        for (const StoredAddress &each : addresses) {
            bytes.replace(each.position, sizeof(std::uint64_t), sizeof(std::uint64_t), '\0');
            pointers +=
                fmt::format(", {}: {}", each.position, addressText(each.region, each.offset));
        }
        std::string digits;
        for (const char byte : bytes)
            digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
        return "hex(" + digits + pointers + ')';
    }

    void addBuffer(int index)
    {
        const RegionRecord &region = m_launch.regions[index];
        BufferSpec buffer{m_result.bufferNames[index], {"uchar"}};
        buffer.fill = {'@' + buffer.name + ".bin"};
        m_capture.takeIn(m_files / region.file, buffer.name + ".bin");
        if (!region.resultFile.empty())
            m_capture.takeIn(m_files / region.resultFile, buffer.name + ".result.bin");
        if (const Variable *variable = variableOf(region)) {
            noteType(index, 0, {"", ParameterKind::Buffer, variable->element.type});
            buffer.variable = {variable->name};
        } else {
            buffer.variable = {region.variable};
        }

        if (region.image) {
            const ImageKind kind = region.image->kind;
            buffer.image = {kind, extentTexts(region.image->size, dimensionsOf(kind))};
            buffer.image->sampler = region.image->sampler;
            buffer.setImageFormat(formatOf(*region.image, m_launch.api), false);
        } else {
            for (const AddressRun &run : m_addresses.inFile(m_files / region.file))
                buffer.pointers.push_back({runText(run)});
            if (const auto &type = m_types[index]; type && region.bytes % type->size == 0)
                buffer.type = {typeNameFor(m_result.scenario, *type)};
        }
        // Masks and stale values that were there before are not the launch's doing.
        buffer.allowInitialNonFinite = std::ranges::any_of(
            resolveType(m_result.scenario, buffer.type.text, m_launch.api).fields, isFloating,
            &Field::scalar);
        m_result.scenario.body.buffers.push_back(std::move(buffer));
    }

    std::string runText(const AddressRun &run)
    {
        const std::string first = fmt::format("{}: {}", run.first.position,
                                              addressText(run.first.region, run.first.offset));
        return run.count == 1 ? first
                              : fmt::format("{}, count = {}, stride = {}, step = {}", first,
                                            run.count, run.stride, run.step);
    }

    const LaunchRecord &m_launch;
    const std::optional<Signature> &m_signature;
    std::filesystem::path m_files;
    const CaptureFolder &m_capture;
    AddressFinder m_addresses;
    CapturedLaunch m_result;
    std::vector<std::optional<DataType>> m_types; ///< for each region
    std::vector<int> m_used;                      ///< the regions that have a name
};

} // namespace

CapturedLaunch captureArguments(CapturedLaunch program, const LaunchRecord &launch,
                                const std::optional<Signature> &signature,
                                const std::filesystem::path &files, const CaptureFolder &capture)
{
    return ArgumentCapturer(std::move(program), launch, signature, files, capture).run();
}

} // namespace kwb
