// The functions of the CUDA driver API for images. No recorded case has an image, so they fail.

#include <cuda.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuArray3DCreate(CUarray *, const CUDA_ARRAY3D_DESCRIPTOR *)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuArrayDestroy(CUarray)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuTexObjectCreate(CUtexObject *, const CUDA_RESOURCE_DESC *, const CUDA_TEXTURE_DESC *,
                           const CUDA_RESOURCE_VIEW_DESC *)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuTexObjectDestroy(CUtexObject)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuSurfObjectCreate(CUsurfObject *, const CUDA_RESOURCE_DESC *)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuSurfObjectDestroy(CUsurfObject)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
