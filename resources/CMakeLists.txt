# The window reads the manual from this folder. Links make the folder exist in the build tree too.
set(manual share/doc/kernel-workbench)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${manual})
foreach(part README.md CONTRIBUTING.md LICENSE docs)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${part} ${PROJECT_BINARY_DIR}/${manual}/${part} SYMBOLIC)
endforeach()
install(FILES ../README.md ../CONTRIBUTING.md ../LICENSE DESTINATION ${manual})
install(DIRECTORY ../docs DESTINATION ${manual})

# The rest is for Linux's desktops and shells.
if(WIN32)
    return()
endif()

install(FILES kernel-workbench.desktop DESTINATION share/applications)
install(FILES kernel-workbench.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES kernel-workbench.png DESTINATION share/icons/hicolor/256x256/apps)
set(metainfo org.kernel_workbench.KernelWorkbench.metainfo.xml)
configure_file(${metainfo}.in ${metainfo} @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${metainfo} DESTINATION share/metainfo)

install(FILES completion/kwb.bash DESTINATION share/bash-completion/completions RENAME kwb)
install(FILES completion/_kwb DESTINATION share/zsh/vendor-completions)
install(FILES completion/kwb.fish DESTINATION share/fish/vendor_completions.d)

# kwb generates the man page's lists of commands and options, so the page cannot go out of date.
set(SECTIONS "@SECTIONS@")
configure_file(man/kwb.1.in kwb.1.in @ONLY)
add_custom_command(OUTPUT kwb.1 DEPENDS kwb ${CMAKE_CURRENT_BINARY_DIR}/kwb.1.in VERBATIM
    COMMAND kwb --man-sections > sections
    COMMAND sed -e "/^@SECTIONS@/{r sections" -e "d}" kwb.1.in > kwb.1)
add_custom_target(man-page ALL DEPENDS kwb.1)
add_dependencies(kernel-workbench man-page)
configure_file(man/kernel-workbench.1.in kernel-workbench.1 @ONLY)
foreach(helper kwb-relay kwb-worker-opencl kwb-worker-cuda)
    configure_file(man/kwb-relay.1.in ${helper}.1 @ONLY)
endforeach()
foreach(program kwb kernel-workbench kwb-relay kwb-worker-opencl kwb-worker-cuda)
    if(TARGET ${program})
        install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.1 DESTINATION share/man/man1)
    endif()
endforeach()
