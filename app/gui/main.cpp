#include "common/platform/System.h"
#include "control/results/FilesInUse.h"
#include "gui/charts/Charts.h"
#include "gui/window/MainWindow.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFileInfo>
#include <QSettings>

namespace {

/// Uses the fonts that ship in the release archive, if they are installed. A server may have no
/// fonts at all.
void useBundledFonts()
{
    const QFileInfo config(kwb::ownProgram().parent_path() /
                           "../share/kernel-workbench/fonts/fonts.conf");
    if (config.exists() && !qEnvironmentVariableIsSet("FONTCONFIG_FILE"))
        qputenv("FONTCONFIG_FILE", config.canonicalFilePath().toLocal8Bit());
}

/// Saves the chart that --plot asks for, and returns the exit status.
int plot(const QCommandLineParser &parser)
{
    try {
        const std::string chart = parser.value("chart").toStdString();
        const auto kind = kwb::fromName<kwb::ChartKind>(chart);
        if (!kind)
            throw kwb::InputError("there is no chart '{}'", chart);
        if (parser.positionalArguments().size() != 1)
            throw kwb::InputError("--plot takes one run, as a JSON file");
        std::optional<std::filesystem::path> baseline;
        if (parser.isSet("baseline"))
            baseline = parser.value("baseline").toStdString();
        kwb::FilesInUse inputs;
        inputs.add(parser.positionalArguments()[0].toStdString(), "the run that is read");
        if (baseline)
            inputs.add(*baseline, "the baseline");
        inputs.checkOutput(parser.value("plot").toStdString());
        kwb::plotRun(parser.positionalArguments()[0].toStdString(), baseline, *kind,
                     parser.value("plot").toStdString());
        return 0;
    } catch (const kwb::InputError &error) {
        QTextStream(stderr) << QString(error.what()) << '\n';
        return 2;
    }
}

} // namespace

int main(int argc, char **argv)
{
    useBundledFonts();
    // Windows always has a display, and Qt finds no fonts there when it draws off screen.
    if (std::any_of(argv, argv + argc, [](std::string_view word) {
            return word.starts_with("--plot") || word == "--version" || word == "--help";
        }))
        qputenv("QT_QPA_PLATFORM", kwb::isWindows() ? "windows" : "offscreen");
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("kernel-workbench");
    QApplication::setApplicationName("kernel-workbench");
    QApplication::setApplicationVersion(KWB_VERSION);
    QApplication::setDesktopFileName("kernel-workbench");
    QApplication::setStyle(kwb::makeStyle());
    QApplication::setWindowIcon(QIcon(":/kernel-workbench.png"));

    QCommandLineParser parser;
    parser.setApplicationDescription("Runs OpenCL and CUDA kernels over a range of sizes.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument(
        "target", "A built-in id, kernel files, a scenario or its folder, or a run's JSON.",
        "[TARGET...]");
    parser.addOptions({{"plot", "Save a chart of the run as PNG or PDF, with no window.", "FILE"},
                       {"chart", "Which chart, as for kwb.", "KIND", "time"},
                       {"baseline", "A run to draw it against.", "JSON"}});
    parser.process(application);
    if (parser.isSet("plot"))
        return plot(parser);

    const std::filesystem::path binFolder = QApplication::applicationDirPath().toStdString();
    kwb::Workspace workspace({binFolder}, kwb::Catalog::installedWith(binFolder),
                             kwb::History::defaultFile());
    QSettings settings;
    kwb::MainWindow window(workspace, settings);
    workspace.openAndTry(parser.positionalArguments());
    window.show();
    return QApplication::exec();
}
