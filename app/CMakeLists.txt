add_subdirectory(workers)
add_subdirectory(cli)
add_subdirectory(gui)
