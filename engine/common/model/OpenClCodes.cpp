#include "common/model/OpenClCodes.h"

#include <fmt/core.h>

#include <map>

namespace kwb {

std::string openClErrorText(int code, const char *meaning)
{
    // clang-format off
    static const std::map<int, std::pair<const char *, const char *>> known = {
        {-1, {"CL_DEVICE_NOT_FOUND", "there is no device of that type"}},
        {-2, {"CL_DEVICE_NOT_AVAILABLE", "the device is in use or switched off"}},
        {-3, {"CL_COMPILER_NOT_AVAILABLE", "the driver has no compiler"}},
        {-4, {"CL_MEM_OBJECT_ALLOCATION_FAILURE", "the device has no room for a buffer"}},
        {-5, {"CL_OUT_OF_RESOURCES", "a kernel faulted, or needs more than the device has"}},
        {-6, {"CL_OUT_OF_HOST_MEMORY", "the host is out of memory"}},
        {-7, {"CL_PROFILING_INFO_NOT_AVAILABLE", "the command has not ended, or its queue does not keep times"}},
        {-8, {"CL_MEM_COPY_OVERLAP", "the source and the target of a copy overlap"}},
        {-9, {"CL_IMAGE_FORMAT_MISMATCH", "the two images have different formats"}},
        {-10, {"CL_IMAGE_FORMAT_NOT_SUPPORTED", "the device does not support that image format"}},
        {-11, {"CL_BUILD_PROGRAM_FAILURE", "the program does not build"}},
        {-12, {"CL_MAP_FAILURE", "the memory cannot be mapped to the host"}},
        {-13, {"CL_MISALIGNED_SUB_BUFFER_OFFSET", "a sub-buffer starts at a misaligned offset"}},
        {-14, {"CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", "an earlier command was aborted"}},
        {-15, {"CL_COMPILE_PROGRAM_FAILURE", "the source does not compile"}},
        {-17, {"CL_LINK_PROGRAM_FAILURE", "the program does not link"}},
        {-18, {"CL_DEVICE_PARTITION_FAILED", "the device cannot be divided in that way"}},
        {-30, {"CL_INVALID_VALUE", "a value is out of range, such as a size or an offset past a buffer's end"}},
        {-31, {"CL_INVALID_DEVICE_TYPE", "that is not a type of device"}},
        {-32, {"CL_INVALID_PLATFORM", "the platform is null or unknown"}},
        {-33, {"CL_INVALID_DEVICE", "the device is null, or belongs to another context"}},
        {-34, {"CL_INVALID_CONTEXT", "the context is null, or the objects belong to different contexts"}},
        {-35, {"CL_INVALID_QUEUE_PROPERTIES", "the device has no such queues"}},
        {-36, {"CL_INVALID_COMMAND_QUEUE", "the queue is null, or the driver gave it up after a fault"}},
        {-37, {"CL_INVALID_HOST_PTR", "the host pointer does not agree with the flags"}},
        {-38, {"CL_INVALID_MEM_OBJECT", "a buffer or an image is null, or has been released"}},
        {-39, {"CL_INVALID_IMAGE_FORMAT_DESCRIPTOR", "that is not an image format"}},
        {-40, {"CL_INVALID_IMAGE_SIZE", "the image is larger than the device allows"}},
        {-41, {"CL_INVALID_SAMPLER", "the sampler is null, or has been released"}},
        {-42, {"CL_INVALID_BINARY", "the binary is damaged, or is for another device or driver"}},
        {-43, {"CL_INVALID_BUILD_OPTIONS", "the compiler refuses an option"}},
        {-44, {"CL_INVALID_PROGRAM", "the program is null, or has been released"}},
        {-45, {"CL_INVALID_PROGRAM_EXECUTABLE", "the program has not been built for this device"}},
        {-46, {"CL_INVALID_KERNEL_NAME", "the program has no kernel of that name"}},
        {-47, {"CL_INVALID_KERNEL_DEFINITION", "the kernel differs between the program's devices"}},
        {-48, {"CL_INVALID_KERNEL", "the kernel is null, or has been released"}},
        {-49, {"CL_INVALID_ARG_INDEX", "the kernel has fewer parameters"}},
        {-50, {"CL_INVALID_ARG_VALUE", "an argument is of the wrong kind"}},
        {-51, {"CL_INVALID_ARG_SIZE", "an argument has another size than its parameter"}},
        {-52, {"CL_INVALID_KERNEL_ARGS", "an argument has not been set"}},
        {-53, {"CL_INVALID_WORK_DIMENSION", "a launch has 1 to 3 dimensions"}},
        {-54, {"CL_INVALID_WORK_GROUP_SIZE", "the group is too large, is not the required size, or does not divide the launch"}},
        {-55, {"CL_INVALID_WORK_ITEM_SIZE", "a group is too long in one dimension"}},
        {-56, {"CL_INVALID_GLOBAL_OFFSET", "the offset and the size of the launch are too large together"}},
        {-57, {"CL_INVALID_EVENT_WAIT_LIST", "the list of events is not valid"}},
        {-58, {"CL_INVALID_EVENT", "an event is null, or has been released"}},
        {-59, {"CL_INVALID_OPERATION", "the device or the object does not allow this"}},
        {-60, {"CL_INVALID_GL_OBJECT", "the OpenGL object cannot be shared"}},
        {-61, {"CL_INVALID_BUFFER_SIZE", "a buffer is empty, or larger than the device allows"}},
        {-63, {"CL_INVALID_GLOBAL_WORK_SIZE", "the launch is empty or too large"}},
        {-64, {"CL_INVALID_PROPERTY", "a property is unknown or repeated"}},
        {-65, {"CL_INVALID_IMAGE_DESCRIPTOR", "the image's type, sizes and pitches do not agree"}},
        {-66, {"CL_INVALID_COMPILER_OPTIONS", "the compiler refuses an option"}},
        {-67, {"CL_INVALID_LINKER_OPTIONS", "the linker refuses an option"}},
        {-9999, {"NVIDIA's code", "the kernel read or wrote an illegal address"}}};
    // clang-format on
    const auto found = known.find(code);
    if (found == known.end())
        return fmt::format("OpenCL error {}", code);
    const auto [name, generalMeaning] = found->second;
    return fmt::format("{} ({}): {}", name, code, meaning ? meaning : generalMeaning);
}

} // namespace kwb
