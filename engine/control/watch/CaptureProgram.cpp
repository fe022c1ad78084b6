#include "control/watch/CaptureProgram.h"

#include "common/binary/Binary.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/symbols/KernelNames.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/Includes.h"

#include <QProcess>

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// The capture's folder for headers.
const fs::path headerFolder = "include";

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

/// Copies the headers that the texts include, and adds the folders in which the capture finds them.
/// The headers keep their places relative to each other, but not the path that leads to them.
void captureHeaders(const std::vector<SourceText> &texts, const std::vector<fs::path> &folders,
                    const CaptureFolder &capture, Scenario &scenario)
{
    std::vector<fs::path> headers;
    spliceIncludes(texts, capture.path(), folders, [&](const fs::path &header) {
        if (const fs::path path = fs::absolute(header).lexically_normal();
            !isInside(path, fs::absolute(capture.path()).lexically_normal()))
            headers.push_back(path);
        return readText(header);
    });
    if (headers.empty())
        return;
    std::vector<fs::path> used = folders;
    const auto holdsHeader = [&](const fs::path &folder) {
        return std::ranges::any_of(headers, [&](auto &each) { return isInside(each, folder); });
    };
    // A header outside all folders was named with "..", from any of them.
    if (std::ranges::all_of(headers, [&](const fs::path &header) {
            return std::ranges::any_of(folders, [&](auto &each) { return isInside(header, each); });
        }))
        std::erase_if(used, std::not_fn(holdsHeader));

    fs::path root = headers[0].parent_path();
    std::vector<fs::path> places = headers;
    append(places, used);
    for (const fs::path &each : places) {
        while (!isInside(each, root))
            root = root.parent_path();
    }
    for (const fs::path &header : headers)
        capture.copyIn(header, headerFolder / header.lexically_relative(root));
    for (const fs::path &folder : used) {
        const fs::path name =
            (headerFolder / folder.lexically_relative(root) / "").lexically_normal().parent_path();
        fs::create_directories(capture.path() / name);
        if (!contains(scenario.includeFolders, name.string()))
            scenario.includeFolders.push_back(name.string());
    }
}

/// Enters the build options in the scenario, and returns the include folders among them.
std::vector<fs::path> applyOptions(const ProgramRecord &program, Scenario &scenario)
{
    std::vector<fs::path> folders;
    const QStringList words = QProcess::splitCommand(QString::fromStdString(program.options));
    for (qsizetype i = 0; i < words.size(); ++i) {
        const std::string word = words[i].toStdString();
        if (!word.starts_with("-D") && !word.starts_with("-I")) {
            scenario.body.options.push_back(word);
            continue;
        }
        const std::string value = word.size() > 2 ? word.substr(2) : words.value(++i).toStdString();
        if (word[1] == 'I')
            folders.push_back((program.workingFolder / fs::path(value)).lexically_normal());
        else if (value.find_first_of("{[") != value.npos) // A scenario would evaluate or tune it.
            scenario.body.options.push_back("-D" + value);
        else
            setDefine(scenario, parseDefine(value));
    }
    folders.emplace_back(program.workingFolder);
    return folders;
}

void captureOpenClSource(const LaunchRecord &launch, const fs::path &files,
                         const CaptureFolder &capture, Scenario &scenario)
{
    const ProgramRecord &program = launch.program;
    std::vector<SourceText> texts;
    for (const std::string &file : program.files) {
        const std::string number = texts.empty() ? "" : '-' + std::to_string(texts.size() + 1);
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
    captureHeaders(texts, applyOptions(program, scenario), capture, scenario);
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
