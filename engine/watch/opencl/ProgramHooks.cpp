#include "watch/opencl/Hooks.h"

#include <algorithm>
#include <cstring>

namespace kwb {
namespace {

using BuildCallback = void(CL_CALLBACK *)(cl_program, void *);

void rememberProgram(cl_program program, ProgramRecord::Form form, std::string text)
{
    const auto state = objects().programs.add(program);
    state->record.form = form;
    state->texts = {std::move(text)};
}

cl_program createWithSource(cl_context context, cl_uint count, const char **parts,
                            const std::size_t *lengths, cl_int *code)
{
    cl_program program =
        commonHooks.clCreateProgramWithSource(context, count, parts, lengths, code);
    if (!program || !isCatching())
        return program;
    std::string text;
    for (cl_uint i = 0; i < count; ++i)
        text.append(parts[i], lengths && lengths[i] != 0 ? strnlen(parts[i], lengths[i])
                                                         : std::strlen(parts[i]));
    rememberProgram(program, ProgramRecord::Form::Source,
                    text.ends_with('\n') ? text : text + '\n');
    return program;
}

cl_program createWithSpirV(cl_context context, const void *bytes, std::size_t size, cl_int *code)
{
    cl_program program = commonHooks.clCreateProgramWithIL(context, bytes, size, code);
    if (program && isCatching())
        rememberProgram(program, ProgramRecord::Form::SpirV,
                        {static_cast<const char *>(bytes), size});
    return program;
}

/// Libraries such as CLBlast build a program, read its binary, and later make programs from that.
/// Such a program gets the first one's source, so that a diagnosis can name lines.
cl_program createWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                            const std::size_t *sizes, const unsigned char **binaries,
                            cl_int *statuses, cl_int *code)
{
    cl_program program = commonHooks.clCreateProgramWithBinary(context, count, devices, sizes,
                                                               binaries, statuses, code);
    if (!program || !isCatching())
        return program;
    const std::string_view binary(reinterpret_cast<const char *>(binaries[0]), sizes[0]);
    if (const auto origin = objects().binaries.find(std::hash<std::string_view>()(binary))) {
        const std::scoped_lock lock(origin->mutex);
        const auto state = objects().programs.add(program);
        state->record = origin->record;
        state->texts = origin->texts;
        state->headers = origin->headers;
        state->linkedBinary = origin->linkedBinary;
        state->whyNotSaveable = origin->whyNotSaveable;
        state->hasInheritedSource = true;
    } else {
        rememberProgram(program, ProgramRecord::Form::DeviceBinary, std::string(binary));
    }
    return program;
}

cl_int getProgramInfo(cl_program program, cl_program_info name, std::size_t size, void *value,
                      std::size_t *sizeFound)
{
    const cl_int code = driver->clGetProgramInfo(program, name, size, value, sizeFound);
    const auto state = objects().programs.find(program);
    if (code != CL_SUCCESS || name != CL_PROGRAM_BINARIES || !value || !state)
        return code;
    const auto sizes =
        queriedList<std::size_t>(driver->clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (const char *binary = static_cast<const char *const *>(value)[i])
            objects().binaries.add(std::hash<std::string_view>()({binary, sizes[i]}), state);
    }
    return code;
}

/// Records the options of a build. Returns whether the program's source will be needed.
bool recordOptions(cl_program program, const char *given)
{
    const auto state = objects().programs.find(program);
    if (!state)
        return false;
    state->givenOptions = given ? given : "";
    state->parameters.clear(); // Other options may give a kernel other parameters.
    if (state->hasInheritedSource)
        return false;
    std::error_code ignored;
    state->record.options = state->givenOptions;
    state->record.workingFolder = std::filesystem::current_path(ignored).string();
    return state->record.form == ProgramRecord::Form::Source;
}

/// Hides the option that buildProgram() adds.
cl_int getBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                    std::size_t size, void *value, std::size_t *sizeFound)
{
    const auto state = objects().programs.find(program);
    if (name != CL_PROGRAM_BUILD_OPTIONS || !state)
        return driver->clGetProgramBuildInfo(program, device, name, size, value, sizeFound);
    const std::size_t needed = state->givenOptions.size() + 1;
    if (value && size < needed)
        return CL_INVALID_VALUE;
    if (value)
        std::memcpy(value, state->givenOptions.c_str(), needed);
    if (sizeFound)
        *sizeFound = needed;
    return CL_SUCCESS;
}

std::string buildLogOf(cl_program program)
{
    constexpr std::size_t maxBytes = 1 << 16;
    std::string log;
    for (cl_device_id device :
         queriedList<cl_device_id>(driver->clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
        if (log.empty())
            log = queriedText(driver->clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    }
    return log.substr(0, maxBytes);
}

/// Tells the engine while the process is in the compiler, which may crash. `compile` returns the
/// status, and may set `program`.
template <class Compile>
cl_int inCompiler(const char *call, const cl_program &program, const Compile &compile)
{
    Reporter *reporter = openClReporter();
    if (!reporter)
        return compile();
    reporter->checkTraps(call);
    reporter->send(event::Building{});
    const cl_int code = compile();
    event::Building end{true};
    if (program && (code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE ||
                    code == CL_LINK_PROGRAM_FAILURE))
        end.log = buildLogOf(program);
    reporter->send(end);
    return code;
}

cl_int buildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *given, BuildCallback callback, void *data)
{
    const bool isSource = recordOptions(program, given);
    return inCompiler("clBuildProgram", program, [&] {
        // The added option makes the driver say which parameters are read-only, and which point to
        // floats. NVIDIA's driver fails with it on a kernel that has no parameters, so a failure
        // counts only without it.
        const std::string options = std::string(given ? given : "") + " -cl-kernel-arg-info";
        if (!isSource || driver->clBuildProgram(program, count, devices, options.c_str(), nullptr,
                                                nullptr) != CL_SUCCESS)
            return commonHooks.clBuildProgram(program, count, devices, given, callback, data);
        if (callback)
            callback(program, data);
        return CL_SUCCESS;
    });
}

cl_int compileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *given, cl_uint headerCount, const cl_program *headers,
                      const char **headerNames, BuildCallback callback, void *data)
{
    recordOptions(program, given);
    const auto state = objects().programs.find(program);
    for (cl_uint i = 0; state && headers && headerNames && i < headerCount; ++i) {
        if (const auto header = objects().programs.find(headers[i]))
            state->headers.emplace_back(headerNames[i], header->texts.at(0));
    }
    return inCompiler("clCompileProgram", program, [&] {
        return commonHooks.clCompileProgram(program, count, devices, given, headerCount, headers,
                                            headerNames, callback, data);
    });
}

/// The program's binary for its first device.
std::string binaryOf(cl_program program)
{
    const auto query = driver->clGetProgramInfo;
    std::vector<std::string> binaries;
    for (const std::size_t size : queriedList<std::size_t>(query, program, CL_PROGRAM_BINARY_SIZES))
        binaries.emplace_back(size, '\0');
    std::vector<char *> places(binaries.size());
    std::ranges::transform(binaries, places.begin(), [](std::string &each) { return each.data(); });
    query(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char *), places.data(), nullptr);
    return binaries.empty() ? "" : binaries[0];
}

/// A linked program is saved as its sources, one after the other. If they cannot be built as one
/// text with one set of options, its binary is saved.
void rememberLinked(cl_program program, std::span<const cl_program> parts, const char *options)
{
    const auto state = objects().programs.add(program);
    state->givenOptions = options ? options : "";
    for (cl_program handle : parts) {
        const auto part = objects().programs.find(handle);
        if (!part || part->record.form != ProgramRecord::Form::Source ||
            (handle != parts[0] && part->record.options != state->record.options)) {
            state->record = {ProgramRecord::Form::DeviceBinary};
            state->texts = {binaryOf(program)};
            state->headers.clear();
            return;
        }
        state->record.options = part->record.options;
        state->record.workingFolder = part->record.workingFolder;
        state->texts.insert(state->texts.end(), part->texts.begin(), part->texts.end());
        state->headers.insert(state->headers.end(), part->headers.begin(), part->headers.end());
    }
    if (state->texts.size() > 1)
        state->linkedBinary = binaryOf(program);
}

cl_program linkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                       const char *options, cl_uint partCount, const cl_program *parts,
                       BuildCallback callback, void *data, cl_int *codeWanted)
{
    cl_program program = nullptr;
    const cl_int result = inCompiler("clLinkProgram", program, [&] {
        cl_int code = CL_SUCCESS;
        program = commonHooks.clLinkProgram(context, count, devices, options, partCount, parts,
                                            callback, data, &code);
        return code;
    });
    if (codeWanted)
        *codeWanted = result;
    if (result == CL_SUCCESS && isCatching())
        rememberLinked(program, {parts, partCount}, options);
    return program;
}

cl_int setSpecializationConstant(cl_program program, cl_uint id, std::size_t size,
                                 const void *value)
{
    if (const auto state = objects().programs.find(program))
        state->whyNotSaveable = "its program has specialisation constants";
    return commonHooks.clSetProgramSpecializationConstant(program, id, size, value);
}

} // namespace

void hookPrograms(cl_icd_dispatch &table)
{
    table.clCreateProgramWithSource = createWithSource;
    table.clCreateProgramWithIL = createWithSpirV;
    table.clCreateProgramWithBinary = createWithBinary;
    table.clGetProgramInfo = getProgramInfo;
    table.clGetProgramBuildInfo = getBuildInfo;
    table.clBuildProgram = buildProgram;
    table.clCompileProgram = compileProgram;
    table.clLinkProgram = linkProgram;
    table.clSetProgramSpecializationConstant = setSpecializationConstant;
}

} // namespace kwb
