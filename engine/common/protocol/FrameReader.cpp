#include "common/protocol/FrameReader.h"

#include "common/protocol/Codec.h"

namespace kwb {

void FrameReader::append(std::string_view bytes)
{
    m_bytes.append(bytes);
}

std::optional<std::string> FrameReader::next()
{
    if (m_bytes.size() < frameHeaderBytes)
        return std::nullopt;
    std::size_t length = 0;
    for (std::size_t i = 0; i < frameHeaderBytes; ++i)
        length |= std::size_t{static_cast<unsigned char>(m_bytes[i])} << (8 * i);
    if (length > maxFrameBytes)
        throw ProtocolError("a frame is larger than the protocol allows");
    if (m_bytes.size() < frameHeaderBytes + length)
        return std::nullopt;
    std::string payload = m_bytes.substr(frameHeaderBytes, length);
    m_bytes.erase(0, frameHeaderBytes + length);
    return payload;
}

} // namespace kwb
