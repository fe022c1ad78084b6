#include "gui/history/HistoryPage.h"

#include "common/model/Text.h"
#include "gui/history/HistoryModel.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QTableView>

namespace kwb {

HistoryPage::HistoryPage(Workspace &workspace)
    : m_workspace(workspace), m_model(new HistoryModel(workspace, this)), m_table(new QTableView),
      m_countLabel(new QLabel), m_details(new QLabel)
{
    auto *search = withNames(new QLineEdit, "historySearch", "Search the history");
    search->setPlaceholderText("Search by name, scenario, device, date or outcome");
    search->setClearButtonEnabled(true);
    connect(search, &QLineEdit::textChanged, m_model, &HistoryModel::search);
    setFocusProxy(search);

    withNames(m_table, "history", "Past runs");
    m_table->setModel(m_model);
    m_table->setSelectionBehavior(QTableView::SelectRows);
    m_table->setEditTriggers(QTableView::NoEditTriggers);
    m_table->setAlternatingRowColors(true);
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setTabKeyNavigation(false);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->horizontalHeader()->setHighlightSections(false);
    m_table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    for (int column = 0; const int digits : {17, 12, 22, 9, 14, 7, 13})
        m_table->setColumnWidth(column++, digits * fontMetrics().horizontalAdvance('0'));
    m_table->hideColumn(HistoryModel::Inputs);

    // The table cuts long texts short, so the selected run is also described in full.
    m_details->setObjectName("historyDetails");
    m_details->setTextFormat(Qt::PlainText);
    m_details->setWordWrap(true);
    m_details->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_details->setAlignment(Qt::AlignTop);
    m_details->setMinimumHeight(3 * fontMetrics().lineSpacing());

    auto *top = new QHBoxLayout;
    top->addWidget(search, 1);
    top->addWidget(m_countLabel);
    auto *layout = new QVBoxLayout(this);
    layout->addLayout(top);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_details);
    layout->addLayout(makeButtons());

    connect(m_table, &QTableView::activated, m_buttons[0].first, &QPushButton::click);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &HistoryPage::updateButtonsAndCount);
    connect(m_model, &HistoryModel::modelReset, this, &HistoryPage::updateButtonsAndCount);
    connect(&workspace.history(), &AsyncHistory::listed, this, &HistoryPage::showRuns);
    const auto relist = [this] {
        if (isVisible())
            m_workspace.history().list();
    };
    connect(&workspace.history(), &AsyncHistory::changed, this, relist);
    connect(&workspace, &RunList::runningChanged, this, relist);
    updateButtonsAndCount();
}

QLayout *HistoryPage::makeButtons()
{
    auto *row = new QHBoxLayout;
    const auto add = [&](const char *name, const char *text, const char *tip, bool takesSeveral,
                         const std::function<void()> &action) {
        auto *button =
            withNames(new QPushButton(text), name, QString(text).remove('&').remove("…"));
        button->setToolTip(tip);
        connect(button, &QPushButton::clicked, this, action);
        row->addWidget(button);
        m_buttons.emplace_back(button, takesSeveral);
        return button;
    };
    add("openRun", "&Open", "Shows the run's results", false,
        [this] { loadSelected([this](int index) { m_workspace.showRun(index); }); });
    add("rerun", "Run &Again", "Repeats the run with its stored sources, input files and settings",
        false, [this] { loadSelected([this](int index) { m_workspace.rerun(index); }); });
    add("overlayRun", "Over&lay", "Adds the run to the charts of the shown run", true, [this] {
        loadSelected([this](int index) {
            m_workspace.setOverlaid(index, true);
            m_workspace.showRun(m_workspace.shownRun() ? m_workspace.shownIndex() : index);
        });
    });
    add("pinRun", "Pin as &Baseline", "Compares the shown run with this run", false, [this] {
        loadSelected([this](int index) {
            m_workspace.setBaseline(index);
            m_workspace.showRun(m_workspace.shownRun() ? m_workspace.shownIndex() : index);
        });
    });
    add("renameRun", "Rename", "Gives the run a name (F2)", false, [this] {
        m_table->edit(m_table->selectionModel()->selectedRows(HistoryModel::Name).at(0));
    })->setShortcut(Qt::Key_F2);
    add("freeInputs", "Free Inputs…",
        "Deletes the copies of the input files, and keeps the results", true,
        [this] { askToFreeInputs(); });
    add("deleteRun", "Delete…", "Deletes the run for good (Del)", true, [this] {
        askToDelete();
    })->setShortcut(QKeySequence::Delete);
    row->addStretch();
    return row;
}

void HistoryPage::showEvent(QShowEvent *event)
{
    m_workspace.history().list();
    QWidget::showEvent(event);
}

void HistoryPage::showRuns(const std::vector<StoredRun> &runs, std::int64_t inputBytes)
{
    m_inputBytes = inputBytes;
    const std::vector<std::string> previouslySelected = selectedIds();
    m_model->setRuns(runs);
    m_table->setColumnHidden(HistoryModel::Inputs,
                             std::ranges::all_of(runs, [](const StoredRun &run) {
                                 return run.inputs == InputState::None;
                             }));
    for (int row = 0; previouslySelected.size() == 1 && row < m_model->rowCount({}); ++row) {
        if (m_model->runAt(row).id == previouslySelected[0])
            m_table->selectRow(row);
    }
}

void HistoryPage::updateButtonsAndCount()
{
    const std::size_t selected = selectedIds().size();
    for (const auto &[button, takesSeveral] : m_buttons)
        button->setEnabled(takesSeveral ? selected > 0 : selected == 1);
    if (selected == 1) {
        const StoredRun &run = m_model->runAt(m_table->selectionModel()->selection()[0].top());
        m_details->setText(qt(run.scenario + " on " + run.devices + '\n' + run.outcome()));
    } else {
        m_details->setText(selected == 0 && m_model->storedCount() > 0
                               ? "Select a run to open, repeat or compare it."
                               : "");
    }
    const auto stored = static_cast<std::int64_t>(m_model->storedCount());
    const std::int64_t found = m_model->rowCount({});
    m_countLabel->setText(
        stored == 0
            ? "Every run is kept here, including the runs of kwb."
            : qt((found < stored ? digitGrouped(found) + " of " : "") + countText(stored, "run") +
                 (m_inputBytes > 0 ? ", " + bytesText(m_inputBytes) + " of input files" : "")));
}

std::vector<std::string> HistoryPage::selectedIds() const
{
    std::vector<std::string> ids;
    for (const QItemSelectionRange &range : m_table->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            ids.push_back(m_model->runAt(row).id);
    }
    return ids;
}

void HistoryPage::loadSelected(const std::function<void(int)> &use)
{
    constexpr std::int64_t maxRuns = 20;
    const std::vector<std::string> ids = selectedIds();
    if (std::ssize(ids) > maxRuns) {
        emit m_workspace.notice(Severity::Error,
                                qt("Select at most " + countText(maxRuns, "run") + " to overlay."));
        return;
    }
    for (const std::string &id : ids)
        m_workspace.history().load(id,
                                   [this, use](const Run &run) { use(m_workspace.addRun(run)); });
}

void HistoryPage::confirm(const QString &title, const std::string &question,
                          const std::function<void(const std::vector<std::string> &)> &action)
{
    auto *box = new QMessageBox(QMessageBox::Warning, title, qt(question),
                                QMessageBox::Yes | QMessageBox::Cancel, this);
    box->setDefaultButton(QMessageBox::Cancel);
    box->setAttribute(Qt::WA_DeleteOnClose);
    connect(box, &QDialog::finished, this, [action, ids = selectedIds()](int answer) {
        if (answer == QMessageBox::Yes)
            action(ids);
    });
    box->open();
}

void HistoryPage::askToDelete()
{
    confirm("Delete", "Delete " + countText(std::ssize(selectedIds()), "run") + " for good?",
            [this](const auto &ids) { m_workspace.history().remove(ids); });
}

void HistoryPage::askToFreeInputs()
{
    const auto freed = [this](std::int64_t bytes) {
        emit m_workspace.notice(Severity::Note, qt(freedInputsText(bytes, m_inputBytes - bytes)));
    };
    confirm("Free Inputs",
            "Delete the history's copies of the input files of " +
                countText(std::ssize(selectedIds()), "run") +
                "? The results stay, and Run Again then needs the original files.",
            [this, freed](const auto &ids) { m_workspace.history().freeInputs(ids, freed); });
}

} // namespace kwb
