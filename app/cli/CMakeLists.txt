add_executable(kwb
    AccuracyCommand.cpp Commands.cpp Completion.cpp Dump.cpp HistoryCommands.cpp ManPage.cpp
    Options.cpp Outputs.cpp Preparation.cpp ProgressLine.cpp RunPrinter.cpp Session.cpp Terminal.cpp
    main.cpp)
set_source_files_properties(Options.cpp PROPERTIES COMPILE_DEFINITIONS KWB_CUDA_NOTE="${KWB_CUDA_NOTE}")
target_link_libraries(kwb PRIVATE kwb_accuracy kwb_history
                      kwb_npy kwb_reproducer kwb_results kwb_scheduler CLI11::CLI11)
install(TARGETS kwb)
