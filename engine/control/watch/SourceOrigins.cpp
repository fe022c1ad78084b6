#include "control/watch/SourceOrigins.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/OutputFile.h"

#include <QDirIterator>
#include <QFile>

#include <array>
#include <deque>
#include <set>

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// Where `part` stands in `whole`, if it does so once, and is too long to do so by chance.
std::optional<std::size_t> onlyPlaceOf(const std::string &part, const std::string &whole)
{
    constexpr std::size_t shortestPart = 32;
    const std::size_t place = whole.find(part);
    if (place == std::string::npos || (part.size() < shortestPart && part != whole) ||
        whole.find(part, place + 1) != std::string::npos)
        return std::nullopt;
    return place;
}

/// A copy always ends in a line break, which the program's own string may lack.
std::string withoutLastBreak(const std::string &text)
{
    return text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0));
}

/// Empty if the file cannot be read, or is too large for a source file.
std::string sourceTextOf(const fs::path &path)
{
    constexpr qint64 maxBytes = 2 << 20;
    QFile file(path);
    return file.size() <= maxBytes && file.open(QIODevice::ReadOnly) ? file.readAll().toStdString()
                                                                     : std::string();
}

bool mayHoldKernels(const QFileInfo &file)
{
    static constexpr std::array extensions = {"cl", "clh", "ocl", "cu", "cuh", "h",   "hpp", "inc",
                                              "c",  "cc",  "cpp", "py", "rs",  "pas", "cs",  "go"};
    return file.isFile() && contains(extensions, lowered(file.suffix().toStdString()));
}

std::vector<fs::path> sourceFilesIn(const std::vector<fs::path> &folders,
                                    const std::stop_token &stop)
{
    constexpr int maxDepth = 4;
    int entriesLeft = 20'000;
    std::deque<std::pair<QString, int>> pending;
    for (const fs::path &folder : folders)
        pending.emplace_back(QString::fromStdString(folder.string()), 0);
    std::set<QString> seen;
    std::vector<fs::path> files;
    for (; !pending.empty(); pending.pop_front()) {
        const auto [folder, depth] = pending.front();
        if (depth > 0 && QFile::exists(folder + "/scenario.toml"))
            continue;
        QDirIterator entries(folder, QDir::Files | QDir::Dirs | QDir::NoDotAndDotDot);
        while (entries.hasNext() && --entriesLeft > 0 && !stop.stop_requested()) {
            const QFileInfo entry(entries.next());
            if (!seen.insert(entry.canonicalFilePath()).second)
                continue;
            if (entry.isDir() && depth < maxDepth)
                pending.emplace_back(entry.filePath(), depth + 1);
            else if (mayHoldKernels(entry))
                files.emplace_back(entry.canonicalFilePath().toStdString());
        }
    }
    return files;
}

} // namespace

std::optional<std::string> SourceOrigin::fileTextFor(const std::string &edited) const
{
    if (edited == copyText)
        return std::nullopt;
    const std::string copied = withoutLastBreak(copyText);
    if (const std::optional<std::size_t> start = onlyPlaceOf(copied, fileText))
        return std::string(fileText).replace(*start, copied.size(), withoutLastBreak(edited));
    const std::optional<std::size_t> place = onlyPlaceOf(fileText, copyText);
    if (!place)
        return std::nullopt;
    const std::string before = copyText.substr(0, *place);
    const std::string after = copyText.substr(*place + fileText.size());
    if (edited.size() < before.size() + after.size() || !edited.starts_with(before) ||
        !edited.ends_with(after))
        return std::nullopt;
    return edited.substr(before.size(), edited.size() - before.size() - after.size());
}

void SourceOrigin::save(const std::string &edited)
{
    SourceOrigin present = *this;
    present.fileText = sourceTextOf(file);
    const std::optional<std::string> mended = present.fileTextFor(edited);
    if (!mended || (present.fileText != fileText &&
                    !onlyPlaceOf(withoutLastBreak(copyText), present.fileText)))
        throw InputError("{} has changed since the program was watched", file.string());
    OutputFile::save(file, *mended);
    copyText = edited;
    fileText = *mended;
}

std::vector<SourceOrigin> findOrigins(const std::map<fs::path, std::string> &copies,
                                      const std::vector<fs::path> &folders,
                                      const std::stop_token &stop)
{
    std::vector<SourceOrigin> origins;
    for (const fs::path &file : sourceFilesIn(folders, stop)) {
        if (stop.stop_requested())
            break;
        const std::string text = sourceTextOf(file);
        for (const auto &[copy, copyText] : copies) {
            std::error_code ignored;
            if (!text.empty() &&
                (onlyPlaceOf(withoutLastBreak(copyText), text) || onlyPlaceOf(text, copyText)) &&
                !fs::equivalent(copy, file, ignored))
                origins.push_back({copy, file, copyText, text});
        }
    }
    return origins;
}

} // namespace kwb
