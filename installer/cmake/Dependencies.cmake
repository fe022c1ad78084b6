find_package(Threads REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui Sql Widgets PrintSupport Test)
find_package(QCustomPlotQt6 REQUIRED)
find_library(KWB_QSCINTILLA qscintilla2_qt6 REQUIRED)
find_package(OpenCL REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(compression REQUIRED IMPORTED_TARGET liblz4 libzstd)
pkg_check_modules(primes REQUIRED IMPORTED_TARGET primecount primesieve)
pkg_check_modules(exact REQUIRED IMPORTED_TARGET mpfr gmp)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# The plugin reads Oclgrind's LLVM objects, so it needs the very LLVM that Oclgrind was built with.
set(KWB_OCLGRIND_LLVM 14 CACHE STRING "The major version of LLVM that Oclgrind uses")
set(KWB_OCLGRIND_ICD /usr/lib/oclgrind/liboclgrind-rt-icd.so CACHE STRING "Oclgrind's OpenCL driver")
find_library(KWB_OCLGRIND oclgrind)
find_library(KWB_LLVM LLVM-${KWB_OCLGRIND_LLVM} PATHS /usr/lib/llvm-${KWB_OCLGRIND_LLVM}/lib)
find_path(KWB_LLVM_INCLUDE llvm/IR/Instructions.h
          PATHS /usr/lib/llvm-${KWB_OCLGRIND_LLVM}/include NO_DEFAULT_PATH)
if(KWB_OCLGRIND AND KWB_LLVM AND KWB_LLVM_INCLUDE)
    set(KWB_HAVE_OCLGRIND ON)
else()
    message(NOTICE "Building without the Oclgrind plugin, so OpenCL diagnosis finds no races. To get it, "
                   "install oclgrind, liboclgrind-dev and llvm-14-dev, and build again.")
endif()

find_library(KWB_CLANG clang-cpp PATHS /usr/lib/llvm-${KWB_OCLGRIND_LLVM}/lib NO_DEFAULT_PATH)
file(GLOB KWB_CLANG_HEADER /usr/lib/llvm-${KWB_OCLGRIND_LLVM}/lib/clang/*.*/include/opencl-c-base.h)
if(KWB_CLANG AND KWB_LLVM AND KWB_CLANG_HEADER AND EXISTS ${KWB_LLVM_INCLUDE}/clang/AST/Expr.h)
    set(KWB_HAVE_CLANG ON)
else()
    message(NOTICE "Building without kwb-clang, so OpenCL kernels are neither checked on the device nor "
                   "profiled, and no source is shrunk. To get it, install libclang-cpp14-dev, "
                   "libclang-14-dev and llvm-14-dev, and build again.")
endif()

# The CUDA worker loads NVIDIA's libraries at run time, so it needs only their headers. Those are the
# same on every system, and a cross build takes them from the toolkit of the machine that builds.
if(KWB_CUDA AND CMAKE_CROSSCOMPILING)
    find_path(KWB_CUDA_INCLUDE nvJitLink.h PATHS /usr/local/cuda/include NO_CMAKE_FIND_ROOT_PATH)
elseif(KWB_CUDA)
    find_package(CUDAToolkit 12 QUIET)
    find_path(KWB_CUDA_INCLUDE nvJitLink.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
endif()
if(KWB_CUDA AND KWB_CUDA_INCLUDE)
    set(KWB_HAVE_CUDA ON)
    file(STRINGS ${KWB_CUDA_INCLUDE}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
    math(EXPR KWB_CUDA_MAJOR "${cuda_version} / 1000")
    math(EXPR KWB_CUDA_MINOR "${cuda_version} % 1000 / 10")
    set(KWB_CUDA_NOTE "The CUDA worker needs CUDA Toolkit ${KWB_CUDA_MAJOR} and a driver for it.")
else()
    set(KWB_HAVE_CUDA OFF)
    set(KWB_CUDA_NOTE "This build has no CUDA worker.")
    message(NOTICE "Building without the CUDA worker. To get it, install CUDA Toolkit 12 or 13 "
                   "(https://developer.nvidia.com/cuda-downloads), put nvcc on PATH and build again.")
endif()
