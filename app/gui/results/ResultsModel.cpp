#include "gui/results/ResultsModel.h"

#include "common/model/Text.h"
#include "control/results/Summary.h"
#include "gui/window/Theme.h"

#include <set>

namespace kwb {
namespace {

QVariant plainValue(const Cell &cell)
{
    if (!cell.number)
        return cell.text.empty() ? QVariant() : qt(cell.text);
    const auto *whole = std::get_if<std::int64_t>(&*cell.number);
    return whole ? QVariant(qlonglong{*whole}) : toDouble(*cell.number);
}

} // namespace

ResultsModel::ResultsModel(RunList &runList, QObject *parent)
    : QAbstractTableModel(parent), m_runList(runList), m_columns(columnsFor(InWindow, {}))
{
    connect(&runList, &RunList::runChanged, this, &ResultsModel::reset);
    connect(&runList, &RunList::comparedRunsChanged, this, &ResultsModel::reset);
    connect(&runList, &RunList::pointsAdded, this, &ResultsModel::appendNewRows);
}

void ResultsModel::reset()
{
    const Run *run = m_runList.shownRun();
    beginResetModel();
    m_run = run;
    m_columns = run ? columnsFor(InWindow, run->setup.scenario) : columnsFor(InWindow, {});
    // Columns that only some scenarios show, such as throughput, are moved to the end.
    std::ranges::stable_partition(m_columns, [](const Column &each) { return !each.isShownFor; });
    if (run && m_runList.baseline())
        addComparisonColumns();
    m_rows.clear();
    m_rowsPerSeries.assign(run ? run->series.size() : 0, 0);
    endResetModel();
    if (run)
        appendNewRows();
}

void ResultsModel::addComparisonColumns()
{
    const auto ofPair = [this](auto cellOf) {
        return Column::Access{[this, cellOf](const ResultRow &row) {
            const auto found = m_pairsBySeriesAndN.find({&row.series, row.point.n});
            return found != m_pairsBySeriesAndN.end() ? cellOf(found->second) : Cell();
        }};
    };
    const auto speedUp = [](const PointPair &pair) {
        return pair.speedUp ? Cell{*pair.speedUp, speedUpText(pair)} : Cell();
    };
    const auto verdict = [](const PointPair &pair) {
        return Cell{.text = std::string(nameOf(pair.change))};
    };
    m_columns.push_back({"speed_up", "Speed-up", "", ValueKind::Real, InWindow,
                         "The baseline's time divided by this run's time", ofPair(speedUp)});
    m_columns.push_back({"verdict", "Verdict", "", ValueKind::Text, InWindow,
                         "A difference within the noise counts as the same", ofPair(verdict)});
}

void ResultsModel::appendNewRows()
{
    const Run &run = *m_run;
    m_pairsBySeriesAndN.clear();
    if (const Run *baseline = m_runList.baseline()) {
        for (const PointPair &pair : compareRuns(*baseline, run))
            m_pairsBySeriesAndN[{&run.series[pair.series], pair.point->n}] = pair;
    }
    // Tuning measures the fastest configurations again, which changes their existing rows.
    if (!m_rows.empty() && run.isTuning())
        emit dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
    std::vector<PointRef> added;
    for (int series = 0; series < std::ssize(m_rowsPerSeries); ++series) {
        while (m_rowsPerSeries[series] < std::ssize(run.series[series].points))
            added.push_back({series, m_rowsPerSeries[series]++});
    }
    if (added.empty())
        return;
    std::ranges::stable_sort(added, {}, &PointRef::index);
    const auto first = static_cast<int>(m_rows.size());
    beginInsertRows({}, first, first + static_cast<int>(added.size()) - 1);
    m_rows.insert(m_rows.end(), added.begin(), added.end());
    endInsertRows();
}

QModelIndex ResultsModel::indexOf(PointRef ref) const
{
    // Column 0 may be hidden, and a view does not scroll to a hidden cell.
    return index(static_cast<int>(std::ranges::find(m_rows, ref) - m_rows.begin()), 1);
}

bool ResultsModel::isColumn(int column, std::string_view name) const
{
    return findNamed(m_columns, name) == &m_columns[column];
}

bool ResultsModel::isIdle(int column) const
{
    if (isColumn(column, "device"))
        return !m_run || (m_run->series.size() == 1 && m_run->setup.jobs == 1);
    if (isColumn(column, "pauses"))
        return std::ranges::none_of(m_rows, [this](PointRef ref) {
            const std::optional<Timing> &timing = pointOf(ref).timing;
            return timing && timing->pauses > 0;
        });
    return false;
}

ResultsModel::Importance ResultsModel::importanceOf(int column) const
{
    const auto isAnyOf = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::any_of(names, [&](auto name) { return isColumn(column, name); });
    };
    if ((m_columns[column].flags & IsDetail) != 0)
        return Importance::Detail;
    if (isAnyOf({"device", "n", "status", "kernel_ms", "speed_up"}))
        return Importance::Essential;
    return isAnyOf({"noise_pct", "check", "pauses"}) ? Importance::Secondary : Importance::Result;
}

std::vector<int> ResultsModel::sampleOfRows(int first) const
{
    constexpr int evenSteps = 16;
    const int count = rowCount({});
    const int step = 1 + (count - first) / evenSteps;
    std::vector<int> rows;
    std::set<Status> seen;
    for (int row = first; row < count; ++row) {
        if (seen.insert(pointOf(m_rows[row]).status).second || (count - 1 - row) % step == 0)
            rows.push_back(row);
    }
    return rows;
}

int ResultsModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int ResultsModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
}

QVariant ResultsModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const Run &run = *m_run;
    const PointRef ref = m_rows[index.row()];
    const ResultRow row{run.setup, run.series[ref.series], pointOf(ref)};
    const Column &column = m_columns[index.column()];
    const auto is = [&](std::string_view name) { return isColumn(index.column(), name); };
    switch (role) {
    case Qt::DisplayRole: {
        const QString text =
            is("status") ? statusText(row.point.status) : qt(column.displayText(row));
        return text.isEmpty() ? "–" : text;
    }
    case valueRole:
        return plainValue(column.access.get(row));
    case Qt::TextAlignmentRole:
        return (Qt::AlignVCenter |
                (column.kind == ValueKind::Text ? Qt::AlignHCenter : Qt::AlignRight))
            .toInt();
    case Qt::ForegroundRole:
        // A failed row's time and check take the status colour too, so that the time of a wrong
        // result is not mistaken for a valid one.
        if (is("status") || (row.point.status != Status::Ok && (is("kernel_ms") || is("check"))))
            return statusColor(row.point.status, QPalette());
        return {};
    case Qt::ToolTipRole:
        return toolTip(index.column(), row);
    default:
        return {};
    }
}

QVariant ResultsModel::toolTip(int column, const ResultRow &row) const
{
    const Point &point = row.point;
    if (isColumn(column, "device")) {
        const Device &device = row.series.deviceOf(point);
        return "<p>" + html(trimmed(device.name + '\n' + device.host + '\n' + device.uuid));
    }
    if (isColumn(column, "kernel_ms") && point.timing)
        return "<p>" + html("Not counted here: " + overheadText(*point.timing));
    return point.findings.empty() ? QVariant() : "<p>" + html(point.findings[0].message);
}

QVariant ResultsModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    const Column &column = m_columns.at(section);
    if (role == Qt::ToolTipRole)
        return qt(column.help + (column.unit.empty() ? "" : " (copied in " + column.unit + ')'));
    if (role == valueRole)
        return qt(column.name);
    return role == Qt::DisplayRole ? qt(column.title) : QVariant();
}

} // namespace kwb
