#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/Syntax.h"
#include "control/session/Project.h"
#include "gui/project/ArgumentsPage.h"
#include "gui/project/FormParts.h"
#include "gui/window/Theme.h"

#include <QComboBox>
#include <QFormLayout>
#include <QGroupBox>
#include <QLineEdit>

// The group of the Arguments page for the scenario's named values and the compiler's options.

namespace kwb {

QWidget *ArgumentsPage::makeCompilerGroup()
{
    auto *box = new QGroupBox;
    auto *form = new QFormLayout(box);
    QWidget *namedValue = makeNamedValueRow();
    form->addRow("Named value", namedValue);
    m_fieldUpdaters.emplace_back([=, this](const Scenario &scenario, auto &) {
        const bool hasNames = !scenario.bodyFor(m_project.source()).let.empty();
        form->setRowVisible(namedValue, hasNames);
        box->setTitle(hasNames ? "Named values and compiler" : "Compiler");
    });
    form->addRow("Defines", field(
                                "defines", "Defines", "TILE=16; USE_DOUBLE; WIDTH={n}",
                                [](const Scenario &scenario, auto &) {
                                    const auto textOf = [](const Binding &each) {
                                        return each.name + '=' + each.value.text;
                                    };
                                    return joined(mapped(scenario.body.defines, textOf), "; ");
                                },
                                [](Scenario &scenario, auto &, auto &text) {
                                    scenario.body.defines = mapped(itemsOf(text), parseDefine);
                                }));
    form->addRow("Options",
                 field(
                     "options", "Compiler options", "-cl-fast-relaxed-math, or --use_fast_math",
                     [](auto &scenario, auto &) { return joined(scenario.body.options, " "); },
                     [](Scenario &scenario, auto &, const std::string &text) {
                         scenario.body.options = splitList(text, ' ');
                         std::erase(scenario.body.options, "");
                     }));
    form->addRow(
        "Includes",
        field(
            "includes", "Header folders", "../common; /opt/include",
            [](auto &scenario, auto &) { return joined(scenario.includeFolders, "; "); },
            [](auto &scenario, auto &, auto &text) { scenario.includeFolders = itemsOf(text); }));
    form->addRow("Only where",
                 field(
                     "where", "Only where", "with TILE=[8, 16, 32]: TILE * TILE <= 256",
                     [](auto &scenario, auto &) { return joined(textsOf(scenario.where), "; "); },
                     [](Scenario &scenario, auto &, auto &text) {
                         scenario.where.clear();
                         for (const std::string &item : itemsOf(text))
                             scenario.where.push_back({item});
                     }));
    return box;
}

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
    widget->setLayout(row({names, value}));
    widget->layout()->setContentsMargins({});
    return widget;
}

} // namespace kwb
