# The Windows installer and zip. Both hold the libraries that the programs need, beside the programs.

install(IMPORTED_RUNTIME_ARTIFACTS Qt6::Core Qt6::Gui Qt6::Sql Qt6::Widgets Qt6::PrintSupport)
install(IMPORTED_RUNTIME_ARTIFACTS Qt6::QWindowsIntegrationPlugin DESTINATION bin/platforms)
install(IMPORTED_RUNTIME_ARTIFACTS Qt6::QWindowsVistaStylePlugin DESTINATION bin/styles)
install(IMPORTED_RUNTIME_ARTIFACTS Qt6::QJpegPlugin DESTINATION bin/imageformats)
install(IMPORTED_RUNTIME_ARTIFACTS Qt6::QSQLiteDriverPlugin DESTINATION bin/sqldrivers)

# The compiler's libraries are copied into the build tree too, so that the programs run there.
foreach(name libgcc_s_seh-1.dll libstdc++-6.dll libwinpthread-1.dll)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name} OUTPUT_VARIABLE library
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    file(COPY ${library} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    install(FILES ${library} TYPE BIN)
endforeach()

# installer/windows/build-dependencies collects the licences.
install(DIRECTORY ${QT6_INSTALL_PREFIX}/licenses/ DESTINATION share/doc/third-party)
file(READ ${PROJECT_SOURCE_DIR}/LICENSE licence)
file(WRITE ${PROJECT_BINARY_DIR}/LICENSE.txt
     "${licence}\nThe program kernel-workbench links QCustomPlot and QScintilla, and so is under the GNU "
     "GPL, version 3. That licence, and those of the other libraries, are in share\\doc\\third-party.\n")
install(FILES ${PROJECT_BINARY_DIR}/LICENSE.txt DESTINATION .)

set(CPACK_GENERATOR NSIS ZIP)
set(CPACK_PACKAGE_NAME "Kernel Workbench")
set(CPACK_PACKAGE_VENDOR "The Kernel Workbench authors")
set(CPACK_PACKAGE_FILE_NAME kernel-workbench-${PROJECT_VERSION}-windows-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_INSTALL_DIRECTORY ${CPACK_PACKAGE_NAME})
set(CPACK_PACKAGE_INSTALL_REGISTRY_KEY ${CPACK_PACKAGE_NAME})
set(CPACK_PACKAGE_EXECUTABLES kernel-workbench ${CPACK_PACKAGE_NAME})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_BINARY_DIR}/LICENSE.txt)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_KWB_STRIP ${CMAKE_STRIP})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/WindowsFiles.cmake)

# The uninstaller removes only the files that were installed. Runs are stored in the user's own folder.
set(CPACK_NSIS_DEFINES "Target amd64-unicode")
set(CPACK_NSIS_INSTALL_ROOT $PROGRAMFILES64)
set(CPACK_NSIS_PACKAGE_NAME ${CPACK_PACKAGE_NAME})
set(CPACK_NSIS_DISPLAY_NAME ${CPACK_PACKAGE_NAME})
set(CPACK_NSIS_MUI_ICON ${PROJECT_SOURCE_DIR}/resources/windows/kernel-workbench.ico)
set(CPACK_NSIS_INSTALLED_ICON_NAME "bin\\kernel-workbench.exe")
set(CPACK_NSIS_ENABLE_UNINSTALL_BEFORE_INSTALL ON)
set(CPACK_NSIS_MANIFEST_DPI_AWARE ON)
include(CPack)
