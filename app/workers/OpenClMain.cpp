#include "worker/execution/Server.h"
#include "worker/opencl/OpenClBackend.h"

int main()
{
    kwb::OpenClBackend backend;
    return kwb::serve(backend);
}
