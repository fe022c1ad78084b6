#include "control/shrink/ShrinkReport.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/JsonValues.h"
#include "control/results/OutputFile.h"
#include "control/results/Summary.h"
#include "control/session/Session.h"
#include "control/session/UserRequest.h"
#include "control/watch/CaptureFolder.h"

namespace kwb {
namespace {

/// One of the measures of a CaseSize.
struct SizeMeasure {
    const char *key;
    const char *title;
    std::int64_t CaseSize::*member;
};

constexpr std::array<SizeMeasure, 6> sizeMeasures = {
    {{"lines", "lines", &CaseSize::lines},
     {"launches", "launches", &CaseSize::launches},
     {"steps", "steps", &CaseSize::steps},
     {"arguments", "arguments", &CaseSize::arguments},
     {"work_items", "work-items", &CaseSize::workItems},
     {"bytes", "bytes of buffers", &CaseSize::bytes}}};

/// The data files of the smallest case, cut to the bytes that it uses.
std::map<std::string, Blob> dataFilesIn(const ShrinkResult &result)
{
    std::map<std::string, Blob> files;
    const Scenario &scenario = result.smallest.scenario;
    for (const Device &device : result.devices) {
        const Plan plan = result.smallest.planFor(device);
        const ScenarioBody body = scenario.bodyFor(*scenario.sourceFor(device));
        for (const BufferPlan &buffer : plan.buffers) {
            const std::optional<std::string> file = findNamed(body.buffers, buffer.name)->file();
            const Blob &data = buffer.fill.data;
            if (file && buffer.bytes() >= files[*file].bytes)
                files[*file] = partOf(data, 0, std::min(data.bytes, buffer.bytes()));
        }
        for (std::size_t i = 0; i < plan.checks.size(); ++i) {
            if (plan.checks[i].reference == Reference::File)
                files[scenario.checks[i].file.text] = plan.checks[i].expected;
        }
    }
    return files;
}

/// The buffers whose contents, or whose expected contents, are spelt out and not generated.
std::vector<std::string> buffersWithData(const ShrinkResult &result)
{
    const Plan plan = result.smallest.planFor(result.devices[0]);
    std::vector<std::string> names;
    for (const BufferPlan &buffer : plan.buffers) {
        const bool isExpected = std::ranges::any_of(plan.checks, [&](const CheckPlan &check) {
            return check.reference == Reference::File && check.actual == buffer.name &&
                   result.devices.size() == 1;
        });
        if (isExpected || (hasSpeltOutContents(buffer) && result.hadData))
            names.push_back(buffer.name);
    }
    return names;
}

std::string dataText(const ShrinkResult &result)
{
    const std::vector<std::string> names = buffersWithData(result);
    const char *code =
        result.smallest.source().form == ProgramForm::Source
            ? "The code that is left, its names, and the numbers in arguments and fills"
            : "The whole binary, and the numbers in arguments and fills,";
    return fmt::format(
        "{} {} are not disguised.",
        names.empty()
            ? "None of your data is left: all contents of buffers come from generated values."
            : fmt::format("Some of your data is left, or values computed from it, in {} '{}'.",
                          names.size() == 1 ? "the buffer" : "the buffers", joined(names, "', '")),
        code);
}

std::string findingText(const Finding &finding)
{
    return fmt::format("{}{}{}: {}", finding.kind, finding.line ? " at " : "", locationOf(finding),
                       finding.message);
}

std::string sizesText(const ShrinkResult &result)
{
    std::vector<std::string> parts;
    for (const auto &[key, title, member] : sizeMeasures) {
        if (result.before.*member != result.after.*member)
            parts.push_back(fmt::format("{} from {} to {}", title,
                                        digitGrouped(result.before.*member),
                                        digitGrouped(result.after.*member)));
    }
    return fmt::format("After {}: {}.", countText(result.candidates, "candidate"),
                       parts.empty() ? "nothing could be cut" : joined(parts, ", "));
}

std::string certaintyText(const ShrinkResult &result)
{
    if (!result.confirmation)
        return "The finished case was not run again, so any line number inside the message is the "
               "original's.";
    const auto [hits, runs] = *result.confirmation;
    if (hits == 0)
        return fmt::format("The finished case did not show the finding in {}, although it did "
                           "during the search.",
                           countText(runs, "run"));
    if (hits == runs && result.originalTally.hits == result.originalTally.runs)
        return {};
    return fmt::format(
        "The finding comes only sometimes: in {} of {} of the original, and in {} of "
        "{} of this case.",
        result.originalTally.hits, countText(result.originalTally.runs, "run"), hits, runs);
}

std::string durationText(std::optional<Milliseconds> time)
{
    return time ? toText(time->count()) + "ms" : "off";
}

/// A command for the case in `folder`, with the settings under which it was shrunk.
UserRequest requestForCase(const ShrinkResult &result, const std::string &command,
                           const std::string &folder)
{
    const MeasureOptions usual;
    const MeasureOptions &options = result.options;
    const Device &device = result.devices.back();
    UserRequest request{command, {folder.starts_with('-') ? "./" + folder : folder}};
    request.set("device", fmt::format("{}:{}", nameOf(device.api), device.index));
    if (options.chunk != usual.chunk)
        request.set("chunk", durationText(options.chunk));
    if (options.watchdog != automaticWatchdog(result.devices))
        request.set("watchdog", durationText(options.watchdog));
    request.set("seed", std::to_string(options.seed));
    if (contains(result.smallest.scenario.checks, Reference::Command, &CheckSpec::reference))
        request.set("allow-command", "");
    return request;
}

UserRequest requestToShow(const ShrinkResult &result, const std::string &folder)
{
    return requestForCase(result, result.found.fault ? "diagnose" : "run", folder);
}

/// The README is for a stranger, so its commands do not name the user's remote machine.
std::string readmeText(const ShrinkResult &result)
{
    std::string text = fmt::format("# A small case of {}\n\n", result.found.finding().kind);
    for (const std::string &paragraph : shrinkSummary(result))
        text += paragraph + "\n\n";
    for (const Device &device : result.devices)
        text += fmt::format("- Device {}:{}: {}, with {}\n", nameOf(device.api), device.index,
                            device.name, device.driver);
    UserRequest reproduce = requestForCase(result, "reproduce", ".");
    reproduce.set("out", "program");
    return text +
           fmt::format("\nTo see the finding, run this in the folder, with Kernel Workbench {}:"
                       "\n\n    {}\n\nTo write a stand-alone program for the case:\n\n    {}\n",
                       KWB_VERSION, requestToShow(result, ".").commandLine(),
                       reproduce.commandLine());
}

} // namespace

void checkShrinkFolder(const std::filesystem::path &folder)
{
    CaptureFolder::checkDestination(folder);
}

void writeShrinkFolder(const ShrinkResult &result, const std::filesystem::path &folder,
                       const DataWatcher &watcher)
{
    checkShrinkFolder(folder);
    CaptureFolder draft(folder);
    Scenario scenario = result.smallest.scenario;
    scenario.title = "A small case of " + result.found.finding().kind;
    for (const SourceSpec &source : scenario.sources) {
        const std::filesystem::path file = draft.path() / source.file.text;
        if (source.form == ProgramForm::Source)
            OutputFile::save(file, source.text);
        else
            OutputFile::save(file, scenario.inputs.at(source.file.text)->blob(watcher), watcher);
    }
    for (const auto &[name, contents] : dataFilesIn(result))
        OutputFile::save(draft.path() / name, contents, watcher);
    OutputFile::save(draft.path() / "README.md", readmeText(result));
    draft.commit(scenario);
}

std::vector<std::string> shrinkSummary(const ShrinkResult &result)
{
    const ShrinkGoal &found = result.found;
    std::vector<std::string> paragraphs{findingText(found.finding())};
    if (found.symptom && found.fault)
        paragraphs.push_back("Its cause is kept too: " + findingText(*found.fault));
    if (const Finding &first = result.original.fault.value_or(result.original.finding());
        first.line)
        paragraphs.push_back(fmt::format("In the original, that is line {} of {}.", *first.line,
                                         std::filesystem::path(first.file).filename().string()));
    for (const Finding &other : found.known) {
        if (!found.fault || !isSameSite(other, *found.fault))
            paragraphs.push_back("The case also has this finding: " + findingText(other));
    }
    append(paragraphs, {sizesText(result), certaintyText(result), dataText(result)});
    if (contains(result.smallest.scenario.checks, Reference::Command, &CheckSpec::reference))
        paragraphs.emplace_back(
            "The check runs your reference command, which is not in the folder.");
    append(paragraphs, result.remarks);
    std::erase(paragraphs, "");
    return paragraphs;
}

std::string commandToShow(const ShrinkResult &result, const std::string &folder)
{
    UserRequest request = requestToShow(result, folder);
    selectInNewProcess(request, {result.devices.back()});
    return request.commandLine();
}

std::string shrinkJson(const ShrinkResult &result, const std::filesystem::path &folder)
{
    const auto sizeJson = [](const CaseSize &size) {
        QJsonObject object;
        for (const auto &[key, title, member] : sizeMeasures)
            object[key] = json(size.*member);
        return object;
    };
    const Tally tally = result.confirmation.value_or(Tally());
    return jsonText({{"format", jsonFormat},
                     {"path", json(folder.string())},
                     {"finding", json(result.found.finding())},
                     {"cause", result.found.symptom ? json(result.found.fault) : QJsonValue()},
                     {"original", json(result.original.finding())},
                     {"before", sizeJson(result.before)},
                     {"after", sizeJson(result.after)},
                     {"candidates", json(result.candidates)},
                     {"final_runs", tally.runs},
                     {"final_hits", tally.hits},
                     {"user_data", json(buffersWithData(result))},
                     {"remarks", json(result.remarks)}});
}

} // namespace kwb
