add_executable(kwb-worker-opencl OpenClMain.cpp)
target_link_libraries(kwb-worker-opencl PRIVATE kwb_opencl kwb_server)
if(KWB_HAVE_OCLGRIND)
    add_dependencies(kwb-worker-opencl kwb-oclgrind)
endif()
install(TARGETS kwb-worker-opencl)

if(KWB_HAVE_CLANG)
    add_executable(kwb-clang ClangMain.cpp)
    target_link_libraries(kwb-clang PRIVATE kwb_parser kwb_protocol)
    set(private_folder ${PROJECT_BINARY_DIR}/lib/kernel-workbench)
    set_target_properties(kwb-clang PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${private_folder}
                                               INSTALL_RPATH_USE_LINK_PATH OFF)
    file(COPY ${KWB_CLANG_HEADER} DESTINATION ${private_folder})
    add_dependencies(kwb-worker-opencl kwb-clang)
    install(TARGETS kwb-clang DESTINATION lib/kernel-workbench COMPONENT oclgrind)
    install(FILES ${KWB_CLANG_HEADER} DESTINATION lib/kernel-workbench COMPONENT oclgrind)
endif()

# The relay is started through sh, so the far end of --via cannot be Windows.
if(NOT WIN32)
    add_executable(kwb-relay RelayMain.cpp)
    target_link_libraries(kwb-relay PRIVATE kwb_scheduler)
    target_link_options(kwb-relay PRIVATE LINKER:--as-needed)
    install(TARGETS kwb-relay)
endif()

if(KWB_HAVE_CUDA)
    add_executable(kwb-worker-cuda CudaMain.cpp)
    target_link_libraries(kwb-worker-cuda PRIVATE kwb_cuda kwb_server)
    set_target_properties(kwb-worker-cuda PROPERTIES
        INSTALL_RPATH "/usr/local/cuda-${KWB_CUDA_MAJOR}/lib64;/usr/local/cuda/lib64")
    install(TARGETS kwb-worker-cuda)

    add_executable(kwb-rescue-cuda RescueMain.cpp)
    target_link_libraries(kwb-rescue-cuda PRIVATE kwb_platform_base CUDA::cuda_driver)
    install(TARGETS kwb-rescue-cuda)
endif()
