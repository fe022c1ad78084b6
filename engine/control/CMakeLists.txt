add_compile_options(${KWB_CONTROL_FLAGS})

kwb_library(kwb_formats FOLDERS formats
    PUBLIC kwb_data
    PRIVATE Qt6::Gui)

kwb_library(kwb_scenario FOLDERS scenario scenario/guess
    PUBLIC kwb_binary kwb_formats kwb_source kwb_platform
    PRIVATE Qt6::Core tomlplusplus::tomlplusplus)

kwb_library(kwb_studies FOLDERS studies
    PUBLIC kwb_scenario)

kwb_library(kwb_scheduler FOLDERS scheduler
    PUBLIC kwb_platform_qt kwb_studies
    PRIVATE kwb_protocol)
set_target_properties(kwb_scheduler PROPERTIES AUTOMOC ON)
# kwb-relay needs only these files. The others lead to the scenarios, and so to Qt's picture library.
set_source_files_properties(scheduler/BlobExchange.cpp scheduler/Relay.cpp scheduler/Worker.cpp
                            scheduler/WorkerAdvice.cpp PROPERTIES UNITY_GROUP relay)

kwb_library(kwb_results FOLDERS results
    PUBLIC kwb_studies
    PRIVATE Qt6::Core)

kwb_library(kwb_reproducer FOLDERS reproducer
    PUBLIC kwb_results
    PRIVATE Qt6::Core)
file(GLOB parts CONFIGURE_DEPENDS reproducer/parts/*.h)
qt_add_resources(kwb_reproducer parts PREFIX /reproducer BASE reproducer/parts FILES ${parts})
qt_add_resources(kwb_reproducer pausing PREFIX /reproducer BASE ../worker/pause
                 FILES ../worker/pause/pause_state.h)

kwb_library(kwb_accuracy FOLDERS accuracy
    PUBLIC kwb_exact kwb_results
    PRIVATE Qt6::Core)
qt_add_resources(kwb_accuracy screen PREFIX / FILES accuracy/screen.h)
qt_add_resources(kwb_accuracy dialect PREFIX / BASE ${PROJECT_SOURCE_DIR}/kernels
                 FILES ${PROJECT_SOURCE_DIR}/kernels/dialect.h)

kwb_library(kwb_history FOLDERS history
    PUBLIC kwb_results Qt6::Sql)

kwb_library(kwb_session FOLDERS session
    PUBLIC kwb_history kwb_scheduler)
set_target_properties(kwb_session PROPERTIES AUTOMOC ON)

kwb_library(kwb_watcher FOLDERS watch
    PUBLIC kwb_session kwb_watch_channel
    PRIVATE kwb_binary)
set_target_properties(kwb_watcher PROPERTIES AUTOMOC ON)
add_dependencies(kwb_watcher kwb_injected)

kwb_library(kwb_shrink FOLDERS shrink
    PUBLIC kwb_session
    PRIVATE kwb_syntax kwb_watcher)
