#include "control/scenario/TextFile.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <QFile>
#include <QTextStream>

namespace kwb {

std::string readBytes(const std::filesystem::path &path, std::int64_t limit)
{
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    if (error)
        throw InputError("cannot read {}: {}", path.string(), error.message());
    if (size > static_cast<std::uintmax_t>(limit))
        throw InputError("{} is too large: the limit is {}", path.string(), bytesText(limit));
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw InputError("cannot read {}: {}", path.string(), file.errorString().toStdString());
    return file.readAll().toStdString();
}

std::string decodeText(const std::string &bytes)
{
    QString text = QTextStream(QByteArray::fromStdString(bytes)).readAll();
    if (text.contains(QChar::Null))
        throw InputError("this is not a text file; save it as UTF-8");
    // Code that is copied from a web page is often indented with no-break spaces.
    return text.replace("\r\n", "\n").replace('\r', '\n').replace(QChar::Nbsp, ' ').toStdString();
}

std::string readText(const std::filesystem::path &path)
{
    const std::string bytes = readBytes(path, maxTextBytes);
    return inContext(path.string(), [&] { return decodeText(bytes); });
}

} // namespace kwb
