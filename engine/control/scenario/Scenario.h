#pragma once

#include "common/data/DataFile.h"
#include "common/model/Plan.h"
#include "common/model/Signature.h"
#include "control/scenario/TextFile.h"

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

// A scenario as the user writes it, with sizes and values still as expressions.
// docs/scenario-format.md describes each part.

namespace kwb {

inline constexpr int scenarioFormat = 1;

/// A text that the user wrote, with its line in the scenario file, or 0 if it has no line.
struct UserText {
    std::string text;
    int line = 0;
    bool guessed = false; ///< the program guessed the text, and the user has not corrected it
};

std::vector<std::string> textsOf(const std::vector<UserText> &entries);

/// A named value: an expression under [let], a define or a kernel argument.
struct Binding {
    std::string name;
    UserText value;
};

/// What makes a buffer an image.
struct ImageSpec {
    ImageKind kind = ImageKind::Image2d;
    std::vector<UserText> size; ///< for each dimension; empty if a file gives the size
    ImageFormat format;         ///< change it with BufferSpec::setImageFormat()
    bool formatIsGuessed = false;
    std::optional<Sampler> sampler; ///< how the image is read when it is passed as a CUDA texture
    bool samplerIsGuessed = false;
};

/// A device buffer and its initial contents.
struct BufferSpec {
    std::string name;
    UserText type;
    UserText count; ///< empty if the fill determines the number of elements
    UserText fill{"zero"};
    bool pad = false;            ///< add elements for the surplus work-items of the last group
    bool allowNonFinite = false; ///< NaN and infinity in the output are no error
    UserText spare;              ///< elements to allocate beyond the count
    /// The first guess of the count. The guess is kept when a data file replaces the count, because
    /// it says how far the kernel will index that file.
    std::string guessedCount;
    std::vector<UserText> shape; ///< the lengths of the axes, slowest first; optional
    /// The name of the program's variable that the buffer stands for, if any.
    UserText variable;
    std::vector<UserText> pointers; ///< each like "16: other + bytes(256)"
    std::optional<ImageSpec> image; ///< if set, `type` is that of a pixel, and `count` is empty
    /// A NaN or an infinity of the initial contents is no error while it keeps its place and bits.
    bool allowInitialNonFinite = false;
    UserText length; ///< makes the buffer a list; see BufferPlan::lengthResult

    /// The file's name if the fill is @FILE.npy.
    std::optional<std::string> file() const;
    /// Sets an image's format, and `type` to match.
    void setImageFormat(const ImageFormat &format, bool guessed);
};

/// One kernel launch.
struct LaunchSpec {
    UserText kernel;
    std::vector<UserText> size; ///< for each dimension, in work-items or in groups
    bool sizeInGroups = false;
    std::vector<UserText> local;    ///< the group size, or empty for the default
    UserText shared;                ///< bytes of dynamic shared memory
    std::vector<Binding> arguments; ///< in parameter order; names are optional labels
    /// The kernel's signature, if the program guessed the arguments from it.
    std::optional<Signature> guessedFrom;
    bool cooperative = false;
    std::vector<UserText> cluster; ///< the size of a cluster in groups, or empty for no clusters
    std::vector<UserText> offset;  ///< OpenCL's global work offset, or empty for none
    bool partialGroups = false; ///< OpenCL: `size` is not rounded up, so the last group is smaller
};

/// The default length of each side of a group, which gives 64, 8 x 8 or 4 x 4 x 4 work-items.
constexpr std::int64_t usualGroupSide(int dimensions)
{
    return std::array{64, 8, 4}.at(dimensions - 1);
}

/// The part of a scenario that a source may override.
struct ScenarioBody {
    std::vector<Binding> let;
    std::vector<Binding> defines;
    std::vector<std::string> options; ///< for the compiler
    std::vector<BufferSpec> buffers;
    std::vector<LaunchSpec> launches;
};

/// Kernel source for one API, and optionally for only one type of device.
struct SourceSpec {
    Api api = Api::OpenCl;
    std::optional<DeviceType> deviceType;
    UserText file;
    ScenarioBody overrides;
    std::string text; ///< the contents of all files, with their includes spliced in
    /// Files whose text comes before that of `file`, if the source is made of several.
    std::vector<std::string> leadingFiles;
    ProgramForm form = ProgramForm::Source; ///< a binary is one of Scenario::inputs

    /// The leading files, followed by `file`.
    std::vector<std::string> files() const;
};

/// A number that is read from a buffer after a run, and shown with the measurement at each size n.
struct ResultSpec {
    std::string name;
    UserText buffer;
    Reduction reduction = Reduction::Element;
    UserText index{"0"};
    UserText noneIf; ///< the value that stands for "no result"
};

/// A comparison of a result or a buffer with expected values. `reference` says where those come
/// from: a computation on the host, a .npy file, or another run of a kernel.
struct CheckSpec {
    Reference reference = Reference::PrimeCount;
    UserText actual; ///< name of the result or buffer to check
    std::vector<UserText> arguments;
    std::optional<double> tolerance;
    UserText file;
    UserText kernel;                  ///< a reference kernel that replaces the last kernel
    std::vector<LaunchSpec> launches; ///< reference launches, if `kernel` is empty
    ReferenceCommand command;         ///< its folder is relative to the scenario's
    std::optional<double> maxDifference;
};

/// Two buffers that are exchanged between time steps.
struct SwapSpec {
    UserText first;
    UserText second;
};

/// Everything needed to run kernels at any size n: sources, buffers, launches and checks.
struct Scenario {
    std::string id;             ///< "sieve/tuned", or the file as the user named it
    std::filesystem::path path; ///< of the scenario file, if there is one
    std::filesystem::path base; ///< the folder that relative paths start from
    std::string title;
    std::string description;
    UserText range{"auto"};
    HostTraps traps;
    std::vector<UserText> where; ///< constraints on the combinations of values that tuning tries
    UserText bytes;              ///< memory traffic of one run of all launches, for the bandwidth
    UserText bytesWritten;       ///< the part of `bytes` that is written
    UserText operations;         ///< arithmetic operations in one run of all launches
    bool isPeak = false;         ///< the scenario measures a device's peak rates
    std::vector<std::string> includeFolders;
    std::vector<SourceSpec> sources;
    std::vector<DataType> structs;
    ScenarioBody body;
    std::vector<ResultSpec> results;
    std::vector<CheckSpec> checks;
    /// The data files that the scenario uses, by file name.
    std::map<std::string, DataFile::Pointer> arrays;
    /// Every open file that is not source text, by file name. The history keeps these files.
    std::map<std::string, FileView::Pointer> inputs;
    /// The names and sizes of what `inputs` held when the scenario was run. Empty before a run.
    std::map<std::string, Blob> recordedInputs;
    UserText steps; ///< how often the launches are repeated; empty for once
    std::vector<SwapSpec> swaps;
    std::string fixedBy; ///< the id of a built-in scenario that corrects this one's faults

    /// The first source that suits the device, or null.
    const SourceSpec *sourceFor(const Device &device) const;
    /// The common body with the source's overrides applied.
    ScenarioBody bodyFor(const SourceSpec &source) const;
    std::vector<Api> apis() const;
    /// Whether the outputs of a tuned scenario's configurations, its combinations of values, are
    /// compared with each other. That happens on request, or if no check has expected values that
    /// are independent of the kernel under test.
    bool comparesConfigurations() const;

    // These functions find parts of the scenario, including those in overrides, for editing.
    std::vector<ScenarioBody *> bodies();
    std::vector<LaunchSpec *> allLaunches();
    std::vector<BufferSpec *> buffersNamed(std::string_view name);
    /// The launches that are in effect for one of this scenario's sources.
    std::vector<LaunchSpec> &launchesFor(SourceSpec &source);

    /// Reads each source's file, with its includes.
    void loadSources(const TextReader &read = readText);
    /// Opens the data files that are not in `arrays` yet, and drops those that are not used.
    void loadArrays();
    /// Returns the entry of `inputs`, and opens the file first if there is none.
    FileView::Pointer openInput(const std::string &file);
    /// Opens again each of `inputs` whose file may have changed.
    void reopenChangedInputs();
    /// Sets an entry of `inputs`. loadArrays() must follow.
    void replaceInput(const std::string &file, FileView::Pointer view);
};

/// The API that a file's extension indicates.
std::optional<Api> apiOfFile(const std::filesystem::path &file);
/// The API of files that form one source, some of which may be headers. Throws InputError if the
/// files are for different APIs.
std::optional<Api> apiOfFiles(const std::vector<std::string> &files);

/// Replaces the item of the same name, or appends `item` if there is none.
template <class Item>
void addOrReplace(std::vector<Item> &items, const Item &item)
{
    for (Item &each : items) {
        if (each.name == item.name) {
            each = item;
            return;
        }
    }
    items.push_back(item);
}

} // namespace kwb
