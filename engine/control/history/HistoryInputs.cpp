#include "control/history/History.h"

#include "common/model/Text.h"

#include <QSqlQuery>
#include <fmt/core.h>

// The part of History that records which input files each run needs. The table `inputs` is created
// by the first run that has inputs. It leaves the schema's version alone, because a release that
// does not know the table can still use the file. Such a release deletes runs without their rows
// here, so each query joins the table with `runs`.

namespace kwb {

std::string StoredRun::inputsText() const
{
    return inputs == InputState::None
               ? ""
               : fmt::format("{}, {}", bytesText(inputBytes), nameOf(inputs));
}

std::string freedInputsText(std::int64_t freedBytes, std::int64_t remainingBytes)
{
    return fmt::format("Freed {}.{}", bytesText(freedBytes),
                       remainingBytes > 0 ? fmt::format(" The copies that other runs need take {}.",
                                                        bytesText(remainingBytes))
                                          : "");
}

bool History::hasInputTable()
{
    QSqlQuery query = execute("SELECT 1 FROM sqlite_master WHERE name = 'inputs'");
    return nextRow(query);
}

void History::insertInputs(const Run &run)
{
    for (const auto &[file, blob] : run.setup.scenario.recordedInputs) {
        execute("CREATE TABLE IF NOT EXISTS inputs (run TEXT NOT NULL, hash TEXT NOT NULL, bytes "
                "INTEGER NOT NULL, freed INTEGER NOT NULL, PRIMARY KEY (run, hash))");
        execute("INSERT OR IGNORE INTO inputs VALUES (?, ?, ?, 0)",
                {run.id.c_str(), blob.name.c_str(), qlonglong{blob.bytes}});
    }
}

void History::describeInputs(std::vector<StoredRun> &runs)
{
    if (!hasInputTable())
        return;
    m_inputFolder.removeAbandonedParts();
    std::map<std::string, StoredRun *> byId;
    for (StoredRun &run : runs)
        byId[run.id] = &run;
    std::map<std::string, bool> isPresent;
    for (QSqlQuery row = execute("SELECT run, hash, bytes, freed FROM inputs"); nextRow(row);) {
        const auto run = byId.find(row.value(0).toString().toStdString());
        if (run == byId.end())
            continue;
        const Blob blob{row.value(1).toString().toStdString(), row.value(2).toLongLong()};
        if (!isPresent.contains(blob.name))
            isPresent[blob.name] = m_inputFolder.contains(blob);
        const InputState present = isPresent[blob.name] ? InputState::Kept : InputState::NotKept;
        run->second->inputs =
            std::max(run->second->inputs, row.value(3).toBool() ? InputState::Freed : present);
        run->second->inputBytes += blob.bytes;
    }
}

std::int64_t History::freeInputs(const std::vector<std::string> &ids)
{
    const std::int64_t before = m_inputFolder.bytes();
    transaction([&] {
        for (const std::string &id : hasInputTable() ? ids : std::vector<std::string>())
            execute("UPDATE inputs SET freed = 1 WHERE run = ?", {id.c_str()});
    });
    removeUnneededInputs();
    return std::max<std::int64_t>(before - m_inputFolder.bytes(), 0);
}

/// A run inserts its rows before it looks for its copies. The transaction keeps it from doing so
/// between the query and the deletion here.
void History::removeUnneededInputs()
{
    transaction([&] {
        std::set<std::string> needed;
        if (hasInputTable()) {
            execute("DELETE FROM inputs WHERE run NOT IN (SELECT id FROM runs)");
            for (QSqlQuery row = execute("SELECT hash FROM inputs WHERE NOT freed"); nextRow(row);)
                needed.insert(row.value(0).toString().toStdString());
        }
        m_inputFolder.removeAllBut(needed);
    });
}

} // namespace kwb
