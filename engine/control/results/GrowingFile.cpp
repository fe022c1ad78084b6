#include "control/results/GrowingFile.h"

#include "common/model/InputError.h"

#include <QFile>

#include <algorithm>

namespace kwb {

void GrowingFile::append(std::string_view header, std::string_view bytes, std::int64_t count,
                         std::int64_t total)
{
    const auto pathWith = [&](std::int64_t elements) {
        return std::filesystem::path(m_finalPath)
            .replace_extension(
                fmt::format("first-{}-of-{}{}", elements, total, m_finalPath.extension().string()));
    };
    const bool isNew = m_path.empty();
    // The file is closed after each part, because Windows cannot rename an open file.
    QFile file(isNew ? pathWith(0) : m_path);
    const auto writeAt = [&](qint64 offset, std::string_view part) {
        return file.seek(offset) && file.write(part.data(), std::ssize(part)) == std::ssize(part);
    };
    const bool isOpen = file.open(QIODevice::ReadWrite | QIODevice::Unbuffered |
                                  (isNew ? QIODevice::Truncate : QIODevice::ExistingOnly));
    const qint64 wholeSize = std::max<qint64>(file.size(), std::ssize(header));
    // The header comes last, so that it never counts elements that are not there.
    if (!isOpen || !writeAt(wholeSize, bytes) || !writeAt(0, header)) {
        const std::string reason = file.errorString().toStdString();
        if (isOpen && isNew)
            file.remove();
        else if (isOpen)
            file.resize(wholeSize);
        throw InputError("cannot write {}: {}", m_finalPath.string(), reason);
    }
    file.close();
    m_path = file.filesystemFileName();
    moveTo(pathWith(count));
}

void GrowingFile::moveTo(const std::filesystem::path &path)
{
    std::error_code error;
    std::filesystem::rename(m_path, path, error);
    if (error)
        throw InputError("cannot write {}: {}", path.string(), error.message());
    m_path = path;
}

} // namespace kwb
