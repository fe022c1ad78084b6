#include "worker/opencl/OpenClBackend.h"
#include "worker/server/Server.h"

int main()
{
    kwb::OpenClBackend backend;
    return kwb::serve(backend);
}
