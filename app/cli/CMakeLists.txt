add_executable(kwb
    AccuracyCommand.cpp Commands.cpp Dump.cpp Options.cpp Preparation.cpp ProgressLine.cpp
    HistoryCommands.cpp Outputs.cpp RunPrinter.cpp Session.cpp Terminal.cpp main.cpp)
target_link_libraries(kwb PRIVATE kwb_accuracy kwb_history
                      kwb_npy kwb_reproducer kwb_results kwb_scheduler CLI11::CLI11)
install(TARGETS kwb)
