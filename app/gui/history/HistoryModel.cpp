#include "gui/history/HistoryModel.h"

#include "common/model/Text.h"
#include "gui/window/Theme.h"

#include <QDateTime>

namespace kwb {

HistoryModel::HistoryModel(Workspace &workspace, QObject *parent)
    : QAbstractTableModel(parent), m_workspace(workspace)
{}

void HistoryModel::setRuns(const std::vector<StoredRun> &runs)
{
    beginResetModel();
    m_runs = runs;
    filter();
    endResetModel();
}

void HistoryModel::search(const QString &words)
{
    beginResetModel();
    m_searchWords = words.split(' ', Qt::SkipEmptyParts);
    filter();
    endResetModel();
}

void HistoryModel::filter()
{
    m_matches.clear();
    for (std::size_t i = 0; i < m_runs.size(); ++i) {
        const StoredRun &run = m_runs[i];
        const auto matches = [&](const QString &word) {
            const auto holds = [&](std::string_view text) {
                return qt(text).contains(word, Qt::CaseInsensitive);
            };
            return holds(run.scenario) || holds(run.name) || holds(run.devices) || holds(run.id) ||
                   holds(run.created) || holds(run.command) || holds(run.outcome());
        };
        if (std::ranges::all_of(m_searchWords, matches))
            m_matches.push_back(i);
    }
}

int HistoryModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_matches.size());
}

int HistoryModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant HistoryModel::data(const QModelIndex &index, int role) const
{
    const StoredRun &run = runAt(index.row());
    if (role == Qt::ToolTipRole)
        return "<p>" +
               html(joined(std::array{run.id, run.scenario, run.devices, run.outcome()}, "\n"));
    if (role == Qt::TextAlignmentRole && index.column() == Points)
        return (Qt::AlignVCenter | Qt::AlignHCenter).toInt();
    if (role != Qt::DisplayRole && role != Qt::EditRole)
        return {};
    if (index.column() == When)
        return QDateTime::fromString(qt(run.created), Qt::ISODateWithMs)
            .toLocalTime()
            .toString("yyyy-MM-dd HH:mm");
    const std::array<std::string, ColumnCount - 1> texts = {
        run.name,         run.scenario, run.command, run.devices, digitGrouped(run.points),
        run.inputsText(), run.outcome()};
    return qt(texts.at(index.column() - 1));
}

QVariant HistoryModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    static constexpr std::array titles = {"When",    "Name",   "Scenario",    "Kind",
                                          "Devices", "Points", "Input files", "Outcome"};
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles.at(section)
                                                                    : QVariant();
}

Qt::ItemFlags HistoryModel::flags(const QModelIndex &index) const
{
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable, index.column() == Name);
}

bool HistoryModel::setData(const QModelIndex &index, const QVariant &value, int /*role*/)
{
    const std::string name = value.toString().trimmed().toStdString();
    m_workspace.rename(runAt(index.row()).id, name);
    m_workspace.history().rename(runAt(index.row()).id, name);
    return true;
}

} // namespace kwb
