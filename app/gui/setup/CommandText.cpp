#include "gui/setup/CommandText.h"

#include "common/model/InputError.h"
#include "gui/Theme.h"
#include "gui/Workspace.h"

#include <QRegularExpression>

namespace kwb {

QString commandText(Workspace &workspace)
{
    const Project &project = workspace.project();
    if (project.hasUnsavedWork() || project.hasUnsavedScenario())
        throw InputError("kwb reads files, so save your changes first");

    QStringList words{"kwb", "run", qt(project.target())};
    const std::vector<LaunchSpec> launches = project.scenario().bodyFor(project.source()).launches;
    if (project.origin() == Project::Origin::KernelFile && !launches.empty())
        words << "--kernel" << qt(launches[0].kernel.text);
    for (const Device &device : workspace.devices())
        words << "--device" << qt(device.id());
    words << "--range" << qt(workspace.draft().range);

    const SettingTexts &settings = workspace.draft().settings;
    const SettingTexts usual;
    for (const auto &[flag, text] :
         {std::pair("--chunk", &SettingTexts::chunk),
          std::pair("--watchdog", &SettingTexts::watchdog),
          std::pair("--samples", &SettingTexts::samples), std::pair("--seed", &SettingTexts::seed),
          std::pair("--cache", &SettingTexts::cache), std::pair("--tries", &SettingTexts::tries)}) {
        if (settings.*text != usual.*text)
            words << flag << qt(settings.*text);
    }
    if (settings.traps)
        words << "--host-traps" << qt(*settings.traps);

    static const QRegularExpression harmless(R"(\A[-\w./:,+]+\z)");
    for (QString &word : words) {
        if (!word.contains(harmless))
            word = '\'' + word.replace('\'', R"('\'')") + '\'';
    }
    return words.join(' ');
}

} // namespace kwb
