#include "control/scenario/DataFit.h"

#include "common/model/Expression.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/IndexLinks.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/VariableSpecs.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace kwb {
namespace {

using Shape = std::vector<std::int64_t>;

/// A file that fills a buffer, or that the buffer is checked against.
struct FileUse {
    std::string name;
    std::string buffer;
    bool isInput = true; ///< false for a file of expected values
    DataType type;       ///< of the buffer's elements
    Shape shape;         ///< counted in elements of the buffer
    std::int64_t elements = 0;
    std::int64_t channels = 1; ///< the length of a channel axis that was removed from `shape`
};

std::int64_t productOf(const Shape &shape)
{
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, saturatingProduct);
}

std::string shapeText(const Shape &shape)
{
    return joined(mapped(shape, [](std::int64_t axis) { return digitGrouped(axis); }), " x ");
}

/// The scenario's data files, largest first.
std::vector<FileUse> dataFilesOf(const Scenario &scenario, const SourceSpec &source)
{
    const ScenarioBody body = scenario.bodyFor(source);
    std::vector<FileUse> files;
    for (const BufferSpec &buffer : body.buffers) {
        if (buffer.file() && (!isVariable(buffer) || buffer.image))
            files.push_back({*buffer.file(), buffer.name});
    }
    for (const CheckSpec &check : scenario.checks) {
        if (check.reference == Reference::File)
            files.push_back({check.file.text, check.actual.text, false});
    }
    for (FileUse &file : files) {
        const DataFile &array = *scenario.arrays.at(file.name);
        file.type =
            resolveType(scenario, findNamed(body.buffers, file.buffer)->type.text, source.api);
        file.shape = inContext(file.name, [&] { return array.shapeAs(file.type); });
        file.elements = productOf(file.shape);
    }
    std::ranges::stable_sort(files, std::greater(), &FileUse::elements);
    return files;
}

/// A buffer's guessed element count, approximated as factor * n^degree.
struct GuessedCount {
    std::string text;
    int degree = 0; ///< the power of n; 0 if the count is constant or uses any other name
    std::int64_t factor = 1;

    explicit GuessedCount(const BufferSpec &buffer) : text(buffer.guessedCount)
    {
        constexpr std::int64_t probeN = 4096;
        if (text.empty() ||
            !std::ranges::all_of(namesIn(text), [](auto &name) { return name == "n"; }))
            return;
        const auto count = [&](std::int64_t n) { return std::fmax(static_cast<double>(at(n)), 1); };
        degree = static_cast<int>(std::lround(std::log2(count(probeN) / count(probeN / 2))));
        factor = std::max<std::int64_t>(std::llround(count(probeN) / std::pow(probeN, degree)), 1);
    }

    std::int64_t at(std::int64_t n) const
    {
        return evaluate(text, [n](const std::string &) { return n; });
    }

    /// The largest n at which the count is at most `elements`.
    std::int64_t largestWithin(std::int64_t elements) const
    {
        const double root = std::pow(static_cast<double>(elements), 1.0 / degree);
        const auto sizes =
            std::views::iota(std::int64_t{1}, static_cast<std::int64_t>(2 * root) + 1);
        const auto fits = [&](std::int64_t n) { return at(n) <= elements; };
        return *std::ranges::partition_point(sizes, fits) - 1;
    }
};

/// The array axis that a parameter's name suggests, counted from the last axis: 0 for a width, 1
/// for a height and 2 for a depth.
std::optional<std::size_t> axisNamed(const std::string &parameter)
{
    static const std::array<std::vector<std::string>, 3> endings = {
        {{"width", "cols", "columns", "pitch", "stride", "w", "nx", "sizex", "xsize", "dimx"},
         {"height", "rows", "h", "ny", "sizey", "ysize", "dimy"},
         {"depth", "slices", "nz", "sizez", "zsize", "dimz"}}};
    std::string name = lowered(parameter);
    std::erase(name, '_');
    for (std::size_t axis = 0; axis < endings.size(); ++axis) {
        if (std::ranges::any_of(endings[axis], [&](const std::string &ending) {
                return ending.size() > 2 ? name.ends_with(ending) : name == ending;
            }))
            return axis;
    }
    return std::nullopt;
}

/// Does the work of fitToData(). Square or one-dimensional data only determines n. Data of any
/// other shape replaces n by separate constants for the width, the height and so on.
class DataFitter
{
public:
    DataFitter(Scenario &scenario, const Outline &outline, std::optional<std::int64_t> largestN)
        : m_scenario(scenario), m_launch(scenario.body.launches.at(0)), m_largestN(largestN),
          m_files(dataFilesOf(scenario, scenario.sources.at(0))), m_links(linksOf(outline))
    {}

    DataFit run()
    {
        for (FileUse &file : m_files)
            dropChannels(file);
        for (const FileUse &file : m_files) {
            if (isTable(file))
                recordIndexExtents(file);
        }
        const auto data = filtered(m_files, [&](const FileUse &file) { return !isTable(file); });
        const bool usesShape = std::ranges::any_of(data, [&](auto &f) { return needsShape(f); });
        if (usesShape)
            fitToShape(data[0]);
        setArguments();
        if (!usesShape)
            fitN();
        return m_fit;
    }

private:
    IndexLinks linksOf(const Outline &outline) const
    {
        std::set<std::string> scalars;
        for (const Binding &argument : m_launch.arguments) {
            if (!findNamed(m_scenario.body.buffers, argument.value.text))
                scalars.insert(argument.name);
        }
        const Declaration *kernel = outline.function(m_launch.kernel.text);
        return {kernel ? *kernel->body : Tokens(), scalars};
    }

    BufferSpec &bufferOf(const FileUse &file) const
    {
        return *findNamed(m_scenario.body.buffers, file.buffer);
    }

    /// Whether all work-items read the same elements of the file, as with a filter's weights. Such
    /// a table says nothing about the launch size.
    bool isTable(const FileUse &file) const
    {
        const auto index = m_links.indexOf(file.buffer);
        return index && !index->dependsOnWorkItem;
    }

    /// Treats a short third axis as the colour channels of an image, unless the launch is 3D.
    void dropChannels(FileUse &file)
    {
        constexpr std::int64_t maxChannels = 4;
        if (file.shape.size() != 3 || m_launch.size.size() == 3 || file.shape[2] > maxChannels)
            return;
        for (const Binding &argument : m_launch.arguments) {
            if (lowered(argument.name).ends_with("channels"))
                m_extents.emplace(m_links.root(argument.name), file.shape[2]);
        }
        file.channels = file.shape[2];
        m_channels = std::max(m_channels, file.channels);
        file.shape.pop_back();
    }

    /// Whether the kernel indexes the file by rows, and a single n cannot describe its shape.
    bool needsShape(const FileUse &file) const
    {
        const auto index = m_links.indexOf(file.buffer);
        const int degree = GuessedCount(bufferOf(file)).degree;
        const bool hasHeight = contains(namesOf(m_launch.arguments), 1U, axisNamed);
        const bool inRows = degree > 1 || (index && !index->stride.empty()) || hasHeight;
        const bool isSquare = !file.shape.empty() && degree == std::ssize(file.shape) &&
                              m_channels == 1 &&
                              std::ranges::min(file.shape) == std::ranges::max(file.shape);
        return file.shape.size() > 1 && inRows && !isSquare;
    }

    /// The extent of a variable or parameter, if a file's shape has shown it. For `x < width`, the
    /// extent of both x and width is the number of values that x takes.
    std::optional<std::int64_t> extentOf(const std::string &name) const
    {
        const auto found = m_extents.find(m_links.root(name));
        return found != m_extents.end() ? std::optional(found->second) : std::nullopt;
    }

    /// Whether the parameter's argument is still plain n, the first guess for a size.
    bool isGuessed(const std::string &parameter) const
    {
        const Binding *argument = findNamed(m_launch.arguments, parameter);
        return argument && argument->value.text == "n";
    }

    /// Records that `name` runs up to `extent`. Throws if another file contradicts that and a
    /// guessed argument depends on it.
    void recordExtent(const std::string &name, std::int64_t extent, const FileUse &file)
    {
        if (name.empty())
            return;
        const std::int64_t known = m_extents.emplace(m_links.root(name), extent).first->second;
        const bool matters = std::ranges::any_of(m_launch.arguments, [&](const Binding &argument) {
            return isGuessed(argument.name) && m_links.areLinked(argument.name, name);
        });
        if (known != extent && matters)
            throw InputError("{} is {}, so '{}' would go up to {}, but another file makes that {}; "
                             "check the files' shapes, or give the sizes (--arg, --global)",
                             file.name, shapeText(file.shape), name, digitGrouped(extent),
                             digitGrouped(known));
    }

    /// Matches the shape of a 2D file with an index of the form row * stride + column.
    void recordIndexExtents(const FileUse &file)
    {
        const auto index = m_links.indexOf(file.buffer);
        if (!index || index->stride.empty() || file.shape.size() != 2)
            return;
        recordExtent(index->row, file.shape[0], file);
        recordExtent(index->stride, file.shape[1], file);
        // The kernel may use only a part of each row, so a different column extent is no error.
        if (!index->column.empty())
            m_extents.emplace(m_links.root(index->column), file.shape[1]);
    }

    /// Sets all sizes from the shape of the `main` file. Sizes that the kernel's indices do not
    /// determine follow from the parameters' names and from the usual order of dimensions.
    void fitToShape(const FileUse &main)
    {
        for (const FileUse &file : m_files)
            recordIndexExtents(file);
        const auto axisOf = [&](std::size_t fromLast) {
            return fromLast < main.shape.size() ? main.shape[main.shape.size() - 1 - fromLast] : 1;
        };
        for (const Binding &argument : m_launch.arguments) {
            if (const auto axis = axisNamed(argument.name); axis && *axis < main.shape.size())
                m_extents.emplace(m_links.root(argument.name), axisOf(*axis));
        }
        const int dimensions = static_cast<int>(m_launch.size.size());
        for (int d = 0; d < dimensions; ++d)
            m_extents.emplace(m_links.root(IndexLinks::dimension(d)),
                              dimensions == 1 ? productOf(main.shape) : axisOf(d));
        std::vector<std::string> unknown = namesOf(m_launch.arguments);
        std::erase_if(unknown, [&](auto &name) { return !isGuessed(name) || extentOf(name); });
        if (!unknown.empty())
            throw InputError("{} is {}, which does not determine the value of '{}'; give it as an "
                             "argument (--arg {}=...)",
                             main.name, shapeText(main.shape), joined(unknown, "', '"), unknown[0]);

        for (const auto &[name, extent] : m_extents)
            m_fit.n = std::max(m_fit.n.value_or(0), extent);
        m_fit.remarks.push_back(fmt::format("The sizes follow from {}, which is {}{}.", main.name,
                                            shapeText(main.shape),
                                            m_largestN ? ", and not from the range" : ""));
        if (const GuessedCount guess(bufferOf(main)); factorOf(guess) < main.channels)
            m_fit.remarks.push_back(fmt::format(
                "{} has {} values per pixel, and each is an element of '{}'. If the kernel expects "
                "one element per pixel, save the file with one value per pixel.",
                main.name, main.channels, main.buffer));
        setLaunch();
        for (BufferSpec &buffer : m_scenario.body.buffers)
            setCount(buffer, main);
    }

    void setArguments()
    {
        for (Binding &argument : m_launch.arguments) {
            const bool isUnknown =
                isGuessed(argument.name) ||
                (argument.value.text == "1" && lowered(argument.name).ends_with("channels"));
            if (const auto extent = extentOf(argument.name); extent && isUnknown)
                argument.value = {std::to_string(*extent)};
        }
    }

    /// Sets the global size, and a group size that divides it exactly, because a kernel may use the
    /// global size as the width of its data.
    void setLaunch()
    {
        const int dimensions = static_cast<int>(m_launch.size.size());
        std::vector<UserText> local;
        for (int d = 0; d < dimensions && !m_launch.sizeInGroups; ++d) {
            if (m_launch.size[d].text != "n")
                continue;
            const std::int64_t extent = *extentOf(IndexLinks::dimension(d));
            m_launch.size[d] = {std::to_string(extent)};
            std::int64_t side = usualGroupSide(dimensions);
            while (extent % side != 0)
                --side;
            local.push_back({.text = std::to_string(side), .guessed = true});
        }
        if (m_launch.local.empty() && std::ssize(local) == dimensions)
            m_launch.local = local;
    }

    /// Replaces a guessed count that grows with n by a constant that suits the files' shapes.
    void setCount(BufferSpec &buffer, const FileUse &main)
    {
        const GuessedCount guess(buffer);
        if (!buffer.count.guessed || guess.degree == 0)
            return;
        const auto expected = std::ranges::find(m_files, buffer.name, &FileUse::buffer);
        const IndexLinks::Index index = m_links.indexOf(buffer.name).value_or(IndexLinks::Index());
        std::int64_t count = guess.at(*m_fit.n);
        if (expected != m_files.end())
            count = expected->elements;
        else if (extentOf(index.row) && extentOf(index.stride) && main.shape.size() == 2)
            count = *extentOf(index.row) * *extentOf(index.stride) * factorOf(guess);
        else if (index.stride.empty() && extentOf(index.column))
            count = *extentOf(index.column);
        else if (guess.degree > 1)
            count = productOf(main.shape) * factorOf(guess);
        buffer.count.text = buffer.guessedCount = std::to_string(count);
    }

    /// The number of buffer elements for each pixel. A count that was guessed as n * n * n has
    /// mistaken the number of channels for a third n, so the files' real number of channels is used
    /// for it.
    std::int64_t factorOf(const GuessedCount &guess) const
    {
        return guess.degree > 2 ? std::max(guess.factor, m_channels) : guess.factor;
    }

    /// Whether the kernel certainly indexes the file's buffer up to the guessed count.
    bool isIndexedFully(const FileUse &file) const
    {
        const auto index = m_links.indexOf(file.buffer);
        const auto runsToN = [&](const std::string &name) {
            bool launchRunsToN = false;
            for (int d = 0; d < std::ssize(m_launch.size); ++d)
                launchRunsToN |= m_links.areLinked(IndexLinks::dimension(d), name) &&
                                 m_launch.size[d].text == "n";
            for (const Binding &argument : m_launch.arguments) {
                if (m_links.areLinked(argument.name, name))
                    return isGuessed(argument.name) &&
                           (launchRunsToN || !index->dependsOnWorkItem || !index->stride.empty());
            }
            return launchRunsToN;
        };
        if (!index || index->stride.empty())
            return index && runsToN(index->column);
        return isGuessed(index->stride) && (index->row.empty() || runsToN(index->row));
    }

    /// Chooses the n that suits the largest file. If the kernel reads a shorter file up to n, then
    /// n is lowered to fit that file.
    void fitN()
    {
        std::optional<std::int64_t> limit;
        for (const FileUse &file : m_files) {
            BufferSpec &buffer = bufferOf(file);
            const GuessedCount guess(buffer);
            if (guess.degree == 0 || (file.isInput && !buffer.count.text.empty()))
                continue;
            const std::int64_t n = guess.largestWithin(file.elements);
            const bool isExact = guess.at(n) == file.elements;
            const bool limitsN = file.isInput && isIndexedFully(file);
            if (limitsN || (!isTable(file) && (isExact || guess.degree == 1)))
                m_fit.n = std::max(m_fit.n.value_or(0), n);
            if (limitsN) {
                limit = std::min(limit.value_or(n), n);
                buffer.count.text = fmt::format("max({}, {})", guess.text, file.elements);
            }
            if (!file.isInput || (m_largestN ? *m_largestN <= n : m_fit.n == n && isExact))
                continue;
            const std::string overrun =
                limitsN ? "The kernel would overrun"
                        : "If the kernel reads " + guess.text + " of them, it overruns";
            m_fit.remarks.push_back(fmt::format("{} has {}. {} '{}' above n = {}{}.", file.name,
                                                countText(file.elements, "element"), overrun,
                                                file.buffer, digitGrouped(n),
                                                limitsN ? ", so no larger n is run" : ""));
        }
        if (limit)
            m_fit.n = std::min(*m_fit.n, *limit);
    }

    Scenario &m_scenario;
    LaunchSpec &m_launch;
    std::optional<std::int64_t> m_largestN;
    std::vector<FileUse> m_files;
    IndexLinks m_links;
    std::map<std::string, std::int64_t> m_extents; ///< see extentOf(); keyed by m_links.root()
    std::int64_t m_channels = 1;
    DataFit m_fit;
};

} // namespace

void convertDataFiles(const Scenario &scenario, const SourceSpec &source, std::int64_t maxBytes,
                      const DataWatcher &watcher)
{
    for (const FileUse &file : dataFilesOf(scenario, source)) {
        if (saturatingProduct(file.elements, file.type.size) <= maxBytes)
            inContext(file.name, [&] { scenario.arrays.at(file.name)->as(file.type, watcher); });
    }
}

DataFit fitToData(Scenario &scenario, const Outline &outline, std::optional<std::int64_t> largestN)
{
    return DataFitter(scenario, outline, largestN).run();
}

void undoDataFit(ScenarioBody &body, const ScenarioBody &before, const ScenarioBody &after)
{
    for (BufferSpec &buffer : body.buffers) {
        const BufferSpec *old = findNamed(before.buffers, buffer.name);
        if (!old)
            continue;
        if (buffer.count.text == findNamed(after.buffers, buffer.name)->count.text)
            buffer.count = old->count;
        buffer.guessedCount = old->guessedCount;
    }
    if (body.launches.empty() || body.launches[0].kernel.text != before.launches[0].kernel.text)
        return;
    LaunchSpec &launch = body.launches[0];
    for (const auto sizes : {&LaunchSpec::size, &LaunchSpec::local}) {
        if (textsOf(launch.*sizes) == textsOf(after.launches[0].*sizes))
            launch.*sizes = before.launches[0].*sizes;
    }
    for (Binding &argument : launch.arguments) {
        const Binding *fitted = findNamed(after.launches[0].arguments, argument.name);
        if (fitted && fitted->value.text == argument.value.text)
            argument = *findNamed(before.launches[0].arguments, argument.name);
    }
}

} // namespace kwb
