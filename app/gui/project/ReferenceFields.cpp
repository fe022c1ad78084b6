#include "common/model/Text.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/session/Project.h"
#include "gui/project/ArgumentsPage.h"
#include "gui/window/Theme.h"

#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

// The fields of the Arguments page for the reference command and for the largest difference.

namespace kwb {

QLayout *ArgumentsPage::makeReferenceCommandRow()
{
    QLineEdit *command = field(
        "referenceCommand", "Reference command", "python3 reference.py",
        [](const Scenario &scenario, auto &) {
            return referenceCommandOf(scenario) ? referenceCommandOf(scenario)->text : "";
        },
        [](Scenario &scenario, auto &, auto &text) { setReferenceCommand(scenario, text); });
    command->setToolTip("A program that is given a folder with NAME.npy for each argument, and "
                        "writes NAME.expected.npy there for each output to check");
    QLineEdit *timeLimit = field(
        "referenceTimeLimit", "Time limit of the reference command", "30s",
        [](const Scenario &scenario, auto &) {
            const ReferenceCommand *given = referenceCommandOf(scenario);
            return given && given->timeLimit != ReferenceCommand().timeLimit
                       ? toText(given->timeLimit.count() / 1000) + 's'
                       : "";
        },
        [](Scenario &scenario, auto &, auto &text) { setCommandTimeLimit(scenario, text); });
    timeLimit->setToolTip("The longest that the command may take for one point");
    timeLimit->setMaximumWidth(fontMetrics().horizontalAdvance("00000000"));

    auto *allow = withNames(new QPushButton("Allow"), "allowCommand");
    allow->hide();
    connect(allow, &QPushButton::clicked, this, [this] { m_project.allowCommand(); });
    m_fieldUpdaters.emplace_back([allow](const Scenario &scenario, auto &) {
        const ReferenceCommand *given = referenceCommandOf(scenario);
        allow->setVisible(given && !given->isAllowed);
        allow->setToolTip("<p>The scenario's command runs on this machine with your rights, once "
                          "you allow it:</p>" +
                          html(given ? given->text : ""));
    });

    auto *layout = new QHBoxLayout;
    layout->addWidget(command, 1);
    layout->addWidget(timeLimit);
    layout->addWidget(allow);
    return layout;
}

QWidget *ArgumentsPage::makeMaxDifferenceField()
{
    QLineEdit *difference = field(
        "maxDifference", "Largest difference", "or a difference: 1",
        [](const Scenario &scenario, auto &) {
            for (const CheckSpec &check : scenario.checks) {
                if (check.maxDifference)
                    return toText(*check.maxDifference);
            }
            return std::string();
        },
        [](Scenario &scenario, auto &, auto &text) { setMaxDifference(scenario, text); });
    difference->setToolTip("An absolute difference that checks allow, also for integers");
    return difference;
}

} // namespace kwb
