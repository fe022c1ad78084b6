#include "control/results/OutputFile.h"

#include "common/model/InputError.h"

#include <QFile>
#include <QSaveFile>

namespace kwb {

bool isPipeOrDevice(const std::filesystem::path &path)
{
    std::error_code ignored;
    return std::filesystem::is_other(path, ignored);
}

OutputFile::OutputFile(std::filesystem::path path) : m_path(std::move(path))
{
    if (isPipeOrDevice(m_path))
        m_file = std::make_unique<QFile>(m_path);
    else
        m_file = std::make_unique<QSaveFile>(QString::fromStdString(m_path.string()));
    if (!m_file->open(QIODevice::WriteOnly))
        throwError();
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes)
{
    if (m_file->write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes) || !m_file->flush())
        throwError();
}

void OutputFile::commit()
{
    if (auto *file = qobject_cast<QSaveFile *>(m_file.get()); file && !file->commit())
        throwError();
}

void OutputFile::save(const std::filesystem::path &path, std::string_view bytes)
{
    OutputFile file(path);
    file.write(bytes);
    file.commit();
}

void OutputFile::save(const std::filesystem::path &path, const Blob &blob,
                      const DataWatcher &watcher)
{
    OutputFile file(path);
    if (blob.bytes > 0)
        blob.content->forEachBlock([&](std::string_view block) { file.write(block); }, "copying",
                                   watcher);
    file.commit();
}

void OutputFile::checkWritable(const std::filesystem::path &path)
{
    if (!isPipeOrDevice(path))
        const OutputFile discarded(path);
}

void OutputFile::throwError() const
{
    throw InputError("cannot write {}: {}", m_path.string(), m_file->errorString().toStdString());
}

} // namespace kwb
