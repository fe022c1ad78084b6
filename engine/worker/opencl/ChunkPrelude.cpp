#include "worker/opencl/ChunkPrelude.h"

#include "common/model/CodeText.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <utility>

namespace kwb {
namespace {

// Each chunk (a part of a launch) is enqueued with a global offset. That offset shifts only
// get_global_id, so the group id is derived from the global id. The real get_global_offset is
// avoided, since PoCL 3.1 miscompiles it for large offsets in small launches. The exception is
// Intel's CPU runtime, which alone has the extension tested below. There the group id is derived
// from get_global_offset, which that runtime knows to be the same in a whole group. Otherwise it
// would divide once for each work-item. KWB_FIRST_ID is the offset of the whole launch, which is
// part of each chunk's offset. KWB_SIDE is the size of a group that is not partial.
constexpr std::string_view idsFromWorkItemOffset = R"(
#ifdef cl_intel_vec_len_hint
size_t kwb_group_id(uint d) {
    return get_group_id(d) + (get_global_offset(d) - KWB_FIRST_ID(d)) / KWB_SIDE(d);
}
#else
size_t kwb_group_id(uint d) { return (get_global_id(d) - KWB_FIRST_ID(d)) / KWB_SIDE(d); }
#endif
)";

// When the offset counts groups, it is recovered from the global id and added to the group id.
constexpr std::string_view idsFromGroupOffset = R"(
size_t kwb_group_id(uint d) {
    return get_group_id(d)
           + (uint)(get_global_id(d) - KWB_FIRST_ID(d) - get_group_id(d) * KWB_SIDE(d) - get_local_id(d));
}
size_t kwb_global_id(uint d) { return KWB_FIRST_ID(d) + kwb_group_id(d) * KWB_SIDE(d) + get_local_id(d); }
#undef get_global_id
#define get_global_id kwb_global_id
)";

constexpr std::string_view positionMacros = R"(
size_t kwb_global_offset(uint d) { return KWB_FIRST_ID(d); }
#undef get_group_id
#undef get_global_offset
#define get_group_id kwb_group_id
#define get_global_offset kwb_global_offset
)";

constexpr std::string_view sizeFunctions = R"(
size_t kwb_global_size(uint d) {{ return d == 0 ? {}U : d == 1 ? {}U : d == 2 ? {}U : 1; }}
size_t kwb_num_groups(uint d) {{ return d == 0 ? {}U : d == 1 ? {}U : d == 2 ? {}U : 1; }}
size_t kwb_global_linear_id(void) {{
    return ((get_global_id(2) - KWB_FIRST_ID(2)) * kwb_global_size(1)
            + get_global_id(1) - KWB_FIRST_ID(1)) * kwb_global_size(0)
           + get_global_id(0) - KWB_FIRST_ID(0);
}}
#undef get_global_size
#undef get_num_groups
#undef get_global_linear_id
#define get_global_size kwb_global_size
#define get_num_groups kwb_num_groups
#define get_global_linear_id kwb_global_linear_id
)";

// Each expansion of a size function advances __COUNTER__, whichever header or macro it comes from.
// After the program, __COUNTER__ > 0 thus shows that the program asks for the size of the launch.
// The functions return no constant, since the compiler might then meet a division by zero that the
// user's program does not have, and trap if the host has unmasked that trap.
constexpr std::string_view countedSizeFunctions = R"(
size_t kwb_global_size(uint d) { return get_global_size(d); }
size_t kwb_num_groups(uint d) { return get_num_groups(d); }
size_t kwb_global_linear_id(void) { return get_global_id(0); }
#define KWB_SECOND(first, second) second
#define KWB_COUNTED(count, name) KWB_SECOND(count, name)
#undef get_global_size
#undef get_num_groups
#undef get_global_linear_id
#define get_global_size KWB_COUNTED(__COUNTER__, kwb_global_size)
#define get_num_groups KWB_COUNTED(__COUNTER__, kwb_num_groups)
#define get_global_linear_id KWB_COUNTED(__COUNTER__, kwb_global_linear_id)
)";

/// An expression for the value along dimension `d`, or `beyond` past the third dimension.
std::string valueByDimension(const Extent &values, int beyond)
{
    return fmt::format("(size_t)(d == 0 ? {}U : d == 1 ? {}U : d == 2 ? {}U : {})", values[0],
                       values[1], values[2], beyond);
}

std::string positionPrelude(const LaunchPlan &launch, OffsetUnit unit)
{
    return fmt::format("#define KWB_FIRST_ID(d) {}\n#define KWB_SIDE(d) {}",
                       launch.hasOffset() ? valueByDimension(launch.offset, 0) : "0",
                       launch.partialGroups ? valueByDimension(launch.local, 1)
                                            : "get_local_size(d)")
        .append(unit == OffsetUnit::Groups ? idsFromGroupOffset : idsFromWorkItemOffset)
        .append(positionMacros);
}

} // namespace

OffsetUnit offsetUnit(const LaunchPlan &launch, const Device &device)
{
    const bool inGroups = device.type != DeviceType::Cpu &&
                          std::ranges::max(launch.globalEnd()) > INT32_MAX &&
                          std::ranges::max(launch.groups) <= INT32_MAX;
    return inGroups ? OffsetUnit::Groups : OffsetUnit::WorkItems;
}

std::string chunkPrelude(const LaunchPlan &launch, OffsetUnit unit)
{
    const Extent global = launch.global();
    const Extent &groups = launch.groups;
    return positionPrelude(launch, unit) + fmt::format(sizeFunctions, global[0], global[1],
                                                       global[2], groups[0], groups[1], groups[2]);
}

std::string preludeForExpanded(std::string_view text, const LaunchPlan &launch, OffsetUnit unit)
{
    for (const char *name : {"get_global_size", "get_num_groups", "get_global_linear_id"}) {
        if (findToken(text, name) != text.npos)
            return chunkPrelude(launch, unit);
    }
    return positionPrelude(launch, unit);
}

Wrapping probeWrapping(const LaunchPlan &launch, OffsetUnit unit)
{
    // The marker kernels have a parameter, since NVIDIA's driver cannot build a kernel without
    // parameters under -cl-kernel-arg-info. The first line break ends the program's last line, even
    // if that line ends in a backslash.
    std::string after = fmt::format("\n#if !defined(__COUNTER__) || __COUNTER__ > 0\n"
                                    "__kernel void {}(int unused) {{}}\n#endif\n",
                                    sizeMarker);
    // The redefinition marker is added unless each get_NAME still expands to kwb_NAME. To test that
    // in an #if, each kwb_NAME is defined as 1.
    std::string isRedefined = unit == OffsetUnit::Groups ? "get_global_id != 1" : "0";
    after += "#define kwb_global_id 1\n";
    for (const char *name :
         {"group_id", "global_offset", "global_size", "num_groups", "global_linear_id"}) {
        after += fmt::format("#define kwb_{} 1\n", name);
        isRedefined += fmt::format(" || get_{} != 1", name);
    }
    after += fmt::format("#if {}\n__kernel void {}(int unused) {{}}\n#endif\n", isRedefined,
                         redefinitionMarker);
    return {positionPrelude(launch, unit).append(countedSizeFunctions), after};
}

Program withPreprocessorOptionsAsText(Program program)
{
    std::vector<std::string> words;
    for (const std::string &option : std::exchange(program.options, {})) {
        std::istringstream stream(option);
        words.insert(words.end(), std::istream_iterator<std::string>(stream), {});
    }
    std::string includes;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string &word = words[i];
        const std::string next = i + 1 < words.size() ? words[i + 1] : "";
        const bool takesNext = word == "-include" || word == "--include" || word == "-D";
        if ((word == "-D" && next.starts_with("get_")) || word.starts_with("-Dget_")) {
            const std::string define = takesNext ? words[++i] : word.substr(2);
            const std::size_t equals = define.find('=');
            program.defines.push_back({define.substr(0, equals),
                                       equals == define.npos ? "1" : define.substr(equals + 1)});
        } else if (word.starts_with("-include") || word.starts_with("--include")) {
            std::string file = takesNext && !next.empty()
                                   ? words[++i]
                                   : word.substr(word.find_first_not_of('-') + 7);
            file.erase(0, file.starts_with('=') ? 1 : 0);
            std::erase(file, '"');
            // -include looks in the working folder first, but an #include directive may not.
            if (std::error_code ignored; std::filesystem::exists(file, ignored))
                file = std::filesystem::absolute(file, ignored).string();
            includes += fmt::format("#include \"{}\"\n", file);
        } else {
            program.options.push_back(word);
        }
    }
    if (!includes.empty())
        program.text = lineDirective(1, "(options)") + includes +
                       lineDirective(1, program.fileName) + program.text;
    return program;
}

} // namespace kwb
