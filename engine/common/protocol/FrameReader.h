#pragma once

#include <optional>
#include <string>

namespace kwb {

/// Cuts a byte stream into frames, however the bytes arrive.
class FrameReader
{
public:
    void append(std::string_view bytes);
    /// The next whole payload. Throws ProtocolError as soon as a header is over the cap.
    std::optional<std::string> next();

private:
    std::string m_bytes;
};

} // namespace kwb
