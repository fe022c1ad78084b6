# Builds QCustomPlot and QScintilla as static libraries, from the source folders that the variables
# QCUSTOMPLOT and QSCINTILLA name. QScintilla's own build needs qmake, which our Qt lacks, and
# compiles more than a hundred lexers, of which the window uses one.
cmake_minimum_required(VERSION 3.25)
project(Widgets LANGUAGES CXX)

find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport)
set(CMAKE_AUTOMOC ON)

add_library(QCustomPlotQt6 STATIC ${QCUSTOMPLOT}/qcustomplot.cpp)
target_include_directories(QCustomPlotQt6 INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(QCustomPlotQt6 PUBLIC Qt6::Widgets Qt6::PrintSupport)
install(TARGETS QCustomPlotQt6 EXPORT QCustomPlotQt6Config)
install(EXPORT QCustomPlotQt6Config NAMESPACE QCustomPlotQt6:: DESTINATION lib/cmake/QCustomPlotQt6)
install(FILES ${QCUSTOMPLOT}/qcustomplot.h TYPE INCLUDE)

set(scintilla ${QSCINTILLA}/scintilla)
file(READ ${scintilla}/src/Catalogue.cpp catalogue)
string(REGEX REPLACE "(\tLINK_LEXER\\(lm[A-Za-z0-9_]+\\);\n)+" "LINK_LEXER(lmCPP); LINK_LEXER(lmNull);\n"
       catalogue "${catalogue}")
file(WRITE ${PROJECT_BINARY_DIR}/Catalogue.cpp "${catalogue}")

file(GLOB sources ${QSCINTILLA}/src/*.cpp ${QSCINTILLA}/src/*.h ${QSCINTILLA}/src/Qsci/*.h
                  ${scintilla}/src/*.cpp ${scintilla}/lexlib/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(qscilexer[a-z0-9]+|qsciprinter|MacPasteboardMime|Catalogue)\\.(cpp|h)$")
add_library(qscintilla2_qt6 STATIC ${sources} ${PROJECT_BINARY_DIR}/Catalogue.cpp
            ${QSCINTILLA}/src/qscilexercpp.cpp ${QSCINTILLA}/src/Qsci/qscilexercpp.h
            ${scintilla}/lexers/LexCPP.cpp ${scintilla}/lexers/LexNull.cpp)
target_include_directories(qscintilla2_qt6 PRIVATE
                           ${QSCINTILLA}/src ${scintilla}/include ${scintilla}/lexlib ${scintilla}/src)
target_compile_definitions(qscintilla2_qt6 PRIVATE SCINTILLA_QT SCI_LEXER INCLUDE_DEPRECATED_FEATURES)
target_precompile_headers(qscintilla2_qt6 PRIVATE <QWidget> <algorithm> <map> <memory> <vector>)
target_link_libraries(qscintilla2_qt6 PRIVATE Qt6::Widgets)
install(TARGETS qscintilla2_qt6)
install(DIRECTORY ${QSCINTILLA}/src/Qsci TYPE INCLUDE)
