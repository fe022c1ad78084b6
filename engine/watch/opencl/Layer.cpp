#include "watch/opencl/Hooks.h"

#include <algorithm>
#include <cstring>

// The entry points of an OpenCL loader layer. The loader finds the library through OPENCL_LAYERS,
// so it also sees programs that load OpenCL at run time or bring a loader of their own.

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                 void *param_value, size_t *param_value_size_ret)
{
    constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        std::memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                              cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    using namespace kwb;
    if (!openClReporter())
        return CL_INVALID_OPERATION;
    constexpr cl_uint entries = sizeof(cl_icd_dispatch) / sizeof(void *);
    // A process may hold two loaders, as Python does with a wheel's own. Both only pass each call
    // to the object's driver, so the first one's table serves for both.
    static const cl_icd_dispatch table = [&] {
        static cl_icd_dispatch next{};
        std::memcpy(&next, target_dispatch, std::min(num_entries, entries) * sizeof(void *));
        driver = &next;
        commonHooks = next;
        hookCommonCalls(commonHooks);
        cl_icd_dispatch all = commonHooks;
        hookPrograms(all);
        hookLaunches(all);
        // A loader fills an empty entry with its own, which keeps each loader's platforms apart.
        all.clGetPlatformIDs = nullptr;
        return all;
    }();
    *num_entries_ret = entries;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}

// Loaders that shut down at exit, such as ocl-icd 2.3.5, reject a layer that lacks this function.
// No property is defined yet.
extern "C" cl_int clInitLayerWithProperties(cl_uint num_entries,
                                            const cl_icd_dispatch *target_dispatch,
                                            cl_uint *num_entries_ret,
                                            const cl_icd_dispatch **layer_dispatch_ret,
                                            const cl_properties * /*properties*/)
{
    return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

// The library stays loaded, because the driver may still call its callbacks.
extern "C" cl_int clDeinitLayer()
{
    return CL_SUCCESS;
}
