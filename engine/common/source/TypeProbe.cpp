#include "common/source/TypeProbe.h"

#include <fmt/core.h>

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

/// An array of scalars or unpadded vectors is one field. Any other array has fields for each
/// element, named like "corners[1].x".
void addFields(std::vector<Field> &fields, const std::string &name, const TypeAnswer &member)
{
    const DataType &element = member.element;
    const std::int64_t count = member.size / element.size;
    if (!element.isStruct() && element.isDense()) {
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

} // namespace

void resolveTypes(Signature &signature, const Outline &outline, const TypeProbe &probe)
{
    for (Parameter &parameter : signature.parameters) {
        DataType &type = parameter.type;
        if (!type.fields.empty() || parameter.kind >= ParameterKind::Unsupported)
            continue;
        const SourceType source = readType(preprocess({"", type.name}, outline.api()), outline);
        try {
            if (source.holdsPointers)
                parameter = {
                    parameter.name, ParameterKind::Unsupported, {"a struct that holds pointers"}};
            else
                type = measureType(type, source, probe);
        } catch (const std::exception &) {
            // The members were misread, or cannot be measured (bit fields). Measure only the size.
            type = measureType(type, {}, probe);
        }
    }
}

} // namespace kwb
