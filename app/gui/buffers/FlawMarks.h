#pragma once

#include "common/protocol/ViewMessages.h"

#include <qcustomplot.h>

// Each kind of flaw has its own word, shape and colour, which are the same in every view.

namespace kwb {

inline constexpr Flaws anyFlaw = (1 << allFlaws.size()) - 1;
inline constexpr int flawMarkSize = 14; ///< in pixels

/// The flaw that stands for all of a set, which must not be empty.
Flaw chiefOf(Flaws flaws);
QString flawName(Flaw flaw);
/// The names of all flaws of a set.
QString flawsText(Flaws flaws);
QColor flawColor(Flaw flaw);
QCPScatterStyle flawStyle(Flaw flaw);
/// The flaw's shape with a white outline, so that it stands out on any picture.
QPixmap flawMark(Flaw flaw);

} // namespace kwb
