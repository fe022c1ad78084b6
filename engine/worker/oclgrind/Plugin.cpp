// The entry points of the plugin library. Oclgrind announces each of its contexts here, and the
// OpenCL worker attaches an Observer to those contexts for the length of one launch.

#include "worker/oclgrind/Observer.h"
#include "worker/oclgrind/TrailRecorder.h"

#include <set>

namespace {

std::set<oclgrind::Context *> contexts;
std::optional<kwb::Observer> observer;
std::optional<kwb::TrailRecorder> recorder;

} // namespace

extern "C" {

void initializePlugins(oclgrind::Context *context)
{
    contexts.insert(context);
}

void releasePlugins(oclgrind::Context *context)
{
    contexts.erase(context);
}

void kwbObserve(kwb::Observation *observation)
{
    if (observation) {
        observer.emplace(*observation);
        if (observation->trailSearch)
            recorder.emplace(*observation, *observation->trailSearch);
    }
    const auto change =
        observation ? &oclgrind::Context::registerPlugin : &oclgrind::Context::unregisterPlugin;
    for (oclgrind::Context *context : contexts) {
        (context->*change)(&*observer);
        if (recorder)
            (context->*change)(&*recorder);
    }
    if (!observation) {
        observer->finish();
        observer.reset();
        recorder.reset();
    }
}
}
