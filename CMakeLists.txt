cmake_minimum_required(VERSION 3.25)
project(KernelWorkbench VERSION 0.1.0 LANGUAGES C CXX)

option(KWB_CUDA "Build the CUDA worker where a CUDA Toolkit is found" ON)
option(KWB_FUZZ "Build the libFuzzer target (needs Clang; see the fuzz preset)" OFF)
option(KWB_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/installer/cmake)
include(CTest)
include(Conventions)
include(Dependencies)

add_subdirectory(engine)
add_subdirectory(kernels)
add_subdirectory(app)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
