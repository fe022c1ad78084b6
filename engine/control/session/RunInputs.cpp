#include "control/session/RunInputs.h"

#include "common/model/InputError.h"
#include "control/scenario/DataFit.h"

#include <limits>

namespace kwb {
namespace {

/// Opens a file if it holds the blob's bytes, and otherwise returns null.
FileView::Pointer openIfEqual(const std::filesystem::path &path, const Blob &blob,
                              const std::string &label, const DataWatcher &watcher)
{
    if (std::error_code ignored;
        std::cmp_not_equal(std::filesystem::file_size(path, ignored), blob.bytes))
        return nullptr;
    FileView::Pointer view = FileView::open(path, label);
    return view->blob(watcher) == blob ? view : nullptr;
}

FileView::Pointer openRecorded(const std::filesystem::path &original, const Blob &blob,
                               const InputFolder &kept, const DataWatcher &watcher)
{
    const std::string label = original.filename().string();
    if (FileView::Pointer copy = openIfEqual(kept.pathOf(blob), blob, label, watcher))
        return copy;
    // A damaged copy is deleted, so that the next run with this input makes a new one.
    std::error_code ignored;
    const bool wasDamaged = std::filesystem::remove(kept.pathOf(blob), ignored);
    if (FileView::Pointer view = openIfEqual(original, blob, label, watcher))
        return view;
    throw InputError("{} has {} since the run, and the history's copy {}", original.string(),
                     std::filesystem::exists(original, ignored) ? "changed" : "gone",
                     wasDamaged ? "was damaged" : "was freed or never made");
}

} // namespace

bool hasInputs(Scenario &scenario)
{
    if (!scenario.recordedInputs.empty())
        return true;
    scenario.loadArrays();
    return !scenario.inputs.empty();
}

void loadInputs(Setup &setup, const InputFolder &kept, const DataWatcher &watcher)
{
    Scenario &scenario = setup.scenario;
    for (const auto &[file, blob] : scenario.recordedInputs) {
        const auto input = scenario.inputs.find(file);
        if (input == scenario.inputs.end() || !input->second->isIntact())
            scenario.replaceInput(file, openRecorded(scenario.base / file, blob, kept, watcher));
    }
    scenario.loadArrays();
    for (const auto &[file, view] : scenario.inputs)
        scenario.recordedInputs[file] = view->blob(watcher);
    for (const Device &device : setup.devices) {
        if (const SourceSpec *source = scenario.sourceFor(device))
            convertDataFiles(scenario, *source, std::numeric_limits<std::int64_t>::max(), watcher);
    }
}

} // namespace kwb
