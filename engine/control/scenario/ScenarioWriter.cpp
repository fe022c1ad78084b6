#include "control/scenario/ScenarioWriter.h"

#include "common/binary/Binary.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

namespace kwb {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

std::string inQuotes(const std::string &text)
{
    std::ostringstream out;
    out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return out.str();
}

std::string tomlKey(const std::string &name)
{
    return isIdentifier(name) ? name : inQuotes(name);
}

/// Writes a plain integer without quotes, and anything else as a string.
std::string tomlValue(const std::string &text)
{
    const bool number = !text.empty() && text.size() < 19 && (text == "0" || text[0] != '0') &&
                        text.find_first_not_of("0123456789") == text.npos;
    return number ? text : inQuotes(text);
}

/// Writes a list on one line if it is short, and otherwise with one item on each line.
std::string tomlList(const Texts &texts)
{
    const Texts items = mapped(texts, tomlValue);
    const std::string oneLine = "[" + joined(items, ", ") + "]";
    return oneLine.size() <= 90 ? oneLine : "[\n    " + joined(items, ",\n    ") + ",\n]";
}

Texts imageKeys(const ImageSpec &image)
{
    Texts keys{fmt::format("image = \"{}\"", nameOf(image.kind))};
    if (!image.size.empty())
        keys.push_back("size = [" + joined(mapped(textsOf(image.size), tomlValue), ", ") + "]");
    keys.push_back("format = " + inQuotes(toText(image.format)));
    if (image.sampler)
        keys.push_back("sampler = " + inQuotes(toText(*image.sampler)));
    return keys;
}

/// Builds the TOML text of a scenario, in a fixed order and layout.
class ScenarioWriter
{
public:
    ScenarioWriter(const Scenario &scenario, std::optional<fs::path> folder)
        : m_scenario(scenario), m_folder(std::move(folder))
    {}

    std::string write()
    {
        m_out = fmt::format("format = {}\n", scenarioFormat);
        setText("title", m_scenario.title);
        setText("description", m_scenario.description);
        setText("range", m_scenario.range.text);
        setText("host_traps", m_scenario.traps.any() ? m_scenario.traps.text() : "");
        setList("where", textsOf(m_scenario.where));
        setText("bytes", m_scenario.bytes.text);
        setText("bytes_written", m_scenario.bytesWritten.text);
        setText("operations", m_scenario.operations.text);
        writeSteps();
        if (m_scenario.isPeak)
            set("peak", "true");
        setList("include_dirs", relativePaths(m_scenario.includeFolders));
        setList("options", m_scenario.body.options);

        for (const SourceSpec &source : m_scenario.sources)
            writeSource(source);
        for (const DataType &type : m_scenario.structs)
            writeStruct(type);
        writeBody("", m_scenario.body);
        if (!m_scenario.results.empty())
            heading("[results]");
        for (const ResultSpec &result : m_scenario.results)
            writeResult(result);
        for (const CheckSpec &check : m_scenario.checks)
            writeCheck(check);
        return m_out;
    }

private:
    void heading(const std::string &text) { m_out += '\n' + text + '\n'; }
    void set(const std::string &name, const std::string &toml)
    {
        m_out += tomlKey(name) + " = " + toml + '\n';
    }

    void setText(const std::string &name, const std::string &text)
    {
        if (!text.empty())
            set(name, inQuotes(text));
    }

    void setList(const std::string &name, const Texts &items)
    {
        if (!items.empty())
            set(name, tomlList(items));
    }

    std::string relativePath(const std::string &file) const
    {
        return m_folder ? fs::proximate(m_scenario.base / file, *m_folder).generic_string() : file;
    }

    Texts relativePaths(const Texts &files) const
    {
        return mapped(files, [this](const std::string &file) { return relativePath(file); });
    }

    void writeSteps()
    {
        if (!m_scenario.steps.text.empty())
            set("steps", tomlValue(m_scenario.steps.text));
        const Texts pairs = mapped(m_scenario.swaps, [](const SwapSpec &swap) {
            return '[' + inQuotes(swap.first.text) + ", " + inQuotes(swap.second.text) + ']';
        });
        if (!pairs.empty())
            set("swap", '[' + joined(pairs, ", ") + ']');
    }

    void writeSource(const SourceSpec &source)
    {
        heading("[[source]]");
        const Texts files = relativePaths(source.files());
        if (files.size() > 1)
            setList("file", files);
        else
            setText("file", files[0]);
        const std::string type =
            source.deviceType ? fmt::format(", type = \"{}\"", nameOf(*source.deviceType)) : "";
        if (source.form != formOfFile(files.back()))
            setText("form", std::string(nameOf(source.form)));
        if (source.deviceType ||
            (source.form == ProgramForm::Source && apiOfFiles(files) != source.api))
            set("when", fmt::format("{{ api = \"{}\"{} }}", nameOf(source.api), type));
        setList("options", source.overrides.options);
        writeBody("source.", source.overrides);
    }

    void writeStruct(const DataType &type)
    {
        heading("[structs." + tomlKey(type.name) + "]");
        set("size", std::to_string(type.size));
        std::string fields = "[\n";
        for (const Field &field : type.fields) {
            fields += fmt::format("    {{ name = {}, type = \"{}\", offset = {}{} }},\n",
                                  inQuotes(field.name), elementNameOf(field), field.offset,
                                  field.count > 1 ? fmt::format(", count = {}", field.count) : "");
        }
        set("fields", fields + "]");
    }

    /// `prefix` is "source." for a source's overrides, and empty for the common body.
    void writeBody(const std::string &prefix, const ScenarioBody &body)
    {
        for (const auto &[name, bindings] :
             {std::pair("let", &body.let), std::pair("defines", &body.defines)}) {
            if (!bindings->empty())
                heading("[" + prefix + name + "]");
            for (const Binding &binding : *bindings)
                set(binding.name, tomlValue(binding.value.text));
        }
        if (!body.buffers.empty())
            heading("[" + prefix + "buffers]");
        for (const BufferSpec &buffer : body.buffers)
            writeBuffer(buffer);
        for (const LaunchSpec &launch : body.launches)
            writeLaunch(prefix, launch);
    }

    void writeBuffer(const BufferSpec &buffer)
    {
        Texts parts{"type = " + inQuotes(buffer.type.text)};
        if (buffer.image)
            parts = imageKeys(*buffer.image);
        if (!buffer.count.text.empty())
            parts.push_back("count = " + tomlValue(buffer.count.text));
        if (!buffer.shape.empty())
            parts.push_back("shape = " + tomlList(textsOf(buffer.shape)));
        const std::optional<std::string> file = buffer.file();
        parts.push_back("fill = " + tomlValue(file ? '@' + relativePath(*file) : buffer.fill.text));
        if (!buffer.variable.text.empty())
            parts.push_back("variable = " + inQuotes(buffer.variable.text));
        if (buffer.pad)
            parts.emplace_back("pad = true");
        if (!buffer.spare.text.empty())
            parts.push_back("spare = " + tomlValue(buffer.spare.text));
        if (!buffer.length.text.empty())
            parts.push_back("length = " + inQuotes(buffer.length.text));
        if (buffer.allowNonFinite)
            parts.emplace_back("allow_non_finite = true");
        else if (buffer.allowInitialNonFinite)
            parts.emplace_back("allow_non_finite = \"initial\"");
        if (!buffer.pointers.empty())
            parts.push_back("pointers = " + tomlList(textsOf(buffer.pointers)));
        set(buffer.name, "{ " + joined(parts, ", ") + " }");
    }

    void writeLaunch(const std::string &prefix, const LaunchSpec &launch)
    {
        heading("[[" + prefix + "launch]]");
        setText("kernel", launch.kernel.text);
        setList(launch.sizeInGroups ? "groups" : "global", textsOf(launch.size));
        setList("local", textsOf(launch.local));
        setList("offset", textsOf(launch.offset));
        if (launch.partialGroups)
            set("partial_groups", "true");
        setText("shared", launch.shared.text);
        if (launch.cooperative)
            set("cooperative", "true");
        setList("cluster", textsOf(launch.cluster));
        Texts arguments;
        for (const auto &[label, entry] : launch.arguments)
            arguments.push_back(label.empty() || label == entry.text ? entry.text
                                                                     : label + " = " + entry.text);
        setList("args", arguments);
    }

    void writeResult(const ResultSpec &result)
    {
        Texts parts{"buffer = " + inQuotes(result.buffer.text),
                    result.reduction == Reduction::Element
                        ? "index = " + tomlValue(result.index.text)
                        : fmt::format("reduce = \"{}\"", nameOf(result.reduction))};
        if (!result.noneIf.text.empty())
            parts.push_back("none_if = " + tomlValue(result.noneIf.text));
        set(result.name, "{ " + joined(parts, ", ") + " }");
    }

    void writeCheck(const CheckSpec &check)
    {
        heading("[[check]]");
        setText("reference", std::string(nameOf(check.reference)));
        setText("actual", check.actual.text);
        setList("args", textsOf(check.arguments));
        setText("file", check.file.text.empty() ? "" : relativePath(check.file.text));
        setText("kernel", check.kernel.text);
        if (check.tolerance)
            set("tolerance", toText(*check.tolerance));
        if (check.maxDifference)
            set("max_difference", toText(*check.maxDifference));
        setText("command", check.command.text);
        if (const std::string folder = relativePath(check.command.folder);
            !check.command.text.empty() && folder != ".")
            setText("folder", folder);
        if (check.command.timeLimit != ReferenceCommand().timeLimit)
            setText("time_limit", toText(check.command.timeLimit.count()) + "ms");
        for (const LaunchSpec &launch : check.launches)
            writeLaunch("check.", launch);
    }

    const Scenario &m_scenario;
    std::optional<fs::path> m_folder;
    std::string m_out;
};

} // namespace

std::string toToml(const Scenario &scenario, const std::optional<fs::path> &folder)
{
    return ScenarioWriter(scenario, folder).write();
}

} // namespace kwb
