#pragma once

#include "control/history/History.h"

#include <QAbstractTableModel>

namespace kwb {

/// Presents the stored runs that hold every word of a search.
class HistoryModel : public QAbstractTableModel
{
public:
    enum Column { When, Name, ScenarioId, Command, Devices, Points, Outcome, ColumnCount };
    using Renamer = std::function<void(const std::string &id, const std::string &name)>;

    HistoryModel(Renamer rename, QObject *parent);

    void setRuns(const std::vector<StoredRun> &runs);
    void search(const QString &words);
    const StoredRun &runAt(int row) const { return m_runs[m_found[row]]; }
    std::size_t storedCount() const { return m_runs.size(); }

    int rowCount(const QModelIndex &parent) const override;
    int columnCount(const QModelIndex &parent) const override;
    QVariant data(const QModelIndex &index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex &index) const override;
    bool setData(const QModelIndex &index, const QVariant &value, int role) override;

private:
    void filter();

    Renamer m_rename;
    std::vector<StoredRun> m_runs;
    std::vector<std::size_t> m_found;
    QStringList m_words;
};

} // namespace kwb
