#pragma once

#include <QLockFile>
#include <QTemporaryDir>

namespace kwb {

/// A temporary folder that is locked while it is in use. A program that is killed cannot remove its
/// folder, so making one removes each folder with the same prefix whose lock has lost its owner.
class LockedFolder : public QTemporaryDir
{
public:
    explicit LockedFolder(const QString &prefix);

private:
    QLockFile m_lock;
};

} // namespace kwb
