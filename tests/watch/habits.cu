#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/ptx>
#include <cuda/std/chrono>

#include <cassert>
#include <cstdio>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

// Ways in which programs use CUDA. The argument names one. Most end by taking the root of a
// negative number, so a catch of that launch shows that the watch has kept up, and has raised no
// alarm before.

constexpr int size = 1024;

__global__ void fill(float *out, float value)
{
    out[threadIdx.x] = value;
}

__global__ void root(const float *in, float *out)
{
    out[threadIdx.x] = sqrtf(in[threadIdx.x]);
}

__device__ void spin(int milliseconds, volatile int *flag = nullptr)
{
    const auto now = [] { return cuda::std::chrono::system_clock::now(); };
    const auto end = now() + cuda::std::chrono::milliseconds(milliseconds);
    while (now() < end && !(flag && *flag)) {
    }
}

float *allocate(size_t count = size)
{
    float *memory = nullptr;
    cudaMalloc(&memory, count * sizeof *memory);
    cudaMemset(memory, 0, count * sizeof *memory);
    return memory;
}

cudaStream_t newStream()
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

void requireHopper()
{
    int major = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    if (major < 9)
        exit(77);
}

/// Launches `root` twice. The second launch makes NaN.
void takeRoots(float *in, float *out, cudaStream_t stream = nullptr)
{
    for (const float value : {4.0f, -1.0f}) {
        fill<<<1, size, 0, stream>>>(in, value);
        root<<<1, size, 0, stream>>>(in, out);
    }
}

// Threads, streams and contexts

void threads()
{
    std::vector<std::thread> all;
    for (int i = 0; i < 4; ++i) {
        all.emplace_back([] {
            for (int round = 0; round < 25; ++round) {
                float *memory = allocate();
                fill<<<1, size, 0, cudaStreamPerThread>>>(memory, 1);
                cudaFree(memory);
            }
        });
    }
    for (std::thread &each : all)
        each.join();
    takeRoots(allocate(), allocate(), cudaStreamPerThread);
}

/// The input is still on its way, in one stream, while a launch in another reads its allocation.
void streams()
{
    float *in = allocate(2 * size), *out = allocate(), *negative;
    cudaMallocHost(&negative, size * sizeof *negative);
    std::fill_n(negative, size, -1.0f);
    const cudaStream_t slow = newStream(), quick = newStream();
    root<<<1, size, 0, quick>>>(in, out);
    cudaLaunchHostFunc(
        slow, [](void *) { usleep(200'000); }, nullptr);
    cudaMemcpyAsync(in + size, negative, size * sizeof *in, cudaMemcpyDefault, slow);
    root<<<1, size, 0, quick>>>(in, out);
    root<<<1, size, 0, slow>>>(in + size, out);
}

__global__ void ignore(const float *) {}

void contexts()
{
    float *foreign = allocate();
    fill<<<1, size>>>(foreign, 1);
    const cudaStream_t foreignStream = newStream();
    cudaKernel_t kernel;
    cudaGetKernel(&kernel, ignore);
    CUcontext second;
    cuCtxCreate(&second, nullptr, 0, 0);
    ignore<<<1, 1>>>(foreign);
    void *arguments[] = {&foreign};
    cuLaunchKernel(CUfunction(kernel), 1, 1, 1, 1, 1, 1, 0, foreignStream, arguments, nullptr);
    cuCtxDestroy(second);
    cudaDeviceReset();
    takeRoots(allocate(), allocate());
}

void graph()
{
    float *in = allocate(), *out = allocate();
    const cudaStream_t recorded = newStream(), other = newStream();
    cudaStreamBeginCapture(recorded, cudaStreamCaptureModeGlobal);
    fill<<<1, size, 0, recorded>>>(in, 1);
    fill<<<1, size, 0, other>>>(out, 1);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamEndCapture(recorded, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, recorded);
    takeRoots(in, out, recorded);
}

void children()
{
    float *in = allocate(), *out = allocate();
    fill<<<1, size>>>(in, 1);
    if (fork() == 0)
        exit(0);
    wait(nullptr);
    cudaDeviceSynchronize();
    execl("/proc/self/exe", "habits", "pool", nullptr);
}

// Kernels that wait

__global__ void awaitFlag(int *flag, int *missed)
{
    spin(5000, flag);
    *missed += atomicExch_system(flag, 0) == 0;
}

__global__ void raiseFlag(int *flag)
{
    *flag = 1;
}

template <class Raise>
void meet(const Raise &raise)
{
    int *flag;
    cudaMallocHost(&flag, 2 * sizeof *flag);
    flag[1] = 0;
    // Loading a kernel waits for all others, so each runs once beforehand.
    raiseFlag<<<1, 1>>>(flag);
    ignore<<<1, 1>>>(nullptr);
    cudaDeviceSynchronize();
    *flag = 0;
    const cudaStream_t first = newStream(), second = newStream();
    for (int round = 0; round < 20 && flag[1] == 0; ++round) {
        awaitFlag<<<1, 1, 0, first>>>(flag, flag + 1);
        raise(flag, first, second);
        cudaDeviceSynchronize();
    }
    printf("missed %d\n", flag[1]);
    takeRoots(allocate(), allocate());
}

void waitsForKernel()
{
    meet([](int *flag, cudaStream_t, cudaStream_t other) { raiseFlag<<<1, 1, 0, other>>>(flag); });
}

void waitsForHost()
{
    meet([](int *flag, cudaStream_t same, cudaStream_t) {
        ignore<<<1, 1, 0, same>>>(nullptr);
        *flag = 1;
    });
}

/// Large grids in one stream are timed in a way that would keep these two kernels apart.
void largeGrids()
{
    for (int i = 0; i < 20; ++i)
        ignore<<<1 << 20, 32>>>(nullptr);
    waitsForKernel();
}

__global__ void slowRoot(float *values, long index)
{
    spin(700);
    values[index] = sqrtf(values[index] - 1);
}

void slow()
{
    float *values = allocate();
    fill<<<1, size>>>(values, 1);
    slowRoot<<<1, 1, 0, cudaStreamPerThread>>>(values, 0);
    slowRoot<<<1, 1, 0, cudaStreamPerThread>>>(values, 0);
}

/// The watch's thread may not yet have seen the slow kernel end when the next launches come.
void afterSlow()
{
    float *values = allocate(), *in = allocate(), *out = allocate();
    fill<<<1, size>>>(values, 1);
    slowRoot<<<1, 1, 0, cudaStreamPerThread>>>(values, 0);
    cudaDeviceSynchronize();
    takeRoots(in, out);
}

void slowCrash()
{
    slowRoot<<<1, 1>>>(allocate(), 1L << 36);
    if (cudaDeviceSynchronize() != cudaSuccess)
        _exit(5);
}

// Kinds of memory

void pool()
{
    float *in, *out;
    const cudaStream_t stream = newStream();
    cudaMallocAsync(&in, 1 << 20, stream);
    cudaFreeAsync(in, stream);
    cudaStreamSynchronize(stream);
    ignore<<<1, 1, 0, stream>>>(in);
    for (float **each : {&in, &out}) {
        cudaMallocAsync(each, size * sizeof *in, stream);
        fill<<<1, size, 0, stream>>>(*each, 0);
    }
    takeRoots(in, out, stream);
}

/// Of five reserved pages, the second and third can be used, and the fourth is mapped but closed.
void mapped()
{
    cudaFree(nullptr);
    constexpr size_t page = 2 << 20;
    CUdeviceptr start;
    cuMemAddressReserve(&start, 5 * page, 0, 0, 0);
    CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    for (int i = 1; i <= 3; ++i) {
        CUmemGenericAllocationHandle memory;
        cuMemCreate(&memory, page, &kind, 0);
        cuMemMap(start + i * page, page, 0, memory, 0);
    }
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cuMemSetAccess(start + page, 2 * page, &access, 1);
    cuMemsetD8(start + page, 0, 2 * page);
    takeRoots((float *)(start + page), (float *)(start + 2 * page) - size / 2);
}

void onHost()
{
    float *in, *out;
    cudaMallocManaged(&in, size * sizeof *in);
    cudaMallocHost(&out, size * sizeof *out);
    for (const float value : {4.0f, -1.0f}) {
        std::fill_n(in, size, value);
        root<<<1, size>>>(in, out);
        cudaDeviceSynchronize();
    }
}

__global__ void rootsOfTable(float *const *table, int entry)
{
    if (table[entry])
        table[entry][threadIdx.x] = sqrtf(table[entry][threadIdx.x] - 1);
}

/// The pointer is stored late, and far from the start of its allocation.
void table()
{
    constexpr int entry = 1 << 20;
    float **pointers = (float **)allocate(4 * entry), *values = allocate();
    rootsOfTable<<<1, size>>>(pointers, entry);
    cudaMemcpy(pointers + entry, &values, sizeof values, cudaMemcpyDefault);
    rootsOfTable<<<1, size>>>(pointers, entry);
}

struct Sampled {
    float *out;
    cudaTextureObject_t texture;
};

__global__ void rootsOfTexture(Sampled job)
{
    job.out[threadIdx.x] = sqrtf(tex1Dfetch<float>(job.texture, threadIdx.x));
}

void textureInStruct()
{
    float *in = allocate();
    fill<<<1, size>>>(in, -1);
    cudaResourceDesc pixels{cudaResourceTypeLinear};
    pixels.res.linear = {in, cudaCreateChannelDesc<float>(), size * sizeof *in};
    const cudaTextureDesc settings{};
    Sampled job{allocate()};
    cudaCreateTextureObject(&job.texture, &pixels, &settings, nullptr);
    rootsOfTexture<<<1, size>>>(job);
}

__global__ void rootsOfTile(const __grid_constant__ CUtensorMap map, float *out)
{
#if __CUDA_ARCH__ >= 900
    __shared__ alignas(128) float tile[64];
    __shared__ uint64_t barrier;
    cuda::ptx::mbarrier_init(&barrier, 1);
    cuda::ptx::fence_proxy_async();
    cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta,
                                         cuda::ptx::space_shared, &barrier, sizeof tile);
    cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, tile, &map,
                                    {64}, &barrier);
    for (int i = 0; i < 1'000'000 && !cuda::ptx::mbarrier_try_wait_parity(&barrier, 0); ++i) {
    }
    *out = sqrtf(tile[3]);
#endif
}

void tensorMap()
{
    requireHopper();
    float *in = allocate();
    fill<<<1, size>>>(in, -1);
    CUtensorMap map;
    const cuuint64_t length = size / 2;
    const cuuint32_t tile = 64, step = 1;
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, in + size / 2, &length,
                           &length, &tile, &step, {}, {}, {}, {});
    rootsOfTile<<<1, 1>>>(map, allocate());
}

// Kinds of launch

__global__ void rootsInGrid(float *values)
{
    values[blockIdx.x] = -1;
    cooperative_groups::this_grid().sync();
    values[gridDim.x + blockIdx.x] = sqrtf(values[gridDim.x - 1 - blockIdx.x]);
}

void cooperative()
{
    float *values = allocate();
    void *arguments[] = {&values};
    cudaLaunchCooperativeKernel(rootsInGrid, 8, 1, arguments);
}

__global__ void rootsInCluster(float *values)
{
#if __CUDA_ARCH__ >= 900
    values[blockIdx.x] = sqrtf(1.5f - cooperative_groups::this_cluster().block_rank());
#endif
}

void cluster()
{
    requireHopper();
    cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {4, 1, 1};
    const cudaLaunchConfig_t config{8, 1, 0, nullptr, &attribute, 1};
    cudaLaunchKernelEx(&config, rootsInCluster, allocate());
}

__global__ void insist(const float *values)
{
    assert(values[threadIdx.x] > 0);
}

void assertion()
{
    insist<<<1, 1>>>(allocate());
}

__global__ void greet()
{
    printf("device\n");
}

void printing()
{
    greet<<<1, 1>>>();
    printf("host\n");
}

int main(int, char **argv)
{
#define HABIT(name)                                                                                \
    {                                                                                              \
        #name, name                                                                                \
    }
    const std::map<std::string, void (*)()> habits = {
        HABIT(threads),      HABIT(streams),     HABIT(contexts),
        HABIT(graph),        HABIT(children),    HABIT(waitsForKernel),
        HABIT(waitsForHost), HABIT(slow),        HABIT(slowCrash),
        HABIT(afterSlow),    HABIT(pool),        HABIT(mapped),
        HABIT(onHost),       HABIT(table),       HABIT(textureInStruct),
        HABIT(tensorMap),    HABIT(cooperative), HABIT(cluster),
        HABIT(assertion),    HABIT(printing),    HABIT(largeGrids)};
    habits.at(argv[1])();
    cudaDeviceSynchronize();
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}
