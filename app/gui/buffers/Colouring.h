#pragma once

#include "gui/buffers/ShownBuffer.h"

#include <QImage>

namespace kwb {

/// How a picture or a heat map turns a buffer's values into colours.
struct Colouring {
    std::vector<TileChannel> channels; ///< one for `ramp`, or red, green, blue and perhaps alpha
    QList<QRgb> ramp;                  ///< the colour of each level of a single channel
    QString note;                      ///< says what the colours mean; may be empty

    /// The buffer must be ready.
    static Colouring of(const ShownBuffer &buffer);

    QImage imageOf(const TileQuery &query, const TileAnswer &tile) const;
};

/// The names of the values of which a view can show a single one.
QStringList valueNames(const ShownBuffer &buffer);

} // namespace kwb
