#include "control/scenario/ScenarioReader.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "control/scenario/BinarySource.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/ImageTable.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/TextFile.h"
#include "control/scenario/TomlTable.h"
#include "control/scenario/Validator.h"
#include "control/scenario/VariableSpecs.h"

namespace kwb {
namespace {

/// Adds the keys that both the top level and a [[source]] accept.
std::vector<std::string> withBodyKeys(std::vector<std::string> keys)
{
    keys.insert(keys.end(), {"let", "defines", "options", "buffers", "launch"});
    return keys;
}

/// Reads a setting that may list several values to try. The TOML list [1, 2] means the same as the
/// string "[1, 2]". `isCode` says that the text goes into kernel source.
UserText readTunable(const toml::node &node, std::string_view key, bool isCode = false)
{
    UserText entry = TomlTable::entryOf(node, key, isCode);
    if (node.is_array()) {
        entry.text.front() = '[';
        entry.text.back() = ']';
    }
    return entry;
}

std::vector<Binding> readBindings(const TomlTable &parent, std::string_view key)
{
    return mapped(parent.items(key), [&](const TomlTable::Item &item) {
        return Binding{item.name, readTunable(*item.node, item.name, key == "defines")};
    });
}

BufferSpec readBuffer(const TomlTable::Item &item)
{
    if (describesImage(*item.node))
        return readImage(item);
    const TomlTable table(*item.node, "buffer '" + item.name + "'",
                          {"type", "count", "shape", "fill", "pad", "spare", "allow_non_finite",
                           "variable", "pointers", "length"});
    BufferSpec buffer{
        item.name, table.required("type"), table.entry("count"),
        table.entry("fill", table.find("variable") ? std::string(initialFill) : "zero"),
        table.flag("pad")};
    readAllowedNonFinite(table, buffer);
    buffer.spare = table.entry("spare");
    buffer.length = table.entry("length");
    buffer.shape = table.entries("shape");
    buffer.variable = table.entry("variable");
    buffer.pointers = table.entries("pointers");
    return buffer;
}

/// Reads an argument with a label, as in "alpha = 2", or without, as in "2".
Binding readArgument(UserText entry)
{
    const std::size_t equals = entry.text.find('=');
    const std::string label(trimmed(std::string_view(entry.text).substr(0, equals)));
    if (equals == std::string::npos || !isArgumentLabel(label) || entry.text[equals + 1] == '=')
        return {"", std::move(entry)};
    return {label, {std::string(trimmed(entry.text.substr(equals + 1))), entry.line}};
}

/// Reads a size for each dimension, from ["n", "n"] or from "n, n".
std::vector<UserText> readSizes(const TomlTable &table, std::string_view key)
{
    std::vector<UserText> sizes;
    for (const toml::node *node : table.list(key)) {
        const UserText entry = readTunable(*node, key);
        for (std::string &part : splitList(entry.text))
            sizes.push_back({std::move(part), entry.line});
    }
    return sizes;
}

LaunchSpec readLaunch(const toml::node *node)
{
    const TomlTable table(*node, "[[launch]]",
                          {"kernel", "global", "groups", "local", "shared", "cooperative",
                           "cluster", "offset", "partial_groups", "args"});
    if (table.find("global") && table.find("groups"))
        table.fail("a launch takes 'global' or 'groups', not both");
    LaunchSpec launch{table.required("kernel")};
    launch.sizeInGroups = table.find("groups") != nullptr;
    launch.size = readSizes(table, launch.sizeInGroups ? "groups" : "global");
    if (launch.size.empty())
        launch.size = {{"n", launch.kernel.line}};
    launch.local = readSizes(table, "local");
    launch.shared = table.entry("shared");
    launch.cooperative = table.flag("cooperative");
    launch.cluster = readSizes(table, "cluster");
    launch.offset = readSizes(table, "offset");
    launch.partialGroups = table.flag("partial_groups");
    launch.arguments = mapped(table.entries("args"), readArgument);
    return launch;
}

ScenarioBody readBody(const TomlTable &table)
{
    return {readBindings(table, "let"), readBindings(table, "defines"), table.texts("options"),
            mapped(table.items("buffers"), readBuffer), mapped(table.list("launch"), readLaunch)};
}

SourceSpec readSource(const toml::node *node)
{
    SourceSpec source;
    std::optional<Api> api;
    std::optional<ProgramForm> form;
    if (node->is_string()) {
        source.file = TomlTable::entryOf(*node, "source");
    } else {
        const TomlTable table(*node, "[[source]]", withBodyKeys({"file", "form", "when"}));
        table.required("file");
        const std::vector<UserText> files = table.entries("file");
        if (files.empty())
            table.fail("the list of files is empty");
        source.file = files.back();
        source.leadingFiles = textsOf({files.begin(), files.end() - 1});
        form = table.choice<ProgramForm>("form");
        source.overrides = readBody(table);
        if (const toml::node *condition = table.find("when")) {
            const TomlTable when(*condition, "'when'", {"api", "type"});
            api = when.choice<Api>("api");
            source.deviceType = when.choice<DeviceType>("type");
        }
    }
    std::ranges::replace(source.file.text, '\\', '/');
    for (std::string &file : source.leadingFiles)
        std::ranges::replace(file, '\\', '/');
    if (!inContext(std::to_string(source.file.line),
                   [&] { return classifySource(source, api, form); }))
        TomlTable::fail(*node,
                        fmt::format("'{}' does not end in .cl or .cu, so say which it is: "
                                    "when = {{ api = \"opencl\" }}, or for a binary its 'form'",
                                    source.file.text));
    return source;
}

ResultSpec readResult(const TomlTable::Item &item)
{
    const TomlTable table(*item.node, "result '" + item.name + "'",
                          {"buffer", "index", "reduce", "none_if"});
    if (table.find("index") && table.find("reduce"))
        table.fail("a result takes 'index' or 'reduce', not both");
    return {item.name, table.required("buffer"),
            table.choice<Reduction>("reduce").value_or(Reduction::Element),
            table.entry("index", "0"), table.entry("none_if")};
}

CheckSpec readCheck(const toml::node *node)
{
    const TomlTable table(*node, "[[check]]",
                          {"reference", "actual", "args", "file", "kernel", "launch", "tolerance",
                           "max_difference", "command", "folder", "time_limit"});
    table.required("reference");
    CheckSpec check{*table.choice<Reference>("reference"), table.entry("actual"),
                    table.entries("args")};
    check.file = table.entry("file");
    check.kernel = table.entry("kernel");
    check.launches = mapped(table.list("launch"), readLaunch);
    const UserText tolerance = table.entry("tolerance");
    check.tolerance =
        inContext(std::to_string(tolerance.line), [&] { return parseTolerance(tolerance.text); });
    const UserText difference = table.entry("max_difference");
    check.maxDifference = inContext(std::to_string(difference.line),
                                    [&] { return parseMaxDifference(difference.text); });
    check.command = {table.entry("command").text, table.entry("folder").text};
    if (const UserText limit = table.entry("time_limit"); !limit.text.empty())
        check.command.timeLimit = inContext(std::to_string(limit.line),
                                            [&] { return parseCommandTimeLimit(limit.text); });
    return check;
}

DataType readStruct(const TomlTable::Item &item)
{
    constexpr std::int64_t maxSize = 1 << 20;
    const TomlTable table(*item.node, "struct '" + item.name + "'", {"size", "fields"});
    DataType type{item.name, table.integer("size", 1, maxSize)};
    std::int64_t end = 0;
    for (const toml::node *each : table.list("fields")) {
        const TomlTable field(*each, "a field", {"name", "type", "offset", "count"});
        const std::optional<DataType> pointer = pointerTypeNamed(field.required("type").text);
        const Field read = pointer ? pointer->fields[0] : Field{"", *field.choice<Scalar>("type")};
        const Scalar scalar = read.scalar;
        const std::string label = field.required("name").text;
        const std::int64_t offset = field.integer("offset", end, type.size - sizeOf(scalar));
        const std::int64_t count =
            field.integer("count", 1, (type.size - offset) / sizeOf(scalar), 1);
        if (label.empty() || label.find_first_of("'\\\n") != label.npos)
            field.fail("a field needs a plain name");
        type.fields.push_back({label, scalar, offset, count, read.pointee, read.pointsToConst});
        end = offset + count * sizeOf(scalar);
    }
    return type;
}

/// Reads [["a", "b"], ["c", "d"]], or a single pair such as ["a", "b"].
std::vector<SwapSpec> readSwaps(const TomlTable &table)
{
    std::vector<const toml::node *> pairs = table.list("swap");
    if (!pairs.empty() && !pairs[0]->is_array())
        pairs = {table.find("swap")};
    return mapped(pairs, [](const toml::node *node) {
        const toml::array *names = node->as_array();
        if (!names || names->size() != 2)
            TomlTable::fail(*node, R"(a swap names two buffers, as in swap = [["old", "new"]])");
        return SwapSpec{TomlTable::entryOf((*names)[0], "swap"),
                        TomlTable::entryOf((*names)[1], "swap")};
    });
}

void checkFormat(const toml::node &format)
{
    const std::string text = TomlTable::entryOf(format, "format").text;
    if (text != std::to_string(scenarioFormat))
        TomlTable::fail(
            format,
            fmt::format(
                "this version reads format {}, not {}; the file may need a newer Kernel Workbench",
                scenarioFormat, text));
}

Scenario readRoot(const toml::table &root)
{
    // A newer format may have unknown keys, so a wrong format number is reported before those.
    if (const toml::node *format = root.get("format"))
        checkFormat(*format);
    const TomlTable table(
        root, "the scenario",
        withBodyKeys({"format", "title", "description", "range", "host_traps", "where", "bytes",
                      "bytes_written", "operations", "peak", "include_dirs", "source", "structs",
                      "results", "check", "steps", "swap", "fixed_by"}));
    if (!table.find("format"))
        table.fail(fmt::format("a scenario starts with the line: format = {}", scenarioFormat));

    Scenario scenario;
    scenario.title = table.entry("title").text;
    scenario.description = trimmed(table.entry("description").text);
    scenario.fixedBy = table.entry("fixed_by").text;
    scenario.range = table.find("range") ? readTunable(*table.find("range"), "range")
                                         : table.entry("range", "auto");
    scenario.traps = inContext(std::to_string(table.entry("host_traps").line), [&] {
        return HostTraps::parse(joined(table.texts("host_traps"), ","));
    });
    scenario.where = table.entries("where");
    scenario.bytes = table.entry("bytes");
    scenario.bytesWritten = table.entry("bytes_written");
    scenario.operations = table.entry("operations");
    scenario.steps = table.entry("steps");
    scenario.swaps = readSwaps(table);
    scenario.isPeak = table.flag("peak");
    scenario.includeFolders = table.texts("include_dirs");
    scenario.sources = mapped(table.list("source"), readSource);
    if (scenario.sources.empty())
        table.fail("a scenario needs a [[source]] with its file");
    scenario.structs = mapped(table.items("structs"), readStruct);
    scenario.body = readBody(table);
    scenario.results = mapped(table.items("results"), readResult);
    scenario.checks = mapped(table.list("check"), readCheck);
    return scenario;
}

/// Rejects dotted keys with very many parts. toml++ recurses once for each part and sets no limit,
/// so such a key would overflow the stack.
void checkKeyLengths(std::string_view text)
{
    constexpr int maxParts = 16;
    int dots = 0;
    for (std::ptrdiff_t line = 1; !text.empty();) {
        const std::string_view token = takeTomlToken(text);
        line += std::ranges::count(token, '\n');
        dots = token == "\n" || token == "=" || token == "," ? 0 : dots + (token == "." ? 1 : 0);
        if (dots == maxParts)
            throw InputError("{}: a key has more than {} dotted parts, or a text lacks its quotes",
                             line, maxParts);
    }
}

} // namespace

Scenario parseScenario(const std::string &text, const std::filesystem::path &path)
{
    Scenario scenario;
    try {
        checkKeyLengths(text);
        scenario = readRoot(toml::parse(text));
    } catch (const toml::parse_error &error) {
        throw InputError("{}:{}: {}", path.string(), error.source().begin.line,
                         error.description());
    } catch (const InputError &error) {
        throw error.withPrefix(path.string() + ':');
    }
    scenario.id = path.string();
    scenario.path = path;
    scenario.base = std::filesystem::absolute(path).parent_path();
    validate(scenario);
    return scenario;
}

Scenario readScenario(const std::filesystem::path &path)
{
    Scenario scenario = parseScenario(readText(path), path);
    scenario.loadSources();
    scenario.loadArrays();
    return scenario;
}

} // namespace kwb
