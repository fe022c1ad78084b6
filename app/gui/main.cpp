#include "gui/MainWindow.h"
#include "gui/Workspace.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFileInfo>
#include <QSettings>

namespace {

/// A server may have no fonts at all, so the tarball brings its own.
void useBundledFonts()
{
    const QFileInfo program(QFileInfo("/proc/self/exe").canonicalFilePath());
    const QFileInfo config(program.path() + "/../share/kernel-workbench/fonts/fonts.conf");
    if (config.exists() && !qEnvironmentVariableIsSet("FONTCONFIG_FILE"))
        qputenv("FONTCONFIG_FILE", config.canonicalFilePath().toLocal8Bit());
}

} // namespace

int main(int argc, char **argv)
{
    useBundledFonts();
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("kernel-workbench");
    QApplication::setApplicationName("kernel-workbench");
    QApplication::setApplicationVersion(KWB_VERSION);
    QApplication::setWindowIcon(QIcon(":/kernel-workbench.png"));

    QCommandLineParser parser;
    parser.setApplicationDescription("Runs OpenCL and CUDA kernels over a range of sizes.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("target", "A built-in id or a file to open.", "[TARGET]");
    parser.process(application);

    const std::filesystem::path binFolder = QApplication::applicationDirPath().toStdString();
    kwb::Workspace workspace({binFolder}, kwb::Catalog::beside(binFolder));
    QSettings settings;
    kwb::MainWindow window(workspace, settings);
    if (!parser.positionalArguments().isEmpty())
        workspace.openAndTry(parser.positionalArguments().first().toStdString());
    window.show();
    return QApplication::exec();
}
