#include "Commands.h"
#include "Session.h"
#include "Terminal.h"

#include <QCoreApplication>

int main(int argc, char **argv)
{
    using namespace kwb;
    try {
        const auto parsed = parseOptions(argc, argv);
        if (const auto *status = std::get_if<ExitStatus>(&parsed))
            return *status;

        // File names are UTF-8 whatever the locale, and Qt would warn about a server's bare one.
        qputenv("LC_ALL", "C.UTF-8");
        int onlyTheName = 1;
        const QCoreApplication application(onlyTheName, argv);
        return execute(std::get<Options>(parsed),
                       QCoreApplication::applicationDirPath().toStdString());
    } catch (const Interruption &) {
        return Interrupted;
    } catch (const std::exception &error) {
        printMessage(std::string("kwb: ") + error.what() + '\n');
        return BadInput;
    }
}
