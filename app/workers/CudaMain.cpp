#include "worker/cuda/CudaBackend.h"
#include "worker/execution/Server.h"

int main()
{
    kwb::CudaBackend backend;
    return kwb::serve(backend);
}
