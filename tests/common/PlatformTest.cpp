#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "common/platform/ChildProcess.h"
#include "common/platform/Console.h"
#include "common/platform/FencedMemory.h"
#include "common/platform/File.h"
#include "common/platform/FloatingPointMode.h"
#include "common/platform/StandardStreams.h"
#include "common/platform/System.h"

#include <QLockFile>
#include <QTemporaryDir>
#include <QTest>

#include <cmath>
#include <thread>

using namespace kwb;
using namespace std::chrono_literals;

namespace {

using Words = std::vector<std::string>;

/// This program in one of the roles of playRole(), with what it has printed so far.
struct Child : ChildProcess {
    explicit Child(const QStringList &role)
        : ChildProcess(QStringList{QString::fromStdString(ownProgram().string()), "--child"} + role,
                       Stop::Kill)
    {
        connect(output(), &Pipe::received, [this](const QByteArray &bytes) { printed += bytes; });
    }
    ~Child() override { disconnectFrom(nullptr); }

    QByteArray printed;
};

[[noreturn]] __attribute__((no_sanitize("integer-divide-by-zero"))) void
trapAndReport(const StandardStreams &streams, bool isInteger)
{
    catchTraps([&](const CaughtTrap &caught) {
        streams.write(std::string(caught.trap ? nameOf(*caught.trap) : "integer") + " in " +
                      caught.library);
        std::_Exit(0);
    });
    volatile double zero = 0;
    volatile int count = 7;
    {
        const FloatingPointMode ended({Trap::Invalid});
    }
    zero = std::isnan(zero / zero) ? 0 : 1;
    const FloatingPointMode mode({Trap::Invalid, Trap::DivByZero});
    zero = isInteger ? count / (count - 7) : 1 / zero; // NOLINT(bugprone-integer-division)
    std::_Exit(1);
}

int playRole(const std::string &role, const Words &words)
{
    const StandardStreams streams;
    std::optional<File> file;
    std::optional<QLockFile> lock;
    std::optional<Child> grandchild;
    if (role == "echo") {
        std::puts("not for the pipe");
        for (std::string bytes; !(bytes = StandardStreams::read()).empty();)
            streams.write(bytes);
        return 3;
    }
    if (role == "words") {
        streams.write(joined(words, "|"));
        return 0;
    }
    if (role == "overrun") {
        const FencedMemory memory(100);
        static_cast<volatile char *>(memory.data())[std::stoi(words.at(0))] = 1;
        return 0;
    }
    if (role == "trap")
        trapAndReport(streams, !words.empty());
    if (role == "file") {
        file.emplace(File::temporaryIn(words.at(0))).write(0, "contents");
        streams.write(file->pathForOtherProcesses().string());
    } else if (role == "lock") {
        lock.emplace(QString::fromStdString(words.at(0))).lock();
    } else if (role == "parent") {
        grandchild.emplace(QStringList{"lock", QString::fromStdString(words.at(0))});
    }
    std::this_thread::sleep_for(2min);
    return 0;
}

} // namespace

/// What each system's folder in engine/common/platform must do alike.
class PlatformTest : public QObject
{
    Q_OBJECT

private slots:
    void pipesCarryEveryByte()
    {
        QByteArray bytes(3 << 20, Qt::Uninitialized);
        for (qsizetype i = 0; i < bytes.size(); ++i)
            bytes[i] = static_cast<char>(i % 257);
        Child child({"echo"});
        child.input()->write(bytes.toStdString());
        QTRY_VERIFY_WITH_TIMEOUT(child.input()->backlog() == 0, 60'000);
        child.input()->close();
        QTRY_VERIFY_WITH_TIMEOUT(child.result(), 60'000);
        QVERIFY(child.printed == bytes);
        QCOMPARE(child.result()->cause, ProcessExit::Cause::Exited);
        QCOMPARE(child.result()->status, 3);
    }

    void wordsSurviveQuoting()
    {
        const Words words{"a b", "",  R"(C:\Мои ядра\)", R"(say "x\")", "it's", "n*2", "*",
                          "a&b", "核"};
        QStringList role{"words"};
        std::string line;
        for (const std::string &word : words) {
            role << QString::fromStdString(word);
            line += ' ' + shellQuoted(word);
        }
        QVERIFY(commandWords(line) == words);
        Child child(role);
        QVERIFY(child.waitForFinished(60s));
        QCOMPARE(child.printed, joined(words, "|").c_str());

        QCOMPARE(windowsQuoted(R"(C:\a b\)").c_str(), R"("C:\a b\\")");
        QVERIFY((commandWords("ssh 'gpu box'") == Words{"ssh", "gpu box"}));
        QVERIFY_THROWS_EXCEPTION(InputError, commandWords("a | b"));
        QVERIFY_THROWS_EXCEPTION(InputError, commandWords("a \"b"));
        QVERIFY_THROWS_EXCEPTION(std::system_error,
                                 ChildProcess({"no-such-program"}, ChildProcess::Stop::Kill));
    }

    void onlyALargeOverrunCrashes()
    {
        Child slight({"overrun", "1000"});
        Child wide({"overrun", "1000000"});
        QVERIFY(slight.waitForFinished(60s) && wide.waitForFinished(60s));
        QVERIFY(slight.result()->signal.empty() && slight.result()->status == 0);
        QCOMPARE(wide.result()->cause, ProcessExit::Cause::Crashed);
        QCOMPARE(wide.result()->signal.c_str(),
                 isWindows() ? "an access violation (0xC0000005)" : "SIGSEGV (Segmentation fault)");
    }

    void aTrapIsNamedWithItsProgram()
    {
        if (!FloatingPointMode::canTrap())
            QSKIP("This processor has no floating-point traps.");
        Child floating({"trap"});
        Child integer({"trap", "integer"});
        QVERIFY(floating.waitForFinished(60s) && integer.waitForFinished(60s));
        const std::string program = ownProgram().filename().string();
        QCOMPARE(floating.printed, ("div-by-zero in " + program).c_str());
        QCOMPARE(integer.printed, ("integer in " + program).c_str());
    }

    void aTemporaryFileOutlivesItsMakerButNotItsLastReader()
    {
        const QTemporaryDir folder(QDir::temp().filePath("Мои ядра XXXXXX"));
        Child child({"file", folder.path()});
        QTRY_VERIFY_WITH_TIMEOUT(!child.printed.isEmpty(), 60'000);
        {
            const File file = File::openForReading(child.printed.toStdString());
            const FileStamp stamp = file.stamp();
            child.stop(ChildProcess::Stop::Kill);
            QVERIFY(child.waitForFinished(60s));
            QCOMPARE(child.result()->cause, ProcessExit::Cause::KilledFromOutside);
            std::string text(10, '.');
            QCOMPARE(File::openForReading(file.pathForOtherProcesses()).read(3, text), 5);
            QCOMPARE(text.c_str(), "tents.....");
            QVERIFY(file.stamp().isUnchangedSince(stamp));
        }
        QVERIFY(QDir(folder.path()).isEmpty());
    }

    void aFileKnowsItsPathAndItsChanges()
    {
        const QTemporaryDir folder;
        QFile written(folder.filePath("данные 1.bin"));
        QVERIFY(written.open(QIODevice::WriteOnly | QIODevice::Unbuffered));
        const File file = File::openForReading(written.filesystemFileName());
        QVERIFY(file.isAt(written.filesystemFileName()));
        QVERIFY(!file.isAt(ownProgram()) && !file.isAt("missing"));
        const FileStamp stamp = file.stamp();
        written.write("more");
        QVERIFY(!file.stamp().isUnchangedSince(stamp));
    }

    void aChildDiesWithItsParent()
    {
        const QTemporaryDir folder;
        QLockFile lock(folder.filePath("lock"));
        lock.setStaleLockTime(0);
        Child parent({"parent", lock.fileName()});
        QTRY_VERIFY_WITH_TIMEOUT(QFileInfo(lock.fileName()).size() > 0, 60'000);
        QVERIFY(!lock.tryLock());
        parent.stop(ChildProcess::Stop::Kill);
        QVERIFY(lock.tryLock(60'000));
    }
};

int main(int argc, char **argv)
{
    prepareConsole();
    const QCoreApplication application(argc, argv);
    if (argc > 2 && std::string_view(argv[1]) == "--child")
        return playRole(argv[2], Words(argv + 3, argv + argc));
    PlatformTest test;
    return QTest::qExec(&test, argc, argv);
}

#include "PlatformTest.moc"
