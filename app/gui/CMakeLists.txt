kwb_library(kwb_gui FOLDERS window accuracy advice buffers charts findings history profile project results setup shrink start watch
    PUBLIC kwb_accuracy kwb_session kwb_reproducer kwb_results kwb_shrink kwb_watcher Qt6::Widgets
           QCustomPlotQt6::QCustomPlotQt6 QScintilla)
target_include_directories(kwb_gui PUBLIC ${PROJECT_SOURCE_DIR}/app)
set_target_properties(kwb_gui PROPERTIES AUTOMOC ON)

add_executable(kernel-workbench WIN32 main.cpp)
target_link_libraries(kernel-workbench PRIVATE kwb_gui)
target_compile_definitions(kwb_gui PRIVATE KWB_CUDA_NOTE="${KWB_CUDA_NOTE}")
qt_add_resources(kernel-workbench icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources
                 FILES ${PROJECT_SOURCE_DIR}/resources/kernel-workbench.png)
install(TARGETS kernel-workbench)
