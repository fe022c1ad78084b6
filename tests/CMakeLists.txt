set(CMAKE_AUTOMOC ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The tests' own code need not be fast, and builds much sooner this way.
add_compile_options(-O0)

add_library(kwb_test_support STATIC
    support/DiagnosisCases.cpp support/Kwb.cpp support/Sandbox.cpp support/Server.cpp)
target_include_directories(kwb_test_support PUBLIC .)
target_link_libraries(kwb_test_support PUBLIC kwb_platform_qt kwb_scenario Qt6::Test)

add_library(kwb_parsers OBJECT fuzz/Parsers.cpp)
target_include_directories(kwb_parsers PUBLIC .)
target_link_libraries(kwb_parsers PUBLIC kwb_session kwb_execution kwb_ptx)
if(KWB_FUZZ)
    add_executable(kwb-fuzz)
    target_link_libraries(kwb-fuzz PRIVATE kwb_parsers -fsanitize=fuzzer)
endif()

add_executable(kwb-unreliable-relay support/UnreliableRelay.cpp)
add_library(kwb-faulty-driver MODULE support/FaultyDriver.cpp)
target_include_directories(kwb-faulty-driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

add_executable(WindowBenchmark benchmarks/WindowBenchmark.cpp)
target_link_libraries(WindowBenchmark PRIVATE kwb_test_support kwb_gui)

set(places KWB_TEST_CASES=${CMAKE_CURRENT_SOURCE_DIR}/cases KWB_TEST_SUPPORT=${CMAKE_CURRENT_SOURCE_DIR}/support
           XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/data)

# kwb_test(folder/Name LIBRARY...) builds folder/NameTest.cpp.
function(kwb_test path)
    get_filename_component(name ${path} NAME)
    add_executable(${name}Test ${path}Test.cpp)
    target_link_libraries(${name}Test PRIVATE kwb_test_support ${ARGN})
    add_test(NAME ${path} COMMAND ${name}Test)
    set_tests_properties(${path} PROPERTIES TIMEOUT 900
        ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QTEST_DISABLE_STACK_DUMP=1;${places}")
endfunction()

kwb_test(common/Formats kwb_protocol kwb_data)
kwb_test(control/Blob kwb_history kwb_protocol kwb_scheduler)
kwb_test(control/Notation)
kwb_test(control/Scenario)
kwb_test(control/Guess)
kwb_test(control/ImageNotation)
kwb_test(control/Sweep kwb_studies)
kwb_test(control/SharedSweep kwb_results)
kwb_test(control/Limit kwb_results kwb_scheduler)
kwb_test(control/Chaos kwb_scheduler)
add_dependencies(ChaosTest kwb-unreliable-relay)
kwb_test(control/Reports kwb_results)
kwb_test(control/Engine kwb_scheduler kwb_protocol)
kwb_test(worker/Execution kwb_execution)
kwb_test(worker/Faults kwb_faults)
kwb_test(worker/Ptx kwb_ptx)
kwb_test(app/CommandLine)
kwb_test(app/Device kwb_data PkgConfig::primes)
kwb_test(app/OwnKernel)
kwb_test(app/Image)
kwb_test(app/Variable kwb_data)
kwb_test(app/Texture kwb_data)
kwb_test(app/Pointer)
kwb_test(app/Failures)
target_compile_definitions(FailuresTest PRIVATE KWB_FAULTY_DRIVER="$<TARGET_FILE:kwb-faulty-driver>")
add_dependencies(FailuresTest kwb-faulty-driver)
kwb_test(app/Diagnosis)
kwb_test(app/GuessedArguments)
kwb_test(app/Accuracy kwb_accuracy)
kwb_test(app/Reproducer kwb_data)
kwb_test(app/History Qt6::Sql)
add_test(NAME support/GermanLocale
         COMMAND localedef -i de_DE -f UTF-8 ${CMAKE_CURRENT_BINARY_DIR}/de_DE.UTF-8)
set_tests_properties(support/GermanLocale PROPERTIES FIXTURES_SETUP german)
set_tests_properties(app/History PROPERTIES FIXTURES_REQUIRED german
    ENVIRONMENT_MODIFICATION LOCPATH=set:${CMAKE_CURRENT_BINARY_DIR})
kwb_test(app/Tuning)
kwb_test(app/Remote kwb_data kwb_scheduler)
kwb_test(app/Cluster)
kwb_test(app/LargeData kwb_gui)
kwb_test(app/Machines kwb_gui)
kwb_test(app/Comparing kwb_gui)
kwb_test(app/Window kwb_gui)
kwb_test(app/Editing kwb_gui)
kwb_test(app/CopyCommand kwb_gui)
kwb_test(fuzz/Mutation kwb_parsers)
kwb_test(Docs kwb_session)
target_compile_definitions(DocsTest PRIVATE KWB_DOCS_DIR="${PROJECT_SOURCE_DIR}/docs")
if(KWB_HAVE_CUDA)
    kwb_test(worker/CudaCompiler kwb_cuda_compiler)
    kwb_test(worker/CudaVariables kwb_cuda_compiler)
    kwb_test(worker/PtxPasses kwb_cuda_compiler)
    add_executable(PtxRoundTrip benchmarks/PtxRoundTrip.cpp)
    target_include_directories(PtxRoundTrip PRIVATE .)
    target_link_libraries(PtxRoundTrip PRIVATE kwb_cuda_compiler)
endif()
# The CUDA worker with a recorded GPU in place of libcuda. Recording needs cuFuncGetParamInfo.
if(KWB_HAVE_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.4)
    add_library(kwb_recording STATIC cuda/Recording.cpp)
    target_include_directories(kwb_recording PUBLIC .)
    target_include_directories(kwb_recording SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(kwb_recording PUBLIC Qt6::Core)
    add_executable(kwb-recorded-worker cuda/LaunchMemory.cpp cuda/RecordedDriver.cpp cuda/RecordedWorker.cpp
                   cuda/UnrecordedCalls.cpp)
    target_link_libraries(kwb-recorded-worker PRIVATE kwb_recording kwb_cuda kwb_server ${CMAKE_DL_LIBS})
    kwb_test(cuda/RecordedGpu kwb_recording)
    add_dependencies(RecordedGpuTest kwb-recorded-worker)
    set_tests_properties(cuda/RecordedGpu PROPERTIES SKIP_REGULAR_EXPRESSION "SKIP +: RecordedGpuTest::initTestCase")
endif()

# The same tests of real kernels again, on a GPU. Without one they skip, and print why.
foreach(name Device OwnKernel Image Failures Diagnosis GuessedArguments Accuracy Reproducer Tuning
             Variable Texture Pointer)
    foreach(api opencl cuda)
        add_test(NAME app/${name}/${api}-gpu COMMAND ${name}Test)
        set_tests_properties(app/${name}/${api}-gpu PROPERTIES
            LABELS gpu TIMEOUT 900 SKIP_RETURN_CODE 77 
            ENVIRONMENT "KWB_TEST_GPU=${api};${places}")
    endforeach()
endforeach()

add_test(NAME installer/Install
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installer/install-test ${PROJECT_BINARY_DIR})
add_test(NAME installer/Bundle
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installer/bundle-test ${PROJECT_BINARY_DIR})

# A worker's death may be just what a test expects, so every process's reports are collected.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    get_directory_property(tests TESTS)
    set(reports ${PROJECT_BINARY_DIR}/reports)
    add_test(NAME sanitizers/Begin COMMAND sh -c "rm -rf '${reports}' && mkdir '${reports}'")
    add_test(NAME sanitizers/NoReports COMMAND sh -c "! grep -r SUMMARY '${reports}'")
    set_tests_properties(sanitizers/Begin PROPERTIES FIXTURES_SETUP reports)
    set_tests_properties(sanitizers/NoReports PROPERTIES FIXTURES_CLEANUP reports)
    set_property(TEST ${tests} APPEND PROPERTY FIXTURES_REQUIRED reports)
endif()
