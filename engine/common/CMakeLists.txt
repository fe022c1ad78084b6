kwb_library(kwb_model FOLDERS model
    PUBLIC fmt::fmt
    PRIVATE kwb_platform_base)
target_compile_definitions(kwb_model PUBLIC KWB_VERSION="${PROJECT_VERSION}")

kwb_library(kwb_protocol FOLDERS protocol
    PUBLIC kwb_data
    PRIVATE Qt6::Core)

# The headers in platform/ are portable, and each system implements them in a folder of its own.
# What needs Qt's event loop is a separate library, so that the Oclgrind plugin does not link Qt.
# The base needs only the C++ library, so that it can be loaded into a watched program.
kwb_library(kwb_platform_base FOLDERS platform platform/${KWB_SYSTEM}/base PRIVATE ${CMAKE_DL_LIBS})
if(WIN32)
    target_link_options(kwb_platform_base INTERFACE LINKER:--wrap=exit) # see Exit.cpp
endif()
kwb_library(kwb_platform FOLDERS platform/${KWB_SYSTEM} PUBLIC kwb_model kwb_platform_base)
kwb_library(kwb_platform_qt FOLDERS platform/${KWB_SYSTEM}/qt PUBLIC kwb_platform Qt6::Core)
target_sources(kwb_platform_qt PRIVATE platform/ChildProcess.h platform/Pipe.h)
set_target_properties(kwb_platform_qt PROPERTIES AUTOMOC ON)

kwb_library(kwb_data FOLDERS data PUBLIC kwb_platform PRIVATE PkgConfig::xxhash)

kwb_library(kwb_symbols FOLDERS symbols PUBLIC kwb_platform_base)

kwb_library(kwb_binary FOLDERS binary PUBLIC kwb_data kwb_symbols PRIVATE PkgConfig::compression)

kwb_library(kwb_source FOLDERS source
    PUBLIC kwb_model)

kwb_library(kwb_syntax FOLDERS syntax PUBLIC kwb_model PRIVATE kwb_platform_qt kwb_protocol)

kwb_library(kwb_exact FOLDERS exact PUBLIC kwb_model PkgConfig::exact)
