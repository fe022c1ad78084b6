# CPack runs this on the staged tree. Its own stripping would leave out the libraries that were copied.

file(GLOB_RECURSE binaries ${CPACK_TEMPORARY_DIRECTORY}/*.exe ${CPACK_TEMPORARY_DIRECTORY}/*.dll)
execute_process(COMMAND ${CPACK_KWB_STRIP} ${binaries} COMMAND_ERROR_IS_FATAL ANY)
