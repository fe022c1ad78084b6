kwb_library(kwb_gui
    SOURCES MainWindow.cpp NoticeBar.cpp ProgressBars.cpp Theme.cpp Workspace.cpp Workspace.h
            results/ChunkChart.cpp results/FindingsList.cpp results/OutputView.cpp
            results/ResultsModel.cpp results/ResultsPage.cpp results/ResultsTable.cpp results/RuntimeChart.cpp
            results/ThemedPlot.cpp
            setup/CheckedField.cpp setup/SetupPanel.cpp
    PUBLIC kwb_results kwb_scheduler Qt6::Widgets QCustomPlotQt6::QCustomPlotQt6)
target_include_directories(kwb_gui PUBLIC ${PROJECT_SOURCE_DIR}/app)
set_target_properties(kwb_gui PROPERTIES AUTOMOC ON)

add_executable(kernel-workbench main.cpp)
target_link_libraries(kernel-workbench PRIVATE kwb_gui)
qt_add_resources(kernel-workbench icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources
                 FILES ${PROJECT_SOURCE_DIR}/resources/kernel-workbench.png)
install(TARGETS kernel-workbench)
