#include "control/scheduler/Relay.h"

#include <QCoreApplication>

int main(int argc, char **argv)
{
    // File names are UTF-8 whatever the locale, and Qt would warn about a server's bare one.
    qputenv("LC_ALL", "C.UTF-8");
    const QCoreApplication application(argc, argv);
    const kwb::Relay relay({QCoreApplication::applicationDirPath().toStdString()},
                           &QCoreApplication::quit);
    return QCoreApplication::exec();
}
