#include "worker/nvrtc/HostHeaders.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace kwb {
namespace {

using NameTable = std::map<std::string, std::string>;

const NameTable standardTypes = {{"int8_t", "signed char"},
                                 {"uint8_t", "unsigned char"},
                                 {"int16_t", "short"},
                                 {"uint16_t", "unsigned short"},
                                 {"int32_t", "int"},
                                 {"uint32_t", "unsigned"},
                                 {"int64_t", "long long"},
                                 {"uint64_t", "unsigned long long"},
                                 {"intptr_t", "long long"},
                                 {"uintptr_t", "unsigned long long"},
                                 {"uint", "unsigned"},
                                 {"ssize_t", "long long"},
                                 {"ushort", "unsigned short"},
                                 {"ulong", "unsigned long"},
                                 {"CUtexObject", "unsigned long long"}};

const NameTable limitMacros = {{"INT_MAX", "2147483647"},
                               {"INT_MIN", "(-2147483647 - 1)"},
                               {"UINT_MAX", "4294967295u"},
                               {"INT32_MAX", "2147483647"},
                               {"UINT32_MAX", "4294967295u"},
                               {"UINT64_MAX", "(~0ull)"},
                               {"INT8_MAX", "127"},
                               {"UINT8_MAX", "255"},
                               {"UCHAR_MAX", "255"},
                               {"INT16_MAX", "32767"},
                               {"INT16_MIN", "(-32768)"},
                               {"SHRT_MAX", "32767"},
                               {"SHRT_MIN", "(-32768)"},
                               {"UINT16_MAX", "65535"},
                               {"USHRT_MAX", "65535"},
                               {"INT32_MIN", "(-2147483647 - 1)"},
                               {"INT64_MAX", "0x7fffffffffffffffll"},
                               {"LONG_MAX", "((long)(~0ul >> 1))"},
                               {"ULONG_MAX", "(~0ul)"},
                               {"ULLONG_MAX", "(~0ull)"},
                               {"SIZE_MAX", "(~0ull)"},
                               {"RAND_MAX", "2147483647"},
                               {"LLONG_MAX", "0x7fffffffffffffffll"},
                               {"FLT_MAX", "0x1.fffffep127f"},
                               {"DBL_MAX", "0x1.fffffffffffffp1023"},
                               {"FLT_MIN", "0x1p-126f"},
                               {"DBL_MIN", "0x1p-1022"},
                               {"FLT_EPSILON", "0x1p-23f"},
                               {"DBL_EPSILON", "0x1p-52"},
                               {"CHAR_BIT", "8"},
                               {"NULL", "0"}};

const NameTable mathMacros = {
    {"INFINITY", "__int_as_float(0x7f800000)"}, {"NAN", "__int_as_float(0x7fffffff)"},
    {"M_PI", "3.14159265358979323846"},         {"M_PI_2", "1.57079632679489661923"},
    {"M_PI_4", "0.78539816339744830962"},       {"M_1_PI", "0.31830988618379067154"},
    {"M_2_PI", "0.63661977236758134308"},       {"M_2_SQRTPI", "1.12837916709551257390"},
    {"M_LOG2E", "1.44269504088896340736"},      {"M_LOG10E", "0.43429448190325182765"},
    {"M_LN10", "2.30258509299404568402"},       {"HUGE_VALF", "__int_as_float(0x7f800000)"},
    {"M_E", "2.71828182845904523536"},          {"M_LN2", "0.69314718055994530942"},
    {"M_SQRT2", "1.41421356237309504880"},      {"M_SQRT1_2", "0.70710678118654752440"}};

/// The header of libcu++ that has this name of the standard library, or an empty string.
std::string libraryHeaderOf(const std::string &name)
{
    static const NameTable headers = {{"numeric_limits", "limits"},
                                      {"swap", "utility"},
                                      {"move", "utility"},
                                      {"forward", "utility"},
                                      {"pair", "utility"},
                                      {"make_pair", "utility"},
                                      {"declval", "utility"},
                                      {"index_sequence", "utility"},
                                      {"make_index_sequence", "utility"},
                                      {"integer_sequence", "utility"},
                                      {"array", "array"},
                                      {"tuple", "tuple"},
                                      {"make_tuple", "tuple"},
                                      {"tie", "tuple"},
                                      {"get", "tuple"},
                                      {"complex", "complex"},
                                      {"nullptr_t", "cstddef"}};
    if (const auto found = headers.find(name); found != headers.end())
        return found->second;
    const bool isTrait = std::ranges::any_of(
        std::array{"is_", "enable_if", "conditional", "remove_c", "remove_reference",
                   "remove_pointer", "make_signed", "make_unsigned", "decay", "common_type",
                   "underlying_type", "integral_constant", "bool_constant", "true_type",
                   "false_type", "void_t"},
        [&](const char *prefix) { return name.starts_with(prefix); });
    return isTrait ? "type_traits" : "";
}

/// Whether NVRTC has this name of the standard library built in, in the global namespace.
bool isBuiltIntoNvrtc(const std::string &name)
{
    return isOneOf({name},
                   {"size_t", "ptrdiff_t", "printf", "memcpy", "memset", "min",       "max",
                    "abs",    "fabs",      "fabsf",  "sqrt",   "sqrtf",  "cbrt",      "hypot",
                    "exp",    "expf",      "exp2",   "expm1",  "log",    "logf",      "log2",
                    "log10",  "log1p",     "pow",    "powf",   "sin",    "cos",       "tan",
                    "asin",   "acos",      "atan",   "atan2",  "sinh",   "cosh",      "tanh",
                    "asinh",  "acosh",     "atanh",  "erf",    "erfc",   "tgamma",    "lgamma",
                    "floor",  "ceil",      "round",  "lround", "rint",   "nearbyint", "trunc",
                    "fmod",   "remainder", "modf",   "frexp",  "ldexp",  "copysign",  "nextafter",
                    "fmin",   "fmax",      "fma",    "isnan",  "isinf",  "isfinite",  "signbit"});
}

/// A definition of `name` in the namespace std, or an empty string.
std::string standardDefinition(const std::string &name)
{
    if (standardTypes.contains(name))
        return fmt::format("namespace std {{ typedef {} {}; }}\n", standardTypes.at(name), name);
    if (isBuiltIntoNvrtc(name))
        return fmt::format("namespace std {{ using ::{}; }}\n", name);
    const std::string header = libraryHeaderOf(name);
    return header.empty()
               ? ""
               : fmt::format("#include <cuda/std/{}>\nnamespace std {{ using cuda::std::{}; }}\n",
                             header, name);
}

/// The toolkit's header for a name that programs often get through a host header, as they get
/// __half through cublas_v2.h. Returns an empty string for any other name.
std::string toolkitHeaderOf(const std::string &name)
{
    static const NameTable headersByPrefix = {
        {"__half", "cuda_fp16.h"},
        {"__float2half", "cuda_fp16.h"},
        {"__nv_bfloat16", "cuda_bf16.h"},
        {"nv_bfloat16", "cuda_bf16.h"},
        {"curandState", "curand_kernel.h"},
        {"cuComplex", "cuComplex.h"},
        {"cuFloatComplex", "cuComplex.h"},
        {"cuDoubleComplex", "cuComplex.h"},
        {"cudaGridDependency", "cuda_device_runtime_api.h"},
        {"cudaTriggerProgrammatic", "cuda_device_runtime_api.h"}};
    for (const auto &[prefix, header] : headersByPrefix) {
        if (name.starts_with(prefix))
            return header;
    }
    return name == "half" || name == "half2" ? "cuda_fp16.h" : "";
}

/// A definition of `name` in the global namespace, or an empty string.
std::string globalDefinition(const std::string &name)
{
    if (standardTypes.contains(name))
        return fmt::format("typedef {} {};\n", standardTypes.at(name), name);
    if (name == "cufftComplex" || name == "cufftDoubleComplex")
        return fmt::format("typedef {} {};\n", name == "cufftComplex" ? "float2" : "double2", name);
    const std::string header = toolkitHeaderOf(name);
    return header.empty() ? "" : fmt::format("#include <{}>\n", header);
}

std::string macroDefinition(const std::string &name)
{
    const NameTable &macros = mathMacros.contains(name) ? mathMacros : limitMacros;
    return macros.contains(name)
               ? fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, macros.at(name))
               : "";
}

/// Includes that replace cub/cub.cuh, which holds host code. Each class that kernels use has a
/// header of its own, such as cub/block/block_reduce.cuh for BlockReduce.
std::string cubIncludes(const std::set<std::string> &used,
                        const std::vector<std::filesystem::path> &folders)
{
    std::string includes = "#include <cub/thread/thread_operators.cuh>\n";
    for (const std::string &name : used) {
        if (!name.starts_with("Block") && !name.starts_with("Warp"))
            continue;
        std::string file;
        for (const char c : name)
            file += (c >= 'A' && c <= 'Z' && !file.empty() ? "_" : "") + lowered({&c, 1});
        const std::string header =
            fmt::format("cub/{}/{}.cuh", file.substr(0, file.find('_')), file);
        if (std::ranges::any_of(folders, [&](const std::filesystem::path &folder) {
                return std::filesystem::exists(folder / header);
            }))
            includes += fmt::format("#include <{}>\n", header);
    }
    return includes;
}

} // namespace

bool isDeviceHeader(std::string_view name)
{
    return std::ranges::any_of(std::array{"cooperative_groups", "cub/block", "cub/warp",
                                          "cub/thread", "cub/util_", "cuda/", "nv/", "cuda_fp",
                                          "cuda_bf16", "cuda_pipeline", "cuda_awbarrier", "mma.h",
                                          "math_constants.h", "cuComplex.h", "curand_kernel.h"},
                               [&](const char *prefix) { return name.starts_with(prefix); });
}

std::string standInsFor(const UsedCode &code,
                        const std::vector<std::filesystem::path> &toolkitIncludes)
{
    std::string text = "namespace std {}\n";
    if (code.names.contains("cub") && !code.declared.contains("cub"))
        text += cubIncludes(code.names, toolkitIncludes);
    const bool opensStd = std::ranges::any_of(code.pieces, [](Tokens piece) {
        return piece.size() == 4 && piece[1] == "namespace" && piece[2] == "std";
    });
    // Without "std::", only names that are unlikely to be the program's own are taken as standard.
    const auto isStandard = [&](const std::string &name) {
        return code.standardNames.contains(name) ||
               (opensStd && !code.declared.contains(name) &&
                isOneOf({name}, {"numeric_limits", "is_same", "is_same_v", "enable_if",
                                 "conditional", "swap"}));
    };
    std::string macros;
    for (const std::string &name : code.names) {
        text += isStandard(name) ? standardDefinition(name) : "";
        text += code.globals.contains(name) ? "" : globalDefinition(name);
        macros += code.declared.contains(name) ? "" : macroDefinition(name);
    }
    return text + macros;
}

} // namespace kwb
