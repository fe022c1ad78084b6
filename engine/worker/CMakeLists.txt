kwb_library(kwb_references FOLDERS references
    PUBLIC kwb_data kwb_exact
    PRIVATE PkgConfig::primes)

kwb_library(kwb_execution FOLDERS execution
    PUBLIC kwb_binary kwb_platform kwb_protocol kwb_references kwb_source Threads::Threads)

kwb_library(kwb_faults FOLDERS faults
    PUBLIC kwb_platform)

kwb_library(kwb_trail FOLDERS trail PUBLIC kwb_faults)

kwb_library(kwb_diagnosis FOLDERS diagnosis
    PUBLIC kwb_execution kwb_trail)

kwb_library(kwb_profile FOLDERS profile
    PUBLIC kwb_execution kwb_faults kwb_syntax)

kwb_library(kwb_viewing FOLDERS viewing PUBLIC kwb_diagnosis)

kwb_library(kwb_server FOLDERS server PUBLIC kwb_diagnosis kwb_profile kwb_viewing)

kwb_library(kwb_checks FOLDERS checks PUBLIC kwb_faults kwb_syntax)

kwb_library(kwb_opencl FOLDERS opencl
    PUBLIC kwb_checks kwb_diagnosis kwb_pause kwb_profile kwb_ptx kwb_syntax OpenCL::OpenCL
    PRIVATE Qt6::Core)
target_compile_definitions(kwb_opencl PRIVATE KWB_OCLGRIND_ICD="${KWB_OCLGRIND_ICD}")

if(KWB_HAVE_OCLGRIND)
    add_library(kwb-oclgrind MODULE)
    kwb_sources(kwb-oclgrind oclgrind)
    target_include_directories(kwb-oclgrind SYSTEM PRIVATE ${KWB_LLVM_INCLUDE})
    target_link_libraries(kwb-oclgrind PRIVATE kwb_trail kwb_source ${KWB_OCLGRIND} ${KWB_LLVM})
    # Oclgrind is built without type information, which a class derived from its own would need.
    target_compile_options(kwb-oclgrind PRIVATE -fno-rtti -fno-semantic-interposition)
    set_target_properties(kwb-oclgrind PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kernel-workbench)
    install(TARGETS kwb-oclgrind DESTINATION lib/kernel-workbench COMPONENT oclgrind)
endif()

kwb_library(kwb_ptx FOLDERS ptx
    PUBLIC kwb_binary kwb_trail)

kwb_library(kwb_pause FOLDERS pause
    PUBLIC kwb_ptx)

if(KWB_HAVE_CUDA)
    # The compiler needs no driver, so it is tested on machines without a GPU.
    kwb_library(kwb_cuda_compiler FOLDERS nvrtc
        PUBLIC kwb_execution kwb_pause kwb_ptx
        PRIVATE Qt6::Core)
    target_include_directories(kwb_cuda_compiler SYSTEM PUBLIC ${KWB_CUDA_INCLUDE})
    target_compile_definitions(kwb_cuda_compiler PRIVATE KWB_CUDA_MAJOR=${KWB_CUDA_MAJOR}
        KWB_CUDA_VERSION_SUFFIX=${KWB_CUDA_MAJOR}_${KWB_CUDA_MINOR}
        KWB_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
    qt_add_resources(kwb_cuda_compiler checks PREFIX /checks
                     FILES faults/FloatRules.h faults/SumRules.h ptx/CheckRuntime.cu
                           ptx/CheckState.h ptx/OriginRuntime.cu ptx/SurveyRuntime.cu
                           ptx/SurveyState.h ptx/WarpRuntime.cu)
    kwb_library(kwb_cuda FOLDERS cuda
        PUBLIC kwb_cuda_compiler kwb_diagnosis
        PRIVATE Qt6::Core)
    kwb_library(kwb_cuda_loader FOLDERS cuda/loader PUBLIC kwb_cuda_compiler)
endif()
