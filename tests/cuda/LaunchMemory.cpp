#include "cuda/LaunchMemory.h"

#include "cuda/Recording.h"
#include "worker/ptx/CheckState.h"

#include <QCryptographicHash>
#include <QJsonObject>

#include <algorithm>
#include <cstring>

namespace kwb::test {
namespace {

constexpr qsizetype pointerSize = sizeof(CUdeviceptr);
/// A portable pointer is this tag, an allocation's number in 16 bits, and an offset in 32 bits.
constexpr CUdeviceptr portableTag = CUdeviceptr{0x0add} << 48;

/// Replaces each aligned word of `bytes` that is not zero by what `translate` returns for it.
template <class Translate>
void translateWords(QByteArray &bytes, Translate translate)
{
    char *const end = bytes.data() + bytes.size() / pointerSize * pointerSize;
    for (char *at = bytes.data(); at != end; at += pointerSize) {
        CUdeviceptr word = 0;
        std::memcpy(&word, at, pointerSize);
        if (word != 0) {
            word = translate(word);
            std::memcpy(at, &word, pointerSize);
        }
    }
}

/// Zeroes the parts of a CheckState that the host does not set to the same bytes in every run: the
/// time limit, and the GPU's outputs with the padding after them.
QByteArray withoutVaryingFields(QByteArray state)
{
    std::fill_n(state.begin() + offsetof(CheckState, allowedNs), sizeof(CheckState::allowedNs), 0);
    std::fill(state.begin() + offsetof(CheckState, startNs),
              state.begin() + offsetof(CheckState, regions), 0);
    return state;
}

} // namespace

LaunchMemory::LaunchMemory(const LiveAllocations &live, const QByteArrayList &parameters,
                           std::vector<Allocation> variables)
    : m_live(live), m_reached(std::move(variables))
{
    std::ranges::stable_sort(m_reached, {}, &Allocation::size);
    for (const QByteArray &parameter : parameters)
        m_parameters += withPortablePointers(parameter);
    // Reading an allocation may discover more of them.
    while (m_contents.size() < m_reached.size())
        m_contents.push_back(readPortably(m_contents.size()));
}

QByteArray LaunchMemory::readPortably(std::size_t number)
{
    const auto [address, size] = m_reached[number];
    QByteArray bytes(static_cast<qsizetype>(size), '\0');
    if (cuMemcpyDtoH(bytes.data(), address, size) != CUDA_SUCCESS)
        abandonRecording("cannot read the device's memory");
    return withPortablePointers(std::move(bytes));
}

QByteArray LaunchMemory::withPortablePointers(QByteArray bytes)
{
    translateWords(bytes, [this](CUdeviceptr word) {
        const auto after = m_live.upper_bound(word);
        if (after == m_live.begin())
            return word;
        const auto [address, size] = *std::prev(after);
        if (word - address > size) // The address just past the end belongs to it too.
            return word;
        const auto known = std::ranges::find(m_reached, address, &Allocation::address);
        const auto number = static_cast<CUdeviceptr>(known - m_reached.begin());
        if (known == m_reached.end())
            m_reached.push_back({address, size});
        return portableTag | number << 32 | (word - address);
    });
    return bytes;
}

QString LaunchMemory::fingerprint() const
{
    QCryptographicHash hash(QCryptographicHash::Md5);
    hash.addData(m_parameters);
    for (const QByteArray &bytes : m_contents)
        hash.addData(bytes.size() == sizeof(CheckState) ? withoutVaryingFields(bytes) : bytes);
    return hash.result().toHex().first(12);
}

QJsonArray LaunchMemory::readChanges()
{
    QJsonArray changes;
    for (std::size_t number = 0; number < m_contents.size(); ++number) {
        const QByteArray &before = m_contents[number];
        const QByteArray after = readPortably(number);
        if (after == before)
            continue;
        // The range is widened to whole words, so that it cuts no pointer in two.
        const qsizetype first = std::ranges::mismatch(after, before).in1 - after.begin();
        const qsizetype end =
            after.rend() - std::mismatch(after.rbegin(), after.rend(), before.rbegin()).first;
        const qsizetype offset = first / pointerSize * pointerSize;
        const qsizetype length = (end - offset + pointerSize - 1) / pointerSize * pointerSize;
        changes.append(
            QJsonObject{{"allocation", static_cast<int>(number)},
                        {"offset", offset},
                        {"zlib", QString(qCompress(after.mid(offset, length), 9).toBase64())}});
    }
    return changes;
}

void LaunchMemory::applyChanges(const QJsonArray &changes) const
{
    for (const auto &each : changes) {
        const QJsonValue change = each;
        QByteArray bytes =
            qUncompress(QByteArray::fromBase64(change["zlib"].toString().toLatin1()));
        translateWords(bytes, [this](CUdeviceptr word) {
            const CUdeviceptr number = (word ^ portableTag) >> 32;
            return number < m_reached.size()
                       ? m_reached[number].address + static_cast<std::uint32_t>(word)
                       : word;
        });
        const CUdeviceptr start = m_reached.at(change["allocation"].toInt()).address;
        if (cuMemcpyHtoD(start + change["offset"].toInt(), bytes.data(), bytes.size()) !=
            CUDA_SUCCESS)
            abandonRecording("a recorded change does not fit its allocation");
    }
}

} // namespace kwb::test
