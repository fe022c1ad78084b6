#include "gui/project/ArgumentsPage.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/StepSyntax.h"
#include "control/scenario/Syntax.h"
#include "control/session/Project.h"
#include "gui/buffers/InputFiles.h"
#include "gui/project/ArgumentTable.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QGroupBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>

namespace kwb {
namespace {

QPushButton *button(const char *name, const char *text, const char *tip, QObject *context,
                    const std::function<void()> &action)
{
    auto *pushButton = new QPushButton(text);
    pushButton->setObjectName(name);
    pushButton->setToolTip(tip);
    QObject::connect(pushButton, &QPushButton::clicked, context, action);
    return pushButton;
}

QHBoxLayout *row(std::initializer_list<QWidget *> widgets)
{
    auto *layout = new QHBoxLayout;
    for (QWidget *widget : widgets)
        layout->addWidget(widget, qobject_cast<QLineEdit *>(widget) ? 1 : 0);
    return layout;
}

/// Splits a field's text at semicolons, because defines and paths may contain spaces and commas.
std::vector<std::string> itemsOf(const std::string &text)
{
    std::vector<std::string> items = splitList(text, ';');
    std::erase(items, "");
    return items;
}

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

/// Fills a combo box with the project's kernels, unless the user is typing in it.
void listKernels(QComboBox *box, const Project &project, const std::string &current)
{
    if (box->lineEdit()->isModified() && box->hasFocus())
        return;
    box->clear();
    for (const KernelName &kernel : project.preparation().kernels())
        box->addItem(qt(kernel.name));
    box->setCurrentIndex(box->findText(qt(current)));
    box->setEditText(qt(current));
}

/// Sets up a combo box for choosing a kernel. The box is editable, so that a template's arguments
/// can be typed after its name.
QComboBox *kernelBox(QComboBox *box, const char *name,
                     const std::function<void(const std::string &)> &picked)
{
    box->setObjectName(name);
    box->setEditable(true);
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setCompleter(nullptr);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    const auto pick = [=] {
        box->lineEdit()->setModified(false);
        QMetaObject::invokeMethod(
            box, [=, text = box->currentText().trimmed().toStdString()] { picked(text); },
            Qt::QueuedConnection);
    };
    QObject::connect(box, &QComboBox::activated, box, pick);
    QObject::connect(box->lineEdit(), &QLineEdit::editingFinished, box, [=] {
        if (box->lineEdit()->isModified())
            pick();
    });
    return box;
}

} // namespace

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
        if (!edit->hasFocus() || !edit->isModified())
            edit->setText(qt(get(scenario, launch)));
    });
    return edit;
}

QWidget *ArgumentsPage::makeLaunchGroup()
{
    m_launches->setObjectName("launches");
    m_launches->setAccessibleName("Launch");
    m_launches->setToolTip("Launches run in this order, and share buffers by name");
    m_launches->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    kernelBox(m_kernel, "kernel",
              [this](const std::string &name) { m_project.pickKernel(launchIndex(), name); });
    m_kernel->setAccessibleName("Kernel");
    m_kernel->setToolTip("For a template, type its arguments: matmul<16>");
    QPushButton *add =
        button("addLaunch", "Add Launch", "Runs another kernel after the last", this, [this] {
            const std::string kernel = m_kernel->currentText().toStdString();
            m_launches->addItem({});
            m_launches->setCurrentIndex(m_launches->count() - 1);
            m_project.pickKernel(launchIndex(), kernel);
        });
    QPushButton *remove = button(
        "removeLaunch", "Remove", "Removes this launch, unless it is the only one", this, [this] {
            m_project.edit([this](Scenario &scenario, std::vector<LaunchSpec> &launches) {
                launches.erase(launches.begin() + m_launches->currentIndex());
                dropUnusedBuffers(scenario);
            });
            m_project.refresh();
        });

    auto *unit = new QComboBox;
    unit->setObjectName("sizeUnit");
    unit->setAccessibleName("Unit of the size");
    unit->addItems({"work-items", "groups"});
    connect(unit, &QComboBox::activated, this, [this](int index) {
        m_project.edit([&](auto &, auto &launches) {
            if (launchIndex() < launches.size())
                launches[launchIndex()].sizeInGroups = index == 1;
        });
    });
    QLineEdit *size = field(
        "size", "Size of the launch", "n, or n, n",
        [](auto &, auto &launch) { return joined(textsOf(launch.size), ", "); },
        [](auto &, auto &launch, auto &text) {
            launch.size = parseSizes(text.empty() ? "n" : text);
        });
    QLineEdit *local = field(
        "local", "Size of a group", "64; 8, 8; or 4, 4, 4",
        [](auto &, auto &launch) { return joined(textsOf(launch.local), ", "); },
        [](auto &, auto &launch, auto &text) { launch.local = parseSizes(text); });
    QLineEdit *shared = field(
        "shared", "Shared memory", "bytes", [](auto &, auto &launch) { return launch.shared.text; },
        [](auto &, auto &launch, auto &text) { launch.shared = {text}; });

    QLineEdit *cluster = field(
        "cluster", "Size of a cluster", "groups",
        [](auto &, auto &launch) { return joined(textsOf(launch.cluster), ", "); },
        [](auto &, auto &launch, auto &text) { launch.cluster = parseSizes(text); });
    QCheckBox *cooperative =
        flagBox("cooperative", "Cooperative",
                "For a CUDA binary without PTX whose kernel synchronises the whole grid",
                &LaunchSpec::cooperative);

    QPushButton *fromFile =
        button("fillFromFile", "Fill from File…",
               "Loads the selected buffer from an array, a picture, a table or raw bytes", this,
               [this] { chooseArray(useFileAsInput); });
    QPushButton *expect = button(
        "expectFile", "Expect File…", "Checks the selected buffer against a data file", this,
        [this] {
            chooseArray([](Scenario &scenario, const std::string &buffer, const std::string &file) {
                std::erase_if(scenario.checks, [&](auto &check) {
                    return check.reference == Reference::File && check.actual.text == buffer;
                });
                scenario.checks.push_back(
                    {.reference = Reference::File, .actual = {buffer}, .file = {file}});
            });
        });
    const auto enableButtons = [=, this] {
        fromFile->setEnabled(!m_table->currentBuffer().empty());
        expect->setEnabled(fromFile->isEnabled());
    };
    connect(m_table, &QTableWidget::currentCellChanged, this, enableButtons);
    m_fieldUpdaters.emplace_back([=, this](auto &, const LaunchSpec &launch) {
        unit->setCurrentIndex(launch.sizeInGroups ? 1 : 0);
        remove->setEnabled(m_launches->count() > 1);
        enableButtons();
    });

    auto *box = new QGroupBox("Launch");
    auto *form = new QFormLayout(box);
    form->addRow("Kernel", row({m_launches, m_kernel, add, remove}));
    form->addRow("Size", row({size, unit, new QLabel("in groups of"), local}));
    auto *cudaRow = new QWidget;
    cudaRow->setLayout(row(
        {new QLabel("Shared memory"), shared, new QLabel("Clusters of"), cluster, cooperative}));
    cudaRow->layout()->setContentsMargins({});
    form->addRow("CUDA", cudaRow);
    QWidget *openClRow = makeOpenClRow();
    form->addRow("OpenCL", openClRow);
    m_fieldUpdaters.emplace_back([=](const Scenario &scenario, auto &) {
        form->setRowVisible(cudaRow, contains(scenario.apis(), Api::Cuda));
        form->setRowVisible(openClRow, !contains(scenario.apis(), Api::Cuda));
    });
    form->addRow("Time steps", makeStepsRow());
    form->addRow(m_table);
    auto *hint = new QLabel("Sizes, counts and values are expressions in n.");
    hint->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    form->addRow(row({hint, fromFile, expect}));
    return box;
}

QCheckBox *ArgumentsPage::flagBox(const char *name, const char *text, const char *help,
                                  bool LaunchSpec::*flag)
{
    auto *box = new QCheckBox(text);
    box->setObjectName(name);
    box->setToolTip(help);
    connect(box, &QCheckBox::clicked, this, [this, flag](bool on) {
        m_project.edit([&](auto &, auto &launches) {
            if (launchIndex() < launches.size())
                launches[launchIndex()].*flag = on;
        });
    });
    m_fieldUpdaters.emplace_back(
        [box, flag](auto &, const LaunchSpec &launch) { box->setChecked(launch.*flag); });
    return box;
}

QWidget *ArgumentsPage::makeOpenClRow()
{
    QLineEdit *offset = field(
        "offset", "Global offset", "0, or 0, 0",
        [](auto &, auto &launch) { return joined(textsOf(launch.offset), ", "); },
        [](auto &, auto &launch, auto &text) { launch.offset = parseSizes(text); });
    auto *widget = new QWidget;
    widget->setLayout(row({new QLabel("Global offset"), offset,
                           flagBox("partialGroups", "Partial groups",
                                   "Makes the last group smaller instead of rounding the size up",
                                   &LaunchSpec::partialGroups)}));
    widget->layout()->setContentsMargins({});
    return widget;
}

QLayout *ArgumentsPage::makeStepsRow()
{
    QLineEdit *steps = field(
        "steps", "Time steps", "1", [](auto &scenario, auto &) { return scenario.steps.text; },
        [](Scenario &scenario, auto &, auto &text) { scenario.steps = {text}; });
    steps->setToolTip("How often all launches are repeated. A value may use step, from 0.");
    QLineEdit *swaps = field(
        "swaps", "Buffers to swap between steps", "old, new; or older, old; old, new",
        [](const Scenario &scenario, auto &) {
            return joined(mapped(scenario.swaps, [](auto &swap) { return toText(swap); }), "; ");
        },
        [](Scenario &scenario, auto &, auto &text) {
            scenario.swaps.clear();
            for (const std::string &item : itemsOf(text))
                addSwap(scenario, item);
        });
    return row({steps, new QLabel("Between steps, swap"), swaps});
}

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
    form->addRow("Defines",
                 field(
                     "defines", "Defines", "TILE=16; USE_DOUBLE; WIDTH={n}",
                     [](const Scenario &scenario, auto &) {
                         std::vector<std::string> items;
                         std::ranges::transform(
                             scenario.body.defines, std::back_inserter(items),
                             [](const Binding &each) { return each.name + '=' + each.value.text; });
                         return joined(items, "; ");
                     },
                     [](Scenario &scenario, auto &, auto &text) {
                         std::vector<Binding> defines;
                         std::ranges::transform(itemsOf(text), std::back_inserter(defines),
                                                parseDefine);
                         scenario.body.defines = std::move(defines);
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

void ArgumentsPage::chooseArray(
    const std::function<void(Scenario &, const std::string &, const std::string &)> &use)
{
    chooseFileToRead(
        this, "Choose a Data File", dataFileFilter, m_project.scenario().base,
        [this, use, buffer = m_table->currentBuffer()](const std::filesystem::path &file) {
            m_project.edit([&](Scenario &scenario, auto &) {
                scenario.arrays.erase(file.string());
                scenario.inputs.erase(file.string());
                use(scenario, buffer, file.string());
            });
            m_project.refresh();
        });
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
