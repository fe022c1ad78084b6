#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/StepSyntax.h"
#include "control/scenario/guess/Guess.h"
#include "control/session/Project.h"
#include "gui/buffers/InputFiles.h"
#include "gui/project/ArgumentTable.h"
#include "gui/project/ArgumentsPage.h"
#include "gui/project/FormParts.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QGroupBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

// The group of the Arguments page for the launches, their sizes and their arguments.

namespace kwb {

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
                forgetDataFile(scenario, file);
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

void ArgumentsPage::chooseArray(
    const std::function<void(Scenario &, const std::string &, const std::string &)> &use)
{
    chooseFileToRead(
        this, "Choose a Data File", dataFileFilter, m_project.scenario().base,
        [this, use, buffer = m_table->currentBuffer()](const std::filesystem::path &file) {
            m_project.edit(
                [&](Scenario &scenario, auto &) { use(scenario, buffer, file.string()); });
            m_project.refresh();
        });
}

} // namespace kwb
