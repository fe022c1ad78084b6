#pragma once

#include "common/binary/KernelSymbols.h"
#include "common/model/InputError.h"
#include "common/model/Plan.h"
#include "worker/execution/WorkError.h"

// Turns the errors of reading a binary into build errors, for both back ends.

namespace kwb {

inline WorkError binaryError(std::string message, std::string advice)
{
    return WorkError(
        Failure::of(Status::BuildError, Stage::Build, std::move(message), std::move(advice)));
}

/// Runs `read`, and reports an InputError as a fault of the program's file.
template <class Read>
auto readingBinary(const Program &program, Read &&read)
{
    try {
        return read();
    } catch (const InputError &error) {
        throw binaryError(fmt::format("{}: {}.", program.fileName, error.what()),
                          "Build or copy the file again.");
    }
}

/// Like findKernel(), but throws WorkError.
inline std::size_t chooseSymbol(const std::vector<std::string> &symbols, const std::string &kernel,
                                const Program &program)
{
    try {
        return findKernel(symbols, kernel, program.fileName);
    } catch (const InputError &error) {
        throw binaryError(error.what(), "Correct the kernel's name in the launch.");
    }
}

} // namespace kwb
