#include "common/data/NpyHeader.h"

#include "common/data/DataFile.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <algorithm>
#include <charconv>

namespace kwb {
namespace {

/// NumPy's type codes, in the order of the enumerators of Scalar. NumPy has no bfloat16.
constexpr std::array<std::string_view, 11> typeCodes = {"i1", "u1", "i2", "u2", "i4", "u4",
                                                        "i8", "u8", "f2", "f4", "f8"};
constexpr std::int64_t maxRecordBytes = 1 << 20;
constexpr std::size_t maxFields = 4096;

/// A Python literal: a string, number or name in `text`, or a list, tuple or dictionary in `items`.
/// A dictionary's items alternate between keys and values.
struct Literal {
    std::string text;
    std::vector<Literal> items;
    bool isList = false;
};

[[noreturn]] void throwDamagedHeader()
{
    throw InputError("its header is damaged");
}

/// Parses one literal and removes it from the front of `rest`.
Literal takeLiteral(std::string_view &rest, int depth = 0)
{
    constexpr int maxDepth = 32;
    const auto skipSeparators = [&] {
        rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n,:"), rest.size()));
        if (rest.empty() || depth > maxDepth)
            throwDamagedHeader();
    };
    skipSeparators();
    Literal literal;
    if (const std::size_t kind = std::string_view("([{").find(rest[0]); kind != rest.npos) {
        literal.isList = true;
        rest.remove_prefix(1);
        for (skipSeparators(); rest[0] != ")]}"[kind]; skipSeparators())
            literal.items.push_back(takeLiteral(rest, depth + 1));
        rest.remove_prefix(1);
        return literal;
    }
    // Python 2 writes a u before some strings.
    rest.remove_prefix(rest.starts_with("u'") ? 1 : 0);
    const std::size_t quote = rest[0] == '\'' || rest[0] == '"' ? 1 : 0;
    const std::size_t end = quote == 1 ? rest.find(rest[0], 1) : rest.find_first_of(" ,:)]}");
    if (end == 0 || end == rest.npos)
        throwDamagedHeader();
    literal.text = rest.substr(quote, end - quote);
    rest.remove_prefix(end + quote);
    return literal;
}

std::int64_t parseLength(std::string_view digits)
{
    std::int64_t length = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), length);
    if (length < 0)
        throwDamagedHeader();
    return length;
}

std::vector<std::int64_t> shapeOf(const Literal &literal)
{
    constexpr std::size_t maxAxes = 64;
    if (!literal.isList)
        return {parseLength(literal.text)};
    if (literal.items.size() > maxAxes)
        throwDamagedHeader();
    std::vector<std::int64_t> shape;
    shape.reserve(literal.items.size());
    for (const Literal &axis : literal.items)
        shape.push_back(parseLength(axis.text));
    return shape;
}

/// Appends `count` values of a type such as "<f4" to the header's item type.
void addValues(NpyHeader &header, std::string_view type, const std::string &name,
               std::int64_t count)
{
    const bool isBigEndian = type.starts_with('>');
    std::string_view code = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
    const bool inRecord = !name.empty();
    const bool isPadding = inRecord && code.starts_with('V') && name.ends_with('.');
    if (inRecord && (code.starts_with('V') || code.starts_with('S'))) {
        count = saturatingProduct(count, parseLength(code.substr(1)));
        code = code[0] == 'S' ? "i1" : "u1";
    } else if (inRecord && (code == "c8" || code == "c16")) {
        count = saturatingProduct(count, 2);
        code = code == "c8" ? "f4" : "f8";
    }
    const auto *known = std::ranges::find(typeCodes, code == "b1" ? "u1" : code);
    if (known == typeCodes.end())
        throw InputError("its type '{}' is not supported; save integers or floats",
                         code.substr(0, 20));
    const Field field{name, static_cast<Scalar>(known - typeCodes.begin()), header.item.size,
                      count};
    header.item.size += std::min(count, maxRecordBytes + 1) * sizeOf(field.scalar);
    if (header.item.size > maxRecordBytes)
        throw InputError("its records are over the limit of {}", bytesText(maxRecordBytes));
    if (isPadding || count == 0)
        return;
    header.item.fields.push_back(field);
    if (isBigEndian)
        header.bigEndian.push_back(field);
}

/// Appends a record's fields, each given as (name, type) or (name, type, shape).
void addRecord(NpyHeader &header, const Literal &record, const std::string &prefix,
               std::size_t &fieldsSeen)
{
    if (record.items.empty())
        throwDamagedHeader();
    for (const Literal &field : record.items) {
        if (field.items.size() < 2)
            throwDamagedHeader();
        if (++fieldsSeen > maxFields)
            throw InputError("its records have more than {} fields", maxFields);
        // A field with a title is named (title, name), and padding has no name.
        const Literal &label = field.items[0];
        const std::string &fieldName = label.items.empty() ? label.text : label.items.back().text;
        const std::string name = prefix + (fieldName.empty() ? "." : fieldName);
        const std::int64_t count =
            field.items.size() > 2 ? itemCountOf(shapeOf(field.items[2])) : 1;
        const Literal &type = field.items[1];
        if (!type.isList)
            addValues(header, type.text, name, count);
        for (std::int64_t i = 0; type.isList && i < count; ++i)
            addRecord(header, type, count > 1 ? fmt::format("{}[{}].", name, i) : name + '.',
                      fieldsSeen);
    }
}

} // namespace

NpyHeader NpyHeader::parse(std::string_view text)
{
    const Literal dictionary = takeLiteral(text);
    const auto valueOf = [&](std::string_view key) -> const Literal & {
        for (std::size_t i = 0; i + 1 < dictionary.items.size(); i += 2) {
            if (dictionary.items[i].text == key)
                return dictionary.items[i + 1];
        }
        throw InputError("its header has no '{}'", key);
    };
    NpyHeader header;
    std::size_t fieldsSeen = 0;
    if (const Literal &type = valueOf("descr"); type.isList)
        addRecord(header, type, "", fieldsSeen);
    else
        addValues(header, type.text, "", 1);
    if (header.item.size == 0)
        throwDamagedHeader();
    header.shape = shapeOf(valueOf("shape"));
    header.fortranOrder = valueOf("fortran_order").text == "True";
    return header;
}

std::string_view npyTypeCode(Scalar scalar)
{
    return typeCodes.at(static_cast<std::size_t>(scalar));
}

} // namespace kwb
