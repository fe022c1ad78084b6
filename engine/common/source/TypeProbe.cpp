#include "common/source/TypeProbe.h"

#include "common/model/StoredPointers.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <map>

namespace kwb {
namespace {

/// Larger structs get no fields, since each field and each scalar costs time and memory.
constexpr std::size_t maxFields = 256;
constexpr std::int64_t maxStructBytes = 1 << 20;

/// Adds a question and a typedef for each member of the last question's type, depth first.
void askAboutMembers(std::vector<TypeQuestion> &questions, std::string &typedefs)
{
    const TypeQuestion parent = questions.back();
    for (const SourceType &member : parent.source->members) {
        questions.push_back({&member,
                             fmt::format("(({} *)0)->{}", parent.elementType, member.memberName),
                             fmt::format("kwb_type{}", questions.size()), parent.elementType});
        std::string element = questions.back().object;
        for (int i = 0; i < member.arrayDimensions; ++i)
            element += "[0]";
        typedefs +=
            fmt::format("typedef KWB_TYPEOF({}) {};\n", element, questions.back().elementType);
        askAboutMembers(questions, typedefs);
    }
}

/// An array of numbers or unpadded vectors is one field. Any other array has fields for each
/// element, named like "corners[1].x".
void addFields(std::vector<Field> &fields, const std::string &name, const TypeAnswer &member)
{
    const DataType &element = member.element;
    const std::int64_t count = member.size / element.size;
    if (!element.isStruct() && element.isDense() && !isPointer(element)) {
        const Field &lanes = element.fields[0];
        fields.push_back({name, lanes.scalar, member.offset, count * lanes.count});
        return;
    }
    for (std::int64_t i = 0; i < count && fields.size() <= maxFields; ++i) {
        for (Field field : element.fields) {
            field.name = fmt::format("{}{}{}{}", name, count > 1 ? fmt::format("[{}]", i) : "",
                                     field.name.empty() ? "" : ".", field.name);
            field.offset += member.offset + i * element.size;
            fields.push_back(std::move(field));
        }
    }
}

/// Takes the answers about `source` and its members from `next`, and joins them into one. The
/// result has no fields unless the measured members follow each other from offset 0.
TypeAnswer joinAnswers(const SourceType &source, const TypeAnswer *&next)
{
    TypeAnswer answer = *next++;
    // Only the source names what an OpenCL pointer leads to. The compiler measures that type later.
    if (answer.element.fields.empty() && answer.element.size == pointerBytes)
        answer.element = pointerTypeNamed(source.pointerName).value_or(answer.element);
    if (source.isTexture.has_value() && answer.element.size == pointerBytes)
        answer.element = pointerTo(std::string(imagePointee), *source.isTexture);
    std::vector<Field> &fields = answer.element.fields;
    bool hasUsableLayout = answer.element.size <= maxStructBytes;
    std::int64_t end = 0;
    for (const SourceType &each : source.members) {
        const TypeAnswer member = joinAnswers(each, next);
        // A gap before the first member holds something that the source reader missed, such as a
        // base class. Members that overlap belong to a union.
        hasUsableLayout = hasUsableLayout && !member.element.fields.empty() && member.size > 0 &&
                          (end == 0 ? member.offset == 0 && fields.empty() : member.offset >= end);
        end = member.offset + member.size;
        if (hasUsableLayout)
            addFields(fields, each.memberName, member);
    }
    if (!hasUsableLayout || fields.size() > maxFields)
        fields.clear();
    return answer;
}

/// Asks the compiler for the size and the fields of a type. `given` holds the type's name and its
/// size, which is 0 if it is still unknown.
DataType measureType(const DataType &given, const SourceType &source, const TypeProbe &probe)
{
    if (given.size > 0 && source.members.empty())
        return given;
    std::vector<TypeQuestion> questions{{&source, "*(kwb_type0 *)0", "kwb_type0"}};
    std::string typedefs = fmt::format("typedef {} kwb_type0;\n", given.name);
    askAboutMembers(questions, typedefs);
    const std::vector<TypeAnswer> answers = probe(typedefs, questions);
    const TypeAnswer *next = answers.data();
    const DataType type = joinAnswers(source, next).element;
    if (given.size > 0 && given.size != type.size)
        return given;
    return type.isStruct() ? DataType{given.name, type.size, type.fields} : type;
}

/// Measures a type as far as the compiler confirms it. Throws if even its size is unknown.
DataType measureAsFarAsPossible(const DataType &given, const SourceType &source,
                                const TypeProbe &probe)
{
    try {
        return measureType(given, source, probe);
    } catch (const std::exception &) {
        // The members were misread, or cannot be measured (bit fields). Measure only the size.
        return measureType(given, {}, probe);
    }
}

SourceType readTypeNamed(const std::string &name, const Outline &outline)
{
    return readType(preprocess({"", name}, outline.api()), outline);
}

/// Measures the types that pointers lead to, and lists them in a signature.
class PointeeResolver
{
public:
    PointeeResolver(Signature &signature, const Outline &outline, const TypeProbe &probe)
        : m_signature(signature), m_outline(outline), m_probe(probe)
    {}

    /// Gives each pointee in the type the name under which it is listed.
    void resolve(DataType &type)
    {
        for (Field &field : type.fields) {
            if (!field.pointee.empty() && field.pointee != imagePointee)
                field.pointee = listedName(field.pointee);
        }
        if (isPointer(type))
            type = pointerTo(type.fields[0].pointee, type.fields[0].pointsToConst);
    }

private:
    std::string listedName(const std::string &written)
    {
        if (const auto known = m_names.find(written); known != m_names.end())
            return known->second;
        DataType type = measure(written);
        m_names[written] = type.name; // A linked struct finds this entry, which ends the recursion.
        resolve(type);
        if (!findNamed(m_signature.pointees, type.name))
            m_signature.pointees.push_back(type);
        return m_names[written] = type.name;
    }

    DataType measure(const std::string &name) const
    {
        constexpr std::size_t maxProbes = 32;
        if (const auto pointer = pointerTypeNamed(name))
            return *pointer;
        if (const auto builtIn = DataType::builtIn(name, m_outline.api()))
            return *builtIn;
        try {
            if (name != "void" && m_names.size() < maxProbes)
                return measureAsFarAsPossible({name}, readTypeNamed(name, m_outline), m_probe);
        } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): it is only declared
        }
        return DataType::fromScalar(Scalar::UChar);
    }

    Signature &m_signature;
    const Outline &m_outline;
    const TypeProbe &m_probe;
    std::map<std::string, std::string> m_names; ///< listed names, by the names as written
};

} // namespace

void resolveTypes(Signature &signature, const Outline &outline, const TypeProbe &probe)
{
    PointeeResolver pointees(signature, outline, probe);
    for (Parameter &parameter : signature.parameters) {
        DataType &type = parameter.type;
        if (parameter.kind >= ParameterKind::Unsupported)
            continue;
        if (type.fields.empty())
            type = measureAsFarAsPossible(type, readTypeNamed(type.name, outline), probe);
        pointees.resolve(type);
    }
}

} // namespace kwb
