#pragma once

#include <qcustomplot.h>

namespace kwb {

/// The look of one curve. Each of the first `count` styles has a marker of its own, and any two
/// with the same colour have different dashes, so a chart can be read without seeing colour.
struct SeriesStyle {
    static constexpr int count = 12;

    QPen pen;
    QCPScatterStyle marker;

    static SeriesStyle of(int index, const QPalette &palette);
};

} // namespace kwb
