#include "control/shrink/ShrinkCase.h"
#include "control/scenario/PixelFit.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioWriter.h"

#include <fmt/core.h>

namespace kwb {
namespace {

void keepSourcesOf(const std::vector<Device> &devices, const Scenario &from, Scenario &to)
{
    std::vector<const SourceSpec *> used;
    for (const Device &device : devices) {
        if (!contains(used, from.sourceFor(device)))
            used.push_back(from.sourceFor(device));
    }
    std::ranges::sort(used);
    to.sources = mapped(used, [](const SourceSpec *source) { return *source; });
    if (used.size() == 1) {
        to.body = from.bodyFor(*used[0]);
        to.sources[0].overrides = {};
        to.sources[0].deviceType.reset();
    }
    for (SourceSpec &source : to.sources) {
        if (source.form == ProgramForm::Source)
            source.text = blankComments(source.text, Literals::Keep);
    }
}

/// Replaces a buffer's file by its converted bytes, which no longer tell the buffer's size.
void takeContents(ShrinkCase &owner, BufferSpec &buffer, const BufferPlan &plan)
{
    owner.setContents(buffer, plan.fill.data);
    if (buffer.image && buffer.image->size.empty())
        buffer.image->size = extentTexts(plan.image->size, dimensionsOf(plan.image->kind));
    if (!buffer.image && buffer.shape.empty() && buffer.count.text.empty())
        buffer.count = {std::to_string(plan.count)};
}

void takeChecks(ShrinkCase &owner, const Plan &plan)
{
    for (std::size_t i = 0; i < plan.checks.size(); ++i) {
        CheckSpec &check = owner.scenario.checks[i];
        const CheckPlan &resolved = plan.checks[i];
        if (check.reference == Reference::Command)
            check.command.folder = std::filesystem::absolute(resolved.command.folder).string();
        if (check.reference != Reference::File)
            continue;
        check.file = {owner.addFile(check.actual.text + ".expected", resolved.expected)};
        check.maxDifference = resolved.maxDifference;
        const BufferPlan &buffer = *findNamed(plan.buffers, resolved.actual);
        owner.cutsExpectedValues = resolved.expected.bytes == buffer.count * buffer.type.size;
    }
}

} // namespace

ShrinkCase ShrinkCase::of(const Scenario &scenario, const std::vector<Device> &devices,
                          std::int64_t n, bool keepsChecks)
{
    ShrinkCase made{scenario, n};
    Scenario &own = made.scenario;
    own.title = own.description = "";
    own.bytes = own.operations = {};
    own.isPeak = false;
    own.where.clear();
    own.includeFolders.clear();
    keepSourcesOf(devices, scenario, own);
    std::erase_if(own.checks, [&](const CheckSpec &check) {
        return !keepsChecks || check.reference == Reference::FirstConfiguration;
    });
    std::erase_if(own.results, [&](const ResultSpec &result) {
        return std::ranges::none_of(
            own.checks, [&](const CheckSpec &check) { return check.actual.text == result.name; });
    });
    for (LaunchSpec *launch : own.allLaunches())
        launch->guessedFrom.reset();

    const std::vector<Plan> plans =
        mapped(devices, [&](const Device &device) { return resolve(own, device, n); });
    own.arrays.clear();
    for (ScenarioBody *body : own.bodies()) {
        for (BufferSpec &buffer : body->buffers) {
            const auto user = std::ranges::find_if(plans, [&](const Plan &plan) {
                return findNamed(plan.buffers, buffer.name) != nullptr;
            });
            if (buffer.file())
                takeContents(made, buffer, *findNamed(user->buffers, buffer.name));
        }
    }
    takeChecks(made, plans[0]);
    return made;
}

bool ShrinkCase::hasEditableSource() const
{
    return scenario.sources.size() == 1 && source().form == ProgramForm::Source;
}

Plan ShrinkCase::planFor(const Device &device) const
{
    Plan plan = resolve(scenario, device, n);
    for (CheckPlan &check : plan.checks) {
        if (check.reference != Reference::File || !cutsExpectedValues)
            continue;
        const BufferPlan &buffer = *findNamed(plan.buffers, check.actual);
        check.expected = partOf(check.expected, 0,
                                std::min(check.expected.bytes, buffer.count * buffer.type.size));
    }
    return plan;
}

std::string ShrinkCase::identity() const
{
    std::string text = fmt::format("{}\n{}", n, toToml(scenario, std::nullopt));
    for (const SourceSpec &each : scenario.sources)
        text += each.text;
    for (const auto &[name, data] : scenario.arrays)
        text += data->file()->blob().name;
    return text;
}

std::string ShrinkCase::addFile(const std::string &stem, const Blob &contents)
{
    std::string name = stem + ".bin";
    scenario.arrays[name] = openRaw(contents.content);
    return name;
}

void ShrinkCase::setContents(BufferSpec &buffer, const Blob &contents)
{
    buffer.fill = {contents.bytes > 0 ? '@' + addFile(buffer.name, contents) : "zero"};
}

void setCount(BufferSpec &buffer, std::int64_t count)
{
    buffer.count = {std::to_string(count)};
    buffer.shape.clear();
}

void pinSizes(LaunchSpec &launch, const LaunchPlan &plan)
{
    launch.size = extentTexts(plan.requested, plan.dimensions);
    launch.sizeInGroups = false;
    launch.local = extentTexts(plan.local, plan.dimensions);
    launch.offset = extentTexts(plan.offset, plan.hasOffset() ? plan.dimensions : 0);
    launch.shared = {plan.sharedBytes > 0 ? std::to_string(plan.sharedBytes) : ""};
}

bool hasSpeltOutContents(const BufferPlan &buffer)
{
    return buffer.fill.kind == FillKind::Data || buffer.fill.kind == FillKind::List;
}

std::int64_t mostWorkItems(const Plan &plan)
{
    std::int64_t most = 0;
    for (const LaunchPlan &launch : plan.launches)
        most = std::max(most, volume(launch.global()));
    return most;
}

CaseSize CaseSize::of(const ShrinkCase &measured, const Plan &plan)
{
    CaseSize size{
        .launches = std::ssize(plan.launches), .steps = plan.steps.count, .bytes = plan.bytes()};
    const auto isCode = [](std::string_view line) {
        return !trimmed(line).empty() && !line.starts_with("#line ");
    };
    for (const SourceSpec &source : measured.scenario.sources) {
        if (source.form == ProgramForm::Source)
            size.lines += std::ranges::count_if(linesOf(source.text), isCode);
    }
    for (const LaunchPlan &launch : plan.launches) {
        size.arguments += std::ssize(launch.arguments);
        size.workItems += volume(launch.global());
    }
    return size;
}

} // namespace kwb
