kwb_library(kwb_gui
    SOURCES Dialogs.cpp FileActions.cpp Fleet.cpp MainWindow.cpp ManualWindow.cpp NoticeBar.cpp
            ProgressBars.cpp RunShelf.cpp Theme.cpp Workspace.cpp
            accuracy/AccuracyChart.cpp accuracy/AccuracyPage.cpp
            buffers/BufferReader.cpp buffers/BuffersPage.cpp buffers/SliceViews.cpp
            charts/Charts.cpp charts/ChunkChart.cpp charts/HeatMap.cpp charts/RateChart.cpp
            charts/RunChart.cpp charts/RuntimeChart.cpp charts/SplitChart.cpp charts/ThemedPlot.cpp
            history/Archive.cpp history/HistoryModel.cpp history/HistoryPage.cpp
            project/ArgumentTable.cpp project/ArgumentsPage.cpp project/Describer.cpp
            project/Documents.cpp project/Project.cpp project/Saving.cpp project/SourceEditor.cpp
            project/SourcePage.cpp
            results/ChartPanel.cpp results/CodeView.cpp results/FindingsList.cpp
            results/OutputView.cpp results/RankingView.cpp results/ResultsModel.cpp
            results/ResultsPage.cpp results/ResultsTable.cpp
            setup/CheckedField.cpp setup/CommandText.cpp setup/DevicePicker.cpp
            setup/MachinesMenu.cpp setup/SetupPanel.cpp setup/TrapsButton.cpp
    PUBLIC kwb_accuracy kwb_history kwb_reproducer kwb_results kwb_scheduler Qt6::Widgets
           QCustomPlotQt6::QCustomPlotQt6 ${KWB_QSCINTILLA})
target_include_directories(kwb_gui PUBLIC ${PROJECT_SOURCE_DIR}/app)
set_target_properties(kwb_gui PROPERTIES AUTOMOC ON)

add_executable(kernel-workbench main.cpp)
target_link_libraries(kernel-workbench PRIVATE kwb_gui)
set_source_files_properties(MainWindow.cpp PROPERTIES COMPILE_DEFINITIONS KWB_CUDA_NOTE="${KWB_CUDA_NOTE}")
qt_add_resources(kernel-workbench icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources
                 FILES ${PROJECT_SOURCE_DIR}/resources/kernel-workbench.png)
install(TARGETS kernel-workbench)
