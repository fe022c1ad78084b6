#include "gui/buffers/BuffersPage.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/FileUse.h"
#include "gui/buffers/PictureView.h"
#include "gui/buffers/SliceViews.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"

#include <QCheckBox>
#include <QStackedWidget>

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

} // namespace

BuffersPage::BuffersPage(Workspace &workspace)
    : m_workspace(workspace), m_reader(workspace.engine()), m_model(new SliceModel(this)),
      m_bufferChoice(new QComboBox), m_firstIndex(new QDoubleSpinBox), m_pageSize(new QComboBox),
      m_scrollBar(new QScrollBar(Qt::Horizontal)), m_statusLabel(new QLabel),
      m_asPicture(new QCheckBox("as a &picture")), m_views(new QStackedWidget),
      m_picture(new PictureView)
{
    auto *table = withNames(new QTableView, "bufferTable", "Values");
    table->setModel(m_model);
    table->setTabKeyNavigation(false);
    table->horizontalHeader()->setStretchLastSection(true);
    table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    // The header does not widen by itself when the indices get longer.
    connect(m_model, &QAbstractItemModel::modelReset, table, [this, table] {
        const QString last =
            m_model->headerData(m_model->rowCount({}), Qt::Vertical, Qt::DisplayRole).toString();
        table->verticalHeader()->setFixedWidth(fontMetrics().horizontalAdvance(last + "00"));
    });
    auto *splitter = withNames(new QSplitter, "valuesAndPlot");
    splitter->addWidget(table);
    m_views->addWidget(new SlicePlot(*m_model));
    m_views->addWidget(m_picture);
    splitter->addWidget(m_views);
    splitter->setSizes({3000, 7000});
    m_statusLabel->setObjectName("bufferState");
    m_statusLabel->setTextFormat(Qt::PlainText);
    m_statusLabel->setWordWrap(true);
    m_scrollBar->setAccessibleName("Position in the buffer");

    auto *layout = new QVBoxLayout(this);
    layout->addLayout(makeControls());
    layout->addWidget(splitter, 1);
    layout->addWidget(m_scrollBar);
    layout->addWidget(m_statusLabel);
    setFocusProxy(m_bufferChoice);

    connect(&m_reader, &BufferReader::sliceArrived, this, &BuffersPage::showSlice);
    connect(&m_reader, &BufferReader::failed, this,
            [this](const QString &reason) { m_statusLabel->setText("⚠ " + reason); });
    connect(&m_reader, &BufferReader::saved, this, [this](const QString &remark) {
        m_statusLabel->setText(("Saved. " + remark).trimmed());
    });
    connect(&m_reader, &BufferReader::pictureArrived, this, [this](const auto &picture) {
        if (picture->bufferName() == m_bufferChoice->currentText().toStdString())
            m_picture->setPicture(picture);
    });
    connect(m_picture, &PictureView::elementPicked, this,
            [this](std::int64_t index) { m_firstIndex->setValue(static_cast<double>(index)); });
    connect(&workspace, &Workspace::selectionChanged, this, &BuffersPage::followSelection);
    connect(&workspace, &Workspace::runningChanged, this, &BuffersPage::followSelection);
}

QLayout *BuffersPage::makeControls()
{
    m_bufferChoice->setObjectName("buffer");
    m_bufferChoice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_firstIndex->setObjectName("firstIndex");
    m_firstIndex->setDecimals(0);
    m_firstIndex->setRange(0, 1e15);
    m_firstIndex->setGroupSeparatorShown(true);
    m_firstIndex->setKeyboardTracking(false);
    for (const int count : {100, 1000, 10'000})
        m_pageSize->addItem(qt(countText(count, "value")), count);
    m_pageSize->setCurrentIndex(1);
    m_asPicture->setObjectName("asPicture");
    m_asPicture->setToolTip(
        "For an image, or a buffer whose width and height are known from a file or a 2D launch");
    m_asPicture->setEnabled(false);
    auto *save = withNames(new QPushButton("Save As…"), "saveBuffer");
    save->setToolTip("Saves the whole buffer, once its values are shown");
    save->setEnabled(false);

    connect(m_model, &QAbstractItemModel::modelReset, save,
            [this, save] { save->setEnabled(m_model->slice().has_value()); });
    connect(m_bufferChoice, &QComboBox::activated, this, &BuffersPage::requestSlice);
    connect(m_pageSize, &QComboBox::activated, this, &BuffersPage::requestSlice);
    connect(m_firstIndex, &QDoubleSpinBox::valueChanged, this, &BuffersPage::requestSlice);
    connect(m_scrollBar, &QScrollBar::valueChanged, this, [this](int page) {
        m_firstIndex->setValue(m_pageSize->currentData().toDouble() * page);
    });
    connect(m_bufferChoice, &QComboBox::activated, this, &BuffersPage::updatePicture);
    connect(m_asPicture, &QCheckBox::clicked, this, &BuffersPage::updatePicture);
    connect(save, &QPushButton::clicked, this, &BuffersPage::saveBuffer);

    auto *layout = new QHBoxLayout;
    for (const auto &[text, control] : std::initializer_list<std::pair<const char *, QWidget *>>{
             {"&Buffer", m_bufferChoice}, {"from &index", m_firstIndex}, {"showing", m_pageSize}}) {
        auto *label = new QLabel(text);
        label->setBuddy(control);
        layout->addWidget(label);
        layout->addWidget(control);
    }
    layout->addWidget(m_asPicture);
    layout->addStretch();
    layout->addWidget(save);
    return layout;
}

void BuffersPage::showEvent(QShowEvent *event)
{
    followSelection();
    QWidget::showEvent(event);
}

void BuffersPage::followSelection()
{
    const std::optional<PointRef> &ref = m_workspace.selection();
    if (ref && m_loadedPoint == std::pair(m_workspace.shownIndex(), *ref))
        return;
    m_loadedPoint.reset();
    m_reader.clear();
    m_model->setSlice(std::nullopt);
    updatePicture();
    if (m_workspace.isRunning())
        return m_statusLabel->setText(
            "Buffers are shown once the run has ended, so that its timing is not disturbed.");
    if (!ref || !m_workspace.point(*ref).timing)
        return m_statusLabel->setText("Select a point that finished, on the Results page.");
    if (!isVisible())
        return;

    Setup setup;
    try {
        setup = m_workspace.setupOfSelectedPoint();
    } catch (const InputError &error) {
        return m_statusLabel->setText(qt(error.what()));
    }
    const Device &device = setup.devices[0];
    const Point &point = m_workspace.point(*ref);
    m_reader.setPoint(setup, device, point.n);
    const QString previousBuffer = m_bufferChoice->currentText();
    m_bufferChoice->clear();
    for (const BufferSpec &buffer :
         setup.scenario.bodyFor(*setup.scenario.sourceFor(device)).buffers)
        m_bufferChoice->addItem(qt(buffer.name));
    if (m_bufferChoice->count() == 0)
        return m_statusLabel->setText("This scenario has no buffers.");

    // The page opens at the first element that an error or warning names. If none names one, it
    // keeps the chosen buffer, or takes the last buffer, which is the likeliest output.
    const auto finding = std::ranges::find_if(
        point.findings, [](const Finding &each) { return each.index.has_value(); });
    const bool hasFinding = finding != point.findings.end();
    m_bufferChoice->setCurrentIndex(m_bufferChoice->count() - 1);
    m_bufferChoice->setCurrentText(hasFinding ? qt(finding->buffer) : previousBuffer);
    m_firstIndex->setValue(hasFinding ? static_cast<double>(*finding->index) : 0);
    m_loadedPoint = {m_workspace.shownIndex(), *ref};
    m_statusLabel->setText(
        qt("Running n = " + digitGrouped(point.n) + " once more to read its buffers…"));
    requestSlice();
    m_asPicture->setChecked(worksOnPictures(setup.scenario, m_reader.plan()));
    updatePicture();
}

void BuffersPage::updatePicture()
{
    const std::string name = m_bufferChoice->currentText().toStdString();
    const BufferPlan *buffer = m_loadedPoint ? findNamed(m_reader.plan().buffers, name) : nullptr;
    m_asPicture->setEnabled(buffer && pictureShapeOf(m_reader.plan(), *buffer));
    const bool isShown = m_asPicture->isEnabled() && m_asPicture->isChecked();
    m_views->setCurrentIndex(isShown ? 1 : 0);
    m_picture->setPicture(nullptr);
    try {
        if (isShown)
            m_reader.readPicture(name);
    } catch (const InputError &error) {
        m_views->setCurrentIndex(0);
        m_statusLabel->setText("⚠ " + qt(error.what()));
    }
}

void BuffersPage::saveBuffer()
{
    const std::string buffer = m_bufferChoice->currentText().toStdString();
    QStringList filters{"NumPy arrays (*.npy)", "Tables (*.csv)", "Raw bytes (*.bin *.raw)"};
    const bool showsPicture = m_views->currentWidget() == m_picture;
    if (m_asPicture->isEnabled())
        filters.insert(showsPicture ? 0 : 1, "Pictures (*.png *.jpg *.jpeg)");
    chooseFileToWrite(this, "Save Buffer", filters.join(";;"),
                      buffer + (showsPicture ? ".png" : ".npy"),
                      [this, buffer](const std::filesystem::path &file) {
                          try {
                              m_reader.save(buffer, file);
                              m_statusLabel->setText("Saving…");
                          } catch (const InputError &error) {
                              m_statusLabel->setText("⚠ " + qt(error.what()));
                          }
                      });
}

void BuffersPage::requestSlice()
{
    if (m_loadedPoint)
        m_reader.read({m_bufferChoice->currentText().toStdString(),
                       static_cast<std::int64_t>(m_firstIndex->value()),
                       m_pageSize->currentData().toInt()});
}

void BuffersPage::showSlice(const Slice &slice)
{
    const std::int64_t pageSize = m_pageSize->currentData().toInt();
    const std::int64_t lastPage =
        std::max<std::int64_t>(0, ceilDiv(slice.bufferCount, pageSize) - 1);
    if (slice.count() == 0 && slice.first > 0)
        return m_firstIndex->setValue(static_cast<double>(lastPage * pageSize));

    m_model->setSlice(slice);
    const QSignalBlocker blocker(m_scrollBar);
    m_scrollBar->setRange(
        0, static_cast<int>(std::min<std::int64_t>(lastPage, std::numeric_limits<int>::max())));
    m_scrollBar->setPageStep(1);
    if (!m_scrollBar->isSliderDown())
        m_scrollBar->setValue(static_cast<int>(slice.first / pageSize));
    m_statusLabel->setText(qt(fmt::format(
        "{} of {} from index {}, after one pass at n = {}.", digitGrouped(slice.count()),
        countText(slice.bufferCount, "element"), digitGrouped(slice.first),
        digitGrouped(m_workspace.point(m_loadedPoint->second).n))));
}

} // namespace kwb
