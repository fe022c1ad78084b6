#pragma once

#include "common/model/Units.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kwb {

/// What a CUBIN records about launching one kernel.
struct CubinKernel {
    std::vector<std::int64_t> parameterBytes;
    std::optional<Extent> requiredBlock;
    std::int64_t maxBlockSize = 0; ///< 0 if the kernel has no launch bounds
    bool usesClusters = false;
};

/// A __constant__ or __device__ variable in a CUBIN.
struct CubinVariable {
    std::string symbol;
    std::int64_t bytes = 0;
    bool isConstant = false;
    bool hasInitialiser = false; ///< its initial value is not all zeros
    bool holdsAddresses = false;
};

/// Reads a CUBIN, the ELF file that holds machine code for an NVIDIA GPU. The bytes must outlive
/// the object. Every function throws InputError if the file is damaged.
class Cubin
{
public:
    explicit Cubin(std::string_view bytes);

    /// Whether the bytes begin like a CUBIN.
    static bool isCubin(std::string_view bytes);

    /// The GPU that the code is for: 90 for sm_90.
    int architecture() const { return m_architecture; }
    /// The target of the PTX from which the code was assembled.
    int virtualArchitecture() const;
    /// The symbols of the kernels.
    std::vector<std::string> kernels() const;
    CubinKernel kernel(const std::string &symbol) const;
    std::vector<CubinVariable> variables() const;
    /// The PTX that ptxas keeps under -lineinfo, or an empty string. It has the original's line
    /// numbers, but its comments and its .loc and .file directives are blank lines.
    std::string ptx() const;

    /// The contents of a section, which are empty if there is no such section.
    std::string_view section(const std::string &name) const;
    /// For each place in a section at which the loader puts an address, the symbol that it takes.
    std::map<std::uint64_t, std::string> relocations(const std::string &name) const;

private:
    std::map<std::string, std::string_view> m_sections;
    std::vector<std::string> m_sectionNames{""}; ///< by index
    int m_architecture = 0;
    int m_virtualArchitecture = 0; ///< 0 if the header does not hold it
};

} // namespace kwb
