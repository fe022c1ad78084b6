kwb_library(kwb_references
    SOURCES references/Comparison.cpp references/Filler.cpp references/References.cpp
    PUBLIC kwb_exact
    PRIVATE PkgConfig::primes)

kwb_library(kwb_execution
    SOURCES execution/Arguments.cpp execution/BufferSet.cpp execution/BuildLog.cpp
            execution/Channel.cpp execution/Checks.cpp execution/ChunkPlanner.cpp
            execution/Execution.cpp execution/Inspection.cpp execution/Limits.cpp
            execution/Measurement.cpp execution/Monitor.cpp execution/PassRunner.cpp
            execution/PowerCheck.cpp execution/Sampler.cpp execution/Server.cpp
            traps/FloatingPointMode.cpp traps/TrappingBackend.cpp
    PUBLIC kwb_protocol kwb_references kwb_source Threads::Threads)

kwb_library(kwb_opencl
    SOURCES opencl/ChunkPrelude.cpp opencl/FencedMemory.cpp opencl/OpenClBackend.cpp
            opencl/OpenClCompiler.cpp opencl/OpenClErrors.cpp opencl/OpenClKernel.cpp
    PUBLIC kwb_execution OpenCL::OpenCL)

kwb_library(kwb_ptx SOURCES ptx/ChunkRewriter.cpp ptx/PtxFunctions.cpp PUBLIC kwb_model)

if(KWB_HAVE_CUDA)
    # The compiler needs no driver, so it is tested on machines without a GPU.
    kwb_library(kwb_cuda_compiler
        SOURCES cuda/CudaCompiler.cpp cuda/DeviceCode.cpp cuda/SignatureProbe.cpp
        PUBLIC kwb_execution kwb_ptx
        PRIVATE CUDA::nvrtc ${KWB_NVJITLINK} ${CMAKE_DL_LIBS})
    kwb_library(kwb_cuda
        SOURCES cuda/CudaBackend.cpp cuda/CudaDriver.cpp cuda/CudaKernel.cpp
        PUBLIC kwb_cuda_compiler CUDA::cuda_driver)
endif()
