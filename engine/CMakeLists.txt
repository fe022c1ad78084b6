add_subdirectory(common)
add_subdirectory(control)
add_subdirectory(worker)
add_subdirectory(watch)
