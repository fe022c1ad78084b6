#pragma once

#include "common/model/Blob.h"
#include "common/model/HostTraps.h"
#include "common/model/Image.h"
#include "common/model/Pointer.h"
#include "common/model/ProgramForm.h"
#include "common/model/Steps.h"

// A scenario is the user's description of how to run a kernel. A plan is a scenario worked out for
// one device and one problem size n. A plan refers to no files and holds no expressions but those
// in `step`, so a worker process needs nothing else to run it.

namespace kwb {

/// A preprocessor macro that is passed to the kernel's compiler.
struct Define {
    std::string name;
    std::string value;

    bool operator==(const Define &) const = default;
};

/// Kernel source code, with everything that is needed to compile it, or a binary. The `text` of a
/// binary is never compiled. It holds those source files that the binary names and that were found.
struct Program {
    std::string fileName;
    std::string text; ///< with the user's include files pasted in between #line directives
    std::vector<Define> defines;
    std::vector<std::string> options;
    ProgramForm form = ProgramForm::Source;
    Blob binary; ///< the file, unless the form is Source

    bool isBinary() const { return form != ProgramForm::Source; }
    bool operator==(const Program &) const = default;
};

/// The ways to initialise a buffer. docs/scenario-format.md defines each of them.
enum class FillKind {
    Constant,
    Iota,
    Random,
    List,
    Data,
    Runs,
    Rising,
    Shuffled,
    Others,
    Primes,
    Coprimes
};
template <>
inline constexpr std::array enumNames<FillKind> = {"constant", "iota",   "random",  "list",
                                                   "data",     "runs",   "rising",  "shuffled",
                                                   "others",   "primes", "coprimes"};

/// Whether the fill also determines the number of elements, as a list of primes does.
constexpr bool isGenerator(FillKind kind)
{
    return kind >= FillKind::Primes;
}

/// The initial contents of a buffer.
struct Fill {
    FillKind kind = FillKind::Constant;
    /// The meaning depends on `kind`:
    /// - Constant: the value.
    /// - Iota: the first value.
    /// - Random: the lower and upper bounds. A single value is the upper bound for integers, and
    ///   floats then lie in [0, 1).
    /// - List: the values at the start of the buffer.
    /// - Runs and all later kinds: the fill's arguments, such as the 8 in "runs(8)".
    std::vector<Number> values{Number()};
    Blob data; ///< the raw bytes, for FillKind::Data; zeros follow if the buffer is longer
};

/// Makes a buffer stand for one of the program's variables (see Variable). If the buffer is an
/// image, the variable holds the image's texture or surface object.
struct VariableLink {
    std::string name;               ///< the variable's name or its symbol
    bool coversWhole = false;       ///< the worker takes the count from the variable's size
    bool keepsInitialValue = false; ///< the worker takes the fill from the compiled code
    /// The scenario does not list the variable, so it is restored, but neither scanned nor
    /// compared.
    bool isUnlisted = false;
};

/// A device buffer to allocate and fill.
struct BufferPlan {
    std::string name;
    DataType type;
    std::int64_t count = 0;
    /// If set, names a buffer whose generator fill (see isGenerator) also determines this buffer's
    /// count.
    std::string countFrom;
    std::int64_t padding = 0; ///< extra elements for the surplus work-items of the last group
    Fill fill;
    bool allowNonFinite = false;
    /// How many elements of the padding a kernel may access without an out-of-bounds report. The
    /// user asked for these elements, or a kernel is not told the size and so cannot avoid them.
    std::int64_t inBoundsPadding = 0;
    bool countIsGuessed = false;      ///< the user gave no count, so it was inferred
    std::optional<ImageLayout> image; ///< set if the elements are the pixels of an image
    /// The lengths of the axes, slowest first, if the scenario or a data file gives them. Their
    /// product is `count`.
    std::vector<std::int64_t> shape;
    std::optional<VariableLink> variable;
    /// The buffer's part in a portable address (see Pointer.h). It is 0 if the plan stores no
    /// pointers, and so needs no addresses.
    int number = 0;
    std::vector<Relocation> pointers; ///< where two overlap, the later one holds
    std::vector<MemberValue> members; ///< are set in every element, over the fill
    /// The fill is a copy of the buffer from the middle of a run, so `pointers` only says where the
    /// pointers stand, and `members` no longer applies.
    bool isSnapshot = false;
    std::optional<Sampler> sampler; ///< how the image is read when it is passed as a CUDA texture
    /// A NaN or an infinity of the initial contents is no error while it keeps its place and bits.
    bool allowInitialNonFinite = false;
    /// If set, the buffer is a list. Each time step writes the list's next elements at the start of
    /// the buffer, and the result of this name counts the elements of all steps so far.
    std::string lengthResult;

    std::int64_t bytes() const;
};

enum class ArgumentKind { Value, Buffer, BufferCount, LocalMemory, Null, Bytes, Members, Sampler };
template <>
inline constexpr std::array enumNames<ArgumentKind> = {"value", "buffer", "count",   "local",
                                                       "null",  "bytes",  "members", "sampler"};

/// One argument of a launch. The worker converts values to the type of the kernel's parameter. An
/// image is passed as ArgumentKind::Buffer.
struct Argument {
    ArgumentKind kind = ArgumentKind::Value;
    std::string buffer;
    std::vector<Number> values; ///< a value's scalars, or the element count of local memory
    std::int64_t offset = 0;    ///< of a pointer into a buffer, in bytes
    /// The size of a sub-buffer, or of local memory that is not given in elements.
    std::optional<std::int64_t> partBytes;
    std::string bytes;                ///< for ArgumentKind::Bytes
    std::vector<MemberValue> members; ///< for ArgumentKind::Members
    std::vector<Relocation> pointers; ///< in a value of any kind
    Sampler sampler;                  ///< for ArgumentKind::Sampler
    /// Empty unless a value changes from one time step to the next. Then it has an expression in
    /// `step` for each such value, and an empty text for the others. `values` are those of step 0.
    std::vector<std::string> stepFormulas;
};

/// One kernel launch: its geometry and its arguments.
struct LaunchPlan {
    std::string kernel;
    int dimensions = 1;
    Extent groups{1, 1, 1};
    Extent local{1, 1, 1};
    std::int64_t sharedBytes = 0; ///< CUDA's dynamic shared memory
    std::vector<Argument> arguments;
    bool cooperative = false;      ///< CUDA: all blocks must be resident at once
    std::optional<Extent> cluster; ///< CUDA: the size of a cluster, in blocks
    Extent requested{1, 1, 1};     ///< the work-items before they were rounded up to whole groups
    Extent offset{};               ///< OpenCL: the global id of the first work-item
    /// OpenCL: `requested` is not rounded up, and the last group along some axis is smaller.
    bool partialGroups = false;

    /// The number of work-items along each axis.
    Extent global() const;
    /// One more than the highest global id along each axis.
    Extent globalEnd() const;
    bool hasOffset() const { return offset != Extent{}; }
};

/// The ways to reduce a buffer to the single number that is shown as a result.
enum class Reduction {
    Element,
    Sum,
    Min,
    Max,
    CountZero,
    CountNonZero,
    LastZero,
    CountWrong,
    WorstUlp
};
template <>
inline constexpr std::array enumNames<Reduction> = {"element",   "sum",         "min",
                                                    "max",       "count-zero",  "count-nonzero",
                                                    "last-zero", "count-wrong", "worst-ulp"};

/// Whether the value comes from comparing the buffer with a reference.
constexpr bool needsCheck(Reduction reduction)
{
    return reduction >= Reduction::CountWrong;
}

/// A named number to compute from a buffer after the run.
struct ResultPlan {
    std::string name;
    std::string buffer;
    Reduction reduction = Reduction::Element;
    std::int64_t index = 0;       ///< for Reduction::Element
    std::optional<Number> noneIf; ///< a value with which the kernel says that there is no result
};

/// The sources of expected values that an output can be compared with. The values up to Powr are
/// computed on the host. Command runs a user's program, Kernel runs another kernel, and Unchunked
/// runs the same launches without splitting them. FirstConfiguration runs the first of the variants
/// that are being tuned.
enum class Reference {
    PrimeCount,
    LargestPrime,
    Primes,
    Square,
    BigSum,
    Pow,
    Powr,
    File,
    Command,
    Kernel,
    Unchunked,
    FirstConfiguration
};
template <>
inline constexpr std::array enumNames<Reference> = {
    "prime-count", "largest-prime", "primes",  "square", "big-sum",   "pow",
    "powr",        "file",          "command", "kernel", "unchunked", "first-configuration"};

/// A program on the user's machine that computes the expected outputs from the kernel's inputs.
struct ReferenceCommand {
    std::string text;   ///< the program and its arguments, as the user typed them
    std::string folder; ///< the working folder of the program
    Milliseconds timeLimit{30'000};
    /// The user has typed the command, or has agreed to run it. No file can set this.
    bool isAllowed = false;
};

/// A comparison of a result or a buffer with a reference.
struct CheckPlan {
    Reference reference = Reference::PrimeCount;
    /// The name of the result or buffer to check. If empty, every buffer that `launches` write is
    /// checked.
    std::string actual;
    std::vector<Argument> arguments;
    std::optional<double> tolerance;
    Blob expected; ///< for Reference::File: the data, converted to the buffer's type
    /// The launches that compute the expected values. They run on separate buffers.
    std::vector<LaunchPlan> launches;
    Program program;                 ///< for Reference::FirstConfiguration
    std::vector<BufferPlan> buffers; ///< for Reference::FirstConfiguration
    /// For Reference::Command. The engine runs the command, and gives the worker its outputs as
    /// `expected`, in one check for each buffer.
    ReferenceCommand command;
    std::optional<double> maxDifference; ///< values that differ by at most this much are equal
    StepPlan steps;                      ///< for Reference::FirstConfiguration
};

/// The bytes moved and the operations done when every launch runs once, as the scenario states or
/// as a profile has counted.
struct WorkAmount {
    std::optional<std::int64_t> bytes;
    std::optional<std::int64_t> operations;
    std::optional<std::int64_t> doubleOperations; ///< those of `operations` in double precision
    std::optional<std::int64_t> bytesWritten;     ///< those of `bytes` that are written
};

/// Everything that a worker needs to run and check a scenario at one size.
struct Plan {
    std::int64_t n = 0;
    Program program;
    std::vector<BufferPlan> buffers;
    std::vector<LaunchPlan> launches;
    std::vector<ResultPlan> results;
    std::vector<CheckPlan> checks;
    WorkAmount work;
    StepPlan steps;

    /// The total size of the buffers, without those whose count a generator determines.
    std::int64_t bytes() const;
};

/// Consecutive work-groups of one launch. Groups are numbered with x varying fastest.
struct GroupSpan {
    int launch = 0;
    std::int64_t first = 0;
    std::int64_t count = 0;

    bool operator==(const GroupSpan &) const = default;
};

/// Limits how many groups of `span` are submitted at once, because an earlier attempt timed out
/// there.
struct ChunkCap {
    GroupSpan span;
    std::int64_t maxGroups = 1;
};

/// How to run and time a plan. A chunk is a part of a launch that is submitted separately. A pass
/// is one run of all launches.
struct MeasureOptions {
    std::optional<Milliseconds> chunk = Milliseconds(50);      ///< the target duration of a chunk
    std::optional<Milliseconds> watchdog = Milliseconds(2000); ///< the time limit of a chunk
    Milliseconds buildTimeout{60'000};
    std::optional<int> samples; ///< the number of timed passes; empty to choose automatically
    std::uint64_t seed = 1;
    bool coldCache = false; ///< the cache is flushed before each pass
    HostTraps traps;
    std::vector<ChunkCap> caps;
    /// If set, the run only tests whether chunking avoids a timeout. It makes one pass and does not
    /// check the output. Once a launch has taken this long, most of its remaining groups are
    /// skipped.
    std::optional<Milliseconds> trialDuration;
    /// From this time step on, each step is announced and awaited, because an earlier attempt
    /// failed at an unknown later step.
    std::optional<std::int64_t> singleStepsFrom;
    /// A thread that outlasts the chunk time saves its state, and the next launch resumes it.
    bool pause = false;
    /// The most device time that a launch may take in all, if it is paused and resumed.
    std::optional<Milliseconds> pauseLimit = Milliseconds(30'000);
};

} // namespace kwb
