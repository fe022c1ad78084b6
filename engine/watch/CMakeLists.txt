kwb_library(kwb_watch_channel FOLDERS channel PUBLIC kwb_platform_base kwb_symbols)
kwb_library(kwb_watch_core FOLDERS core PUBLIC kwb_watch_channel Threads::Threads)

# A library that is loaded into the user's program brings its own C++ library, since the program's may
# be older. It stays loaded, since drivers call back into it until the process ends.
function(kwb_injected_library name folder)
    add_library(${name} MODULE)
    kwb_sources(${name} ${folder})
    target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE kwb_watch_core)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kernel-workbench)
    install(TARGETS ${name} DESTINATION lib/kernel-workbench)
    add_dependencies(kwb_injected ${name})
endfunction()
add_custom_target(kwb_injected)
if(WIN32)
    return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS core/scan.h)
file(READ core/scan.h scan)
file(CONFIGURE OUTPUT scan.inc CONTENT "R\"scan(@scan@)scan\"" @ONLY)
kwb_injected_library(kwb-watch-opencl opencl)

if(KWB_HAVE_CUDA)
    find_path(KWB_CUPTI_INCLUDE cupti.h REQUIRED
              HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
    add_custom_command(OUTPUT scanImage.inc DEPENDS core/scan.h
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -fatbin -arch=all-major
                -Wno-deprecated-gpu-targets -o scan.fatbin ${CMAKE_CURRENT_SOURCE_DIR}/core/scan.h
        COMMAND ${CUDAToolkit_BIN_DIR}/bin2c --const --static --type longlong --name scanImage
                scan.fatbin > scanImage.inc)
    kwb_injected_library(kwb-watch-cuda cuda)
    target_sources(kwb-watch-cuda PRIVATE scanImage.inc)
    target_include_directories(kwb-watch-cuda SYSTEM PRIVATE ${KWB_CUPTI_INCLUDE})
    target_compile_definitions(kwb-watch-cuda PRIVATE KWB_CUDA_MAJOR="${KWB_CUDA_MAJOR}")
    target_link_libraries(kwb-watch-cuda PRIVATE CUDA::cuda_driver)
endif()
