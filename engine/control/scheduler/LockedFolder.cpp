#include "control/scheduler/LockedFolder.h"

#include "common/platform/File.h"

#include <QDir>

namespace kwb {
namespace {

constexpr const char *lockName = ".lock";

QDir parentOfLockedFolders()
{
    return {QString::fromStdString(File::temporaryFolder().string())};
}

bool isAbandoned(const QDir &folder)
{
    QLockFile lock(folder.filePath(lockName));
    lock.setStaleLockTime(0);
    return folder.exists(lockName) && lock.tryLock(0);
}

} // namespace

LockedFolder::LockedFolder(const QString &prefix)
    : QTemporaryDir(parentOfLockedFolders().filePath(prefix + "XXXXXX")), m_lock(filePath(lockName))
{
    if (!isValid() || !m_lock.tryLock(0))
        return;
    const uint user = QFileInfo(path()).ownerId();
    for (const QFileInfo &entry : parentOfLockedFolders().entryInfoList(
             {prefix + "??????"}, QDir::Dirs | QDir::NoSymLinks | QDir::CaseSensitive)) {
        if (QDir folder(entry.filePath()); entry.ownerId() == user && isAbandoned(folder))
            folder.removeRecursively();
    }
}

} // namespace kwb
