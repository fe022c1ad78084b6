#include "control/session/Targets.h"

#include "common/binary/Binary.h"
#include "common/model/CodeText.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/BinarySource.h"

namespace kwb {
namespace {

template <class Enum>
std::optional<Enum> statedChoice(const UserRequest &request, const std::string &option)
{
    if (!request.has(option))
        return std::nullopt;
    const std::string text = lowered(trimmed(request.value(option)));
    if (const auto choice = fromName<Enum>(text))
        return choice;
    throw InputError("--{}: there is no '{}'{}", option, text, suggestion(text, allNames<Enum>()));
}

/// Anything that is neither a known binary nor text is taken for a device binary.
void classifyByContents(SourceSpec &source, const std::filesystem::path &file)
{
    const FileView::Pointer view = FileView::open(file);
    if (const auto form = formOfContents(*view)) {
        classifySource(source, std::nullopt, form);
        return;
    }
    try {
        const std::string code = blankComments(decodeText(view->read(0, maxTextBytes)));
        classifySource(source, findToken(code, "__global__") != code.npos ? Api::Cuda : Api::OpenCl,
                       std::nullopt);
    } catch (const InputError &) {
        classifySource(source, std::nullopt, ProgramForm::DeviceBinary);
    }
}

} // namespace

std::optional<Scenario> scenarioForKernelFiles(const UserRequest &request, bool forEditor)
{
    namespace fs = std::filesystem;
    const fs::path first = (fs::current_path() / request.operands.at(0)).lexically_normal();
    std::error_code ignored;
    const bool isScenario =
        lowered(first.extension().string()) == ".toml" || fs::is_directory(first, ignored);
    const auto api = statedChoice<Api>(request, "api");
    const auto form = statedChoice<ProgramForm>(request, "form");
    if (isScenario && (api || form))
        throw InputError(
            "an API and a form can be given only for kernel files; a scenario states its own");
    if (isScenario && request.operands.size() == 1)
        return std::nullopt;

    Scenario scenario{.base = forEditor ? first.parent_path() : fs::current_path()};
    const std::vector<std::string> files = mapped(request.operands, [&](const std::string &file) {
        return forEditor ? (fs::current_path() / file)
                               .lexically_normal()
                               .lexically_proximate(scenario.base)
                               .generic_string()
                         : file;
    });
    scenario.id = joined(files, " + ");
    scenario.body.launches = {{{request.value("kernel")}}};
    SourceSpec &source = scenario.sources.emplace_back(
        SourceSpec{.file = {files.back()}, .leadingFiles = {files.begin(), files.end() - 1}});
    if (classifySource(source, api, form))
        return scenario;
    if (files.size() == 1 && !form && !fs::is_regular_file(first, ignored))
        return std::nullopt;
    if (!forEditor)
        throw InputError("the name '{}' does not tell what the file holds. For source code, state "
                         "the API, and for a binary, its form.",
                         files.back())
            .withRemedies({tryOption("api", "opencl"), tryOption("api", "cuda"),
                           chooseOption("form", "FORM")});
    classifyByContents(source, scenario.base / files.back());
    return scenario;
}

constexpr const char *folderScenarioName = "scenario.toml";

std::string scenarioIn(const std::string &target)
{
    const std::filesystem::path file = std::filesystem::path(target) / folderScenarioName;
    std::error_code ignored;
    return exists(file, ignored) ? file.lexically_normal().string() : target;
}

std::string shortNameOf(const std::filesystem::path &scenarioFile)
{
    const std::filesystem::path name = scenarioFile.filename();
    return name == folderScenarioName
               ? (scenarioFile.parent_path().filename() / name).generic_string()
               : name.string();
}

void nameSourceIn(UserRequest &request, const Scenario &scenario)
{
    const SourceSpec &source = scenario.sources.at(0);
    request.operands = mapped(source.files(), [&](const std::string &file) {
        return (scenario.base / file).lexically_normal().string();
    });
    if (source.form != formOfFile(source.file.text))
        request.set("form", std::string(nameOf(source.form)));
    if (source.form == ProgramForm::Source && apiOfFiles(source.files()) != source.api)
        request.set("api", std::string(nameOf(source.api)));
}

} // namespace kwb
