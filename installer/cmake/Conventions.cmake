# How every target is compiled and where it lands. The build tree has the shape of an installed
# one (bin/ beside share/), so the programs find their workers and kernels the same way in both.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Otherwise CMake pads a run path with empty entries, which make the current folder a place to look.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(KWB_DATA_DIR share/kernel-workbench)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
                    -Wno-missing-field-initializers $<$<BOOL:${KWB_WERROR}>:-Werror>)
# GCC 12 reports overlap inside std::string's own operator+ (GCC bug 105329), and takes the files of a
# unity build for headers, in which a type of an anonymous namespace would be a mistake.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-subobject-linkage>")
# GCC compiles a tenth faster if it collects its garbage only beyond 1 GB.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>)

# The folder of engine/common/platform that is built.
string(TOLOWER ${CMAKE_SYSTEM_NAME} KWB_SYSTEM)
if(WIN32)
    enable_language(RC)
    configure_file(resources/windows/program.rc.in program.rc @ONLY)
    add_library(kwb_windows_program INTERFACE)
    target_sources(kwb_windows_program INTERFACE
                   $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${PROJECT_BINARY_DIR}/program.rc>)
    link_libraries(kwb_windows_program)
    # A unity build passes the usual limit on an object's sections. The parsers' limits on nesting
    # assume a stack of 8 MiB, as on Linux.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
    add_link_options(LINKER:--stack,8388608)
    # GCC 12 makes a constexpr std::array of deduced type writable in some units and read-only in others,
    # and the linker then takes the copies for two definitions.
    add_link_options(LINKER:--allow-multiple-definition)
endif()

# kwb_sources(TARGET FOLDER...) adds the folders' .cpp files to a target. Parsing the headers of Qt and
# the standard library costs more than compiling our code, so each folder is compiled as one
# translation unit. Its files may therefore not share a name in their anonymous namespaces.
function(kwb_sources target)
    foreach(folder ${ARGN})
        file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
        target_sources(${target} PRIVATE ${sources})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# kwb_library(NAME FOLDERS ... [PUBLIC ...] [PRIVATE ...]) makes a static library of some folders.
function(kwb_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;PUBLIC;PRIVATE")
    add_library(${name} STATIC)
    kwb_sources(${name} ${arg_FOLDERS})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/engine)
    target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
