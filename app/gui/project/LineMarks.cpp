#include "gui/project/LineMarks.h"

#include "common/model/Lists.h"
#include "common/model/LossKinds.h"
#include "common/model/Text.h"
#include "control/results/LineMap.h"
#include "control/results/Summary.h"

namespace kwb {

std::vector<LineMark> marksOf(const std::vector<Finding> &findings, const Finding &chosen)
{
    std::vector<LineMark> marks;
    for (const Finding &finding : findings) {
        if (!finding.line)
            continue;
        const Severity severity = isLossNote(finding) ? Severity::Warning : finding.severity;
        marks.push_back({finding.file, *finding.line, severity,
                         finding.kind + ": " + finding.message + ' ' + occurrenceOf(finding),
                         finding.kind});
        for (const RelatedLine &other : finding.related) {
            if (other.line != finding.line || other.file != finding.file)
                marks.push_back({other.file, other.line, severity,
                                 finding.kind + ", its other line: " + other.text, finding.kind});
        }
    }
    const std::string owner =
        chosen.workItem ? "work-item " + workItemText(*chosen.workItem) : "trail";
    append(marks, mapped(chosen.trail, [&](const TrailLine &step) {
               return LineMark{step.file, step.line, Severity::Note, owner + ": " + step.text, ""};
           }));
    return marks;
}

std::vector<LineMark> marksOfBuildErrors(const std::vector<Finding> &errors)
{
    return mapped(errors, [](const Finding &error) {
        return LineMark{error.file, error.line.value_or(1), error.severity, error.message,
                        error.kind};
    });
}

std::vector<LineMark> marksAfterEdit(std::vector<LineMark> marks, const LineMap &edit)
{
    std::erase_if(
        marks, [&](const LineMark &mark) { return mark.title.empty() && !edit.isKept(mark.line); });
    for (LineMark &mark : marks) {
        if (!edit.isKept(mark.line)) {
            mark.severity = Severity::Note;
            mark.text = mark.title + " was found here before your edit.";
        }
        mark.line = edit.nearestTo(mark.line);
    }
    return marks;
}

} // namespace kwb
