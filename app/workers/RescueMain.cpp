#include "common/platform/SharedFile.h"

#include <cuda.h>

#include <fstream>
#include <thread>
#include <vector>

// kwb-rescue-cuda DEVICE RECEIPT [HANDLE SIZE OFFSET FILE]...
//
// A watched program starts this helper after a kernel has crashed its CUDA context. Each HANDLE is
// exported device memory of SIZE bytes, from which the helper fills FILE, starting at OFFSET. It
// creates the file RECEIPT when all went well.

namespace {

void require(CUresult result)
{
    if (result != CUDA_SUCCESS)
        throw std::runtime_error("CUDA error " + std::to_string(result));
}

void rescue(CUdevice device, std::span<const std::string> words)
{
    const std::size_t bytes = std::stoull(words[1]);
    CUmemGenericAllocationHandle memory = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA takes a file descriptor as a pointer
    require(cuMemImportFromShareableHandle(&memory, reinterpret_cast<void *>(std::stol(words[0])),
                                           CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    CUdeviceptr address = 0;
    require(cuMemAddressReserve(&address, bytes, 0, 0, 0));
    require(cuMemMap(address, bytes, 0, memory, 0));
    const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, device},
                                 CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    require(cuMemSetAccess(address, bytes, &access, 1));
    const kwb::SharedFile file(words[3]);
    require(
        cuMemcpyDtoH(file.bytes().data(), address + std::stoull(words[2]), file.bytes().size()));
}

} // namespace

int main(int argc, char **argv)
{
    // The program waits for this helper, which must end even if the driver does not answer.
    std::thread([] {
        std::this_thread::sleep_for(std::chrono::minutes(2));
        std::_Exit(1);
    }).detach();
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        const CUdevice device = std::stoi(words.at(0));
        CUcontext context = nullptr;
        require(cuInit(0));
        require(cuDevicePrimaryCtxRetain(&context, device));
        require(cuCtxSetCurrent(context));
        for (std::size_t first = 2; first + 4 <= words.size(); first += 4)
            rescue(device, std::span(words).subspan(first, 4));
        return std::ofstream(words.at(1)) ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "kwb-rescue-cuda: %s\n", error.what());
        return 1;
    }
}
