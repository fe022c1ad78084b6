#include "control/watch/CaptureProgram.h"

#include "common/binary/Binary.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/VariableDeclarations.h"
#include "common/symbols/KernelNames.h"
#include "control/results/OutputFile.h"
#include "control/scenario/Corrections.h"
#include "control/watch/CaptureHeaders.h"

#include <QProcess>

namespace kwb {
namespace {

namespace fs = std::filesystem;

bool isInside(const fs::path &path, const fs::path &folder)
{
    const fs::path relative = path.lexically_relative(folder);
    return !relative.empty() && *relative.begin() != "..";
}

/// The kernel's own name, without namespaces and template arguments, as the stem of a file's name.
std::string fileStemFor(const std::string &kernel)
{
    std::string stem = kernel.substr(0, kernel.find('<'));
    stem.erase(0, stem.rfind(':') + 1);
    std::erase_if(stem, [](char c) { return !isWordCharacter(c); });
    return stem.empty() ? "kernel" : stem.substr(0, 64);
}

/// The paths in a program's build options, which a capture must not repeat.
struct OptionPaths {
    std::vector<fs::path> folders;
    std::vector<std::string> forcedHeaders; ///< named with -include
};

/// Enters the build options in the scenario, except for those with paths.
OptionPaths applyOptions(const ProgramRecord &program, Scenario &scenario)
{
    OptionPaths paths;
    const QStringList words = QProcess::splitCommand(QString::fromStdString(program.options));
    for (qsizetype i = 0; i < words.size(); ++i) {
        const std::string word = words[i].toStdString();
        const auto valueAfter = [&](std::size_t length) {
            return word.size() > length ? word.substr(length) : words.value(++i).toStdString();
        };
        if (word.starts_with("-I")) {
            paths.folders.push_back(program.workingFolder / fs::path(valueAfter(2)));
        } else if (word.starts_with("-include")) {
            paths.forcedHeaders.push_back(valueAfter(8));
        } else if (word == "-s") { // tells a debugger where the source is
            ++i;
        } else if (!word.starts_with("-D")) {
            scenario.body.options.push_back(word);
        } else if (const std::string value = valueAfter(2);
                   value.find_first_of("{[") != value.npos) {
            scenario.body.options.push_back("-D" + value); // A scenario would evaluate or tune it.
        } else {
            setDefine(scenario, parseDefine(value));
        }
    }
    paths.folders.emplace_back(program.workingFolder);
    return paths;
}

/// The scenario's defines and options, as a program without text.
Program definesOf(const Scenario &scenario)
{
    Program program{.options = scenario.body.options};
    for (const Binding &define : scenario.body.defines)
        program.defines.push_back({define.name, define.value.text});
    return program;
}

/// Cuts the folders off each define that holds the path of a file or folder, since the capture
/// must not show where the user keeps them.
void shortenPaths(std::vector<Binding> &defines)
{
    for (Binding &define : defines) {
        std::string &text = define.value.text;
        const std::size_t start = std::min(text.find_first_not_of("\"\\<"), text.size());
        const std::size_t length = text.find_last_not_of("\"\\>/") + 1 - start;
        const fs::path path = text.substr(start, length);
        if (std::error_code ignored; path.is_absolute() && fs::exists(path, ignored))
            text.replace(start, length, path.filename().string());
    }
}

/// The sources of an OpenCL program in the order of their building, named as a capture names them.
std::vector<SourceText> openClTexts(const LaunchRecord &launch, const OptionPaths &paths,
                                    const fs::path &files)
{
    std::vector<SourceText> texts;
    if (!paths.forcedHeaders.empty())
        texts.push_back({"forced-headers.cl"});
    for (const std::string &header : paths.forcedHeaders)
        texts[0].text += fmt::format("#include \"{}\"\n", header);
    for (int part = 0; const std::string &file : launch.program.files) {
        const std::string number = ++part == 1 ? "" : '-' + std::to_string(part);
        texts.push_back({fileStemFor(launch.kernel) + number + ".cl", readText(files / file)});
    }
    return texts;
}

void captureOpenClSource(const LaunchRecord &launch, const fs::path &files,
                         const CaptureFolder &capture, CapturedLaunch &captured)
{
    const ProgramRecord &program = launch.program;
    Scenario &scenario = captured.scenario;
    const OptionPaths paths = applyOptions(program, scenario);
    const std::vector<SourceText> texts = openClTexts(launch, paths, files);
    for (const auto &[name, text] : texts) {
        OutputFile::save(capture.path() / name, text);
        scenario.sources[0].leadingFiles.push_back(name);
    }
    scenario.sources[0].leadingFiles.pop_back();
    scenario.sources[0].file = {texts.back().name};
    for (const HeaderRecord &header : program.headers) {
        if (isInside((capture.path() / header.name).lexically_normal(),
                     capture.path().lexically_normal()))
            capture.copyIn(files / header.file, header.name);
    }
    const MacroIncludes includes(texts, capture.path(), paths.folders, definesOf(scenario),
                                 launch.api);
    captureHeaders(includes, capture, scenario);
    for (const std::string &operand : includes.unresolved())
        captured.remarks.push_back(
            fmt::format("The capture lacks the header of '#include {}', because that macro does "
                        "not lead to one file. It may build only on this machine.",
                        operand));
    if (includes.unresolved().empty())
        shortenPaths(scenario.body.defines);
}

/// Copies those of the files in a binary's line information that exist here.
void copySources(const std::vector<std::string> &paths, const CaptureFolder &capture)
{
    for (const fs::path path : paths) {
        if (std::error_code ignored; fs::is_regular_file(path, ignored))
            capture.copyIn(path, path.filename());
    }
}

void captureBinary(const LaunchRecord &launch, const fs::path &files, const CaptureFolder &capture,
                   Scenario &scenario)
{
    const fs::path file = files / launch.program.files.at(0);
    const FileView::Pointer view = FileView::open(file);
    SourceSpec &source = scenario.sources[0];
    source.form = launch.program.form == ProgramRecord::Form::SpirV ? ProgramForm::SpirV
                                                                    : ProgramForm::DeviceBinary;
    std::string extension = source.form == ProgramForm::SpirV ? "spv" : "binary";
    if (launch.api == Api::Cuda) {
        const std::optional<ProgramForm> form = formOfContents(*view);
        if (!form)
            throw InputError("its code is in a form that cannot be read");
        source.form = *form;
        extension = nameOf(*form);
        copySources(sourcePaths(*form, *view), capture);
    } else {
        applyOptions(launch.program, scenario);
        scenario.body.defines.clear();
    }
    source.file = {fileStemFor(launch.kernel) + '.' + extension};
    capture.takeIn(file, source.file.text);
}

/// A scenario with one launch of the kernel, and neither code nor arguments.
Scenario emptyScenarioFor(const LaunchRecord &launch, const CaptureFolder &capture)
{
    Scenario scenario;
    scenario.base = capture.path();
    scenario.range = {std::to_string(volume(launch.global))};
    scenario.sources.push_back({launch.api});
    scenario.body.launches.push_back({{launch.symbol}});
    return scenario;
}

} // namespace

CapturedLaunch captureProgram(const LaunchRecord &launch, const fs::path &files,
                              const CaptureFolder &capture)
{
    CapturedLaunch captured{emptyScenarioFor(launch, capture)};
    if (launch.program.form == ProgramRecord::Form::Source)
        captureOpenClSource(launch, files, capture, captured);
    else
        captureBinary(launch, files, capture, captured.scenario);
    return captured;
}

std::optional<Scenario> captureCudaSource(const LaunchRecord &launch, const fs::path &files,
                                          const CaptureFolder &capture)
{
    const FileView::Pointer binary = FileView::open(files / launch.program.files.at(0));
    const std::optional<ProgramForm> form = formOfContents(*binary);
    if (!form)
        return std::nullopt;
    const std::vector<std::string> paths = sourcePaths(*form, *binary);
    copySources(paths, capture);
    std::optional<fs::path> main;
    std::vector<fs::path> folders;
    for (const fs::path path : paths) {
        folders.push_back(fs::absolute(path).parent_path().lexically_normal());
        if (!main && path.extension() == ".cu" && fs::exists(capture.path() / path.filename()))
            main = path.filename();
    }
    if (!main)
        return std::nullopt;
    Scenario scenario = emptyScenarioFor(launch, capture);
    scenario.sources[0].file = {main->string()};
    scenario.body.launches[0].kernel = {readableKernelName(launch.symbol)};
    const SourceText text{main->string(), readText(capture.path() / *main)};
    captureHeaders({{text}, capture.path(), folders, {}, Api::Cuda}, capture, scenario);
    return scenario;
}

std::vector<std::string> programScopeVariables(const LaunchRecord &launch, const fs::path &files)
{
    Scenario scenario;
    const OptionPaths paths = applyOptions(launch.program, scenario);
    Program program = definesOf(scenario);
    if (!mayHaveOpenClVariables(program))
        return {};
    std::vector<SourceText> texts;
    texts.reserve(launch.program.headers.size());
    for (const HeaderRecord &header : launch.program.headers)
        texts.push_back({header.file, readText(files / header.file)});
    append(texts, openClTexts(launch, paths, files));
    program.text = MacroIncludes(texts, files, paths.folders, program, Api::OpenCl).spliced();
    const Outline outline(program, Api::OpenCl);
    return namesOf(openClVariables(outline));
}

} // namespace kwb
