#include "common/protocol/Codec.h"

#include "common/data/FileView.h"
#include "common/model/InputError.h"
#include "common/protocol/Reflection.h"
#include "common/syntax/SyntaxTree.h"

#include <QCborArray>
#include <QCborStreamWriter>
#include <QCborValue>
#include <QtEndian>

// In CBOR, a struct is an array of its members, a variant is [index, value], and an empty optional
// is null. Strings are sent as bytes, because a compiler's log need not be UTF-8.
//
// A Request or a Reply passes between two processes of one machine. If it has blobs, their
// addresses follow it in the frame, and the receiver opens the sender's files. A relay's messages
// never hold an address, so another machine cannot make this one read a file.

namespace kwb {
namespace {

template <class T, template <class...> class Template>
constexpr bool isInstanceOf = false;
template <template <class...> class Template, class... Args>
constexpr bool isInstanceOf<Template<Args...>, Template> = true;

template <class T>
constexpr bool isSequence = isInstanceOf<T, std::vector> || std::is_same_v<T, Extent>;

/// Members of these types are not sent. The engine, the process that controls the workers, fills
/// them in. A Machine holds a command that the engine runs, so another process must never supply a
/// Machine. The content of a Blob travels apart from its message.
template <class T>
constexpr bool isEngineOnly =
    std::is_same_v<T, Machine> || std::is_same_v<T, std::optional<Device>> ||
    std::is_same_v<T, decltype(Blob::content)>;

/// Calls `action` with each member of the struct `value` that is sent.
template <class T, class Action>
void forEachSentMember(T &value, Action action)
{
    const auto visit = [&]<class Member>(Member &member) {
        if constexpr (!isEngineOnly<std::remove_const_t<Member>>)
            action(member);
    };
    std::apply([&](auto &...members) { (visit(members), ...); }, reflection::membersOf(value));
}

/// Appends a pointer to each Blob in `value`, at any depth, that is not empty.
template <class T, class BlobPointers>
void collectBlobs(T &value, BlobPointers &blobs)
{
    using Plain = std::remove_const_t<T>;
    const auto collect = [&](auto &part) { collectBlobs(part, blobs); };
    if constexpr (std::is_same_v<Plain, Blob>) {
        if (value.bytes != 0)
            blobs.push_back(&value);
    } else if constexpr (isSequence<Plain>) {
        for (auto &item : value)
            collect(item);
    } else if constexpr (isInstanceOf<Plain, std::optional>) {
        if (value)
            collect(*value);
    } else if constexpr (isInstanceOf<Plain, std::variant>) {
        std::visit(collect, value);
    } else if constexpr (std::is_aggregate_v<Plain>) {
        forEachSentMember(value, collect);
    }
}

template <class T>
void write(QCborStreamWriter &out, const T &value)
{
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>) {
        out.append(value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        out.append(static_cast<qint64>(value));
    } else if constexpr (std::is_same_v<T, Milliseconds>) {
        out.append(value.count());
    } else if constexpr (std::is_same_v<T, std::string>) {
        out.appendByteString(value.data(), std::ssize(value));
    } else if constexpr (isInstanceOf<T, std::optional>) {
        value ? write(out, *value) : out.appendNull();
    } else {
        out.startArray();
        if constexpr (isSequence<T>) {
            for (const auto &item : value)
                write(out, item);
        } else if constexpr (isInstanceOf<T, std::variant>) {
            write(out, value.index());
            std::visit([&](const auto &held) { write(out, held); }, value);
        } else {
            forEachSentMember(value, [&](const auto &member) { write(out, member); });
        }
        out.endArray();
    }
}

void require(bool condition)
{
    if (!condition)
        throw ProtocolError("a frame does not hold a message of this protocol");
}

template <class T>
void read(const QCborValue &in, T &value);

template <std::size_t Index = 0, class Variant>
void readAlternative(qint64 index, const QCborValue &in, Variant &value)
{
    if constexpr (Index == std::variant_size_v<Variant>)
        require(false);
    else if (index == Index)
        read(in, value.template emplace<Index>());
    else
        readAlternative<Index + 1>(index, in, value);
}

template <class T>
void readArray(const QCborArray &items, T &value)
{
    qsizetype position = 0;
    if constexpr (isInstanceOf<T, std::vector>)
        value.resize(items.size());
    if constexpr (isSequence<T>) {
        for (auto &item : value)
            read(items.at(position++), item);
    } else if constexpr (isInstanceOf<T, std::variant>) {
        require(items.at(0).isInteger());
        readAlternative(items.at(0).toInteger(), items.at(1), value);
        position = 2;
    } else {
        forEachSentMember(value, [&](auto &member) { read(items.at(position++), member); });
    }
    require(position == items.size());
}

template <class T>
void read(const QCborValue &in, T &value)
{
    if constexpr (std::is_same_v<T, bool>) {
        require(in.isBool());
        value = in.toBool();
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        require(in.isInteger());
        if constexpr (std::is_enum_v<T>)
            require(in.toInteger() >= 0 && in.toInteger() < std::ssize(enumNames<T>));
        value = static_cast<T>(in.toInteger());
    } else if constexpr (std::is_same_v<T, double> || std::is_same_v<T, Milliseconds>) {
        require(in.isDouble());
        value = T(in.toDouble());
    } else if constexpr (std::is_same_v<T, std::string>) {
        require(in.isByteArray());
        value = in.toByteArray().toStdString();
    } else if constexpr (isInstanceOf<T, std::optional>) {
        in.isNull() ? value.reset() : read(in, value.emplace());
    } else {
        require(in.isArray());
        readArray(in.toArray(), value);
    }
}

template <class Message>
constexpr bool isLocal = std::is_same_v<Message, Request> || std::is_same_v<Message, Reply>;

/// Writes a variant as write() does, with the addresses of its blobs as further items of its array.
template <class Message>
void writeWithAddresses(QCborStreamWriter &out, const Message &message)
{
    out.startArray();
    write(out, message.index());
    std::visit([&](const auto &held) { write(out, held); }, message);
    std::vector<const Blob *> blobs;
    collectBlobs(message, blobs);
    for (const Blob *blob : blobs)
        write(out, blob->content ? std::optional(blob->content->address()) : std::nullopt);
    out.endArray();
}

void readAddress(const QCborValue &in, Blob &blob)
{
    std::optional<FileAddress> address;
    read(in, address);
    try {
        blob.content = address ? FileView::open(*address) : nullptr;
    } catch (const InputError &error) {
        throw ProtocolError(error.what());
    }
}

template <class Message>
std::string encode(const Message &message)
{
    QByteArray payload;
    QCborStreamWriter out(&payload);
    if constexpr (isLocal<Message>)
        writeWithAddresses(out, message);
    else
        write(out, message);
    std::string frame(frameHeaderBytes, '\0');
    qToLittleEndian(static_cast<quint32>(payload.size()), frame.data());
    return frame.append(payload.constData(), payload.size());
}

} // namespace

std::string toFrame(const Request &request)
{
    return encode(request);
}

std::string toFrame(const Reply &reply)
{
    return encode(reply);
}

std::string toFrame(const RelayRequest &request)
{
    return encode(request);
}

std::string toFrame(const RelayEvent &event)
{
    return encode(event);
}

std::string toFrame(const SyntaxRequest &request)
{
    return encode(request);
}

std::string toFrame(const SyntaxTree &tree)
{
    return encode(tree);
}

template <class Message>
Message decode(std::string_view payload)
{
    QCborParserError error;
    const QCborValue tree =
        QCborValue::fromCbor(QByteArray::fromRawData(payload.data(), std::ssize(payload)), &error);
    require(error.error == QCborError::NoError);
    Message message;
    if constexpr (isLocal<Message>) {
        const QCborArray items = tree.toArray();
        read(QCborArray{items.at(0), items.at(1)}, message);
        qsizetype position = 2;
        for (Blob *blob : blobsIn(message))
            readAddress(items.at(position++), *blob);
        require(position == items.size());
    } else {
        read(tree, message);
    }
    return message;
}

std::vector<Blob *> blobsIn(Request &request)
{
    std::vector<Blob *> blobs;
    collectBlobs(request, blobs);
    return blobs;
}

std::vector<Blob *> blobsIn(Reply &reply)
{
    std::vector<Blob *> blobs;
    collectBlobs(reply, blobs);
    return blobs;
}

template Request decode(std::string_view payload);
template Reply decode(std::string_view payload);
template RelayRequest decode(std::string_view payload);
template RelayEvent decode(std::string_view payload);
template SyntaxRequest decode(std::string_view payload);
template SyntaxTree decode(std::string_view payload);

} // namespace kwb
