#include "control/results/RunSources.h"

#include "common/model/CodeText.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <algorithm>
#include <map>

namespace kwb {
namespace {

/// The lines of each file, by file name and line number.
using NumberedLines = std::map<std::string, std::map<std::int64_t, std::string>>;

/// Undoes spliceIncludes(). If a file was spliced in twice, its first copy counts.
void addLinesOf(const SourceSpec &source, NumberedLines &files)
{
    std::string file = source.file.text;
    std::int64_t number = 1;
    // The files whose #pragma once became an #ifndef, which an #endif closes.
    std::vector<std::string> onceFiles;
    const std::vector<std::string_view> lines = linesOf(source.text);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string_view line = lines[i];
        if (line.starts_with("#line ")) {
            const auto [named, first] = originalLocation(std::string(line) + "\n\n", 2);
            if (first == 1 && !named.empty() && named != file && i > 0 &&
                source.form == ProgramForm::Source && !files[file].contains(number) &&
                std::ranges::count(source.leadingFiles, named) == 0 && named != source.file.text)
                files[file][number] = "#include \"" + named + '"';
            file = named.empty() ? file : named;
            number = std::clamp<std::int64_t>(first, 1, maxTextBytes);
        } else if (line.starts_with("#define KWB_ONCE_")) {
            onceFiles.push_back(file);
            files[file].try_emplace(number++, "#pragma once");
        } else if (!line.starts_with("#ifndef KWB_ONCE_")) {
            files[file].try_emplace(number++, line);
        }
    }
    // The splicer's #endif follows the last line of a file with #pragma once.
    std::ranges::sort(onceFiles);
    onceFiles.erase(std::unique(onceFiles.begin(), onceFiles.end()), onceFiles.end());
    for (const std::string &name : onceFiles)
        files[name].erase(std::prev(files[name].end()));
    // A binary's own text is only its hash.
    if (source.form != ProgramForm::Source)
        files.erase(source.file.text);
}

} // namespace

std::vector<SourceText> sourceFilesOf(const Scenario &scenario)
{
    std::vector<SourceText> texts;
    for (const SourceSpec &source : scenario.sources) {
        NumberedLines files;
        addLinesOf(source, files);
        for (const auto &[name, lines] : files) {
            if (lines.empty() || findSourceFile(texts, name))
                continue;
            std::string text;
            for (std::int64_t next = 1; const auto &[number, line] : lines) {
                text.append(static_cast<std::size_t>(number - next), '\n').append(line) += '\n';
                next = number + 1;
            }
            texts.push_back({name, std::move(text)});
        }
    }
    return texts;
}

const SourceText *findSourceFile(const std::vector<SourceText> &files, const std::string &name)
{
    const auto normal = [](const std::string &path) {
        return std::filesystem::path(path).lexically_normal();
    };
    const auto found = std::ranges::find_if(
        files, [&](const SourceText &each) { return normal(each.name) == normal(name); });
    return found != files.end() ? &*found : nullptr;
}

std::vector<RunFile> filesOfRun(const Scenario &scenario, const TextReader &read)
{
    Scenario present = scenario;
    // A binary can be large, and editing its source would not change what runs.
    const auto isBinary = [](const SourceSpec &each) { return each.form != ProgramForm::Source; };
    try {
        if (std::ranges::none_of(present.sources, isBinary))
            present.loadSources(read);
    } catch (const InputError &) {
        present.sources.clear();
    }
    const std::vector<SourceText> now = sourceFilesOf(present);
    return mapped(sourceFilesOf(scenario), [&](const SourceText &used) {
        const SourceText *file = findSourceFile(now, used.name);
        return RunFile{used, (scenario.base / used.name).lexically_normal(),
                       !file                     ? RunFile::State::Lost
                       : file->text == used.text ? RunFile::State::Unchanged
                                                 : RunFile::State::Edited};
    });
}

} // namespace kwb
