#pragma once

#include "common/model/InputError.h"
#include "common/model/Point.h"

#include <QJsonArray>
#include <QJsonObject>

#include <functional>
#include <utility>

// Converts the model's values to JSON and back. Counts are written as exact integers, and an
// unknown value or an empty text is written as null.

namespace kwb {

inline constexpr int jsonFormat = 1;

struct JsonField;

// The keys of each struct that is written as a JSON object. One list serves writing and reading.
std::vector<JsonField> jsonFields(Device &device);
std::vector<JsonField> jsonFields(TrailLine &line);
std::vector<JsonField> jsonFields(RelatedLine &line);
std::vector<JsonField> jsonFields(OptionValue &value);
std::vector<JsonField> jsonFields(Remedy &remedy);
std::vector<JsonField> jsonFields(Finding &finding);
std::vector<JsonField> jsonFields(Coverage &coverage);
std::vector<JsonField> jsonFields(ExpectedValue &expected);
std::vector<JsonField> jsonFields(LaunchTime &launch);
std::vector<JsonField> jsonFields(LineProfile &line);
std::vector<JsonField> jsonFields(ProfileTotals &totals);
std::vector<JsonField> jsonFields(StepHistory &history);
std::vector<JsonField> jsonFields(BufferHistory &history);
/// Lists only the members that are not columns (see Columns.h), and leaves out the results.
std::vector<JsonField> jsonFields(Point &point);
std::vector<JsonField> jsonFields(Timing &timing);

QJsonObject objectOf(const std::vector<JsonField> &fields);
void readFields(const QJsonValue &object, const std::vector<JsonField> &fields);
/// Numeric values are written as JSON numbers, and other values as strings.
QJsonObject parametersJson(const std::vector<Define> &parameters);
std::string jsonText(const QJsonObject &object);
std::optional<Number> numberFromJson(const QJsonValue &in);

template <class Items, class Convert>
QJsonArray arrayOf(const Items &items, Convert convert)
{
    QJsonArray array;
    for (const auto &item : items)
        array.append(convert(item));
    return array;
}

template <class T>
QJsonValue json(const T &value)
{
    if constexpr (std::is_convertible_v<T, std::string_view>)
        return std::string_view(value).empty() ? QJsonValue() : QString::fromUtf8(value);
    else if constexpr (std::is_enum_v<T>)
        return json(nameOf(value));
    else if constexpr (std::is_same_v<T, bool> || std::is_floating_point_v<T>)
        return value;
    else if constexpr (std::is_integral_v<T>) // Qt would round a larger integer to a double.
        return std::in_range<qint64>(value) ? QJsonValue(static_cast<qint64>(value))
                                            : QString::number(value);
    else if constexpr (std::is_same_v<T, Milliseconds>)
        return wholeNanoseconds(value).count();
    else if constexpr (std::is_same_v<T, Number>) // JSON has no numbers for NaN and infinity.
        return std::isfinite(toDouble(value))
                   ? std::visit([](auto held) { return json(held); }, value)
                   : json(toText(value));
    else if constexpr (std::is_same_v<T, ChunkTime>)
        return QJsonArray{json(value.number), value.launch, json(value.groups), json(value.time)};
    else if constexpr (requires { value.has_value(); })
        return value ? json(*value) : QJsonValue();
    else if constexpr (requires { value.begin(); })
        return arrayOf(value, json<typename T::value_type>);
    else {
        T copy = value;
        return objectOf(jsonFields(copy));
    }
}

/// The inverse of json(). A missing value, or a value of the wrong type, reads as empty or zero.
/// Throws InputError if an enumerator's name is unknown.
template <class T>
void readJson(const QJsonValue &in, T &value)
{
    if constexpr (std::is_same_v<T, std::string>) {
        value = (in.isDouble() ? in.toVariant().toString() : in.toString()).toStdString();
    } else if constexpr (std::is_enum_v<T>) {
        const std::string name = in.toString().toStdString();
        if (!fromName<T>(name))
            throw InputError("'{}' is not a known value", name);
        value = *fromName<T>(name);
    } else if constexpr (std::is_same_v<T, bool>) {
        value = in.toBool();
    } else if constexpr (std::is_integral_v<T>) {
        value = static_cast<T>(in.toInteger());
    } else if constexpr (std::is_same_v<T, double>) {
        value = in.toDouble();
    } else if constexpr (std::is_same_v<T, Milliseconds>) {
        value = Milliseconds(std::max(0.0, in.toDouble()));
    } else if constexpr (std::is_same_v<T, std::optional<Number>>) {
        value = numberFromJson(in);
    } else if constexpr (std::is_same_v<T, Extent>) {
        value = {in[0].toInteger(), in[1].toInteger(), in[2].toInteger()};
    } else if constexpr (std::is_same_v<T, ChunkTime>) {
        value = {in[0].toInteger(), in[1].toInt(), in[2].toInteger()};
        readJson(in[3], value.time);
    } else if constexpr (requires { value.has_value(); }) {
        in.isNull() || in.isUndefined() ? value.reset() : readJson(in, value.emplace());
    } else if constexpr (requires { value.begin(); }) {
        for (const auto &item : in.toArray())
            readJson(item, value.emplace_back());
    } else {
        readFields(in, jsonFields(value));
    }
}

template <class T>
T fromJson(const QJsonValue &in)
{
    T value{};
    readJson(in, value);
    return value;
}

/// Binds a key of a JSON object to a variable, which must outlive the field.
struct JsonField {
    /// The field is written as null unless `isKnown`.
    template <class T>
    JsonField(const char *name, T &variable, bool isKnown = true)
        : key(name), value(isKnown ? json(variable) : QJsonValue()),
          read([&variable](const QJsonValue &in) { readJson(in, variable); })
    {}

    const char *key;
    QJsonValue value;
    std::function<void(const QJsonValue &)> read;
};

} // namespace kwb
