#pragma once

#include "common/protocol/Messages.h"

#include <map>

namespace kwb {

/// The name of the reproducer's C++ variable for a buffer. Its prefix keeps the buffer's name from
/// clashing with a C++ keyword or a name in parts/.
std::string variableFor(const std::string &buffer);

/// The C++ type of a scalar.
const char *cType(Scalar scalar);

/// Generates the main.cpp of a reproducer, a stand-alone program that repeats one measurement. The
/// generated code calls the functions of the headers under parts/.
class HostProgram
{
public:
    HostProgram(const Plan &plan, const BuildRecipe &recipe, const MeasureOptions &options,
                const Device &device, const Point &point);

    const std::string &text() const { return m_text; }
    std::string kernelFile() const;
    /// Whether some launch runs in chunks, and without pauses.
    bool hasChunks() const;
    /// The headers under parts/ that the program needs.
    const std::vector<std::string> &headers() const { return m_headers; }
    /// The contents of the files that the program reads besides the kernel, by file name.
    const std::map<std::string, Blob> &dataFiles() const { return m_files; }

private:
    void writeLine(const std::string &code);
    void writeInitialCopies();
    /// Whether the program keeps the buffer's initial contents, to excuse their non-finite values.
    bool hasInitialCopy(const std::string &buffer) const;
    /// The statement that ends the program if the buffer holds a NaN or an infinity.
    std::string finiteCheck(const std::string &buffer) const;
    bool hasPrelude(std::size_t launch) const;
    bool isChunked(std::size_t launch) const;
    bool mayBeWritten(const BufferPlan &buffer) const;
    void writeStart();
    void writeBuilds();
    void writeLoads();
    void writeBuffer(const BufferPlan &buffer);
    void writePointers();
    /// Writes the launches, in a loop if there are several time steps. See StepCode.cpp.
    void writeSteps();
    void writeSwaps();
    void writeLaunch(std::size_t index);
    void writeChecks();
    // These three functions are in PauseCode.cpp.
    bool isPaused(std::size_t launch) const;
    void writePausableLoad(std::size_t index);
    void writePausedRun(std::size_t launch);
    // These three functions are in VariableCode.cpp.
    void writeVariableNames();
    void writeInitialValues();
    /// Copies the launch's variables from their buffers, or else back to them.
    void writeVariableCopies(std::size_t launch, bool isBeforeLaunch);
    std::string argumentText(const Parameter &parameter, const Argument &given) const;

    const Plan &m_plan;
    const BuildRecipe &m_recipe;
    const MeasureOptions &m_options;
    const Device &m_device;
    const Point &m_point;
    std::string m_text;
    std::string m_indent = "    ";
    std::vector<std::string> m_headers;
    std::map<std::string, Blob> m_files;
};

} // namespace kwb
