// The functions of the CUDA driver API that the worker calls, in place of libcuda's. They answer
// from the recording that KWB_TEST_RECORDING names, and keep device memory on the host. If
// KWB_TEST_RECORD is set, they call the real driver instead and write the recording.

#include "cuda/LaunchMemory.h"
#include "cuda/Recording.h"
#include "worker/ptx/CheckState.h"

#include <QJsonObject>

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <thread>

// cuda.h renames many functions with macros, so the name is expanded before it is quoted.
#define QUOTED(name) #name
#define REAL(function) reinterpret_cast<decltype(&(function))>(realFunction(QUOTED(function)))
/// Calls the real driver while recording, and does nothing in a replay.
#define FORWARD(function, ...) (isRecording() ? REAL(function)(__VA_ARGS__) : CUDA_SUCCESS)

using namespace kwb::test;

struct CUmod_st {
    CUmodule real = nullptr;
    std::map<std::string, std::size_t> symbolSizes;
    std::vector<Allocation> variables; ///< those whose address the worker has asked for
};

struct CUfunc_st {
    CUfunction real = nullptr;
    CUmodule module = nullptr;
    QString name;
};

namespace {

/// A launch that has started, and that the worker has not waited for yet.
struct RunningLaunch {
    QString question;
    LaunchMemory memory;
};

/// All that the driver keeps between calls.
struct DriverState {
    Recording recording{qEnvironmentVariable("KWB_TEST_RECORDING")};
    LiveAllocations live;
    std::deque<CUmod_st> modules;
    std::deque<CUfunc_st> functions;
    std::deque<QByteArray> errorTexts;
    std::optional<RunningLaunch> running;

    // Only in a replay.
    std::map<CUdeviceptr, QByteArray> contents;
    CUdeviceptr lastAddress = CUdeviceptr{1} << 46;
};

DriverState &driver()
{
    static DriverState state;
    return state;
}

bool isRecording()
{
    static const bool recording = qEnvironmentVariableIsSet("KWB_TEST_RECORD");
    return recording;
}

void *realFunction(const char *name)
{
    static void *const library = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = library ? dlsym(library, name) : nullptr;
    if (!function)
        abandonRecording(QString("no CUDA driver with %1 is installed").arg(name));
    return function;
}

void require(CUresult result)
{
    if (result != CUDA_SUCCESS)
        abandonRecording(QString("the driver gave error %1").arg(result));
}

QJsonValue ask(const QString &question, const std::function<QJsonValue()> &askRealDriver)
{
    if (!isRecording())
        return driver().recording.replay(question);
    QJsonValue answer = askRealDriver();
    driver().recording.record(question, answer);
    return answer;
}

/// `callReal` must write its answer to `number`.
template <class Number>
CUresult askNumber(const QString &question, Number *number,
                   const std::function<CUresult()> &callReal)
{
    const QJsonValue answer = ask(question, [&] {
        require(callReal());
        return static_cast<qint64>(*number);
    });
    *number = static_cast<Number>(answer.toInteger());
    return CUDA_SUCCESS;
}

/// `callReal` must write its answer to `text`.
CUresult askErrorText(const QString &question, const char **text,
                      const std::function<CUresult()> &callReal)
{
    const QJsonValue answer = ask(question, [&] {
        require(callReal());
        return *text;
    });
    *text = driver().errorTexts.emplace_back(answer.toString().toUtf8()).constData();
    return CUDA_SUCCESS;
}

/// Reads the symbol table of a CUBIN, which is an ELF file.
std::map<std::string, std::size_t> symbolSizesOf(const char *cubin)
{
    const auto *header = reinterpret_cast<const Elf64_Ehdr *>(cubin);
    const std::span sections(reinterpret_cast<const Elf64_Shdr *>(cubin + header->e_shoff),
                             header->e_shnum);
    const auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
    const char *names = cubin + sections[table->sh_link].sh_offset;
    std::map<std::string, std::size_t> sizes;
    for (const Elf64_Sym &symbol :
         std::span(reinterpret_cast<const Elf64_Sym *>(cubin + table->sh_offset),
                   table->sh_size / sizeof(Elf64_Sym)))
        sizes[names + symbol.st_name] = symbol.st_size;
    return sizes;
}

/// Tells a kernel's checked build from its plain one, without relying on a name in the checks.
QString titleOf(CUfunction function)
{
    const bool checked = std::ranges::count(function->module->variables, sizeof(kwb::CheckState),
                                            &Allocation::size) > 0;
    return function->name + (checked ? " with checks" : "");
}

CUdeviceptr allocateOnHost(std::size_t size)
{
    const CUdeviceptr address = driver().lastAddress += CUdeviceptr{1} << 32;
    driver().contents[address] = QByteArray(static_cast<qsizetype>(size), '\0');
    return address;
}

/// The host's copy of a range of device memory, in a replay.
char *hostCopyOf(CUdeviceptr address, std::size_t size)
{
    const auto offset = static_cast<std::uint32_t>(address);
    const auto found = driver().contents.find(address - offset);
    if (found == driver().contents.end() || std::cmp_greater(offset + size, found->second.size()))
        abandonRecording("the worker copies outside its device memory");
    return found->second.data() + offset;
}

QByteArrayList parametersOf(CUfunction function, void **pointers)
{
    const QJsonValue sizes = ask("parameter sizes of " + titleOf(function), [&] {
        QJsonArray all;
        std::size_t offset = 0;
        std::size_t size = 0;
        while (REAL(cuFuncGetParamInfo)(function->real, all.size(), &offset, &size) == CUDA_SUCCESS)
            all.append(static_cast<int>(size));
        return all;
    });
    QByteArrayList parameters;
    for (const auto &size : sizes.toArray())
        parameters << QByteArray(static_cast<char *>(pointers[parameters.size()]), size.toInt());
    return parameters;
}

/// Waits for the running launch. A launch that never ended in the recording never ends here.
CUresult finishLaunch()
{
    std::optional<RunningLaunch> launch = std::exchange(driver().running, std::nullopt);
    if (!launch)
        return CUDA_SUCCESS;
    const QJsonValue answer = ask(launch->question, [&] {
        driver().recording.recordProvisionally(launch->question, "never ended");
        const CUresult result = REAL(cuStreamSynchronize)(nullptr);
        return result == CUDA_SUCCESS ? QJsonObject{{"changes", launch->memory.readChanges()}}
                                      : QJsonObject{{"error", result}};
    });
    while (!answer.isObject())
        std::this_thread::sleep_for(std::chrono::hours(1));
    if (!isRecording())
        launch->memory.applyChanges(answer["changes"].toArray());
    return static_cast<CUresult>(answer["error"].toInt());
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has names like hfunc

// The device.

CUresult cuInit(unsigned flags)
{
    // The test reads this answer: another toolkit compiles to other PTX, with other check sites.
    ask("toolkit version", [] { return CUDA_VERSION; });
    return FORWARD(cuInit, flags);
}

CUresult cuDriverGetVersion(int *version)
{
    return askNumber("driver version", version, [&] { return REAL(cuDriverGetVersion)(version); });
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1; // only the first GPU is recorded
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int index)
{
    return FORWARD(cuDeviceGet, device, index);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    const QJsonValue answer = ask("device name", [&] {
        require(REAL(cuDeviceGetName)(name, size, device));
        return QString(name);
    });
    qstrncpy(name, qPrintable(answer.toString()), size);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *, CUdevice)
{
    return CUDA_ERROR_NOT_SUPPORTED; // a recording should not identify a machine
}

CUresult cuDeviceTotalMem(std::size_t *bytes, CUdevice device)
{
    return askNumber("device memory", bytes, [&] { return REAL(cuDeviceTotalMem)(bytes, device); });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device)
{
    return askNumber(QString("device attribute %1").arg(which), value,
                     [&] { return REAL(cuDeviceGetAttribute)(value, which, device); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    return FORWARD(cuDevicePrimaryCtxRetain, context, device);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return FORWARD(cuCtxSetCurrent, context);
}

CUresult cuGetErrorName(CUresult error, const char **text)
{
    return askErrorText(QString("name of error %1").arg(error), text,
                        [&] { return REAL(cuGetErrorName)(error, text); });
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return askErrorText(QString("text of error %1").arg(error), text,
                        [&] { return REAL(cuGetErrorString)(error, text); });
}

// Memory.

CUresult cuMemAlloc(CUdeviceptr *address, std::size_t size)
{
    if (isRecording()) {
        // The extra byte keeps the next allocation from starting at this one's end.
        require(REAL(cuMemAlloc)(address, size + 1));
        require(REAL(cuMemsetD8)(*address, 0, size)); // as in a replay
    } else {
        *address = allocateOnHost(size);
    }
    driver().live[*address] = size;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    driver().live.erase(address);
    driver().contents.erase(address);
    return FORWARD(cuMemFree, address);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, std::size_t size)
{
    if (!isRecording())
        std::memcpy(hostCopyOf(to, size), from, size);
    return FORWARD(cuMemcpyHtoD, to, from, size);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, std::size_t size, CUstream)
{
    return cuMemcpyHtoD(to, from, size);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, std::size_t size)
{
    if (!isRecording())
        std::memcpy(to, hostCopyOf(from, size), size);
    return FORWARD(cuMemcpyDtoH, to, from, size);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, std::size_t size)
{
    if (!isRecording())
        std::memcpy(hostCopyOf(to, size), hostCopyOf(from, size), size);
    return FORWARD(cuMemcpyDtoD, to, from, size);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, std::size_t size)
{
    if (!isRecording())
        std::memset(hostCopyOf(to, size), value, size);
    return FORWARD(cuMemsetD8, to, value, size);
}

// Modules and kernels.

CUresult cuModuleLoadData(CUmodule *module, const void *cubin)
{
    *module = &driver().modules.emplace_back();
    (*module)->symbolSizes = symbolSizesOf(static_cast<const char *>(cubin));
    return FORWARD(cuModuleLoadData, &(*module)->real, cubin);
}

CUresult cuModuleUnload(CUmodule module)
{
    return FORWARD(cuModuleUnload, module->real);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, std::size_t *size, CUmodule module,
                           const char *name)
{
    const auto symbol = module->symbolSizes.find(name);
    if (symbol == module->symbolSizes.end())
        return CUDA_ERROR_NOT_FOUND;
    if (isRecording())
        require(REAL(cuModuleGetGlobal)(address, nullptr, module->real, name));
    else
        *address = allocateOnHost(symbol->second);
    if (size)
        *size = symbol->second;
    module->variables.push_back({*address, symbol->second});
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    if (!module->symbolSizes.contains(name))
        return CUDA_ERROR_NOT_FOUND;
    *function = &driver().functions.emplace_back(CUfunc_st{nullptr, module, name});
    return FORWARD(cuModuleGetFunction, &(*function)->real, module->real, name);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function)
{
    return askNumber(QString("attribute %1 of %2").arg(which).arg(titleOf(function)), value,
                     [&] { return REAL(cuFuncGetAttribute)(value, which, function->real); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value)
{
    return FORWARD(cuFuncSetAttribute, function->real, which, value);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     std::size_t shared)
{
    return askNumber("resident blocks of " + titleOf(function), blocks, [&] {
        return REAL(cuOccupancyMaxActiveBlocksPerMultiprocessor)(blocks, function->real, threads,
                                                                 shared);
    });
}

// Launches. They run one at a time, on the default stream, and their times are not recorded.

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream, void **parameters,
                        void **)
{
    if (const CUresult earlier = finishLaunch(); earlier != CUDA_SUCCESS)
        return earlier;
    LaunchMemory memory(driver().live, parametersOf(function, parameters),
                        function->module->variables);
    const auto text = [](unsigned x, unsigned y, unsigned z) {
        return QString("%1x%2x%3").arg(x).arg(y).arg(z);
    };
    const QString question = QString("launch %1, grid %2, block %3, shared %4, input %5")
                                 .arg(titleOf(function), text(gx, gy, gz), text(bx, by, bz),
                                      QString::number(shared), memory.fingerprint());
    driver().running.emplace(RunningLaunch{question, std::move(memory)});
    return FORWARD(cuLaunchKernel, function->real, gx, gy, gz, bx, by, bz, shared, nullptr,
                   parameters, nullptr);
}

CUresult cuLaunchCooperativeKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,
                                   unsigned, unsigned, CUstream, void **)
{
    abandonRecording("cooperative launches are not supported");
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *, CUfunction, void **, void **)
{
    abandonRecording("launches with clusters are not supported");
}

CUresult cuEventSynchronize(CUevent)
{
    return finishLaunch();
}

CUresult cuStreamSynchronize(CUstream)
{
    return finishLaunch();
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent, CUevent)
{
    *milliseconds = 0.01F;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *, unsigned)
{
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent, CUstream)
{
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent)
{
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *, unsigned)
{
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream)
{
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
