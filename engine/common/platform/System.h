#pragma once

#include "common/model/Tdr.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Small services that each operating system provides in its own way.

namespace kwb {

/// Whether this is the build for Windows. Portable code asks only to choose its words, or to
/// decline a feature that is not ported.
bool isWindows();
/// The TDR settings in this machine's registry. Empty if TDR is off, or the system has none.
std::optional<Tdr> tdrOfThisMachine();

/// The path of the running executable. Unlike Qt's function, this needs no QCoreApplication.
std::filesystem::path ownProgram();
/// The most resident memory that this process has used so far.
std::int64_t peakMemoryBytes();

/// The file name of a shared library: "libfoo.so" for "foo" on Linux.
std::string libraryFileName(const std::string &name);
/// The environment variable that lists folders in which programs look for libraries.
extern const char *const librarySearchVariable;
/// Loads a shared library, which stays loaded until the process exits. Returns whether it could.
bool loadLibrary(const std::filesystem::path &library);
/// Loads a library and finds a function in it. Throws std::runtime_error with the loader's message.
void *loadFunction(const std::filesystem::path &library, const char *name);
/// The path of the loaded library or program that holds the address, or an empty path if none does.
std::filesystem::path libraryAt(const void *address);

enum class CudaLibrary { Driver, Nvrtc, JitLink };
/// Where to look for one of NVIDIA's libraries: first its bare name, and then its path in each
/// folder in which a CUDA Toolkit of version `major` is usually installed.
std::vector<std::filesystem::path> cudaLibraryPaths(CudaLibrary library, int major);

/// The readable form of a mangled C++ name. Empty if the symbol is not mangled.
std::optional<std::string> demangled(const std::string &symbol);

/// Splits a command into words as a shell would, expanding quotes, ~ and $NAME. On Windows it
/// expands quotes and %NAME%, and keeps backslashes. Runs nothing. Throws InputError.
std::vector<std::string> commandWords(const std::string &command);

} // namespace kwb
