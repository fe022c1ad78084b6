#include "gui/project/ArgumentsPage.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/session/Project.h"
#include "gui/project/ArgumentTable.h"
#include "gui/project/FormParts.h"
#include "gui/window/Theme.h"

#include <QAction>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>

namespace kwb {

ArgumentsPage::ArgumentsPage(Project &project, QAction *saveAs)
    : m_project(project), m_launches(new QComboBox), m_kernel(new QComboBox),
      m_table(new ArgumentTable(project)), m_state(new QLabel)
{
    m_state->setObjectName("argumentsState");
    m_state->setWordWrap(true);
    m_state->setTextFormat(Qt::RichText);

    auto *groups = new QWidget;
    auto *grid = new QGridLayout(groups);
    grid->setContentsMargins({});
    grid->addWidget(makeLaunchGroup(), 0, 0, 1, 2);
    grid->addWidget(makeCompilerGroup(), 1, 0);
    grid->addWidget(makeChecksGroup(), 1, 1);
    grid->setRowStretch(0, 1);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 1);
    m_table->setMinimumHeight(10 * fontMetrics().height());
    auto *scrolling = new QScrollArea;
    scrolling->setWidget(groups);
    scrolling->setWidgetResizable(true);
    scrolling->setFrameShape(QFrame::NoFrame);
    scrolling->setFocusPolicy(Qt::NoFocus);

    auto *bottom = new QHBoxLayout;
    bottom->addWidget(m_state, 1);
    bottom->addWidget(button("guessAgain", "&Guess Again",
                             "Replaces all sizes and arguments with guesses", this,
                             [this] { m_project.guessAgain(); }));
    bottom->addWidget(button("saveScenario", "Save as Scenario…",
                             "Keeps this set-up in a .toml file that kwb runs too", this,
                             [saveAs] { saveAs->trigger(); }));
    auto *layout = new QVBoxLayout(this);
    layout->addWidget(scrolling, 1);
    layout->addLayout(bottom);
    m_table->reportTypingError = [this](const std::string &error) { m_typingError = error; };

    connect(&project, &Project::opened, this, [this] {
        m_launches->clear();
        m_typingError.clear();
    });
    connect(&project, &Project::changed, this, &ArgumentsPage::updateFields);
    connect(m_launches, &QComboBox::activated, this, &ArgumentsPage::updateFields);
}

std::size_t ArgumentsPage::launchIndex() const
{
    return std::max(0, m_launches->currentIndex());
}

QLineEdit *ArgumentsPage::field(const char *name, const char *spokenName, const char *placeholder,
                                const Getter &get, const Setter &set)
{
    auto *edit = withNames(new QLineEdit, name, spokenName);
    edit->setPlaceholderText(placeholder);
    connect(edit, &QLineEdit::textEdited, this, [this, set](const QString &text) {
        m_typingError.clear();
        m_project.edit([&](Scenario &scenario, std::vector<LaunchSpec> &launches) {
            launches.resize(std::max(launches.size(), launchIndex() + 1));
            try {
                set(scenario, launches[launchIndex()], text.trimmed().toStdString());
            } catch (const InputError &error) {
                m_typingError = error.message();
            }
        });
    });
    m_fieldUpdaters.emplace_back([edit, get](const Scenario &scenario, const LaunchSpec &launch) {
        if (edit->hasFocus() && edit->isModified())
            return;
        edit->setModified(false);
        if (const QString text = qt(get(scenario, launch)); text != edit->text()) {
            edit->setText(text);
            edit->home(false); // A long text shows its beginning.
        }
    });
    return edit;
}

void ArgumentsPage::showEvent(QShowEvent *event)
{
    m_project.requestSignatures();
    QWidget::showEvent(event);
}

void ArgumentsPage::updateFields()
{
    if (isVisible())
        m_project.requestSignatures();
    const Scenario &scenario = m_project.scenario();
    const std::vector<LaunchSpec> launches = scenario.bodyFor(m_project.source()).launches;
    const std::size_t index =
        std::min(launchIndex(), std::max<std::size_t>(launches.size(), 1) - 1);
    const LaunchSpec launch = launches.empty() ? LaunchSpec() : launches[index];
    m_launches->clear();
    for (std::size_t i = 0; i < launches.size(); ++i)
        m_launches->addItem(QString("%1 of %2").arg(i + 1).arg(launches.size()));
    m_launches->setCurrentIndex(static_cast<int>(index));
    listKernels(m_kernel, m_project, launch.kernel.text);
    m_table->showLaunch(index);
    for (const auto &updateField : m_fieldUpdaters)
        updateField(scenario, launch);

    const std::string &problem = m_typingError.empty() ? m_project.problem() : m_typingError;
    if (!problem.empty())
        m_state->setText(QString("<span style='color:%1'>⚠ %2</span>")
                             .arg(severityColor(Severity::Error, palette()).name(), html(problem)));
    else
        m_state->setText(m_project.isBusy() ? "Checking…"
                                            : html("✓ Ready to run. " +
                                                   joined(m_project.preparation().remarks(), " ")));
}

} // namespace kwb
