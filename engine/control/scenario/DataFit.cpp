#include "control/scenario/DataFit.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Pixels.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/GuessedCount.h"
#include "control/scenario/IndexLinks.h"
#include "control/scenario/PixelFit.h"
#include "control/scenario/SizedImages.h"

#include <algorithm>

namespace kwb {
namespace {

std::string sizeText(const FileUse &file)
{
    const bool isSizedImage = file.name == "'" + file.buffer + "'"; // see sizedImagesOf()
    return (file.picture && file.shape.size() > 1) || (isSizedImage && file.shape.size() == 2)
               ? shapeText({file.shape[1], file.shape[0]}) + " pixels"
               : shapeText(file.shape);
}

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
          m_links(linksOf(outline)), m_sizedImages(sizedImagesOf(scenario, outline)),
          m_toleratesSurplus(toleratesSurplusItems(scenario, outline))
    {}

    DataFit run()
    {
        for (const FileUse &file : fileUsesOf(m_scenario, m_scenario.body)) {
            if (bufferOf(file).image)
                fitImageFormat(m_scenario, file);
            else if (file.picture)
                append(m_fit.remarks, fitChannels(m_scenario, file, isIndexedByRows(file)));
        }
        m_files = dataFilesOf(m_scenario, m_scenario.sources.at(0));
        for (FileUse &file : m_files) {
            adoptImageSize(bufferOf(file), file);
            dropChannels(file);
        }
        for (const FileUse &file : m_files) {
            if (isTable(file))
                recordIndexExtents(file);
        }
        auto data = filtered(m_files, [&](const FileUse &file) { return !isTable(file); });
        append(data, m_sizedImages);
        // The size of a photograph or of an input image takes precedence over that of any array.
        std::ranges::stable_partition(data, [&](const FileUse &file) {
            return file.isInput && needsShape(file) && (file.picture || isPlane(file));
        });
        const bool usesShape = std::ranges::any_of(data, [&](auto &f) { return needsShape(f); });
        if (usesShape)
            fitToShape(data[0]);
        setArguments();
        if (!usesShape) {
            fitN();
            return m_fit;
        }
        const std::vector<BufferSpec> guessed = m_scenario.body.buffers;
        fitOutputImages(m_scenario, data[0]);
        scaleOutputImages(m_scenario, guessed, data[0]);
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
        if (file.shape.size() != 3 || m_launch.size.size() == 3 || file.shape[2] > maxChannels ||
            bufferOf(file).image)
            return;
        for (const Binding &argument : m_launch.arguments) {
            if (lowered(argument.name).ends_with("channels"))
                m_extents.emplace(m_links.root(argument.name), file.shape[2]);
        }
        file.channels = file.shape[2];
        m_channels = std::max(m_channels, file.channels);
        file.shape.pop_back();
    }

    /// Whether the file is for an image of more than one dimension.
    bool isPlane(const FileUse &file) const
    {
        return bufferOf(file).image && dimensionsOf(bufferOf(file).image->kind) > 1;
    }

    bool isIndexedByRows(const FileUse &file) const
    {
        const auto index = m_links.indexOf(file.buffer);
        return GuessedCount(bufferOf(file)).degree > 1 || (index && !index->stride.empty()) ||
               contains(namesOf(m_launch.arguments), 1U, axisNamed);
    }

    /// Whether the kernel indexes the file by rows, and a single n is not to describe its shape.
    bool needsShape(const FileUse &file) const
    {
        const int degree = GuessedCount(bufferOf(file)).degree;
        const bool isSquare = !file.shape.empty() && degree == std::ssize(file.shape) &&
                              m_channels == 1 && !file.picture &&
                              std::ranges::min(file.shape) == std::ranges::max(file.shape);
        return isPlane(file) || (file.shape.size() > 1 && isIndexedByRows(file) && !isSquare);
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
                             "check the files' shapes, or give the sizes",
                             file.name, sizeText(file), name, digitGrouped(extent),
                             digitGrouped(known))
                .withRemedies({chooseOption("arg", "NAME=VALUE"), chooseOption("global", "SIZE")});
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

    /// The number that the user gave for an argument which is the extent of `name`.
    std::optional<std::int64_t> statedExtentOf(const std::string &name) const
    {
        for (const Binding &argument : m_launch.arguments) {
            if (!name.empty() && !argument.value.guessed && m_links.areLinked(argument.name, name))
                return parseWholeNumber(argument.value.text);
        }
        return std::nullopt;
    }

    /// Throws if the sizes that the user gave need more elements than a 2D input file has. A user
    /// who also gives the launch size or the count has stated how much is read.
    void checkStatedSizes(const FileUse &file) const
    {
        const auto index = m_links.indexOf(file.buffer);
        if (!index || index->stride.empty() || file.shape.size() != 2 || !file.isInput ||
            !bufferOf(file).count.text.empty() ||
            !std::ranges::all_of(m_launch.size, &UserText::guessed))
            return;
        const std::int64_t rows = statedExtentOf(index->row).value_or(file.shape[0]);
        const std::int64_t stride = statedExtentOf(index->stride).value_or(file.shape[1]);
        if ((rows > file.shape[0] || stride > file.shape[1]) && rows > 0 &&
            stride > file.elements / rows)
            throw InputError("the shape does not fit: {} is {}, but the arguments make the kernel "
                             "index '{}' as {} rows of {}; correct them, or give the launch size",
                             file.name, sizeText(file), file.buffer, digitGrouped(rows),
                             digitGrouped(stride))
                .withRemedies({chooseOption("global", "SIZE")});
    }

    /// Sets all sizes from the shape of the `main` file. Sizes that the kernel's indices do not
    /// determine follow from the parameters' names and from the usual order of dimensions.
    void fitToShape(const FileUse &main)
    {
        for (const FileUse &file : m_files) {
            checkStatedSizes(file);
            recordIndexExtents(file);
        }
        const auto axisOf = [&](std::size_t fromLast) {
            return fromLast < main.shape.size() ? main.shape[main.shape.size() - 1 - fromLast] : 1;
        };
        for (const FileUse &image : m_sizedImages) {
            if (!image.isInput)
                fitToOutputImage(image);
        }
        for (const Binding &argument : m_launch.arguments) {
            if (const auto axis = axisNamed(argument.name); axis && *axis < main.shape.size())
                m_extents.emplace(m_links.root(argument.name), axisOf(*axis));
        }
        const int dimensions = static_cast<int>(m_launch.size.size());
        for (int d = 0; d < dimensions; ++d)
            m_extents.emplace(m_links.root(IndexLinks::dimension(d)),
                              dimensions == 1 ? itemCountOf(main.shape) : axisOf(d));
        settleOtherSizes(main);

        for (const auto &[name, extent] : m_extents)
            m_fit.n = std::max(m_fit.n.value_or(0), extent);
        m_fit.remarks.push_back(fmt::format("The sizes follow from {}, which is {}{}.", main.name,
                                            sizeText(main),
                                            m_largestN ? ", and not from the range" : ""));
        if (const GuessedCount guess(bufferOf(main));
            factorOf(guess) < main.channels && !main.picture)
            m_fit.remarks.push_back(fmt::format(
                "{} has {} values per pixel, and each is an element of '{}'. If the kernel expects "
                "one element per pixel, save the file with one value per pixel.",
                main.name, main.channels, main.buffer));
        setLaunch(m_toleratesSurplus && (main.picture || bufferOf(main).image));
        for (BufferSpec &buffer : m_scenario.body.buffers)
            setCount(buffer, main);
    }

    /// A kernel that resizes an image is launched over its output, and may be told both sizes.
    void fitToOutputImage(const FileUse &image)
    {
        const Shape sides(image.shape.rbegin(), image.shape.rend());
        for (int d = 0; sides.size() == m_launch.size.size() && d < std::ssize(sides); ++d)
            m_extents.emplace(m_links.root(IndexLinks::dimension(d)), sides[d]);
        for (const Binding &argument : m_launch.arguments) {
            const std::string name = lowered(argument.name);
            const auto axis = axisNamed(name);
            if (axis && *axis < sides.size() &&
                (name.starts_with("dst") || name.starts_with("dest") || name.starts_with("out")))
                m_extents.emplace(m_links.root(argument.name), sides[*axis]);
        }
    }

    /// Deals with the parameters that were guessed to be n, and that no file has given a value. A
    /// kernel can ask an image for its size, so beside an image they are more likely a radius or a
    /// mode, unless they are a buffer's stride.
    void settleOtherSizes(const FileUse &main)
    {
        for (Binding &argument : m_launch.arguments) {
            const std::string &name = argument.name;
            if (!isGuessed(name) || extentOf(name))
                continue;
            const bool isStride =
                contains(m_scenario.body.buffers, name, [&](const BufferSpec &buffer) {
                    return m_links.indexOf(buffer.name).value_or(IndexLinks::Index()).stride;
                });
            const std::string open =
                fmt::format("{} is {}, which does not determine the value of '{}'", main.name,
                            sizeText(main), name);
            if (!isPlane(main) || isStride)
                throw InputError("{}; give it as an argument", open)
                    .withRemedies({chooseOption("arg", name + "=VALUE")});
            argument.value.text = "1";
            m_fit.remarks.push_back(open + ", so that is 1.");
        }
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
    /// global size as the width of its data. `mayRoundUp` keeps the usual group size instead, since
    /// the sides of a photograph often have no useful divisor.
    void setLaunch(bool mayRoundUp)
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
        if (!mayRoundUp && m_launch.local.empty() && std::ssize(local) == dimensions)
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
        const bool hasRows =
            extentOf(index.row) && extentOf(index.stride) && main.shape.size() == 2;
        const Shape grid =
            hasRows ? Shape{*extentOf(index.row), *extentOf(index.stride)} : main.shape;
        if (expected != m_files.end() && expected->picture && main.picture &&
            expected->shape != grid)
            throw InputError(
                "the shape does not fit: {} is {}, but {} is {}; if the kernel changes "
                "the size, give the count of '{}'",
                expected->name, sizeText(*expected), main.name, sizeText(main), buffer.name)
                .withRemedies({chooseOption("arg", buffer.name + "=COUNT")});
        if (expected != m_files.end())
            count = expected->elements;
        else if (index.stride.empty() && extentOf(index.column))
            count = *extentOf(index.column);
        else if (hasRows || guess.degree > 1)
            count = itemCountOf(grid) * factorOf(guess);
        if (grid != main.shape && count == itemCountOf(grid))
            buffer.shape = numberTexts(grid);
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
            if (buffer.image)
                m_fit.n = std::max(m_fit.n.value_or(0), file.elements);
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
    std::vector<FileUse> m_sizedImages;
    bool m_toleratesSurplus;
    std::map<std::string, std::int64_t> m_extents; ///< see extentOf(); keyed by m_links.root()
    std::int64_t m_channels = 1;
    DataFit m_fit;
};

} // namespace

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
        undoPixelFit(buffer, *old, *findNamed(after.buffers, buffer.name));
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
