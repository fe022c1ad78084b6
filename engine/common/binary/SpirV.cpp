#include "common/binary/SpirV.h"

#include "common/binary/ByteReader.h"
#include "common/binary/SpirVCode.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <bit>

namespace kwb {
namespace {

using SpirVId = SpirVCode::Id;

constexpr std::uint32_t spirVMagic = 0x07230203;
constexpr std::int64_t maxTypeBytes = 1 << 20;

std::vector<std::uint32_t> spirVWords(std::string_view bytes)
{
    const bool isSwapped = ByteReader(bytes).read<std::uint32_t>() != spirVMagic;
    std::vector<std::uint32_t> words;
    for (ByteReader file(bytes); !file.atEnd();) {
        const auto word = file.read<std::uint32_t>();
        words.push_back(isSwapped ? __builtin_bswap32(word) : word);
    }
    return words;
}

/// Reads the instructions, and lays out each type by the rules of OpenCL C.
class SpirVReader
{
public:
    explicit SpirVReader(const std::vector<std::uint32_t> &words)
    {
        constexpr std::size_t headerWords = 5;
        for (std::size_t at = headerWords, count = 0; at < words.size(); at += count) {
            count = words[at] >> 16U;
            if (count == 0 || count > words.size() - at)
                throw InputError("the SPIR-V is truncated or damaged: an instruction is cut off");
            add({static_cast<SpirVOp>(words[at]), {&words[at] + 1, &words[at] + count}});
        }
        if (m_function != 0 || m_code.functions.empty())
            throw InputError("the SPIR-V is truncated, or has no function");
    }

    const SpirVCode &code() const { return m_code; }

    Signature signatureOf(const SpirVInstruction &entryPoint) const
    {
        const SpirVId function = entryPoint[1];
        Signature signature{entryPoint.text(2)};
        if (!m_code.functions.contains(function))
            throw InputError("the SPIR-V is truncated: the kernel '{}' has no code",
                             signature.kernel);
        constexpr std::uint32_t localSize = 17;
        if (const auto *mode = m_code.annotation(function, SpirVOp::ExecutionMode, localSize))
            signature.requiredLocal = {(*mode)[2], (*mode)[3], (*mode)[4]};
        for (const SpirVInstruction &each : m_code.functions.at(function)) {
            if (each.op != SpirVOp::FunctionParameter)
                continue;
            Parameter parameter = parameterOf(each[1], each[0]);
            parameter.name = nameOfId(each[1]);
            if (!isIdentifier(parameter.name) || findNamed(signature.parameters, parameter.name))
                parameter.name = fmt::format("arg{}", signature.parameters.size() + 1);
            signature.parameters.push_back(std::move(parameter));
        }
        signature.sketch = sketchOf(m_code, function, signature);
        return signature;
    }

private:
    void add(const SpirVInstruction &instruction)
    {
        const SpirVOp op = instruction.op;
        m_function = op == SpirVOp::Function ? instruction[1] : m_function;
        if (m_function != 0) {
            m_code.functions[m_function].push_back(instruction);
            m_function = op == SpirVOp::FunctionEnd ? 0 : m_function;
            return;
        }
        m_code.instructions.push_back(instruction);
        if (op == SpirVOp::Name || op == SpirVOp::MemberName || op == SpirVOp::Decorate ||
            op == SpirVOp::ExecutionMode) {
            m_code.annotations.emplace(instruction[0], instruction);
        } else if (op == SpirVOp::Constant || op == SpirVOp::ConstantNull) {
            m_code.definitions[instruction[1]] = instruction;
        } else if (op >= SpirVOp::TypeVoid && op <= SpirVOp::TypePipe) {
            m_code.definitions[instruction[0]] = instruction;
            layOut(instruction);
        }
    }

    SpirVInstruction definitionOf(SpirVId id) const
    {
        return m_code.definitions.contains(id) ? m_code.definitions.at(id) : SpirVInstruction();
    }

    DataType layoutOf(SpirVId id) const
    {
        return m_code.layouts.contains(id) ? m_code.layouts.at(id) : DataType();
    }

    std::string nameOfId(SpirVId id) const
    {
        for (auto [each, end] = m_code.annotations.equal_range(id); each != end; ++each) {
            if (each->second.op == SpirVOp::Name)
                return each->second.text(1);
        }
        return "";
    }

    void layOut(const SpirVInstruction &type)
    {
        static const std::map<std::uint32_t, std::pair<const char *, const char *>> scalars = {
            {8, {"uchar", ""}},
            {16, {"short", "half"}},
            {32, {"int", "float"}},
            {64, {"long", "double"}}};
        const auto builtIn = [](const std::string &name) {
            return DataType::builtIn(name, Api::OpenCl).value_or(DataType());
        };
        DataType layout;
        std::int64_t alignment = 0;
        if (type.op == SpirVOp::TypeInt && scalars.contains(type[1])) {
            layout = builtIn(scalars.at(type[1]).first);
        } else if (type.op == SpirVOp::TypeFloat && scalars.contains(type[1])) {
            layout = builtIn(scalars.at(type[1]).second);
        } else if (type.op == SpirVOp::TypeVector) {
            layout = builtIn(layoutOf(type[1]).name + std::to_string(type[2]));
        } else if (type.op == SpirVOp::TypePointer) {
            layout = {"", 8};
        } else if (type.op == SpirVOp::TypeArray) {
            layout = arrayLayout(layoutOf(type[1]), definitionOf(type[2])[2]);
            alignment = m_alignments[type[1]];
        } else if (type.op == SpirVOp::TypeStruct) {
            layout = structLayout(type, alignment);
        }
        if (layout.size > 0 && layout.size <= maxTypeBytes) {
            m_alignments[type[0]] = alignment > 0 ? alignment : layout.size;
            m_code.layouts[type[0]] = std::move(layout);
        }
    }

    /// Only an array of scalars or of unpadded vectors gets fields.
    static DataType arrayLayout(const DataType &element, std::int64_t count)
    {
        DataType array{"", element.size * count};
        if (element.size > 0 && !element.isStruct() && element.isDense())
            array.fields = {{"", element.fields[0].scalar, 0, element.fields[0].count * count}};
        return array;
    }

    DataType structLayout(const SpirVInstruction &type, std::int64_t &alignment)
    {
        constexpr std::uint32_t packed = 10;
        const bool isPacked = m_code.annotation(type[0], SpirVOp::Decorate, packed) != nullptr;
        std::string name = nameOfId(type[0]);
        name.erase(0, name.find('.') + 1); // Clang writes "struct.Body"
        DataType layout{isIdentifier(name) ? name : fmt::format("struct{}", type[0])};
        alignment = 1;
        for (std::uint32_t i = 1; i < type.operands.size(); ++i) {
            const DataType member = layoutOf(type[i]);
            if (member.size == 0)
                return {};
            const std::int64_t own = isPacked ? 1 : m_alignments[type[i]];
            const std::int64_t offset = ceilDiv(layout.size, own) * own;
            const auto *named = m_code.annotation(type[0], SpirVOp::MemberName, i - 1);
            const std::string prefix = named ? named->text(2) : fmt::format("member{}", i);
            for (Field field : member.fields) {
                field.name = field.name.empty() ? prefix : prefix + '.' + field.name;
                field.offset += offset;
                layout.fields.push_back(std::move(field));
            }
            layout.size = offset + member.size;
            alignment = std::max(alignment, own);
            if (layout.size > maxTypeBytes)
                return {};
        }
        layout.size = ceilDiv(layout.size, alignment) * alignment;
        return layout;
    }

    bool hasAttribute(SpirVId parameter, std::uint32_t attribute) const
    {
        constexpr std::uint32_t parameterAttribute = 38;
        const auto [first, last] = m_code.annotations.equal_range(parameter);
        return std::any_of(first, last, [&](const auto &each) {
            return each.second.op == SpirVOp::Decorate && each.second[1] == parameterAttribute &&
                   each.second[2] == attribute;
        });
    }

    static Parameter imageParameter(const SpirVInstruction &type)
    {
        enum : std::uint32_t { Dim1d, Dim2d, Dim3d };
        const bool isLayered = type[4] != 0;
        Parameter image{.kind = ParameterKind::Image, .type = {"image"}, .readOnly = type[8] == 0};
        if (type[2] == Dim1d)
            image.imageKind = isLayered ? ImageKind::Image1dArray : ImageKind::Image1d;
        else if (type[2] == Dim2d)
            image.imageKind = isLayered ? ImageKind::Image2dArray : ImageKind::Image2d;
        else
            image.imageKind = type[2] == Dim3d ? ImageKind::Image3d : ImageKind::Image1dBuffer;
        return image;
    }

    Parameter parameterOf(SpirVId id, SpirVId typeId) const
    {
        enum : std::uint32_t { ConstantMemory = 0, LocalMemory = 4, PrivateMemory = 7 };
        constexpr std::uint32_t neverWritten = 6;
        const SpirVInstruction type = definitionOf(typeId);
        if (type.op == SpirVOp::TypeImage)
            return imageParameter(type);
        if (type.op == SpirVOp::TypeSampler)
            return {.kind = ParameterKind::Sampler, .type = {"sampler_t"}};
        // A struct that is passed by value appears as a pointer to private memory.
        if (type.op != SpirVOp::TypePointer || type[1] == PrivateMemory) {
            const DataType value = layoutOf(type.op == SpirVOp::TypePointer ? type[2] : typeId);
            if (value.name.empty())
                return {.kind = ParameterKind::Unsupported, .type = {"a pipe, queue or event"}};
            // SPIR-V does not say whether an integer is signed.
            return {.type = value, .isInferred = type.op == SpirVOp::TypeInt};
        }
        SpirVId target = type[2];
        if (definitionOf(target).op == SpirVOp::TypeArray)
            target = definitionOf(target)[1];
        const DataType element = layoutOf(target);
        return {.kind = type[1] == LocalMemory ? ParameterKind::LocalMemory : ParameterKind::Buffer,
                .type = element.name.empty() ? DataType::fromScalar(Scalar::UChar) : element,
                .readOnly = type[1] == ConstantMemory || hasAttribute(id, neverWritten),
                .inConstantMemory = type[1] == ConstantMemory};
    }

    SpirVCode m_code;
    std::map<SpirVId, std::int64_t> m_alignments;
    SpirVId m_function = 0; ///< the function that is being read
};

} // namespace

std::string SpirVInstruction::text(std::size_t first) const
{
    std::string characters;
    for (std::size_t at = 4 * first; at / 4 < operands.size(); ++at) {
        const auto c = static_cast<char>(operands[at / 4] >> (8 * (at % 4)));
        if (c == '\0')
            break;
        characters += c;
    }
    return characters;
}

const SpirVInstruction *SpirVCode::annotation(Id id, SpirVOp op, std::uint32_t kind) const
{
    for (auto [each, end] = annotations.equal_range(id); each != end; ++each) {
        if (each->second.op == op && each->second[1] == kind)
            return &each->second;
    }
    return nullptr;
}

bool isSpirV(std::string_view bytes)
{
    return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

SpirVModule readSpirV(std::string_view bytes)
{
    enum : std::uint32_t { Addresses32 = 1, OpenClModel = 2 };
    const std::vector<std::uint32_t> words = spirVWords(bytes);
    const SpirVReader reader(words);
    SpirVModule module{fmt::format("{}.{}", words[1] >> 16U, words[1] >> 8U & 0xffU)};
    for (const SpirVInstruction &each : reader.code().instructions) {
        if (each.op == SpirVOp::MemoryModel && each[1] != OpenClModel)
            throw InputError("this SPIR-V is a shader for Vulkan or OpenGL, not an OpenCL kernel");
        if (each.op == SpirVOp::MemoryModel)
            module.addressBits = each[0] == Addresses32 ? 32 : 64;
        else if (each.op == SpirVOp::EntryPoint)
            module.kernels.push_back(reader.signatureOf(each));
    }
    return module;
}

} // namespace kwb
