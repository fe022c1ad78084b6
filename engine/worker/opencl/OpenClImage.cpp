#include "worker/opencl/OpenClImage.h"

#include "common/model/ImageBoxes.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/opencl/OpenClBuffer.h"

#include <fmt/core.h>

#include <stdexcept>

namespace kwb {
namespace {

using SizeTriple = std::array<std::size_t, 3>;

SizeTriple toSizes(const Extent &extent)
{
    SizeTriple sizes{};
    std::ranges::copy(extent, sizes.begin());
    return sizes;
}

void requireSuccess(cl_int code, const char *call, Activity activity)
{
    if (code != CL_SUCCESS)
        throw explain(code, call, activity);
}

cl_mem_object_type objectTypeOf(ImageKind kind)
{
    constexpr std::array<cl_mem_object_type, 6> types{
        CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
        CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,  CL_MEM_OBJECT_IMAGE3D};
    return types.at(static_cast<std::size_t>(kind));
}

cl_image_format toOpenCl(const ImageFormat &format)
{
    const auto [order, type] = openClCodes(format);
    return {order, type};
}

/// The largest size that the device allows for this kind of image.
SizeTriple largestImage(const cl::Device &device, ImageKind kind)
{
    const auto limit = [&](cl_device_info name) {
        std::size_t value = 0;
        device.getInfo(name, &value);
        return value;
    };
    if (kind == ImageKind::Image1dBuffer)
        return {limit(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), 1, 1};
    if (kind == ImageKind::Image3d)
        return {limit(CL_DEVICE_IMAGE3D_MAX_WIDTH), limit(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                limit(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
    SizeTriple largest{limit(CL_DEVICE_IMAGE2D_MAX_WIDTH), limit(CL_DEVICE_IMAGE2D_MAX_HEIGHT), 1};
    if (isArray(kind))
        largest.at(dimensionsOf(kind) - 1) = limit(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
    return largest;
}

void checkImageSize(const cl::Device &device, const BufferPlan &plan)
{
    const ImageLayout &image = *plan.image;
    Extent largest{};
    std::ranges::copy(largestImage(device, image.kind), largest.begin());
    const int dimensions = dimensionsOf(image.kind);
    if (!std::ranges::equal(image.size, largest, std::less_equal()))
        throw WorkError(Status::OutOfMemory,
                        fmt::format("Image '{}' has {} pixels; the largest {} image that the "
                                    "device allows has {}.",
                                    plan.name, extentText(image.size, dimensions),
                                    nameOf(image.kind), extentText(largest, dimensions)),
                        "Use a smaller image, or pass the pixels in a plain buffer.");
}

/// Lists formats, and puts channel orders with the same types together: "r, rg with half, float".
std::string formatList(const std::vector<ImageFormat> &formats)
{
    std::vector<std::pair<std::vector<std::string>, std::string>> groups;
    for (const std::string &order : allNames<ChannelOrder>()) {
        const auto hasOrder = [&](const ImageFormat &each) { return nameOf(each.order) == order; };
        const std::string types =
            joined(mapped(filtered(formats, hasOrder), channelTypeName), ", ");
        const auto group = std::ranges::find(groups, types, &decltype(groups)::value_type::second);
        if (group != groups.end())
            group->first.push_back(order);
        else if (!types.empty())
            groups.push_back({{order}, types});
    }
    const auto describe = [](const auto &group) {
        return joined(group.first, ", ") + " with " + group.second;
    };
    return joined(mapped(groups, describe), "; ");
}

void checkImageFormat(const cl::Context &context, const BufferPlan &plan)
{
    const ImageLayout &image = *plan.image;
    std::vector<cl::ImageFormat> offered;
    context.getSupportedImageFormats(CL_MEM_READ_WRITE, objectTypeOf(image.kind), &offered);
    const auto supported = filtered(allImageFormats(), [&](const ImageFormat &format) {
        const cl_image_format wanted = toOpenCl(format);
        return std::ranges::any_of(offered, [&](const cl_image_format &each) {
            return each.image_channel_order == wanted.image_channel_order &&
                   each.image_channel_data_type == wanted.image_channel_data_type;
        });
    });
    if (!contains(supported, image.format))
        throw WorkError(
            Status::LaunchError,
            fmt::format("Image '{}' has the format {}, which the device does not support. For {} "
                        "images it supports {}.",
                        plan.name, toText(image.format), nameOf(image.kind),
                        supported.empty() ? "no format" : formatList(supported)),
            "Choose another format, or another device.",
            {chooseOption("arg", plan.name + "=ORDER-TYPE")});
}

} // namespace

OpenClImage::OpenClImage(cl::CommandQueue queue, const BufferPlan &plan)
    : m_queue(std::move(queue)), m_layout(plan.image.value()), m_pixelBytes(plan.type.size)
{
    const cl::Device device = m_queue.getInfo<CL_QUEUE_DEVICE>();
    const cl::Context context = m_queue.getInfo<CL_QUEUE_CONTEXT>();
    if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_FALSE)
        throw WorkError(
            Status::LaunchError,
            fmt::format("'{}' is an image, and the device does not support images.", plan.name),
            "Choose another device, or pass the pixels in a plain buffer.");
    // Oclgrind reports small limits, but has none.
    if (!device.getInfo<CL_DEVICE_NAME>().starts_with("Oclgrind"))
        checkImageSize(device, plan);
    checkImageFormat(context, plan);

    const SizeTriple size = toSizes(m_layout.size);
    const int sides = dimensionsOf(m_layout.kind) - (isArray(m_layout.kind) ? 1 : 0);
    cl_image_desc description{};
    description.image_type = objectTypeOf(m_layout.kind);
    description.image_width = size[0];
    description.image_height = sides > 1 ? size[1] : 0;
    description.image_depth = sides > 2 ? size[2] : 0;
    description.image_array_size = isArray(m_layout.kind) ? size.at(sides) : 0;
    if (m_layout.kind == ImageKind::Image1dBuffer) {
        auto storage = std::make_unique<OpenClBuffer>(m_queue, plan.bytes(), false);
        description.buffer = storage->handle()();
        m_storage = std::move(storage);
    }
    const cl_image_format format = toOpenCl(m_layout.format);
    cl_int code = CL_SUCCESS;
    m_image = clCreateImage(context(), CL_MEM_READ_WRITE, &format, &description, nullptr, &code);
    requireSuccess(code, "clCreateImage", Activity::Allocating);
}

template <class Byte, class Copy>
void OpenClImage::transfer(std::int64_t offset, std::span<Byte> bytes, Copy copy, const char *call,
                           Activity activity) const
{
    for (const ImageBox &box :
         boxesOf(m_layout, offset / m_pixelBytes, std::ssize(bytes) / m_pixelBytes)) {
        requireSuccess(copy(m_queue(), m_image(), CL_TRUE, toSizes(box.origin).data(),
                            toSizes(box.size).data(), 0, 0, bytes.data(), 0, nullptr, nullptr),
                       call, activity);
        bytes = bytes.subspan(volume(box.size) * m_pixelBytes);
    }
    guarded([&] { m_queue.finish(); }, activity);
}

void OpenClImage::write(std::int64_t offset, std::span<const char> bytes)
{
    if (m_storage)
        return m_storage->write(offset, bytes);
    transfer(offset, bytes, clEnqueueWriteImage, "clEnqueueWriteImage", Activity::Allocating);
}

void OpenClImage::read(std::int64_t offset, std::span<char> bytes) const
{
    if (m_storage)
        return m_storage->read(offset, bytes);
    transfer(offset, bytes, clEnqueueReadImage, "clEnqueueReadImage", Activity::Running);
}

/// Writes zeros from the host, because several drivers implement clEnqueueFillImage only for some
/// kinds and formats.
void OpenClImage::clear()
{
    const std::int64_t total = volume(m_layout.size) * m_pixelBytes;
    const std::string zeros(std::min<std::int64_t>(total, 4 << 20), '\0');
    for (std::int64_t done = 0; done < total; done += std::ssize(zeros))
        write(done, std::span(zeros).first(std::min(std::ssize(zeros), total - done)));
}

void OpenClImage::copyFrom(const DeviceBuffer &sameSize)
{
    const auto &source = static_cast<const OpenClImage &>(sameSize);
    if (m_storage)
        return m_storage->copyFrom(*source.m_storage);
    const SizeTriple origin{};
    requireSuccess(clEnqueueCopyImage(m_queue(), source.m_image(), m_image(), origin.data(),
                                      origin.data(), toSizes(m_layout.size).data(), 0, nullptr,
                                      nullptr),
                   "clEnqueueCopyImage", Activity::Allocating);
    guarded([&] { m_queue.finish(); }, Activity::Allocating);
}

std::unique_ptr<DeviceBuffer> OpenClImage::part(std::int64_t /*offset*/, std::int64_t /*bytes*/)
{
    throw std::logic_error("an image has no sub-buffers");
}

bool describeImageParameter(const cl::Kernel &kernel, cl_uint index, const std::string &typeName,
                            Parameter &parameter)
{
    // Some drivers put the access qualifier in front of the type's name.
    const std::string name = typeName.substr(typeName.rfind(' ') + 1);
    std::string words = name;
    if (const std::size_t depth = words.find("_depth"); depth != words.npos)
        words.erase(depth, std::string_view("_depth").size());
    for (std::string kind : allNames<ImageKind>()) {
        const ImageKind value = fromName<ImageKind>(kind).value();
        std::ranges::replace(kind, '-', '_');
        if (words == "image" + kind + "_t")
            parameter.imageKind = value;
    }
    if (!parameter.imageKind && name != "sampler_t")
        return false;
    parameter.kind = parameter.imageKind ? ParameterKind::Image : ParameterKind::Sampler;
    parameter.type = {name};
    parameter.readOnly = !parameter.imageKind || kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(
                                                     index) == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    return true;
}

cl::Sampler createSampler(const cl::CommandQueue &queue, const Sampler &sampler)
{
    constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE,
                                                      CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                                      CL_ADDRESS_MIRRORED_REPEAT};
    return {queue.getInfo<CL_QUEUE_CONTEXT>(), static_cast<cl_bool>(sampler.normalisedCoordinates),
            modes.at(static_cast<std::size_t>(sampler.addressing)),
            static_cast<cl_filter_mode>(sampler.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST)};
}

} // namespace kwb
