#include "control/scenario/ImageTable.h"

#include "common/model/Pixels.h"
#include "control/scenario/Syntax.h"

namespace kwb {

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
    BufferSpec buffer{.name = item.name,
                      .type = format,
                      .fill = table.entry("fill", "zero"),
                      .allowNonFinite = table.flag("allow_non_finite")};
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
