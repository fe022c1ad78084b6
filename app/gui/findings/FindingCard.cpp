#include "gui/findings/FindingCard.h"

#include "common/model/Lists.h"
#include "common/model/LossKinds.h"
#include "gui/window/Theme.h"

namespace kwb {
namespace {

using Change = FindingCard::Change;

constexpr std::array changeNames = {"New", "Remains", "Not fully checked", "Gone", ""};

FindingCard cardOf(const MergedFinding &merged, const Run &run)
{
    const Finding &finding = merged.finding;
    FindingCard card{merged, Change::None, pointsText(merged, run), {}};
    if (run.series.size() > 1)
        card.remark += " on " + run.series[merged.series].label();
    if (finding.stage && finding.stage != Stage::Launch)
        card.remark += ", " + std::string(nameOf(*finding.stage)) + " stage";
    if (finding.line)
        card.places.push_back({finding.file, *finding.line, ""});
    append(card.places, finding.related);
    append(card.places, mapped(finding.trail, [](const TrailLine &step) {
               return RelatedLine{step.file, step.line, step.text};
           }));
    return card;
}

/// The card of an earlier run's defect. It links only to where the defect's line is now.
FindingCard cardOf(const AbsentFinding &absent)
{
    FindingCard card{{absent.earlier.finding},
                     absent.isGone() ? Change::Gone : Change::Unchecked,
                     absent.whyUnchecked,
                     {}};
    Finding &finding = card.merged.finding;
    finding.line = absent.laterLine;
    finding.advice.clear();
    finding.related.clear();
    finding.trail.clear();
    if (finding.line)
        card.places.push_back({finding.file, *finding.line, ""});
    return card;
}

/// A table of the card's places from `first` up to `end`, with the code of those on the trail.
QString placesHtml(const FindingCard &card, std::size_t first, std::size_t end,
                   const QString &muted)
{
    const Finding &finding = card.merged.finding;
    const std::size_t trailStart = card.places.size() - finding.trail.size();
    QString table = "<table style='margin-top:2px'>";
    for (std::size_t i = first; i < end; ++i) {
        const RelatedLine &place = card.places[i];
        table += QString("<tr><td align=right><a href='%1'>%2</a>&nbsp;&nbsp;<td>")
                     .arg(QString::number(i), QString::number(place.line));
        if (place.file != finding.file)
            table +=
                QString("<a href='%1'>in %2</a><br>").arg(QString::number(i), html(place.file));
        if (i >= trailStart && !finding.trail[i - trailStart].code.empty())
            table += QString("<code style='color:%1'>%2</code><br>")
                         .arg(muted, html(finding.trail[i - trailStart].code));
        table += html(place.text);
    }
    return table + "</table>";
}

QString headingOf(const FindingCard &card, const QPalette &palette)
{
    const Finding &finding = card.merged.finding;
    const QString change = changeNames.at(static_cast<std::size_t>(card.change));
    if (card.change == Change::Gone)
        return QString("<b style='color:%1'>✓ %2: %3</b>")
            .arg(statusColor(Status::Ok, palette).name(), change, html(finding.kind));
    if (card.change == Change::Unchecked)
        return QString("<b>? %1: %2</b>").arg(change, html(finding.kind));
    return severityHeading(isLossNote(finding) ? Severity::Warning : finding.severity,
                           (change.isEmpty() ? "" : change.toStdString() + ": ") + finding.kind,
                           palette);
}

} // namespace

QString FindingCard::richText(bool isOpen, const QPalette &palette) const
{
    const Finding &finding = merged.finding;
    const QString muted = mutedColor(palette).name();
    const auto faint = [&](const std::string &text) {
        return QString("<span style='color:%1'>%2</span>").arg(muted, html(text));
    };
    const QString paragraph = "<p style='margin-top:4px; margin-bottom:0'>";

    QString card = headingOf(*this, palette) + " &nbsp;";
    card += finding.line ? "<a href='0'>" + html(locationOf(finding)) + "</a>" : html(finding.file);
    if (!isOfShownRun())
        return card + "<br>" + (remark.empty() ? "" : html(remark) + "<br>") +
               faint("Before: " + finding.message);
    card += (finding.file.empty() ? "" : " &nbsp;") + faint(remark) + "<br>" +
            html(finding.message + ' ' + occurrenceOf(finding));
    const std::size_t trailStart = places.size() - finding.trail.size();
    if (!finding.related.empty())
        card += placesHtml(*this, trailStart - finding.related.size(), trailStart, muted);
    if (isOpen && !finding.trail.empty())
        card += paragraph + "<b>How it came about</b></p>" +
                placesHtml(*this, trailStart, places.size(), muted);
    if (isOpen && !finding.advice.empty())
        card += paragraph + "<b>Next:</b> " + html(finding.advice);
    return card;
}

QString FindingCard::plainText() const
{
    const Finding &finding = merged.finding;
    std::string text = changeNames.at(static_cast<std::size_t>(change));
    text += (text.empty() ? "" : ": ") + finding.kind +
            (finding.file.empty() ? "" : " at " + locationOf(finding)) + ": " + finding.message;
    for (const std::string &more :
         {occurrenceOf(finding), isOfShownRun() ? finding.advice : remark})
        text += more.empty() ? "" : ' ' + more;
    for (const RelatedLine &place : places) {
        if (!place.text.empty())
            text += "\n  " + place.file + ':' + std::to_string(place.line) + ": " + place.text;
    }
    return qt(text);
}

std::vector<FindingCard> cardsOf(const Run &run, const FindingChanges *changes)
{
    std::vector<FindingCard> cards;
    const auto add = [&](const std::vector<MergedFinding> &findings, Change change) {
        for (const MergedFinding &each : findings)
            cards.emplace_back(cardOf(each, run)).change = change;
    };
    std::vector<MergedFinding> others = mergedFindings(run);
    if (changes) {
        add(changes->added, Change::New);
        add(changes->remaining, Change::Remains);
        append(cards, mapped(changes->absent, [](const auto &each) { return cardOf(each); }));
        std::ranges::stable_sort(cards, {}, &FindingCard::change);
        std::erase_if(others, [](const MergedFinding &each) { return isDefect(each.finding); });
    }
    add(others, Change::None);
    return cards;
}

} // namespace kwb
