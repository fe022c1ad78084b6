#pragma once

#include "gui/window/Workspace.h"

#include <QAbstractTableModel>

namespace kwb {

/// A table model of the stored runs that contain every word of a search.
class HistoryModel : public QAbstractTableModel
{
public:
    enum Column { When, Name, ScenarioId, Command, Devices, Points, Inputs, Outcome, ColumnCount };

    HistoryModel(Workspace &workspace, QObject *parent);

    void setRuns(const std::vector<StoredRun> &runs);
    void search(const QString &words);
    const StoredRun &runAt(int row) const { return m_runs[m_matches[row]]; }
    std::size_t storedCount() const { return m_runs.size(); }

    int rowCount(const QModelIndex &parent) const override;
    int columnCount(const QModelIndex &parent) const override;
    QVariant data(const QModelIndex &index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex &index) const override;
    bool setData(const QModelIndex &index, const QVariant &value, int role) override;

private:
    void filter();

    Workspace &m_workspace;
    std::vector<StoredRun> m_runs;
    std::vector<std::size_t> m_matches; ///< for each row, an index into m_runs
    QStringList m_searchWords;
};

} // namespace kwb
