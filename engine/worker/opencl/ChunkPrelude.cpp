#include "worker/opencl/ChunkPrelude.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

// A global offset shifts get_global_id alone, so everything else derives from that. The real
// get_global_offset is never called: PoCL 3.1 miscompiles it for large offsets in small launches.
constexpr std::string_view fromWorkItemOffset = R"(
size_t kwb_group_id(uint d) { return get_global_id(d) / get_local_size(d); }
)";

constexpr std::string_view fromGroupOffset = R"(
size_t kwb_group_id(uint d) {
    return get_group_id(d)
           + (uint)(get_global_id(d) - get_group_id(d) * get_local_size(d) - get_local_id(d));
}
size_t kwb_global_id(uint d) { return kwb_group_id(d) * get_local_size(d) + get_local_id(d); }
#undef get_global_id
#define get_global_id kwb_global_id
)";

constexpr std::string_view positions = R"(
size_t kwb_global_offset(uint d) { return 0; }
#undef get_group_id
#undef get_global_offset
#define get_group_id kwb_group_id
#define get_global_offset kwb_global_offset
)";

constexpr std::string_view sizes = R"(
size_t kwb_global_size(uint d) {{ return d == 0 ? {}UL : d == 1 ? {}UL : d == 2 ? {}UL : 1; }}
size_t kwb_num_groups(uint d) {{ return d == 0 ? {}UL : d == 1 ? {}UL : d == 2 ? {}UL : 1; }}
size_t kwb_global_linear_id(void) {{
    return (get_global_id(2) * kwb_global_size(1) + get_global_id(1)) * kwb_global_size(0)
           + get_global_id(0);
}}
#undef get_global_size
#undef get_num_groups
#undef get_global_linear_id
#define get_global_size kwb_global_size
#define get_num_groups kwb_num_groups
#define get_global_linear_id kwb_global_linear_id
)";

bool mayAskForSize(std::string_view text)
{
    const auto has = [&](std::string_view word) { return text.find(word) != text.npos; };
    // Token pasting can spell a name that the text does not hold.
    return has("global_size") || has("num_groups") || has("global_linear_id") ||
           (has("##") && has("get_"));
}

} // namespace

OffsetUnit offsetUnit(const LaunchPlan &launch, const Device &device)
{
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    const bool inGroups = device.type != DeviceType::Cpu &&
                          std::ranges::max(launch.global()) > most &&
                          std::ranges::max(launch.groups) <= most;
    return inGroups ? OffsetUnit::Groups : OffsetUnit::WorkItems;
}

std::string chunkPrelude(const Program &program, const LaunchPlan &launch, OffsetUnit unit)
{
    std::string everything = program.text;
    for (const Define &define : program.defines)
        everything += ' ' + define.value;
    for (const std::string &option : program.options)
        everything += ' ' + option;

    std::string prelude(unit == OffsetUnit::Groups ? fromGroupOffset : fromWorkItemOffset);
    prelude += positions;
    if (mayAskForSize(everything)) {
        const Extent global = launch.global();
        const Extent &groups = launch.groups;
        prelude +=
            fmt::format(sizes, global[0], global[1], global[2], groups[0], groups[1], groups[2]);
    }
    return prelude;
}

} // namespace kwb
