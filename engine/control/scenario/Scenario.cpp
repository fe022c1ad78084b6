#include "control/scenario/Scenario.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/Includes.h"
#include "control/scenario/TextFile.h"

#include <algorithm>

namespace kwb {

const SourceSpec *Scenario::sourceFor(const Device &device) const
{
    const auto found = std::ranges::find_if(sources, [&](const SourceSpec &source) {
        return source.api == device.api && source.deviceType.value_or(device.type) == device.type;
    });
    return found != sources.end() ? &*found : nullptr;
}

Body Scenario::bodyFor(const SourceSpec &source) const
{
    Body merged = body;
    const Body &more = source.overrides;
    for (const Binding &binding : more.let)
        assign(merged.let, binding);
    for (const Binding &binding : more.defines)
        assign(merged.defines, binding);
    for (const BufferSpec &buffer : more.buffers)
        assign(merged.buffers, buffer);
    merged.options.insert(merged.options.end(), more.options.begin(), more.options.end());
    if (!more.launches.empty())
        merged.launches = more.launches;
    return merged;
}

std::vector<Api> Scenario::apis() const
{
    std::vector<Api> result;
    for (const Api api : {Api::OpenCl, Api::Cuda}) {
        if (std::ranges::count(sources, api, &SourceSpec::api) > 0)
            result.push_back(api);
    }
    return result;
}

void Scenario::loadSources()
{
    for (SourceSpec &source : sources) {
        const auto load = [&] {
            source.text = spliceIncludes(readText(base / source.file.text), source.file.text, base,
                                         {includeFolders.begin(), includeFolders.end()});
        };
        if (source.file.line > 0)
            inContext(fmt::format("{}:{}", path.string(), source.file.line), load);
        else
            load();
    }
}

std::optional<Api> apiOfFile(const std::filesystem::path &file)
{
    const std::string ending = lowered(file.extension().string());
    if (ending == ".cl" || ending == ".ocl")
        return Api::OpenCl;
    if (ending == ".cu" || ending == ".cuh")
        return Api::Cuda;
    return std::nullopt;
}

} // namespace kwb
