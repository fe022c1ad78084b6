#pragma once

#include "common/platform/System.h"

#include <tuple>

// NVIDIA's libraries are loaded when they are first called, so that the worker starts without them
// and can say what is missing. Callers include NVIDIA's headers and call the functions as usual.

namespace kwb {

/// Finds a function, after loading its library if need be. Throws WorkError, which says what to
/// install.
void *cudaFunction(CudaLibrary library, const char *name);

template <class Function>
struct FunctionTypes;
template <class R, class... Parameters>
struct FunctionTypes<R(Parameters...)> {
    using Result = R;
    template <std::size_t Index>
    using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
};

} // namespace kwb

// KWB_REPEAT_3(each, f) is "each(f, 0), each(f, 1), each(f, 2)".
#define KWB_REPEAT_1(each, f) each(f, 0)
#define KWB_REPEAT_2(each, f) KWB_REPEAT_1(each, f), each(f, 1)
#define KWB_REPEAT_3(each, f) KWB_REPEAT_2(each, f), each(f, 2)
#define KWB_REPEAT_4(each, f) KWB_REPEAT_3(each, f), each(f, 3)
#define KWB_REPEAT_5(each, f) KWB_REPEAT_4(each, f), each(f, 4)
#define KWB_REPEAT_6(each, f) KWB_REPEAT_5(each, f), each(f, 5)
#define KWB_REPEAT_10(each, f) KWB_REPEAT_6(each, f), each(f, 6), each(f, 7), each(f, 8), each(f, 9)
#define KWB_REPEAT_11(each, f) KWB_REPEAT_10(each, f), each(f, 10)
#define KWB_PARAMETER(f, index) kwb::FunctionTypes<decltype(f)>::Parameter<index> argument##index
#define KWB_ARGUMENT(f, index) argument##index
#define KWB_QUOTED(name) #name

/// Defines the function `name`, which a header of NVIDIA's declares with `count` parameters, to
/// call its namesake in `library`. If the header renames the function with a macro, the new name is
/// used.
#define KWB_FORWARD(library, name, count)                                                          \
    extern "C" kwb::FunctionTypes<decltype(name)>::Result name(                                    \
        KWB_REPEAT_##count(KWB_PARAMETER, name))                                                   \
    {                                                                                              \
        static const auto function = reinterpret_cast<decltype(&(name))>(                          \
            kwb::cudaFunction(kwb::CudaLibrary::library, KWB_QUOTED(name)));                       \
        return function(KWB_REPEAT_##count(KWB_ARGUMENT, name));                                   \
    }
