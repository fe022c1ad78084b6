#include "control/scenario/ImageTable.h"

#include "common/model/Pixels.h"
#include "control/scenario/Syntax.h"

namespace kwb {

void readAllowedNonFinite(const TomlTable &table, BufferSpec &buffer)
{
    const toml::node *node = table.find("allow_non_finite");
    if (!node)
        return;
    buffer.allowNonFinite = node->value_exact<bool>().value_or(false);
    buffer.allowInitialNonFinite = lowered(node->value_or(std::string())) == "initial";
    if (!node->is_boolean() && !buffer.allowInitialNonFinite)
        TomlTable::fail(*node, "'allow_non_finite' must be true, false or \"initial\"");
}

bool describesImage(const toml::node &entry)
{
    const toml::table *table = entry.as_table();
    return table && (table->contains("image") || table->contains("format"));
}

BufferSpec readImage(const TomlTable::Item &item)
{
    const TomlTable table(
        *item.node, "image '" + item.name + "'",
        {"image", "size", "format", "fill", "sampler", "allow_non_finite", "variable"});
    table.required("image");
    const UserText format = table.required("format");
    BufferSpec buffer{.name = item.name, .type = format, .fill = table.entry("fill", "zero")};
    readAllowedNonFinite(table, buffer);
    buffer.variable = table.entry("variable");
    ImageSpec &image = buffer.image.emplace(ImageSpec{*table.choice<ImageKind>("image")});
    for (const UserText &entry : table.entries("size")) {
        for (std::string &side : splitList(entry.text))
            image.size.push_back({std::move(side), entry.line});
    }
    const std::string settings = joined(table.texts("sampler"), ",");
    inContext(fmt::format("{}: image '{}'", format.line, item.name), [&] {
        buffer.setImageFormat(parseImageFormat(format.text), false);
        if (table.find("sampler"))
            image.sampler = parseSampler(settings);
    });
    return buffer;
}

} // namespace kwb
