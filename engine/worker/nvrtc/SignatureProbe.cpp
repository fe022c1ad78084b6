#include "worker/nvrtc/SignatureProbe.h"

#include "common/model/CodeText.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "common/platform/System.h"

#include <fmt/core.h>

#include <map>
#include <stdexcept>

namespace kwb {

const std::string_view probeSource = R"(
#line 1 "parameter probe"
enum kwb_flags { kwb_pointer = 1, kwb_const = 2, kwb_enum = 4 };
template <class... kwb_P> struct kwb_list {};
template <int kwb_Flags, int kwb_Size, class kwb_T> struct kwb_parameter {};
template <class kwb_T, int kwb_F> struct kwb_target {
    typedef kwb_parameter<kwb_F | (__is_enum(kwb_T) ? kwb_enum : 0), sizeof(kwb_T), kwb_T> kwb_type;
};
template <int kwb_F> struct kwb_target<void, kwb_F> : kwb_target<unsigned char, kwb_F> {};
template <class kwb_T, int kwb_F> struct kwb_target<const kwb_T, kwb_F> : kwb_target<kwb_T, kwb_F | kwb_const> {};
template <class kwb_T, int kwb_F> struct kwb_target<volatile kwb_T, kwb_F> : kwb_target<kwb_T, kwb_F> {};
template <class kwb_T, int kwb_F> struct kwb_target<const volatile kwb_T, kwb_F> : kwb_target<const kwb_T, kwb_F> {};
template <class kwb_T> struct kwb_describe : kwb_target<kwb_T, 0> {};
template <class kwb_T> struct kwb_describe<kwb_T *> : kwb_target<kwb_T, kwb_pointer> {};
template <class kwb_T, decltype(sizeof 0) kwb_N> struct kwb_describe<kwb_T (*)[kwb_N]> : kwb_describe<kwb_T *> {};
template <class kwb_F> struct kwb_signature;
template <class... kwb_A> struct kwb_signature<void (*)(kwb_A...)> {
    typedef kwb_list<typename kwb_describe<kwb_A>::kwb_type...> kwb_type;
};
template <class> __global__ void kwb_probe() {}
)";

namespace {

/// The values of kwb_flags above.
constexpr int pointerFlag = 1;
constexpr int constFlag = 2;
constexpr int enumFlag = 4;

/// The arguments between the first '<' in `text` and its closing '>'.
std::vector<std::string> templateArguments(std::string_view text)
{
    std::vector<std::string> arguments;
    std::size_t start = text.find('<') + 1;
    int depth = 0;
    for (std::size_t at = start; at < text.size() && depth >= 0; ++at) {
        depth += text[at] == '<' || text[at] == '(' ? 1 : 0;
        depth -= text[at] == '>' || text[at] == ')' ? 1 : 0;
        if (depth < 0 || (depth == 0 && text[at] == ',')) {
            if (const auto argument = trimmed(text.substr(start, at - start)); !argument.empty())
                arguments.emplace_back(argument);
            start = at + 1;
        }
    }
    return arguments;
}

/// The built-in type with this C++ name, or else a type with no fields.
DataType typeNamed(const std::string &name, std::int64_t size)
{
    if (const std::optional<DataType> pointer = pointerTypeNamed(name)) {
        const Field &field = pointer->fields[0];
        const auto inner = builtInCudaType(field.pointee);
        return inner ? pointerTo(inner->name, field.pointsToConst) : *pointer;
    }
    auto type = builtInCudaType(name);
    // On Windows, CUDA's long and its vectors have 32 bits, like the host compiler's.
    if (const std::size_t at = name.find("long"); type && type->size == 2 * size && at != name.npos)
        type = builtInCudaType(std::string(name).replace(at, 4, "int"));
    return type && type->size == size ? *type : DataType{name, size, {}};
}

/// Reads a demangled "kwb_parameter<flags, size, type>".
Parameter parameterFrom(std::string_view text)
{
    const std::vector<std::string> parts = templateArguments(text);
    const int flags = std::stoi(parts.at(0));
    const std::int64_t size = std::stoll(parts.at(1));
    std::string name = parts.at(2);
    // The demangler puts this in front of a type from an unnamed namespace. It is not valid C++,
    // and is removed so that the type's name can be used in source code.
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    while (name.find(anonymous) != name.npos)
        name.erase(name.find(anonymous), anonymous.size());

    if ((flags & enumFlag) != 0)
        name = size == 1 ? "uchar" : size == 2 ? "short" : size == 4 ? "int" : "long";
    return {"", (flags & pointerFlag) != 0 ? ParameterKind::Buffer : ParameterKind::Value,
            typeNamed(name, size), (flags & constFlag) != 0};
}

} // namespace

std::optional<DataType> builtInCudaType(const std::string &name)
{
    static const std::map<std::string, std::string> spellings = {{"bool", "uchar"},
                                                                 {"signed char", "char"},
                                                                 {"unsigned char", "uchar"},
                                                                 {"unsigned short", "ushort"},
                                                                 {"unsigned int", "uint"},
                                                                 {"unsigned long", "ulong"},
                                                                 {"long long", "long"},
                                                                 {"unsigned long long", "ulong"},
                                                                 {"__half", "half"},
                                                                 {"__half2", "half2"},
                                                                 {"longlong2", "long2"},
                                                                 {"longlong4", "long4"},
                                                                 {"ulonglong2", "ulong2"},
                                                                 {"ulonglong4", "ulong4"},
                                                                 {"double4_16a", "double4"},
                                                                 {"double4_32a", "double4"},
                                                                 {"__nv_bfloat16", "bfloat16"},
                                                                 {"__nv_bfloat162", "bfloat162"},
                                                                 {"dim3", "uint3"}};
    const auto spelling = spellings.find(name);
    return DataType::builtIn(spelling != spellings.end() ? spelling->second : name, Api::Cuda);
}

std::string probeExpression(std::string_view kernel)
{
    return fmt::format("kwb_probe<kwb_signature<decltype(&{})>::kwb_type>", kernel);
}

std::vector<Parameter> parametersFromProbe(const std::string &loweredName)
{
    const std::optional<std::string> name = demangled(loweredName);
    if (!name)
        throw std::runtime_error("cannot read the parameter types from " + loweredName);

    std::vector<Parameter> parameters;
    for (const std::string &each : templateArguments(templateArguments(*name).at(0)))
        parameters.push_back(parameterFrom(each));
    return parameters;
}

std::string memberProbeKernel(const std::string &typedefs,
                              const std::vector<TypeQuestion> &questions)
{
    std::vector<std::string> parameters;
    std::string countChecks;
    for (const auto &[source, object, elementType, parentType] : questions) {
        // __INTADDR__ is how NVRTC spells offsetof. A kernel's parameter cannot have an unnamed
        // type, so a struct is replaced by a kwb_number of the same size, and KWB_TYPEOF turns an
        // enum into an integer.
        parameters.push_back(fmt::format(
            "kwb_number<__INTADDR__(&{0})> *, kwb_number<sizeof({0})> *, {1} *", object,
            source->members.empty() ? elementType : "kwb_number<sizeof(" + elementType + ") - 1>"));
        // A structured binding compiles only if it has exactly one name for each member, so it
        // proves that no member of the struct was overlooked.
        std::string names;
        for (std::size_t i = 0; i < source->members.size(); ++i)
            names += fmt::format("{}kwb_{}", i > 0 ? ", " : "", i);
        if (!names.empty())
            countChecks += fmt::format("{{ auto &[{}] = *({} *)0; }}\n", names, elementType);
    }
    return fmt::format(R"(
template <unsigned long kwb_N> struct kwb_number {{ char kwb_bytes[kwb_N + 1]; }};
template <class kwb_T, bool = __is_enum(kwb_T)> struct kwb_value {{ typedef kwb_T kwb_type; }};
template <class kwb_T> struct kwb_value<kwb_T, true> : kwb_value<__underlying_type(kwb_T)> {{}};
template <class kwb_T> struct kwb_value<kwb_T &, false> : kwb_value<kwb_T> {{}};
#define KWB_TYPEOF(kwb_e) kwb_value<decltype(kwb_e)>::kwb_type
{} __global__ void {}({}) {{ {} }})",
                       typedefs, memberProbeName, joined(parameters, ", "), countChecks);
}

std::string withPublicMembers(std::string source)
{
    for (const std::string_view word : {"private", "protected", "class"}) {
        for (std::size_t at = 0; (at = findToken(source, word, at)) != source.npos; ++at) {
            // In "template <class T>", the word defines no class.
            if (word != "class" || source.find('{', at) == source.find_first_of("{;,>", at))
                source.replace(at, word.size(), word == "class" ? "struct" : "public");
        }
    }
    return source;
}

} // namespace kwb
