cmake_minimum_required(VERSION 3.25)
project(KernelWorkbench VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Find out at what size an OpenCL or CUDA kernel fails, and why")
set(KWB_DATE 2026-12-25) # of this version

option(KWB_CUDA "Build the CUDA worker where a CUDA Toolkit is found" ON)
option(KWB_FUZZ "Build the libFuzzer target (needs Clang; see the fuzz preset)" OFF)
option(KWB_WERROR "Treat compiler warnings as errors" OFF)
# The programs and engine/control do little computing, so the preset optimises them less than the
# workers, which shortens the build.
set(KWB_CONTROL_FLAGS "" CACHE STRING "Further compiler flags for app/ and engine/control")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/installer/cmake)
include(CTest)
include(Conventions)
include(Dependencies)

add_subdirectory(engine)
add_subdirectory(kernels)
add_subdirectory(app)
add_subdirectory(resources)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
if(WIN32)
    include(WindowsPackaging)
else()
    include(Packaging)
endif()
