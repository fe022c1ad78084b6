#pragma once

#include "common/model/Device.h"
#include "common/model/Remedy.h"

namespace kwb {

/// One run on the way from a story's failure to its cure.
struct StoryStep {
    enum class Devices { All, OnlyCpus, AllButCpus };

    /// Leads to this step from the one before. The first step names its target, and later steps
    /// name one only to change it.
    Remedy remedy;
    /// Says what the run does. It claims no result, since that depends on the device.
    std::string text;
    Devices devices = Devices::All;
};

/// A failure that someone described on a public forum, told as a series of runs.
struct Story {
    std::string name;
    std::string title;
    std::string symptom; ///< one sentence
    std::vector<StoryStep> steps;

    /// The steps that make sense on a device of this type.
    std::vector<StoryStep> stepsOn(DeviceType type) const;
};

const std::vector<Story> &storyTable();

} // namespace kwb
