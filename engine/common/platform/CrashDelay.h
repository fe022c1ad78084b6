#pragma once

namespace kwb {

/// While a CrashDelay exists, a thread that faults waits for up to two seconds before the fault is
/// handled as usual. This gives another thread time to report what the driver was doing. Only one
/// CrashDelay may exist at a time.
class CrashDelay
{
public:
    CrashDelay();
    ~CrashDelay();
    CrashDelay(const CrashDelay &) = delete;
    CrashDelay &operator=(const CrashDelay &) = delete;

    /// Whether a thread has faulted, and waits.
    bool isHolding() const;
    /// Lets a waiting thread go on with its fault, and holds no later one.
    void release();
};

} // namespace kwb
