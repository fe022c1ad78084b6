#pragma once

#include "common/model/InputError.h"
#include "control/shrink/Oracle.h"
#include "control/shrink/TaskThread.h"

namespace kwb {

/// The smallest case that has been found, ready to be written.
struct ShrinkResult {
    ShrinkCase smallest; ///< its source is laid out, and has its final name
    std::vector<Device> devices;
    MeasureOptions options;
    ShrinkGoal original;
    ShrinkGoal found; ///< with the lines and the messages of the smallest case
    CaseSize before;
    CaseSize after;
    std::int64_t candidates = 0; ///< that were run
    Tally originalTally;
    std::optional<Tally> confirmation; ///< of the finished case; empty if the study ended early
    bool hadData = false;              ///< the original had data files, or lists of values
    std::vector<std::string> remarks;  ///< what could not be done or checked, as sentences
};

/// Makes the smallest case that has the same finding as a scenario at one size n.
///
/// The launches are made cheap first, but keep enough work-items to show whether an edit harms
/// sound ones. Then the source is cut down, and only then the rest of the launches and the data.
class ShrinkStudy : public Study
{
public:
    /// With two devices, the finding is that their outputs differ. `unbuildable` is the failure, if
    /// any, that kept the kernel's arguments from being guessed. Throws InputError.
    ShrinkStudy(Setup setup, ShrinkOptions options,
                const std::optional<Failure> &unbuildable = std::nullopt);

    std::optional<Task> next(const WorkerSlot & /*slot*/) override { return m_thread.next(); }
    void report(const WorkerSlot & /*slot*/, Reply reply, Milliseconds /*wallTime*/) override
    {
        m_thread.report(std::move(reply));
    }
    /// The smallest case so far becomes the result.
    void cancel() override { m_thread.cancel(); }
    StudyProgress progress(const WorkerSlot &workerSlot, const Progress &worker,
                           Milliseconds elapsed) const override;

    /// Once the study is over: its result, or else why there is none, as a sentence.
    const std::optional<ShrinkResult> &result() const { return m_result; }
    const InputError &problem() const { return m_problem; }

private:
    void run();
    void reduce();
    void confirm();
    ShrinkResult resultFor(const Oracle::Accepted &accepted);

    ShrinkOptions m_options;
    Probe m_probe;
    std::optional<Oracle> m_oracle;
    std::string m_activity = "looking for the finding";
    std::vector<std::string> m_remarks;
    std::optional<ShrinkResult> m_result;
    InputError m_problem{"Stopped before the finding was confirmed, so nothing was written."};
    TaskThread m_thread; ///< is last, so that it ends before the members that it uses
};

} // namespace kwb
