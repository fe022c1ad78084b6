#pragma once

#include "common/model/InputError.h"
#include "control/scenario/Catalog.h"

#include <QTemporaryDir>
#include <QTest>

#include <functional>

#define QCONTAINS(text, part)                                                                      \
    do {                                                                                           \
        const QString haystack = kwb::test::q(text);                                               \
        QVERIFY2(haystack.contains(kwb::test::q(part)), qPrintable(haystack));                     \
    } while (false)

namespace kwb::test {

inline QString q(const QString &text)
{
    return text;
}
inline QString q(const char *text)
{
    return text;
}
inline QString q(const std::string &text)
{
    return QString::fromStdString(text);
}

/// A folder for a test's files, removed with it.
class Sandbox
{
public:
    /// Gives the file's path.
    QString write(const QString &name, const QByteArray &contents) const;
    QByteArray read(const QString &name) const;
    QString path(const QString &name = {}) const { return m_folder.filePath(name); }

private:
    QTemporaryDir m_folder;
};

/// The message of the InputError that `action` throws, or "no error".
QString errorOf(const std::function<void()> &action);

std::filesystem::path binFolder();
Catalog builtIns();
/// A description for tests that run nothing on it.
Device imaginaryDevice(Api api = Api::OpenCl, DeviceType type = DeviceType::Gpu);

} // namespace kwb::test
