#include "common/model/Lists.h"
#include "control/session/Project.h"
#include "gui/project/ArgumentsPage.h"
#include "gui/window/Theme.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLineEdit>

// The fields of the Arguments page that choose a name of the scenario's [let] table, and edit its
// expression.

namespace kwb {

QWidget *ArgumentsPage::makeNamedValueRow()
{
    auto *names = withNames(new QComboBox, "valueName", "Name of the value");
    names->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    names->setToolTip("The names that the scenario defines for its expressions");
    connect(names, &QComboBox::activated, this, &ArgumentsPage::updateFields);
    connect(&m_project, &Project::opened, names, &QComboBox::clear);
    m_fieldUpdaters.emplace_back([names, this](const Scenario &scenario, auto &) {
        const QString chosen = names->currentText();
        names->clear();
        for (const Binding &each : scenario.bodyFor(m_project.source()).let)
            names->addItem(qt(each.name));
        names->setCurrentText(chosen);
    });

    QLineEdit *value = field(
        "namedValue", "Expression of the named value", "an expression in n",
        [names, this](const Scenario &scenario, auto &) {
            const ScenarioBody body = scenario.bodyFor(m_project.source());
            const Binding *chosen = findNamed(body.let, names->currentText().toStdString());
            return chosen ? chosen->value.text : "";
        },
        [names](Scenario &scenario, auto &, auto &text) {
            for (ScenarioBody *body : scenario.bodies()) {
                if (Binding *chosen = findNamed(body->let, names->currentText().toStdString()))
                    chosen->value = {text};
            }
        });

    auto *widget = new QWidget;
    auto *layout = new QHBoxLayout(widget);
    layout->setContentsMargins({});
    layout->addWidget(names);
    layout->addWidget(value, 1);
    return widget;
}

} // namespace kwb
