kwb_library(kwb_parser FOLDERS .
    PUBLIC kwb_syntax
    PRIVATE ${KWB_CLANG} ${KWB_LLVM})
target_include_directories(kwb_parser SYSTEM PRIVATE ${KWB_LLVM_INCLUDE})
