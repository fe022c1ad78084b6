#include "control/history/History.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/results/JsonReader.h"
#include "control/results/JsonReport.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/studies/CeilingStudy.h"

#include <QDateTime>
#include <QFileInfo>
#include <QLockFile>
#include <QSqlError>
#include <QSqlQuery>
#include <QStandardPaths>
#include <QUuid>

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// Runs and their points (the measurements at each size n) are stored as the same JSON that is
/// exported, so a new column of the results needs no change of this schema.
constexpr std::array schema = {
    "CREATE TABLE runs (id TEXT PRIMARY KEY, created TEXT NOT NULL, name TEXT, scenario TEXT, "
    "command TEXT, devices TEXT, points INTEGER NOT NULL, summary TEXT)",
    "CREATE TABLE setups (run TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE points (run TEXT NOT NULL, series INTEGER NOT NULL, position INTEGER NOT NULL, "
    "json TEXT NOT NULL, PRIMARY KEY (run, series, position))",
    "CREATE TABLE peaks (device TEXT NOT NULL, kind TEXT NOT NULL, rate REAL NOT NULL, PRIMARY KEY "
    "(device, kind))"};

/// Thrown when the file is corrupt, or is not a history.
struct DamagedFileError : InputError {
    using InputError::InputError;
};

QString sqlText(const std::string &text)
{
    return QString::fromStdString(text);
}

std::string textAt(const QSqlQuery &query, int column)
{
    return query.value(column).toString().toStdString();
}

/// How a ceiling is stored in the table of peak rates.
struct PeakKind {
    std::optional<double> Peaks::*rate;
    const char *name;
    /// Follows the device's key. Schema 1 has only two kinds, so the others are under other keys.
    const char *suffix;
};
constexpr std::array peakKinds = {
    PeakKind{&Peaks::gigabytesPerSecond, "bandwidth", ""},
    PeakKind{&Peaks::writeGigabytesPerSecond, "bandwidth", ", writing"},
    PeakKind{&Peaks::copyGigabytesPerSecond, "bandwidth", ", copying"},
    PeakKind{&Peaks::gigaflops, "flops", ""},
    PeakKind{&Peaks::doubleGigaflops, "flops", ", double precision"}};

/// Identifies a device model in the table of peak rates.
QString peakKey(const Device &device)
{
    return sqlText(
        fmt::format("{} {}, {} units", nameOf(device.api), device.name, device.computeUnits));
}

} // namespace

std::string StoredRun::outcome() const
{
    if (!summary.empty())
        return summary;
    return isRunning ? "Still running." : "Cut short before its end. The finished points are kept.";
}

History::History(fs::path file, std::function<void(const std::string &)> warn)
    : m_file(std::move(file)), m_inputFolder(m_file), m_warn(std::move(warn))
{}

History::~History()
{
    const QString name = m_database.connectionName();
    m_database = {};
    if (!name.isEmpty())
        QSqlDatabase::removeDatabase(name);
}

fs::path History::defaultFile()
{
    // Qt heeds this variable only on Linux.
    fs::path folder = qEnvironmentVariable("XDG_DATA_HOME").toStdString();
    if (!folder.is_absolute())
        folder =
            QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString();
    return (folder / "kernel-workbench/history.sqlite").make_preferred();
}

QSqlQuery History::execute(const char *statement, const QVariantList &values)
{
    QSqlQuery query(m_database);
    query.setForwardOnly(true);
    if (query.prepare(statement)) {
        for (const QVariant &each : values)
            query.addBindValue(each);
        query.exec();
    }
    throwIfFailed(query);
    return query;
}

void History::throwIfFailed(const QSqlQuery &query) const
{
    const QSqlError error = query.lastError();
    constexpr std::array damageCodes = {11, 26}; // SQLITE_CORRUPT and SQLITE_NOTADB
    if (contains(damageCodes, error.nativeErrorCode().toInt() % 256))
        throw DamagedFileError("{}", error.databaseText().toStdString());
    if (error.isValid())
        throw InputError("{}: {}", m_file.string(), error.databaseText().toStdString());
}

bool History::nextRow(QSqlQuery &query) const
{
    if (query.next())
        return true;
    throwIfFailed(query);
    return false;
}

/// Copies the history out of a read-only folder. To read a file that has a write-ahead log or an
/// unfinished journal, SQLite must be able to write in the same folder.
fs::path History::copyToTemporaryFolder()
{
    m_temporaryFolder.emplace();
    fs::path copy = m_temporaryFolder->filePath("history.sqlite").toStdString();
    for (const char *suffix : {"", "-wal", "-journal"}) {
        const fs::path from = m_file.string() + suffix;
        const fs::path to = copy.string() + suffix;
        std::error_code error;
        if (fs::exists(from, error) && fs::copy_file(from, to, error))
            fs::permissions(to, fs::perms::owner_write, fs::perm_options::add, error);
        if (error)
            throw InputError("{} cannot be copied for reading: {}", from.string(), error.message());
    }
    return copy;
}

void History::open()
{
    if (std::error_code error; !fs::create_directories(m_file.parent_path(), error) && error)
        throw InputError("{}: {}", m_file.parent_path().string(), error.message());
    // Two programs that start together must not both create the file, or both rename a damaged
    // file.
    QLockFile lock(sqlText(m_file.string() + ".lock"));
    lock.tryLock(std::chrono::seconds(10));
    const bool readOnly = !QFileInfo(m_file.parent_path()).isWritable();
    if (!m_database.isValid())
        m_database = QSqlDatabase::addDatabase("QSQLITE", QUuid::createUuid().toString());
    m_database.setDatabaseName(sqlText((readOnly ? copyToTemporaryFolder() : m_file).string()));
    m_database.setConnectOptions("QSQLITE_BUSY_TIMEOUT=10000");
    if (!m_database.open())
        throw InputError("{}: {}", m_file.string(), m_database.lastError().text().toStdString());

    const auto queryNumber = [this](const char *statement) {
        QSqlQuery query = execute(statement);
        return nextRow(query) ? query.value(0).toInt() : 0;
    };
    const int version = queryNumber("PRAGMA user_version");
    if (version > schemaVersion)
        throw InputError("{} is from a newer Kernel Workbench (schema {}), and is left as it is",
                         m_file.string(), version);
    if (version < 1 && queryNumber("SELECT count(*) FROM sqlite_master") > 0)
        throw DamagedFileError("it is some other program's database");
    // A write-ahead log needs shared memory, so it does not work on a network file system.
    // Switching it off fails while another program has the file open, and that failure is harmless.
    QSqlQuery(m_database).exec("PRAGMA journal_mode = DELETE");
    execute("PRAGMA synchronous = NORMAL");
    if (version < 1) {
        execute("BEGIN IMMEDIATE");
        for (const char *statement : schema)
            execute(statement);
        execute(fmt::format("PRAGMA user_version = {}", schemaVersion).c_str());
        execute("COMMIT");
    }
    if (readOnly)
        execute("PRAGMA query_only = ON");
}

void History::renameDamagedFile()
{
    const std::string newName =
        m_file.string() +
        QDateTime::currentDateTimeUtc().toString("'.damaged-'yyyyMMdd-HHmmsszzz").toStdString();
    std::error_code error;
    const auto renameAll = [&] {
        for (const char *suffix : {"-wal", "-shm", ""})
            fs::rename(m_file.string() + suffix, newName + suffix, error);
    };
    renameAll();
    m_database.close();
    if (error) // Windows renames no file that is open.
        renameAll();
    if (error)
        throw InputError("{} is damaged, and cannot be set aside: {}", m_file.string(),
                         error.message());
    m_warn(
        fmt::format("The history was damaged. It is kept as {}, and a new one begins.", newName));
}

void History::withDatabase(const std::function<void()> &action)
{
    for (const bool isRetry : {false, true}) {
        try {
            if (!m_database.isOpen())
                open();
            return action();
        } catch (const DamagedFileError &) {
            if (isRetry)
                throw;
            renameDamagedFile();
        } catch (const InputError &) {
            m_database.close(); // Closing also rolls back an open transaction.
            throw;
        }
    }
}

void History::transaction(const std::function<void()> &action)
{
    withDatabase([&] {
        execute("BEGIN IMMEDIATE");
        action();
        execute("COMMIT");
    });
}

QString History::runLockPath(const std::string &id) const
{
    return sqlText(m_file.string() + ".running-" + id);
}

bool History::isRunning(const std::string &id) const
{
    if (!QFileInfo::exists(runLockPath(id)))
        return false;
    // Taking the lock succeeds if its owner has died, and then removes the file.
    QLockFile lock(runLockPath(id));
    lock.setStaleLockTime(0);
    return !lock.tryLock();
}

void History::begin(Run &run)
{
    std::vector<std::string> devices;
    for (const Device &device : run.setup.devices) {
        devices.push_back(device.name + " (" + device.id() + ')');
        const Peaks peaks = run.setup.scenario.isPeak ? Peaks()
                            : run.setup.peaks.empty() ? peaksOf(device)
                                                      : run.setup.peaks.at(devices.size() - 1);
        for (Series &series : run.series)
            series.peaks = series.device == device ? peaks : series.peaks;
    }
    transaction([&] {
        m_runLock.emplace(runLockPath(run.id)).tryLock();
        execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, 0, NULL)",
                {sqlText(run.id), sqlText(run.created), sqlText(run.name),
                 sqlText(run.setup.scenario.id), sqlText(std::string(nameOf(run.setup.kind))),
                 sqlText(joined(devices, ", "))});
        execute("INSERT INTO setups VALUES (?, ?)", {sqlText(run.id), sqlText(toJson(run))});
        insertInputs(run);
    });
}

void History::add(const std::string &id, const std::vector<IndexedPoint> &points)
{
    transaction([&] {
        const auto newCount = std::ranges::count_if(points, [](const IndexedPoint &each) {
            return !each.replaces && each.point.status < Status::Skipped;
        });
        if (execute("UPDATE runs SET points = points + ? WHERE id = ?",
                    {qlonglong{newCount}, sqlText(id)})
                .numRowsAffected() == 0)
            throw InputError("the run is no longer in {}", m_file.string());
        for (const IndexedPoint &each : points)
            execute("INSERT OR REPLACE INTO points VALUES (?, ?, ?, ?)",
                    {sqlText(id), each.series, each.index, sqlText(toJson(each.point))});
    });
}

void History::end(const std::string &id, const std::string &summary,
                  const std::vector<Series> &peakSeries)
{
    transaction([&] {
        execute("UPDATE runs SET summary = ? WHERE id = ?", {sqlText(summary), sqlText(id)});
    });
    m_runLock.reset();
    keepPeaks(peakSeries);
}

void History::keepPeaks(const std::vector<Series> &peakSeries)
{
    std::map<QString, Peaks> best;
    for (const Series &each : peakSeries)
        raisePeaks(best[peakKey(each.device)], each);
    if (best.empty())
        return;
    transaction([&] {
        for (const auto &[device, peaks] : best) {
            for (const PeakKind &kind : peakKinds) {
                if (const std::optional<double> rate = peaks.*kind.rate)
                    execute("INSERT OR REPLACE INTO peaks VALUES (?, ?, ?)",
                            {device + kind.suffix, kind.name, *rate});
            }
        }
    });
}

Peaks History::peaksOf(const Device &device)
{
    Peaks peaks;
    withDatabase([&] {
        for (const PeakKind &kind : peakKinds) {
            if (QSqlQuery query = execute("SELECT rate FROM peaks WHERE device = ? AND kind = ?",
                                          {peakKey(device) + kind.suffix, kind.name});
                nextRow(query))
                peaks.*kind.rate = query.value(0).toDouble();
        }
    });
    return peaks;
}

std::vector<StoredRun> History::list()
{
    std::vector<StoredRun> runs;
    withDatabase([&] {
        runs.clear();
        for (QSqlQuery row = execute("SELECT * FROM runs ORDER BY created DESC, rowid DESC");
             nextRow(row);) {
            runs.push_back({textAt(row, 0), textAt(row, 1), textAt(row, 2), textAt(row, 3),
                            textAt(row, 4), textAt(row, 5), row.value(6).toLongLong(),
                            textAt(row, 7)});
            // No run can end while the query is open, so its summary and its lock agree.
            runs.back().isRunning = runs.back().summary.empty() && isRunning(runs.back().id);
        }
        describeInputs(runs);
    });
    return runs;
}

QString History::findId(const std::string &key)
{
    for (const char *statement :
         {"SELECT id FROM runs WHERE id = ?",
          "SELECT id FROM runs WHERE name = ? ORDER BY created DESC LIMIT 1",
          "SELECT id FROM runs WHERE ? = 'last' ORDER BY created DESC, rowid DESC LIMIT 1",
          "SELECT id FROM runs, (SELECT ? AS part) WHERE length(part) >= 4 AND (instr(id, part) = "
          "1 OR substr(id, -length(part)) = part)"}) {
        QSqlQuery query = execute(statement, {sqlText(key)});
        if (key.empty() || !nextRow(query))
            continue;
        QString id = query.value(0).toString();
        if (nextRow(query))
            throw InputError("'{}' fits more than one run, such as {} and {}", key,
                             id.toStdString(), textAt(query, 0));
        return id;
    }
    throw InputError("there is no run '{}' in the history", key)
        .withRemedies({tryCommand("history")});
}

Run History::load(const std::string &key)
{
    Run run;
    withDatabase([&] {
        const QString id = findId(key);
        QSqlQuery setupRow =
            execute("SELECT json, name FROM setups JOIN runs ON run = id WHERE id = ?", {id});
        const std::string json = nextRow(setupRow) ? textAt(setupRow, 0) : "";
        run = inContext(key, [&] { return runFromJson(json); });
        run.name = textAt(setupRow, 1);
        // The history holds only runs that this user started, and so agreed to.
        allowReferenceCommand(run.setup.scenario);
        for (QSqlQuery row = execute(
                 "SELECT series, json FROM points WHERE run = ? ORDER BY series, position", {id});
             nextRow(row);) {
            if (row.value(0).toUInt() >= run.series.size())
                throw InputError("{} has a point that belongs to no series", key);
            run.series[row.value(0).toUInt()].points.push_back(pointFromJson(textAt(row, 1)));
        }
    });
    return run;
}

void History::rename(const std::string &id, const std::string &name)
{
    withDatabase([&] {
        execute("UPDATE runs SET name = ? WHERE id = ?", {sqlText(name), sqlText(id)});
    });
}

void History::remove(const std::vector<std::string> &ids)
{
    transaction([&] {
        for (const std::string &id : ids) {
            for (const char *statement :
                 {"DELETE FROM points WHERE run = ?", "DELETE FROM setups WHERE run = ?",
                  "DELETE FROM runs WHERE id = ?"})
                execute(statement, {sqlText(id)});
        }
    });
    removeUnneededInputs();
}

} // namespace kwb
