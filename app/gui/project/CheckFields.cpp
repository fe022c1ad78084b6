#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/session/Project.h"
#include "gui/project/ArgumentsPage.h"
#include "gui/project/FormParts.h"
#include "gui/window/Theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QGroupBox>
#include <QLineEdit>
#include <QPushButton>

// The group of the Arguments page for the checks of the output, and the work of a step.

namespace kwb {
namespace {

const CheckSpec *checkOf(const Scenario &scenario, Reference reference)
{
    const auto found = std::ranges::find(scenario.checks, reference, &CheckSpec::reference);
    return found != scenario.checks.end() ? &*found : nullptr;
}

void removeChecks(Scenario &scenario, Reference reference)
{
    std::erase_if(scenario.checks,
                  [=](const CheckSpec &check) { return check.reference == reference; });
}

} // namespace

QWidget *ArgumentsPage::makeChecksGroup()
{
    QComboBox *reference = kernelBox(new QComboBox, "reference", [this](const std::string &name) {
        m_project.setReferenceKernel(name);
    });
    reference->lineEdit()->setPlaceholderText("none");
    auto *unchunked = new QCheckBox("Compare with an &unchunked run");
    unchunked->setObjectName("compareUnchunked");
    connect(unchunked, &QCheckBox::clicked, this, [this](bool on) {
        m_project.edit([on](Scenario &scenario, auto &) {
            removeChecks(scenario, Reference::Unchunked);
            if (on)
                scenario.checks.push_back({Reference::Unchunked});
        });
    });
    m_fieldUpdaters.emplace_back([=, this](const Scenario &scenario, auto &) {
        const CheckSpec *check = checkOf(scenario, Reference::Kernel);
        const auto nameOfKernel = [](const CheckSpec &each) {
            return (each.launches.empty() ? each.kernel : each.launches.back().kernel).text;
        };
        listKernels(reference, m_project, check ? nameOfKernel(*check) : "");
        unchunked->setChecked(checkOf(scenario, Reference::Unchunked) != nullptr);
    });

    QLineEdit *expected = field(
        "expected", "Expected output", "BUFFER=FILE",
        [](const Scenario &scenario, auto &) {
            std::vector<std::string> items;
            for (const CheckSpec &check : scenario.checks) {
                if (check.reference == Reference::File)
                    items.emplace_back(check.actual.text + '=' + check.file.text);
            }
            return joined(items, "; ");
        },
        [](Scenario &scenario, auto &, auto &text) {
            removeChecks(scenario, Reference::File);
            for (const std::string &item : itemsOf(text))
                scenario.checks.push_back(parseExpectation(item));
        });
    QLineEdit *tolerance = field(
        "tolerance", "Tolerance", "1e-5 for float",
        [](const Scenario &scenario, auto &) {
            return scenario.checks.empty() || !scenario.checks[0].tolerance
                       ? ""
                       : toText(*scenario.checks[0].tolerance);
        },
        [](Scenario &scenario, auto &, auto &text) { setTolerance(scenario, text); });

    auto *box = new QGroupBox("Is it right, and how fast?");
    auto *form = new QFormLayout(box);
    form->addRow("Reference kernel", reference);
    form->addRow("Reference command", makeReferenceCommandRow());
    form->addRow("Expected output", expected);
    form->addRow("Tolerance", row({tolerance, makeMaxDifferenceField()}));
    form->addRow("", unchunked);
    const auto workField = [this](const char *name, const char *spokenName, const char *placeholder,
                                  UserText Scenario::*entry) {
        return field(
            name, spokenName, placeholder,
            [entry](const Scenario &scenario, auto &) { return (scenario.*entry).text; },
            [entry](Scenario &scenario, auto &, auto &text) { scenario.*entry = {text}; });
    };
    form->addRow("Work of a step",
                 row({workField("bytes", "Bytes of a step", "bytes: 12 * n", &Scenario::bytes),
                      workField("operations", "Operations of a step", "operations: 2 * n",
                                &Scenario::operations)}));
    return box;
}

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
