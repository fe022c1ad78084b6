#pragma once

#include "control/watch/CaptureArguments.h"
#include "control/watch/Replayer.h"

namespace kwb {

/// Whether a launch made a NaN or an infinity of its own.
struct NonFiniteVerdict {
    bool isConfirmed = false;
    /// For a catch, what the replay found. Otherwise why it is none, as the end of a sentence, or
    /// an empty text if the memory holds integers.
    std::string text;
    bool isReproduced = true; ///< false if the replay did not even write the values
};

/// Decides about a suspicion by replaying the launch. The library only saw new bit patterns. They
/// may be integers, may have been copied from the inputs, or may be infinities stored on purpose.
class NonFiniteJudge
{
public:
    NonFiniteJudge(Replayer &replayer, const Device &device, const MeasureOptions &options,
                   const CaptureFolder &capture, const LaunchRecord &launch, Suspicion suspicion);

    /// Gives the suspect buffer a floating-point type if it has none. Throws InputError.
    NonFiniteVerdict judge(CapturedLaunch &captured);

private:
    /// Which values of the inputs a replay replaces by 1.
    enum class Replaced { NonFinite, AllButIntegers, AllButIntegersAndZero };

    Scenario withInputsReplaced(const Scenario &original, Replaced replaced) const;
    std::optional<Finding> symptomOf(const Point &point) const;
    /// Asks a diagnosis whether an operation made the values. Empty if no tool could look.
    std::optional<bool> arisesInOperation(const Scenario &cleaned);
    bool vanishesWithHarmlessInputs(const Scenario &original);
    bool kernelNameMentions(FloatType type) const;

    Replayer &m_replayer;
    const Device &m_device;
    const MeasureOptions &m_options;
    const CaptureFolder &m_capture;
    const LaunchRecord &m_launch;
    Suspicion m_suspicion;
    std::string m_buffer;
};

} // namespace kwb
