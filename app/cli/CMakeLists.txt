add_executable(kwb)
kwb_sources(kwb .)
target_compile_definitions(kwb PRIVATE KWB_CUDA_NOTE="${KWB_CUDA_NOTE}")
target_link_libraries(kwb PRIVATE kwb_accuracy kwb_session kwb_shrink kwb_watcher
                      kwb_data kwb_reproducer kwb_results CLI11::CLI11)
install(TARGETS kwb)
