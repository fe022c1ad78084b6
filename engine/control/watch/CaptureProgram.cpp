#include "control/watch/CaptureProgram.h"

#include "common/binary/Binary.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"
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

void captureOpenClSource(const LaunchRecord &launch, const fs::path &files,
                         const CaptureFolder &capture, Scenario &scenario)
{
    const ProgramRecord &program = launch.program;
    const OptionPaths paths = applyOptions(program, scenario);
    std::vector<SourceText> texts;
    if (!paths.forcedHeaders.empty()) {
        texts.push_back({"forced-headers.cl"});
        for (const std::string &header : paths.forcedHeaders)
            texts[0].text += fmt::format("#include \"{}\"\n", header);
        OutputFile::save(capture.path() / texts[0].name, texts[0].text);
        scenario.sources[0].leadingFiles.push_back(texts[0].name);
    }
    for (int part = 0; const std::string &file : program.files) {
        const std::string number = ++part == 1 ? "" : '-' + std::to_string(part);
        texts.push_back({fileStemFor(launch.kernel) + number + ".cl", readText(files / file)});
        capture.copyIn(files / file, texts.back().name);
        scenario.sources[0].leadingFiles.push_back(texts.back().name);
    }
    scenario.sources[0].leadingFiles.pop_back();
    scenario.sources[0].file = {texts.back().name};
    for (const HeaderRecord &header : program.headers) {
        if (isInside((capture.path() / header.name).lexically_normal(),
                     capture.path().lexically_normal()))
            capture.copyIn(files / header.file, header.name);
    }
    captureHeaders(texts, paths.folders, capture, scenario);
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
        for (const fs::path path : sourcePaths(*form, *view)) {
            if (std::error_code ignored; fs::is_regular_file(path, ignored))
                capture.copyIn(path, path.filename());
        }
    } else {
        applyOptions(launch.program, scenario);
        scenario.body.defines.clear();
    }
    source.file = {fileStemFor(launch.kernel) + '.' + extension};
    capture.copyIn(file, source.file.text);
}

} // namespace

Scenario captureProgram(const LaunchRecord &launch, const fs::path &files,
                        const CaptureFolder &capture)
{
    Scenario scenario;
    scenario.base = capture.path();
    scenario.range = {std::to_string(volume(launch.global))};
    scenario.sources.push_back({launch.api});
    scenario.body.launches.push_back({{launch.symbol}});
    if (launch.program.form == ProgramRecord::Form::Source)
        captureOpenClSource(launch, files, capture, scenario);
    else
        captureBinary(launch, files, capture, scenario);
    return scenario;
}

std::optional<Scenario> captureCudaSource(const Scenario &binary, const CaptureFolder &capture)
{
    const SourceSpec &code = binary.sources[0];
    if (code.api != Api::Cuda)
        return std::nullopt;
    std::optional<fs::path> main;
    std::vector<fs::path> folders;
    for (const fs::path path :
         sourcePaths(code.form, *FileView::open(capture.path() / code.file.text))) {
        folders.push_back(fs::absolute(path).parent_path().lexically_normal());
        if (!main && path.extension() == ".cu" && fs::exists(capture.path() / path.filename()))
            main = path.filename();
    }
    if (!main)
        return std::nullopt;
    Scenario scenario = binary;
    scenario.sources = {{.api = Api::Cuda, .file = {main->string()}}};
    UserText &kernel = scenario.body.launches[0].kernel;
    kernel = {readableKernelName(kernel.text)};
    captureHeaders({{main->string(), readText(capture.path() / *main)}}, folders, capture,
                   scenario);
    return scenario;
}

} // namespace kwb
