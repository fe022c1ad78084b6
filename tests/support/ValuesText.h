#pragma once

#include <QStringList>

#include <cstring>
#include <string>

namespace kwb::test {

/// The numbers of type T in the bytes, separated by spaces.
template <class T>
QString valuesText(const std::string &bytes)
{
    QStringList texts;
    for (std::size_t at = 0; at + sizeof(T) <= bytes.size(); at += sizeof(T)) {
        T value;
        std::memcpy(&value, &bytes[at], sizeof value);
        texts << QString::number(static_cast<double>(value));
    }
    return texts.join(' ');
}

} // namespace kwb::test
