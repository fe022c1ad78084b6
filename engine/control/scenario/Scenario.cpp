#include "control/scenario/Scenario.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/scenario/BinarySource.h"
#include "control/scenario/Configurations.h"
#include "control/scenario/DataFormats.h"
#include "control/scenario/Includes.h"

#include <algorithm>
#include <set>

namespace kwb {

namespace {

/// Calls `read`, and prefixes any InputError with the scenario line that names the file.
void readAt(const Scenario &scenario, const UserText &entry, const std::function<void()> &read)
{
    if (entry.line == 0)
        return read();
    inContext(fmt::format("{}:{}", scenario.path.string(), entry.line), read);
}

} // namespace

std::vector<std::string> textsOf(const std::vector<UserText> &entries)
{
    return mapped(entries, &UserText::text);
}

std::optional<std::string> BufferSpec::file() const
{
    const std::string_view text = trimmed(fill.text);
    return text.starts_with('@') ? std::optional(std::string(text.substr(1))) : std::nullopt;
}

void BufferSpec::setImageFormat(const ImageFormat &format, bool guessed)
{
    image->format = format;
    image->formatIsGuessed = guessed;
    type.text = pixelType(format).name;
}

std::vector<std::string> SourceSpec::files() const
{
    std::vector<std::string> all = leadingFiles;
    all.push_back(file.text);
    return all;
}

const SourceSpec *Scenario::sourceFor(const Device &device) const
{
    const auto found = std::ranges::find_if(sources, [&](const SourceSpec &source) {
        return source.api == device.api && source.deviceType.value_or(device.type) == device.type;
    });
    return found != sources.end() ? &*found : nullptr;
}

ScenarioBody Scenario::bodyFor(const SourceSpec &source) const
{
    ScenarioBody merged = body;
    const ScenarioBody &overrides = source.overrides;
    for (const Binding &binding : overrides.let)
        addOrReplace(merged.let, binding);
    for (const Binding &binding : overrides.defines)
        addOrReplace(merged.defines, binding);
    for (const BufferSpec &buffer : overrides.buffers)
        addOrReplace(merged.buffers, buffer);
    append(merged.options, overrides.options);
    if (!overrides.launches.empty())
        merged.launches = overrides.launches;
    return merged;
}

std::vector<Api> Scenario::apis() const
{
    return filtered(std::vector{Api::OpenCl, Api::Cuda},
                    [this](Api api) { return contains(sources, api, &SourceSpec::api); });
}

bool Scenario::comparesConfigurations() const
{
    // These checks only compare the kernel with another run of itself.
    const auto isWeak = [](const CheckSpec &check) {
        return check.reference >= Reference::Unchunked;
    };
    return !axesOf(*this).empty() &&
           (std::ranges::all_of(checks, isWeak) ||
            contains(checks, Reference::FirstConfiguration, &CheckSpec::reference));
}

std::vector<ScenarioBody *> Scenario::bodies()
{
    std::vector<ScenarioBody *> all{&body};
    for (SourceSpec &source : sources)
        all.push_back(&source.overrides);
    return all;
}

std::vector<LaunchSpec *> Scenario::allLaunches()
{
    std::vector<LaunchSpec *> all;
    const auto add = [&](std::vector<LaunchSpec> &launches) {
        for (LaunchSpec &launch : launches)
            all.push_back(&launch);
    };
    for (ScenarioBody *each : bodies())
        add(each->launches);
    for (CheckSpec &check : checks)
        add(check.launches);
    return all;
}

std::vector<BufferSpec *> Scenario::buffersNamed(std::string_view name)
{
    std::vector<BufferSpec *> all;
    for (ScenarioBody *each : bodies()) {
        if (BufferSpec *buffer = findNamed(each->buffers, name))
            all.push_back(buffer);
    }
    return all;
}

std::vector<LaunchSpec> &Scenario::launchesFor(SourceSpec &source)
{
    return source.overrides.launches.empty() ? body.launches : source.overrides.launches;
}

void Scenario::loadSources(const TextReader &read)
{
    for (SourceSpec &source : sources) {
        readAt(*this, source.file, [&] {
            if (source.form != ProgramForm::Source)
                return loadBinarySource(*this, source, read);
            std::vector<SourceText> texts;
            for (const std::string &file : source.files())
                texts.push_back({file, readSourceText(base / file, read)});
            source.text =
                spliceIncludes(texts, base, {includeFolders.begin(), includeFolders.end()}, read);
        });
    }
}

void Scenario::loadArrays()
{
    std::set<std::string> used;
    const auto loadOne = [&](const std::string &file, const UserText &entry) {
        used.insert(file);
        if (arrays.contains(file))
            return;
        readAt(*this, entry, [&] {
            // A file that cannot be understood is not kept open, since the user may mend it.
            const FileView::Pointer view = openInput(file);
            auto input = inputs.extract(file);
            arrays[file] = inContext(file, [&] { return openDataFile(file, view); });
            inputs.insert(std::move(input));
        });
    };
    for (const ScenarioBody *each : bodies()) {
        for (const BufferSpec &buffer : each->buffers) {
            if (const auto file = buffer.file())
                loadOne(*file, buffer.fill);
        }
    }
    for (const SourceSpec &source : sources) {
        if (source.form != ProgramForm::Source)
            readAt(*this, source.file, [&] { openInput(source.file.text); });
    }
    for (const CheckSpec &check : checks) {
        if (check.reference == Reference::File)
            loadOne(check.file.text, check.file);
    }
    std::erase_if(inputs, [&](const auto &entry) {
        return arrays.contains(entry.first) && !used.contains(entry.first);
    });
    std::erase_if(arrays, [&](const auto &entry) { return !used.contains(entry.first); });
}

FileView::Pointer Scenario::openInput(const std::string &file)
{
    if (!inputs.contains(file))
        inputs.emplace(file, FileView::open(base / file));
    return inputs.at(file);
}

void Scenario::reopenChangedInputs()
{
    for (const auto &[file, view] : inputs) {
        if (!view->shows(base / file))
            replaceInput(file, FileView::open(base / file));
    }
    loadArrays();
}

void Scenario::replaceInput(const std::string &file, FileView::Pointer view)
{
    std::erase_if(arrays, [&](const auto &entry) { return entry.second->file() == inputs[file]; });
    inputs[file] = std::move(view);
}

std::optional<Api> apiOfFile(const std::filesystem::path &file)
{
    const std::string extension = lowered(file.extension().string());
    if (extension == ".cl" || extension == ".ocl" || extension == ".opencl" || extension == ".clc")
        return Api::OpenCl;
    if (extension == ".cu" || extension == ".cuh")
        return Api::Cuda;
    return std::nullopt;
}

std::optional<Api> apiOfFiles(const std::vector<std::string> &files)
{
    std::optional<Api> api;
    for (const std::string &file : files) {
        const std::optional<Api> fileApi = apiOfFile(file);
        if (fileApi && api && fileApi != api)
            throw InputError("{} is for {}, and cannot be one source with files for {}", file,
                             titleOf(*fileApi), titleOf(*api));
        api = fileApi ? fileApi : api;
    }
    return api;
}

} // namespace kwb
