#include "control/scenario/Comments.h"

#include "common/model/Text.h"

#include <toml++/toml.h>

#include <algorithm>
#include <map>

namespace kwb {
namespace {

/// A table of a list has its index as a step, but for the first: `launch = {...}` and the first
/// `[[launch]]` are the same place.
using KeyPath = std::vector<std::string>;

struct Place {
    KeyPath path;
    std::size_t firstLine;
    std::size_t lastLine; ///< of a table, that of its heading
};

struct Comment {
    std::string text;
    std::size_t line;
    bool endsLine; ///< it has something before it
};

void collectPlaces(const toml::node &node, const KeyPath &path, std::vector<Place> &places)
{
    const auto below = [&](std::string_view step) {
        KeyPath longer = path;
        longer.emplace_back(step);
        return longer;
    };
    if (node.is_array_of_tables()) {
        for (std::size_t index = 0; const toml::node &table : *node.as_array()) {
            collectPlaces(table, index == 0 ? path : below(std::to_string(index)), places);
            ++index;
        }
        return;
    }
    const toml::source_region &region = node.source();
    if (!path.empty())
        places.push_back(
            {path, region.begin.line, node.is_table() ? region.begin.line : region.end.line});
    if (const toml::table *table = node.as_table()) {
        for (const auto &[key, value] : *table)
            collectPlaces(value, below(key.str()), places);
    }
}

/// In the order of their lines, and on one line the outermost first.
std::vector<Place> placesIn(const std::string &text)
{
    std::vector<Place> places;
    try {
        collectPlaces(toml::parse(text), {}, places);
    } catch (const toml::parse_error &) {
        return {}; // another program has damaged the file since it was read
    }
    std::ranges::stable_sort(places, {}, &Place::lastLine);
    return places;
}

std::vector<Comment> commentsIn(const std::string &text)
{
    std::vector<Comment> comments;
    std::string quote;
    std::size_t number = 0;
    for (const std::string_view line : linesOf(text)) {
        ++number;
        for (std::size_t at = 0; at < line.size(); ++at) {
            const std::string_view rest = line.substr(at);
            if (quote.empty() && rest[0] == '#') {
                comments.push_back(
                    {std::string(rest), number, !trimmed(line.substr(0, at)).empty()});
                break;
            }
            if (quote.empty() && (rest[0] == '"' || rest[0] == '\'')) {
                quote.assign(rest.starts_with(std::string(3, rest[0])) ? 3 : 1, rest[0]);
                at += quote.size() - 1;
            } else if (quote.starts_with('"') && rest[0] == '\\') {
                ++at;
            } else if (!quote.empty() && rest.starts_with(quote)) {
                // A long string may end in quotes of its own.
                at += std::min(rest.find_first_not_of(quote[0]), rest.size()) - 1;
                quote.clear();
            }
        }
    }
    return comments;
}

} // namespace

std::string withComments(const std::string &written, const std::string &original)
{
    std::map<KeyPath, std::size_t> newLines;
    for (const Place &place : placesIn(written))
        newLines.emplace(place.path, place.firstLine);
    const std::vector<Place> oldPlaces = placesIn(original);

    std::map<std::size_t, std::string> above;
    std::map<std::size_t, std::string> behind;
    std::string homeless;
    for (const Comment &comment : commentsIn(original)) {
        const auto place = std::ranges::lower_bound(oldPlaces, comment.line, {}, &Place::lastLine);
        KeyPath path = place == oldPlaces.end() ? KeyPath() : place->path;
        while (!path.empty() && !newLines.contains(path))
            path.pop_back();
        if (path.empty())
            homeless += comment.text + '\n';
        else if (comment.endsLine && path == place->path && !behind.contains(newLines[path]))
            behind[newLines[path]] = ' ' + comment.text;
        else
            above[newLines[path]] += comment.text + '\n';
    }

    std::string text;
    for (std::size_t number = 1; const std::string_view line : linesOf(written)) {
        text += above[number] + std::string(line) + behind[number] + '\n';
        ++number;
    }
    return homeless.empty() ? text : text + '\n' + homeless;
}

} // namespace kwb
