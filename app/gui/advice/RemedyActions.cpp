#include "gui/advice/RemedyActions.h"

#include "common/model/Lists.h"
#include "gui/advice/RemedyWords.h"
#include "gui/window/Workspace.h"

#include <QSet>

#include <array>

namespace kwb {
namespace {

/// Whether the remedy opens a dialog for the selected point, which may belong to any scenario.
bool isForSelectedPoint(const Remedy &remedy)
{
    return remedy.command == "shrink" || remedy.command == "reproduce";
}

bool windowHasMeansFor(const Remedy &remedy)
{
    constexpr std::array commandLineOnly = {"api", "form", "plot", "chart", "worker-dir"};
    return (remedy.command.empty() || fromName<StudyKind>(remedy.command) ||
            isForSelectedPoint(remedy)) &&
           std::ranges::none_of(remedy.options, [&](const OptionValue &each) {
               return contains(commandLineOnly, each.option);
           });
}

/// Whether the option sets how a run is measured. Any other changes the scenario.
bool isSetting(const std::string &name)
{
    return std::ranges::any_of(optionTable(), [&](const Option &each) {
        return each.name == name && each.setting && !each.afterGuess;
    });
}

/// Throws InputError, and then has changed nothing.
void applyOptions(Workspace &workspace, const std::vector<OptionValue> &options)
{
    UserRequest changes;
    for (const OptionValue &given : options) {
        if (!isSetting(given.option))
            changes.options[given.option].push_back(given.value);
    }
    if (!changes.options.empty()) {
        Scenario changed = workspace.scenario();
        changes.applyBeforeGuess(changed);
        changes.applyAfterGuess(changed);
        workspace.project().edit([&](Scenario &edited, std::vector<LaunchSpec> &) {
            changed.id = edited.id;
            edited = std::move(changed);
        });
    }
    for (const OptionValue &given : options) {
        if (isSetting(given.option))
            workspace.setOption(given.option, given.value);
    }
}

void startCommand(Workspace &workspace, const Remedy &remedy)
{
    if (isForSelectedPoint(remedy)) {
        emit workspace.actionRequested(QString::fromStdString(remedy.command));
        return;
    }
    const bool repeats = remedy.target.empty() && workspace.showsThisProject();
    const StudyKind kind =
        fromName<StudyKind>(remedy.command)
            .value_or(repeats ? workspace.shownRun()->setup.kind : StudyKind::Sweep);
    // Examining a point uses that point's own set-up, which would leave the changes out.
    if (repeats && remedy.options.empty() &&
        (kind == StudyKind::Diagnose || kind == StudyKind::Profile))
        workspace.examine(kind);
    else
        workspace.start(kind);
}

} // namespace

std::vector<Remedy> offered(const Workspace &workspace, std::vector<Remedy> remedies,
                            AdviceSubject subject)
{
    const bool isAboutProject =
        subject == AdviceSubject::Project || !workspace.shownRun() || workspace.showsThisProject();
    QSet<QString> labels;
    std::vector<Remedy> kept;
    for (Remedy &remedy : remedies) {
        const bool applies = isForSelectedPoint(remedy) ? workspace.shownRun() != nullptr
                                                        : isAboutProject || !remedy.target.empty();
        if (!applies || !windowHasMeansFor(remedy) || labels.contains(labelOf(remedy)))
            continue;
        labels.insert(labelOf(remedy));
        kept.push_back(std::move(remedy));
    }
    return kept;
}

void carryOut(Workspace &workspace, const Remedy &remedy)
{
    if (needsUser(remedy)) {
        emit workspace.optionRequested(remedy.options[0].option);
        return;
    }
    const auto changeAndStart = [&workspace, remedy] {
        if (workspace.attempt([&] { applyOptions(workspace, remedy.options); }))
            startCommand(workspace, remedy);
    };
    if (remedy.target.empty())
        changeAndStart();
    else
        workspace.open(remedy.target, changeAndStart);
}

} // namespace kwb
