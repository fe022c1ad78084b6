#include "ArgumentParser.h"
#include "BlockingSession.h"
#include "Commands.h"
#include "Completion.h"
#include "ManPage.h"
#include "Terminal.h"
#include "WatchCommand.h"
#include "common/platform/Console.h"
#include "common/platform/System.h"

#include <QCoreApplication>

int main(int argc, char **argv)
{
    using namespace kwb;
    try {
        prepareConsole();
        // Qt sees only the program's name, so that it takes none of kwb's options for its own.
        int nameCount = 1;
        std::array<char *, 2> name{argv[0], nullptr};
        const QCoreApplication application(nameCount, name.data());
        const std::filesystem::path binFolder = ownProgram().parent_path();
        const std::vector<std::string> words(argv + 1, argv + argc);
        if (!words.empty() && (words[0] == "--complete" || words[0] == "--man-sections")) {
            printResultOrThrow(words[0] == "--complete"
                                   ? completions(std::span(words).subspan(1), binFolder)
                                   : manPageSections());
            return AllWell;
        }
        const auto parsed = parseArguments(argc, argv);
        const auto *request = std::get_if<UserRequest>(&parsed);
        if (!request)
            return std::get<ExitStatus>(parsed);
        return request->command == "watch" ? watchProgram(*request, binFolder)
                                           : execute(*request, binFolder);
    } catch (const Interruption &) {
        return Interrupted;
    } catch (const std::exception &error) {
        printMessage(std::string("kwb: ") + error.what() + '\n');
        return BadInput;
    }
}
