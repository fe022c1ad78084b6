#pragma once

#include "common/protocol/FrameReader.h"
#include "common/protocol/Messages.h"

namespace kwb {

/// The worker's end of the pipe, and all that it needs of POSIX.
class Channel
{
public:
    /// Takes over stdout, and points the old descriptor at stderr: kernel printf lands there.
    Channel();

    /// Blocks. Empty once the engine has gone.
    std::optional<Request> receive();
    /// Not thread-safe.
    void send(const Reply &reply) const;
    /// Sleeps for up to `time`, and says whether the engine has gone. Reads nothing.
    static bool awaitHangUp(std::chrono::milliseconds time);

private:
    int m_output;
    FrameReader m_frames;
};

} // namespace kwb
