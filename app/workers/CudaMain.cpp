#include "worker/cuda/CudaBackend.h"
#include "worker/server/Server.h"

int main()
{
    kwb::CudaBackend backend;
    return kwb::serve(backend);
}
