#include "gui/buffers/DataPage.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/FileUse.h"
#include "gui/buffers/FlawBar.h"
#include "gui/buffers/FlawMarks.h"
#include "gui/buffers/InputFiles.h"
#include "gui/buffers/LookBar.h"
#include "gui/buffers/WriterBar.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"

#include <QApplication>
#include <QButtonGroup>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QShortcut>
#include <QToolButton>
#include <QVBoxLayout>

namespace kwb {
namespace {

/// Whether the buffers are more likely pictures than matrices.
bool worksOnPictures(const Scenario &scenario, const Plan &plan)
{
    return std::ranges::any_of(plan.buffers,
                               [](const BufferPlan &each) { return each.image.has_value(); }) ||
           std::ranges::any_of(fileUsesOf(scenario, scenario.body),
                               [](const FileUse &file) { return file.picture != nullptr; });
}

/// The element of `to` that stands where `index` does in `from`, if the two buffers correspond.
std::optional<std::int64_t> counterpart(const ShownBuffer &from, const ShownBuffer &to,
                                        std::optional<std::int64_t> index)
{
    if (!index || !from.isReady() || !to.isReady() || from.pixelCount() != to.pixelCount())
        return std::nullopt;
    const std::int64_t pixel = *index / from.shape().elements;
    return from.facts().count == to.facts().count ? *index : pixel * to.shape().elements;
}

/// Says what the page cannot show of a point, if anything.
std::string limitsOfView(const Scenario &scenario, const Plan &plan, const Point &point,
                         const std::vector<BufferFacts> &buffers)
{
    if (point.check == Verdict::Failed &&
        contains(scenario.checks, Reference::Command, &CheckSpec::reference))
        return "The reference command is not run again, so its differences are not marked.";
    for (const BufferFacts &each : buffers) {
        const BufferPlan &buffer = *findNamed(plan.buffers, each.name);
        const NamedResult *length = findNamed(point.results, buffer.lengthResult);
        if (length && length->value && buffer.count > 0 && plan.steps.count > 1)
            return fmt::format("Only the last step's part of '{}' is shown. Save As writes the "
                               "whole list, of {} elements.",
                               each.name, digitGrouped(*length->value));
    }
    return {};
}

} // namespace

DataPage::DataPage(Workspace &workspace)
    : m_workspace(workspace), m_reader(workspace.engine()),
      m_bufferChoice(withNames(new QComboBox, "buffer", "Buffer")),
      m_besideChoice(withNames(new QComboBox, "beside", "Buffer to show beside it")),
      m_kinds(new QButtonGroup(this)), m_save(withNames(new QPushButton, "saveBuffer")),
      m_beside(new BufferPane(m_reader, "beside", "the buffer beside it")),
      m_main(new BufferPane(m_reader, "buffer", "the buffer")),
      m_writer(new WriterBar(workspace, m_reader, m_main->buffer())), m_content(new QWidget),
      m_state(withNames(new QLabel, "bufferState"))
{
    auto *flaws = new FlawBar(m_main->buffer());
    auto *panes = new QWidget;
    auto *paneRow = new QHBoxLayout(panes);
    paneRow->setContentsMargins({});
    paneRow->addWidget(m_beside, 1);
    paneRow->addWidget(m_main, 1);
    m_beside->hide();
    for (const bool backwards : {false, true})
        new QShortcut(
            QKeySequence(backwards ? "Shift+N" : "N"), panes, flaws,
            [flaws, backwards] { flaws->step(anyFlaw, backwards); },
            Qt::WidgetWithChildrenShortcut);

    auto *content = new QVBoxLayout(m_content);
    content->setContentsMargins({});
    content->setSpacing(4);
    content->addLayout(makeChoices());
    auto *tools = new QHBoxLayout;
    content->addLayout(tools);
    // Four long counts must not widen the window.
    flaws->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    tools->addWidget(flaws, 1);
    tools->addWidget(new LookBar(m_main->buffer()));
    content->addWidget(panes, 1);
    content->addWidget(m_writer);

    m_state->setTextFormat(Qt::PlainText);
    m_state->setWordWrap(true);
    auto *layout = new QVBoxLayout(this);
    layout->addWidget(m_content, 1);
    layout->addWidget(m_state);
    setFocusPolicy(Qt::ClickFocus);

    link(*m_main, *m_beside);
    link(*m_beside, *m_main);
    connect(&m_main->buffer(), &ShownBuffer::changed, this, &DataPage::handleBufferChange);
    connect(&m_beside->buffer(), &ShownBuffer::changed, this, &DataPage::handleBufferChange);
    connect(&m_reader, &BufferReader::failed, this, [this](const QString &reason) {
        // The page's own text is about to be replaced if another point has been selected.
        if (m_loadedPoint.empty())
            emit m_workspace.notice(Severity::Warning, reason);
        else
            setState("⚠ " + reason);
    });
    connect(&m_reader, &BufferReader::saved, this,
            [this](const QString &remark) { setState(("Saved. " + remark).trimmed()); });
    connect(&m_reader, &BufferReader::savingProgressed, this,
            [this](std::int64_t saved, std::int64_t all) {
                setState(qt(fmt::format("Saving… {} of {} elements", digitGrouped(saved),
                                        digitGrouped(all))));
            });
    connect(&workspace, &Workspace::selectionChanged, this, &DataPage::followSelection);
    connect(&workspace, &Workspace::runningChanged, this, &DataPage::followSelection);
    connect(&workspace, &Workspace::elementRequested, this, &DataPage::showElement);
    followSelection();
}

DataPage::~DataPage()
{
    // The views refer to the reader.
    delete m_content;
}

QLayout *DataPage::makeChoices()
{
    auto *row = new QHBoxLayout;
    for (const auto &[text, choice] :
         {std::pair("&Buffer", m_bufferChoice), std::pair("beside", m_besideChoice)}) {
        auto *label = new QLabel(text);
        label->setBuddy(choice);
        choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        choice->setMaximumWidth(fontMetrics().averageCharWidth() * 26);
        choice->setMinimumWidth(fontMetrics().averageCharWidth() * 10);
        row->addWidget(label);
        row->addWidget(choice);
    }
    row->addStretch();
    // The buttons are in the order of ViewKind.
    for (const char *title : {"Picture", "Heat Map", "Curve", "Histogram", "Table"}) {
        auto *button =
            withNames(new QToolButton, QString("as ") + title, QString("Show as ") + title);
        button->setText(title);
        button->setCheckable(true);
        // A pressed button is hard to tell from the others on a dark palette.
        connect(button, &QToolButton::toggled, button, [button](bool isOn) {
            QFont emphasised;
            emphasised.setBold(isOn);
            button->setFont(emphasised);
        });
        m_kinds->addButton(button, static_cast<int>(m_kinds->buttons().size()));
        row->addWidget(button);
    }
    row->addStretch();
    auto *load = withNames(new QPushButton("Input…"), "loadInput", "Load an input file");
    load->setToolTip(
        "Runs the kernel on a picture, an array or a table of yours. You can also drop "
        "the file on the window.");
    row->addWidget(load);
    row->addWidget(m_save);
    m_save->setToolTip("Saves the whole buffer");

    connect(m_kinds, &QButtonGroup::idToggled, this, [this](int kind, bool isOn) {
        BufferLook look = m_main->buffer().look();
        look.kind = static_cast<ViewKind>(kind);
        if (isOn)
            m_main->buffer().setLook(look);
    });
    connect(m_bufferChoice, &QComboBox::activated, this, &DataPage::showChosenBuffer);
    connect(m_besideChoice, &QComboBox::activated, this, &DataPage::showChosenBeside);
    connect(load, &QPushButton::clicked, this, [this] { chooseInputFiles(this, m_workspace); });
    connect(m_save, &QPushButton::clicked, this, &DataPage::saveBuffer);
    return row;
}

void DataPage::link(BufferPane &from, BufferPane &to)
{
    const ShownBuffer *source = &from.buffer();
    ShownBuffer *target = &to.buffer();
    BufferPane *pane = &to;
    connect(source, &ShownBuffer::zoomChanged, this, [this, source, target] {
        if (!target->isReady() || std::exchange(m_isLinkingZoom, true))
            return;
        target->setZoom(source->zoom());
        m_isLinkingZoom = false;
    });
    connect(source, &ShownBuffer::pointedAt, this, [=](std::optional<std::int64_t> index) {
        pane->pointAt(counterpart(*source, *target, index));
    });
    connect(source, &ShownBuffer::selectionChanged, this, [=] {
        const auto index = counterpart(*source, *target, source->selected());
        if (index && counterpart(*target, *source, target->selected()) != source->selected())
            target->select(*index);
    });
}

void DataPage::showEvent(QShowEvent *event)
{
    followSelection();
    QWidget::showEvent(event);
}

void DataPage::focusInEvent(QFocusEvent * /*event*/)
{
    if (!m_buffers.empty())
        m_main->setFocus();
}

void DataPage::setState(const QString &text)
{
    m_content->setVisible(!m_buffers.empty());
    m_state->setAlignment(m_buffers.empty() ? Qt::AlignCenter : Qt::AlignLeft);
    m_save->setText(m_reader.isSaving() ? "Stop Saving" : "Save As…");
    m_state->setText(text);
    m_state->setVisible(!text.isEmpty());
}

void DataPage::followSelection()
{
    const std::optional<PointRef> &ref = m_workspace.selection();
    if (ref && m_loadedPoint == m_workspace.selectionKey())
        return;
    if (!std::exchange(m_loadedPoint, {}).empty())
        m_wantedElement.reset();
    m_buffers.clear();
    // The page holds the keyboard while its controls are hidden.
    if (m_content->isAncestorOf(QApplication::focusWidget()))
        setFocus();
    m_reader.clear();
    m_main->buffer().clear();
    m_beside->buffer().clear();
    if (m_workspace.isRunning())
        return setState("The buffers are shown once the run has ended, so that its timing is not "
                        "disturbed.");
    if (!ref)
        return setState("Press Run, and the kernel's buffers are shown here.");
    const Point &point = m_workspace.point(*ref);
    if (!point.timing)
        return setState(
            "The selected point did not finish. Select one that did, on the Results page.");
    if (!isVisible())
        return;

    try {
        const Setup setup = m_workspace.setupOfSelectedPoint();
        m_reader.setPoint(setup, point);
        m_loadedPoint = m_workspace.selectionKey();
        setState(qt("Running n = " + digitGrouped(point.n) + " once more to read its buffers…"));
        m_reader.ask(this, {.query = ListQuery()}, [this, setup](const ViewAnswer &list) {
            showBuffers(std::get<ListAnswer>(list).buffers, setup.scenario);
        });
    } catch (const InputError &error) {
        setState(qt(error.message()));
    }
}

void DataPage::showBuffers(std::vector<BufferFacts> buffers, const Scenario &scenario)
{
    // The worker adds buffers for the variables that the scenario does not list.
    const Plan &plan = m_reader.plan();
    m_buffers = filtered(std::move(buffers), [&](const BufferFacts &each) {
        return findNamed(plan.buffers, each.name) != nullptr;
    });
    if (m_buffers.empty())
        return setState("This scenario has no buffers.");
    const Point &point = m_workspace.point(*m_workspace.selection());
    setState(qt(limitsOfView(scenario, plan, point, m_buffers)));

    // The page opens at the first element that a finding names. Otherwise it keeps the chosen
    // buffer, or takes the last one that can be written, which is the likeliest output.
    const bool arePictures = worksOnPictures(scenario, plan);
    const std::string subject = scenario.id + (arePictures ? " with pictures" : "");
    const bool isNewSubject = std::exchange(m_subject, subject) != subject;
    const QString chosen = isNewSubject ? "" : m_bufferChoice->currentText();
    m_bufferChoice->clear();
    for (const BufferFacts &buffer : m_buffers) {
        m_bufferChoice->addItem(qt(buffer.name));
        if (buffer.isWritable && findNamed(plan.buffers, buffer.name)->count > 0)
            m_bufferChoice->setCurrentIndex(m_bufferChoice->count() - 1);
    }
    for (const Finding &finding : point.findings) {
        if (!m_wantedElement && finding.index && !finding.accessedRange &&
            findNamed(m_buffers, finding.buffer))
            m_wantedElement = {finding.buffer, *finding.index};
    }
    m_bufferChoice->setCurrentText(m_wantedElement ? qt(m_wantedElement->first) : chosen);
    if (isNewSubject)
        chooseFirstLook(arePictures);
    showChosenBuffer();
    if (hasFocus())
        m_main->setFocus();
}

void DataPage::chooseFirstLook(bool arePictures)
{
    const Plan &plan = m_reader.plan();
    const auto hasShape = [&](const BufferFacts &buffer) {
        return pictureShapeOf(plan, *findNamed(plan.buffers, buffer.name)).has_value();
    };
    ViewKind kind = arePictures ? ViewKind::Picture : ViewKind::HeatMap;
    kind = hasShape(m_buffers[m_bufferChoice->currentIndex()]) ? kind : ViewKind::Curve;
    if (!findNamed(plan.buffers, m_bufferChoice->currentText().toStdString())->lengthResult.empty())
        kind = ViewKind::Table;
    m_main->buffer().setLook({kind});

    // A filter's output is shown beside its input.
    m_besideChoice->clear();
    const BufferFacts &output = m_buffers[m_bufferChoice->currentIndex()];
    const auto input = std::ranges::find_if(m_buffers, [&](const BufferFacts &each) {
        const BufferPlan &buffer = *findNamed(plan.buffers, each.name);
        return hasShape(each) &&
               (buffer.fill.kind == FillKind::Data || (buffer.image && !each.isWritable));
    });
    if (kind == ViewKind::Picture && input != m_buffers.end())
        m_besideChoice->addItem(versionText(input->name, input->name == output.name
                                                             ? BufferVersion::Before
                                                             : BufferVersion::After));
}

void DataPage::showElement(const std::string &buffer, std::int64_t index)
{
    m_wantedElement = {buffer, index};
    if (!findNamed(m_buffers, buffer))
        return;
    m_bufferChoice->setCurrentText(qt(buffer));
    showChosenBuffer();
}

void DataPage::showChosenBuffer()
{
    ShownBuffer &shown = m_main->buffer();
    const BufferFacts &chosen = m_buffers.at(m_bufferChoice->currentIndex());
    if (shown.facts().name == chosen.name)
        return handleBufferChange();
    shown.load(chosen, BufferVersion::After);

    const QString beside = m_besideChoice->currentText();
    m_besideChoice->clear();
    m_besideChoice->addItem("nothing");
    const auto offer = [this](const BufferFacts &buffer, BufferVersion version) {
        m_besideChoice->addItem(versionText(buffer.name, version),
                                QVariantList{qt(buffer.name), static_cast<int>(version)});
    };
    for (const BufferFacts &buffer : m_buffers) {
        if (buffer.name != chosen.name)
            offer(buffer, BufferVersion::After);
        if (buffer.isWritable)
            offer(buffer, BufferVersion::Before);
        if (buffer.hasReference)
            offer(buffer, BufferVersion::Reference);
    }
    m_besideChoice->setCurrentText(beside);
    showChosenBeside();
}

void DataPage::showChosenBeside()
{
    const QVariantList choice = m_besideChoice->currentData().toList();
    m_beside->setVisible(!choice.isEmpty());
    if (choice.isEmpty())
        return m_beside->buffer().clear();
    m_beside->buffer().load(*findNamed(m_buffers, choice[0].toString().toStdString()),
                            static_cast<BufferVersion>(choice[1].toInt()));
}

void DataPage::handleBufferChange()
{
    ShownBuffer &shown = m_main->buffer();
    ShownBuffer &beside = m_beside->buffer();
    m_kinds->button(static_cast<int>(shown.look().kind))->setChecked(true);
    BufferLook look = shown.look();
    if (beside.isReady() && shown.isReady() && beside.pixelCount() != shown.pixelCount())
        look.rowWidth = 0;
    beside.setLook(look);
    if (!shown.isReady())
        return;

    if (const auto wanted = std::exchange(m_wantedElement, std::nullopt);
        wanted && wanted->first == shown.facts().name) {
        shown.goTo(wanted->second);
        // The search holds up the views, so it starts unasked only if it will be quick.
        const Timing &timing = *m_workspace.point(*m_workspace.selection()).timing;
        if (timing.kernel + timing.transfer < Milliseconds(100))
            m_writer->search();
    }
    if (const auto index = counterpart(shown, beside, shown.selected());
        index && !beside.selected())
        beside.select(*index);
    if (const QScopedValueRollback linking(m_isLinkingZoom, true); beside.isReady())
        beside.setZoom(shown.zoom());
}

void DataPage::saveBuffer()
{
    if (m_reader.isSaving())
        return m_reader.stopSaving();
    const std::string buffer = m_bufferChoice->currentText().toStdString();
    QStringList filters{"NumPy arrays (*.npy)", "Tables (*.csv)", "Raw bytes (*.bin *.raw)"};
    const bool hasShape = m_main->buffer().ownShape().has_value();
    const bool showsPicture = hasShape && m_main->buffer().kind() == ViewKind::Picture;
    if (hasShape)
        filters.insert(showsPicture ? 0 : 1, "Pictures (*.png *.jpg *.jpeg)");
    chooseFileToWrite(this, "Save Buffer", filters.join(";;"),
                      buffer + (showsPicture ? ".png" : ".npy"),
                      [this, buffer](const std::filesystem::path &file) {
                          try {
                              m_reader.save(buffer, file);
                              setState("Saving…");
                          } catch (const InputError &error) {
                              setState("⚠ " + qt(error.message()));
                          }
                      });
}

} // namespace kwb
