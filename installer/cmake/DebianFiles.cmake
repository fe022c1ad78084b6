# CPack runs this on the staged tree, to add what Debian asks of a package.

set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
set(docs ${usr}/share/doc/${CPACK_PACKAGE_NAME})

file(READ ${docs}/LICENSE licence)
file(WRITE ${docs}/copyright
     "${licence}\nThe program kernel-workbench links QCustomPlot and QScintilla, and so is under the GNU\n"
     "GPL, version 3: see /usr/share/common-licenses/GPL-3.\n"
     "\nopencl-c-base.h is part of the LLVM Project, and is under the Apache License 2.0 with LLVM\n"
     "Exceptions: see /usr/share/common-licenses/Apache-2.0.\n")

set(ENV{LC_ALL} C)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${docs}/changelog
     "${CPACK_PACKAGE_NAME} (${CPACK_DEBIAN_PACKAGE_VERSION}) stable; urgency=medium\n\n"
     "  * Release ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")

file(GLOB pages ${usr}/share/man/man1/*.1)
execute_process(COMMAND gzip -9n ${pages} ${docs}/changelog COMMAND_ERROR_IS_FATAL ANY)

if(EXISTS ${usr}/bin/kwb-worker-cuda)
    file(WRITE ${usr}/share/lintian/overrides/${CPACK_PACKAGE_NAME}
         "# NVIDIA installs its toolkit there.\ncustom-library-search-path * [usr/bin/kwb-worker-cuda]\n")
endif()

# dpkg-shlibdeps reads this, and CPack then removes it.
file(WRITE ${CPACK_TEMPORARY_DIRECTORY}/debian/shlibs.local "${CPACK_KWB_NO_PACKAGE}")
