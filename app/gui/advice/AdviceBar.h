#pragma once

#include "gui/advice/RemedyButtons.h"

namespace kwb {

/// The next steps after the shown run: those of a story first, and then the engine's. While the
/// project cannot run, the bar offers the remedies for that.
class AdviceBar : public RemedyButtons
{
public:
    explicit AdviceBar(Workspace &workspace);
};

} // namespace kwb
