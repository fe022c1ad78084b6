#pragma once

#include "control/results/OutputFile.h"
#include "control/scenario/Setup.h"
#include "control/scheduler/Engine.h"

namespace kwb {

/// Runs a point again in a worker that keeps its buffers, and fetches the parts that are asked for.
class BufferReader : public QObject
{
    Q_OBJECT

public:
    explicit BufferReader(Engine &engine);

    /// Throws InputError.
    void setPoint(const Setup &setup, const Device &device, std::int64_t n);
    void clear();
    /// Only the latest wish counts.
    void read(ReadSlice slice);
    /// The whole buffer, as .npy. Throws InputError.
    void save(const std::string &buffer, const std::filesystem::path &file);

signals:
    void arrived(const kwb::Slice &slice);
    void failed(const QString &why);
    void saved();

private:
    void advance();
    void handle(const Reply &reply);
    void write(const Slice &slice);

    Engine &m_engine;
    std::optional<Task> m_replay;
    bool m_kept = false;     ///< the worker is thought to hold the buffers
    bool m_justKept = false; ///< so a failure to read them is not for having been idle too long
    std::optional<ReadSlice> m_wish;
    std::optional<ReadSlice> m_saving;
    std::unique_ptr<OutputFile> m_file;
    int m_question = 0;
    std::optional<ReadSlice> m_asked; ///< empty while the point is being replayed
    bool m_askedToSave = false;
};

} // namespace kwb
