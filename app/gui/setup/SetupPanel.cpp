#include "gui/setup/SetupPanel.h"

#include "common/model/InputError.h"
#include "control/scenario/StepSyntax.h"
#include "gui/setup/CheckedField.h"
#include "gui/setup/DevicePicker.h"
#include "gui/setup/TrapsButton.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QLabel>
#include <QListWidget>
#include <QToolButton>

namespace kwb {
namespace {

constexpr int idRole = Qt::UserRole;

/// The list of scenarios. It takes the height that the rest of the panel leaves, and keeps the
/// current row in view.
class ScenarioList : public QListWidget
{
protected:
    void resizeEvent(QResizeEvent *event) override
    {
        QListWidget::resizeEvent(event);
        scrollToItem(currentItem());
    }
    QSize sizeHint() const override { return {QListWidget::sizeHint().width(), minimumHeight()}; }
};

QLabel *heading(const QString &text, QWidget *buddy)
{
    auto *label = new QLabel(text);
    QFont font;
    font.setBold(true);
    label->setFont(font);
    label->setBuddy(buddy);
    return label;
}

/// The scenario's title and description as rich text. A scenario without a description shows its
/// launches instead, so that the user always sees the sizes and arguments that were guessed for a
/// plain kernel file.
QString descriptionOf(const Project &project)
{
    constexpr int maxLines = 12;
    const Scenario &scenario = project.scenario();
    const QString title = project.preparation().isGuessed()
                              ? "Guessed from the kernel"
                              : html(scenario.title.empty() ? scenario.id : scenario.title);
    QStringList lines;
    const ScenarioBody body = scenario.bodyFor(project.source());
    if (const std::string steps = stepsText(scenario); !steps.empty())
        lines << html(steps);
    for (const LaunchSpec &launch : body.launches) {
        for (const std::string &line :
             launch.size.empty() ? std::vector<std::string>() : launchSummary(body, launch))
            lines << html(line);
    }
    if (lines.size() > maxLines)
        lines = lines.first(maxLines) << "…";
    if (project.preparation().isGuessed())
        lines << (lines.isEmpty() ? "No kernel has compiled yet."
                                  : "<i>Correct these on the Arguments page.</i>");
    return "<b>" + title + "</b><br>" +
           (scenario.description.empty() ? lines.join("<br>") : html(scenario.description));
}

/// A widget that edits one option, such as the range, and stores its text in the workspace.
QWidget *makeField(const Option &option, Workspace &workspace)
{
    const auto store = [&](const std::string &text) { workspace.setOption(option.name, text); };
    if (const std::string &checked = option.field.checkedText; !checked.empty()) {
        auto *box = new QCheckBox(qt(checked).first(1).toUpper() + qt(checked).mid(1));
        box->setObjectName(qt(option.name));
        QObject::connect(box, &QCheckBox::toggled, &workspace,
                         [&, store](bool isOn) { store(isOn ? checked : option.defaultText); });
        QObject::connect(&workspace, &Workspace::setupChanged, box,
                         [&, box] { box->setChecked(workspace.option(option.name) == checked); });
        return box;
    }
    const auto check = [&option](const std::string &text) {
        Setup trial;
        option.setting(trial, text);
        return option.field.hint ? option.field.hint(text) : "";
    };
    auto *field = new CheckedField(qt(option.name), check, store);
    QObject::connect(&workspace, &Workspace::setupChanged, field,
                     [&, field] { field->setText(workspace.option(option.name)); });
    return field;
}

} // namespace

SetupPanel::SetupPanel(Workspace &workspace, QAction *addMachine)
    : m_workspace(workspace), m_scenarios(new ScenarioList), m_description(new QLabel)
{
    m_description->setObjectName("description");
    m_description->setWordWrap(true);
    m_description->setTextFormat(Qt::RichText);
    m_description->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_scenarios->setObjectName("scenarios");
    m_scenarios->setAccessibleName("Scenarios");
    m_scenarios->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_scenarios->setMinimumHeight(6 * fontMetrics().height());

    auto *devices = new DevicePicker(workspace);
    auto *remote = new QToolButton;
    remote->setDefaultAction(addMachine);
    remote->setAutoRaise(true);
    auto *top = new QHBoxLayout;
    top->addWidget(heading("&Devices", devices), 1);
    top->addWidget(remote);

    auto *layout = new QVBoxLayout(this);
    layout->addLayout(top);
    layout->addWidget(devices);
    layout->addSpacing(4);
    layout->addWidget(heading("&Scenario", m_scenarios));
    layout->addWidget(m_scenarios, 1);
    layout->addWidget(m_description);
    layout->addSpacing(8);
    layout->addLayout(makeSettings());

    listScenarios();
    connect(&workspace.project(), &Project::changed, this, &SetupPanel::showScenario);
    // Opening is queued, because it can change the list that is emitting this signal. If the user
    // cancels it, showScenario() selects the open scenario's row again.
    connect(m_scenarios, &QListWidget::currentItemChanged, this,
            [this](const QListWidgetItem *item) {
                const std::string target = item ? item->data(idRole).toString().toStdString() : "";
                const auto open = [this, target] {
                    if (!target.empty() && target != m_workspace.project().target())
                        m_workspace.open(target);
                    showScenario();
                };
                QMetaObject::invokeMethod(this, open, Qt::QueuedConnection);
            });
}

/// A row for each option that has a field. The advanced options are folded away under "More".
QLayout *SetupPanel::makeSettings()
{
    auto *advanced = new QWidget;
    auto *advancedForm = new QFormLayout(advanced);
    advancedForm->setContentsMargins({});
    auto *form = new QFormLayout;
    for (const Option &option : optionTable()) {
        if (option.field.label.empty())
            continue;
        QWidget *field = makeField(option, m_workspace);
        field->setToolTip("<p>" + html(option.help));
        (option.field.isAdvanced ? advancedForm : form)->addRow(qt(option.field.label), field);
    }
    form->addRow("Host &traps", new TrapsButton(m_workspace));

    auto *more = new QToolButton;
    more->setText("More");
    more->setCheckable(true);
    more->setAutoRaise(true);
    more->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const auto unfold = [=](bool open) {
        more->setArrowType(open ? Qt::DownArrow : Qt::RightArrow);
        advanced->setVisible(open);
    };
    connect(more, &QToolButton::toggled, this, unfold);
    unfold(false);
    // The number of parallel jobs is remembered between sessions and changes what Run does, so
    // "More" unfolds whenever that number is not 1.
    connect(&m_workspace, &Workspace::setupChanged, more, [this, more] {
        if (m_workspace.option("jobs") != "1")
            more->setChecked(true);
    });

    auto *layout = new QVBoxLayout;
    layout->addLayout(form);
    layout->addWidget(more);
    layout->addWidget(advanced);
    return layout;
}

void SetupPanel::listScenarios()
{
    try {
        for (const std::string &id : m_workspace.session().catalog().ids()) {
            auto *item = new QListWidgetItem(qt(id), m_scenarios);
            item->setData(idRole, qt(id));
            item->setToolTip(html(m_workspace.session().catalog().open(id).title));
        }
    } catch (const InputError &error) {
        m_description->setText(html(error.what()));
    }
}

void SetupPanel::showScenario()
{
    const Scenario &scenario = m_workspace.scenario();
    const QSignalBlocker blocker(m_scenarios);
    const Project &project = m_workspace.project();
    if (scenario.sources.empty())
        return;
    const QString id = qt(project.target());
    QListWidgetItem *current = nullptr;
    for (int row = m_scenarios->count(); row-- > 0;) {
        const QString each = m_scenarios->item(row)->data(idRole).toString();
        if (each == id)
            current = m_scenarios->item(row);
        else if (each.isEmpty()) // the row of an unsaved project that has been closed
            delete m_scenarios->takeItem(row);
    }
    if (!current) {
        current = new QListWidgetItem(m_scenarios);
        current->setData(idRole, id);
        current->setToolTip("<p>" + (id.isEmpty() ? "Not saved yet" : id.toHtmlEscaped()));
    }
    current->setText(qt(scenario.id));

    m_scenarios->setCurrentItem(current);
    m_description->setText(descriptionOf(project));
}

} // namespace kwb
