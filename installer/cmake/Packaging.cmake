# The Debian package. Its version, the tarballs' names and what the programs and their pages say all
# come from project().

set(KWB_MAINTAINER "The Kernel Workbench authors <maintainers@kernel-workbench.invalid>"
    CACHE STRING "Who the Debian package says has made it")

set(flavour "")
if(KWB_HAVE_CUDA)
    set(flavour cuda${KWB_CUDA_MAJOR})
endif()
string(JOIN "-" archive kernel-workbench ${PROJECT_VERSION} ${flavour} linux ${CMAKE_SYSTEM_PROCESSOR})
file(WRITE ${PROJECT_BINARY_DIR}/archive-name ${archive})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME kernel-workbench)
set(CPACK_PACKAGE_CONTACT ${KWB_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION
"Runs a kernel over a range of sizes, in short chunks under a watchdog. It
draws runtime against size, checks the output, and names the line and the
work-item of a NaN, a race or a hang. The device may be on this machine,
behind ssh, or in a Slurm cluster. This package has the window,
kernel-workbench, and the command line, kwb.

${KWB_CUDA_NOTE}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianFiles.cmake)

string(JOIN "+" CPACK_DEBIAN_PACKAGE_VERSION ${PROJECT_VERSION} ${flavour})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded at run time, which no linker knows of.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libqt6sql6-sqlite, qt6-qpa-plugins, fonts-dejavu-core, pocl-opencl-icd | opencl-icd")
if(KWB_HAVE_OCLGRIND)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", oclgrind")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client, qt6-wayland")

# NVIDIA's libraries must not become dependencies: a laptop has none, and only the CUDA worker needs
# them. So dpkg-shlibdeps is given a stand-in for the driver, and is told that they need no package.
if(KWB_HAVE_CUDA)
    set(stand_ins ${PROJECT_BINARY_DIR}/nvidia-stand-ins)
    file(MAKE_DIRECTORY ${stand_ins})
    file(COPY_FILE ${CUDA_cuda_driver_LIBRARY} ${stand_ins}/libcuda.so.1 ONLY_IF_DIFFERENT)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${stand_ins})
    set(CPACK_KWB_NO_PACKAGE "libcuda 1\n")
    string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", cuda-toolkit-${KWB_CUDA_MAJOR}")
endif()
include(CPack)
