#include "control/session/Options.h"
#include "support/Sandbox.h"

#include <QDirIterator>
#include <QProcess>
#include <QRegularExpression>

using namespace kwb::test;

/// In these pages, a block whose fence names a file is saved as that file, and each `sh` block is
/// run, in order. Every command must succeed, and every scenario must be run by one.
class DocsTest : public QObject
{
    Q_OBJECT

    struct ShellRun {
        bool succeeded;
        QString output;
    };

    /// Runs a script in the box's folder, with the folder of kwb as its $0.
    static ShellRun runIn(const Sandbox &box, const QString &script, const QString &shellOptions)
    {
        QProcess shell;
        shell.setWorkingDirectory(box.path());
        shell.setProcessChannelMode(QProcess::MergedChannels);
        shell.start("sh", {shellOptions, script, q(binFolder().string())});
        return {shell.waitForFinished(600'000) && shell.exitCode() == 0, shell.readAll()};
    }

private slots:
    /// The window shows the engine's messages, so only a Remedy may name an option or a command.
    void noMessageNamesTheCommandLine()
    {
        // These files write for a terminal or a shell, and the window never shows that.
        const QRegularExpression exempt(
            "/(Remedies|OptionTable|Options|UserRequest|Reproducer|ShrinkReport|ShrinkFolder|"
            "Relay|main)\\.cpp$");
        QStringList names = {"(^|[ (])-[DI] [A-Z{]"};
        for (const kwb::Option &option : kwb::optionTable())
            names << "(?<!simulate )--" + q(option.name) + "(?![-a-z])";
        for (const kwb::Command &command : kwb::commandTable())
            names << "kwb " + q(command.name) + "\\b";
        const QRegularExpression named(names.join('|'));
        // Comments and characters are matched only to be skipped. Adjacent literals are one text.
        // These are not raw strings, which moc would misread.
        const QRegularExpression token(
            "//.*|'(?:\\\\.|[^'\\\\])'|((?:\"(?:\\\\.|[^\"\\\\\\n])*\"\\s*)+)");
        const QRegularExpression seam("^\"|\"\\s*\"|\"\\s*$");
        // An option that stands alone names what an error is about, and loses its dashes.
        const QRegularExpression prefix("^--[-a-z]+(: )?$");
        int textCount = 0;
        QStringList offences;
        for (const char *folder : {"/../engine", "/../app/gui"}) {
            QDirIterator files(QString(KWB_DOCS_DIR) + folder, {"*.cpp", "*.h"}, QDir::Files,
                               QDirIterator::Subdirectories);
            while (files.hasNext()) {
                if (files.next().contains(exempt))
                    continue;
                const QString code = q(kwb::readText(files.filePath().toStdString()));
                for (const QRegularExpressionMatch &match : token.globalMatch(code)) {
                    const QString text = match.captured(1).remove(seam);
                    textCount += text.isEmpty() ? 0 : 1;
                    if (text.contains(named) && !text.contains(prefix))
                        offences << files.fileName() + ": " + text;
                }
            }
        }
        QVERIFY(textCount > 5000);
        QCOMPARE(offences.join('\n'), "");
    }

    void linksLeadSomewhere()
    {
        const QDir docs(KWB_DOCS_DIR);
        const QRegularExpression link("\\]\\(([^)#:]*)(?:#([^)]*))?\\)");
        const auto textOf = [](const QFileInfo &page) {
            return q(kwb::readText(page.filePath().toStdString()));
        };
        for (const QFileInfo &page :
             docs.entryInfoList({"*.md"}) + QDir(docs.filePath("..")).entryInfoList({"*.md"})) {
            for (const QRegularExpressionMatch &match : link.globalMatch(textOf(page))) {
                const QFileInfo target =
                    match.captured(1).isEmpty() ? page : QFileInfo(page.dir(), match.captured(1));
                const QString heading = "#-" + match.captured(2) + '\n';
                QVERIFY2(target.exists() &&
                             (!match.hasCaptured(2) || textOf(target)
                                                           .toLower()
                                                           .replace(' ', '-')
                                                           .remove(QRegularExpression("[`',:]"))
                                                           .contains(heading)),
                         qPrintable(page.fileName() + ": " + match.captured()));
            }
        }
    }

    void theManualGivesEachOptionWithItsDefault()
    {
        QStringList lines;
        for (const char *page : {"/command-line.md", "/accuracy.md", "/history.md", "/watch.md"})
            lines << q(kwb::readText(KWB_DOCS_DIR + std::string(page))).split('\n');
        for (const kwb::Option &option : kwb::optionTable()) {
            const QString flag = q(option.flags()[0]);
            const QStringList mentions = lines.filter(QRegularExpression(flag + "[ `]"));
            QVERIFY2(!mentions.filter(q(option.defaultText)).isEmpty(), qPrintable(flag));
        }
    }

    void theReferenceNamesOnlyOptionsThatExist()
    {
        QStringList flags{"--help"};
        for (const kwb::Option &option : kwb::optionTable())
            flags << q("--" + option.name);
        const QString reference = q(kwb::readText(KWB_DOCS_DIR "/command-line.md"));
        for (const auto &match : QRegularExpression("`(--[a-z0-9-]+)").globalMatch(reference))
            QVERIFY2(flags.contains(match.captured(1)), qPrintable(match.captured(1)));
    }

    void theOpeningExamplePrintsWhatTheManualShows()
    {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
        QSKIP("A program without the sanitizer cannot load a watching library that has it.");
#endif
        const QString section = q(kwb::readText(KWB_DOCS_DIR "/getting-started.md"))
                                    .section("## From a program to its faulty line", 1)
                                    .section("\n## ", 0, 0);
        const Sandbox box;
        box.write("simulate.c", section.section("```", 1, 1).section('\n', 1).toUtf8());
        QString script = "PATH=\"$0:$PATH\"\n";
        QStringList shown;
        for (const QString &line : section.section("```", 2).split('\n')) {
            if (line.startsWith("    $ "))
                script += line.mid(6) + '\n';
            else if (line.startsWith("    ") && line != "    ...")
                shown << line.simplified();
        }
        QVERIFY(shown.size() > 10);
        const QString output = runIn(box, script, "-c").output.simplified();
        for (const QString &line : shown)
            QCONTAINS(output, line);
    }

    void examplesRun_data()
    {
        QTest::addColumn<QString>("page");
        for (const char *page : {"binaries.md", "data.md", "getting-started.md", "images.md",
                                 "own-kernels.md", "scenario-format.md", "history.md", "tuning.md",
                                 "time-steps.md", "pointers.md", "primes.md"})
            QTest::newRow(page) << page;
    }

    void examplesRun()
    {
        QFETCH(QString, page);
        const QString text = q(kwb::readText(KWB_DOCS_DIR "/" + page.toStdString()));
        const QRegularExpression fenced("^```(\\w+) ?(\\S*)\n(.*?)^```$",
                                        QRegularExpression::MultilineOption |
                                            QRegularExpression::DotMatchesEverythingOption);
        const Sandbox box;
        // The examples need Debian's Python, which has NumPy.
        QString script = "PATH=\"$0:/usr/bin:$PATH\"\n";
        QStringList scenarios;
        for (const QRegularExpressionMatch &block : fenced.globalMatch(text)) {
            if (block.captured(1) == "sh")
                script += block.captured(3);
            if (block.captured(1) == "toml")
                scenarios << block.captured(2);
            if (!block.captured(2).isEmpty())
                box.write(block.captured(2), block.captured(3).toUtf8());
        }
        QCONTAINS(script, "kwb run ");
        for (const QString &scenario : scenarios)
            QVERIFY2(!scenario.isEmpty() && script.contains("kwb run " + scenario),
                     qPrintable(scenario));

        const ShellRun run = runIn(box, script, "-exc");
        QVERIFY2(run.succeeded, qPrintable(run.output.right(900)));
    }
};

QTEST_GUILESS_MAIN(DocsTest)
#include "DocsTest.moc"
