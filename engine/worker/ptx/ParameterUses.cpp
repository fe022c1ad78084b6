#include "worker/ptx/ParameterUses.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>

namespace kwb {
namespace {

/// The floating-point scalar for a PTX type.
std::optional<Scalar> floatScalarOf(std::string_view type)
{
    if (type == "f16" || type == "f16x2")
        return Scalar::Half;
    if (type == "bf16" || type == "bf16x2")
        return Scalar::BFloat16;
    if (type == "f32" || type == "f64")
        return type == "f32" ? Scalar::Float : Scalar::Double;
    return std::nullopt;
}

Scalar integerScalarOf(std::int64_t bytes)
{
    return bytes == 1   ? Scalar::UChar
           : bytes == 2 ? Scalar::Short
           : bytes == 4 ? Scalar::Int
                        : Scalar::Long;
}

/// The type in a parameter's declaration: "u64" for ".param .u64 .ptr .global k_param_0".
std::string declaredType(const std::string &declaration)
{
    std::istringstream words(declaration);
    for (std::string word; words >> word;) {
        if (word[0] == '.' && bytesOfType(word.substr(1)) > 0)
            return word.substr(1, word.find('.', 1) - 1);
    }
    return "";
}

/// The numbers after a directive such as ".reqntid 128, 1".
std::optional<Extent> blockAttribute(std::string attributes, const std::string &directive)
{
    const std::size_t at = attributes.find(directive);
    if (at == attributes.npos)
        return std::nullopt;
    std::ranges::replace(attributes, ',', ' ');
    std::istringstream numbers(attributes.substr(at + directive.size()));
    Extent size{1, 1, 1};
    for (std::int64_t side = 0, axis = 0; axis < 3 && numbers >> side; ++axis)
        size.at(axis) = side;
    return size;
}

/// The operands that an instruction adds to its result without scaling them.
PtxNames addendsOf(const PtxStatement &statement)
{
    const PtxNames &operands = statement.operands;
    const std::string_view name = statement.name();
    if (operands.size() >= 3 && (name == "add" || name == "selp" || name == "or"))
        return {operands[1], operands[2]};
    if (operands.size() == 4 && name == "mad")
        return {operands[3]};
    if (operands.size() >= 2 && (name == "mov" || name == "cvta" || name == "sub" || name == "and"))
        return {operands[1]};
    return {};
}

bool mayWriteGlobalMemory(const PtxStatement &statement)
{
    const std::string_view name = statement.name();
    if (name == "cp")
        return !statement.has("ca") && !statement.has("cg") && PtxAddress::of(statement);
    return PtxAddress::of(statement) && name != "ld" && name != "ldu" && name != "tex" &&
           name != "prefetch" && !statement.has("shared") && !statement.has("local") &&
           !statement.has("param");
}

} // namespace

std::optional<PtxAddress> PtxAddress::of(const PtxStatement &statement)
{
    // A copy from global to shared memory has two addresses, of which the last is the global one.
    for (std::size_t i = statement.operands.size(); i-- > 0;) {
        const std::string *operand = &statement.operands[i];
        if (!operand->starts_with('[') || !operand->ends_with(']'))
            continue;
        const std::string inside = operand->substr(1, operand->size() - 2);
        const std::size_t sign = inside.find_first_of("+-");
        if (sign == inside.npos)
            return PtxAddress{inside, "0"};
        return PtxAddress{inside.substr(0, sign),
                          inside.substr(sign + (inside[sign] == '+' ? 1 : 0))};
    }
    return std::nullopt;
}

std::string parameterSymbol(std::string_view declaration)
{
    declaration = declaration.substr(0, declaration.find('['));
    return std::string(declaration.substr(declaration.rfind(' ') + 1));
}

ParameterUses::ParameterUses(const PtxFunction &kernel) : m_kernel(kernel)
{
    findFloats();
    findLoads();
    followAddresses();
    findAccesses();
}

/// Newer compilers declare every register as plain bits, so only the instructions show a type.
void ParameterUses::findFloats()
{
    for (const PtxStatement &statement : m_kernel.statements) {
        const std::string_view others =
            std::string_view(statement.opcode).substr(0, statement.opcode.rfind('.'));
        const auto operandType = floatScalarOf(statement.type());
        const auto resultType = statement.name() == "cvt"
                                    ? floatScalarOf(others.substr(others.rfind('.') + 1))
                                    : operandType;
        for (const auto &[type, names] :
             {std::pair(operandType, m_kernel.registersRead(statement)),
              std::pair(resultType, m_kernel.registersWritten(statement))}) {
            for (const std::string &name : type ? names : PtxNames()) {
                if (bytesOfType(m_kernel.typeOf(name)) <= std::max<std::int64_t>(sizeOf(*type), 4))
                    m_floats.emplace(name, *type);
            }
        }
    }
    for (int round = 0; round < 3; ++round) {
        for (const PtxStatement &statement : m_kernel.statements) {
            const bool copies = statement.name() == "mov" || statement.name() == "selp";
            const PtxNames names =
                copies ? m_kernel.registersIn(joined(statement.operands, ",")) : PtxNames();
            const auto known = std::ranges::find_if(
                names, [&](const std::string &name) { return m_floats.contains(name); });
            for (const std::string &name : known != names.end() ? names : PtxNames())
                m_floats.emplace(name, m_floats.at(*known));
        }
    }
}

/// The scalar in a register that a load or a store of this type moves.
Scalar ParameterUses::scalarOf(const std::string &name, std::string_view type) const
{
    const auto known = m_floats.find(name);
    const bool fitsType = known != m_floats.end() && sizeOf(known->second) <= bytesOfType(type);
    return floatScalarOf(type).value_or(fitsType ? known->second
                                                 : integerScalarOf(bytesOfType(type)));
}

void ParameterUses::findLoads()
{
    const PtxNames symbols = mapped(m_kernel.parameters, parameterSymbol);
    for (const PtxStatement &statement : m_kernel.statements) {
        const auto address = PtxAddress::of(statement);
        if (statement.name() != "ld" || !address || !contains(symbols, address->base))
            continue;
        ParameterSlot slot{
            static_cast<std::size_t>(std::ranges::find(symbols, address->base) - symbols.begin()),
            std::strtoll(address->offset.c_str(), nullptr, 0)};
        const int bytes = bytesOfType(statement.type());
        for (const std::string &name : m_kernel.registersWritten(statement)) {
            m_loads[name] = slot;
            m_values.emplace(slot, scalarOf(name, statement.type()));
            if (bytes == 8)
                m_sources[name] = {slot};
            if (m_kernel.parameters[slot.parameter].find(".ptr") != std::string::npos)
                m_certainPointers.insert(slot);
            slot.offset += bytes;
        }
    }
}

void ParameterUses::followAddresses()
{
    for (bool changed = true; std::exchange(changed, false);) {
        for (const PtxStatement &statement : m_kernel.statements) {
            for (const std::string &addend : addendsOf(statement)) {
                if (!m_sources.contains(addend))
                    continue;
                for (const ParameterSlot &slot : m_sources.at(addend))
                    changed = m_sources[statement.operands[0]].insert(slot).second || changed;
                if (statement.name() == "cvta" && m_loads.contains(addend))
                    m_certainPointers.insert(m_loads.at(addend));
            }
        }
    }
}

/// An address may be the sum of a pointer and a 64-bit offset that is a parameter too.
std::set<ParameterSlot> ParameterUses::pointersIn(const std::string &name) const
{
    if (!m_sources.contains(name))
        return {};
    std::set<ParameterSlot> certain = m_sources.at(name);
    std::erase_if(certain, [&](const auto &slot) { return !m_certainPointers.contains(slot); });
    return certain.empty() ? m_sources.at(name) : certain;
}

void ParameterUses::findAccesses()
{
    for (const PtxStatement &statement : m_kernel.statements) {
        m_hasOtherWrites = m_hasOtherWrites || statement.name() == "call";
        const auto address = PtxAddress::of(statement);
        // The first operand of a texture or surface instruction is a handle.
        if (!address || contains(address->base, ','))
            continue;
        const std::set<ParameterSlot> pointers = pointersIn(address->base);
        if (mayWriteGlobalMemory(statement)) {
            m_written.insert(pointers.begin(), pointers.end());
            m_hasOtherWrites = m_hasOtherWrites || pointers.empty() || statement.name() == "cp";
        }
        PtxNames values = m_kernel.registersIn(joined(statement.operands, ","));
        std::erase_if(values, [&](const std::string &name) { return name == address->base; });
        const Scalar element = bytesOfType(statement.type()) > 0
                                   ? scalarOf(values.empty() ? "" : values[0], statement.type())
                                   : Scalar::Float;
        for (const ParameterSlot &slot : pointers) {
            Scalar &known = m_elements.try_emplace(slot, element).first->second;
            known = isFloating(known) ? known : std::max(known, element);
        }
    }
}

std::optional<ParameterSlot> ParameterUses::slotOf(const std::string &name) const
{
    return m_loads.contains(name) ? std::optional(m_loads.at(name)) : std::nullopt;
}

std::optional<ParameterSlot> ParameterUses::pointerOf(const std::string &name) const
{
    const std::set<ParameterSlot> pointers = pointersIn(name);
    return pointers.size() == 1 && m_elements.contains(*pointers.begin())
               ? std::optional(*pointers.begin())
               : std::nullopt;
}

/// A struct has a member, named after its offset, for each value that the kernel reads from it.
DataType ParameterUses::structAt(std::size_t index, std::int64_t bytes) const
{
    DataType type{fmt::format("Arg{}", index + 1), bytes};
    std::int64_t end = 0;
    for (const auto &[slot, scalar] : m_values) {
        if (slot.parameter != index || slot.offset < end || slot.offset + sizeOf(scalar) > bytes)
            continue;
        Field field{fmt::format("at{}", slot.offset), scalar, slot.offset};
        if (m_elements.contains(slot)) {
            field.scalar = Scalar::ULong;
            field.pointee = nameOf(m_elements.at(slot));
        }
        type.fields.push_back(std::move(field));
        end = slot.offset + sizeOf(scalar);
    }
    return type;
}

Parameter ParameterUses::parameterAt(std::size_t index) const
{
    const std::string &declaration = m_kernel.parameters[index];
    const auto declares = [&](const char *word) {
        return declaration.find(word) != std::string::npos;
    };
    const std::string type = declaredType(declaration);
    const ParameterSlot slot{index};
    Parameter parameter{fmt::format("arg{}", index + 1)};
    if (type.empty() || declares(".texref") || declares(".surfref") || declares(".samplerref")) {
        parameter.isInferred = true; // an image or a sampler of NVIDIA's OpenCL
    } else if (const std::size_t open = declaration.find('['); open != declaration.npos) {
        const std::int64_t count = std::strtoll(&declaration[open + 1], nullptr, 0);
        parameter.type =
            structAt(index, std::clamp<std::int64_t>(count, 0, 1 << 20) * bytesOfType(type));
    } else if (declares(".ptr") || m_elements.contains(slot) || m_certainPointers.contains(slot)) {
        parameter.kind = declares(".shared") ? ParameterKind::LocalMemory : ParameterKind::Buffer;
        parameter.type =
            DataType::fromScalar(m_elements.contains(slot) ? m_elements.at(slot) : Scalar::UChar);
        parameter.inConstantMemory = declares(".const");
        parameter.readOnly = !m_hasOtherWrites && !m_written.contains(slot);
    } else {
        const bool isRead =
            m_values.contains(slot) && sizeOf(m_values.at(slot)) == bytesOfType(type);
        parameter.type = DataType::fromScalar(isRead ? m_values.at(slot) : scalarOf("", type));
        parameter.isInferred = !floatScalarOf(type);
    }
    return parameter;
}

Signature ParameterUses::signature() const
{
    Signature signature{m_kernel.name};
    for (std::size_t index = 0; index < m_kernel.parameters.size(); ++index) {
        signature.parameters.push_back(parameterAt(index));
        for (const Field &field : signature.parameters.back().type.fields) {
            if (!field.pointee.empty() && !findNamed(signature.pointees, field.pointee))
                signature.pointees.push_back(*DataType::builtIn(field.pointee, Api::Cuda));
        }
    }
    signature.requiredLocal = blockAttribute(m_kernel.attributes, ".reqntid");
    if (const auto limit = blockAttribute(m_kernel.attributes, ".maxntid"))
        signature.maxGroupSize = volume(*limit);
    return signature;
}

} // namespace kwb
