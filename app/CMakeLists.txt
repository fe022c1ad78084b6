add_subdirectory(workers)
add_subdirectory(cli)
