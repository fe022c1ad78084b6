#pragma once

#include "common/model/Signature.h"
#include "worker/ptx/PtxModule.h"

#include <set>

// PTX gives the sizes of a kernel's parameters, but neither their names nor what a pointer points
// to. These functions infer the rest from how the code uses the parameters.

namespace kwb {

/// A value that a kernel reads from its parameters: a whole parameter, or a member of a struct.
struct ParameterSlot {
    std::size_t parameter = 0;
    std::int64_t offset = 0;

    auto operator<=>(const ParameterSlot &) const = default;
};

/// The operand of a memory access, such as [%rd1+8].
struct PtxAddress {
    std::string base;   ///< a register or a symbol
    std::string offset; ///< "0" if there is none

    static std::optional<PtxAddress> of(const PtxStatement &statement);
};

/// The name of a declared parameter: "k_param_2" for ".param .align 4 .b8 k_param_2[8]".
std::string parameterSymbol(std::string_view declaration);

/// Follows the values of a kernel's parameters through its registers.
class ParameterUses
{
public:
    explicit ParameterUses(const PtxFunction &kernel);

    /// The parameters, named arg1, arg2 and so on, and the limits on the size of a block.
    Signature signature() const;
    /// The slot from which a register was loaded, if it was.
    std::optional<ParameterSlot> slotOf(const std::string &name) const;
    /// The pointer from which a register's address was computed, if there is exactly one.
    std::optional<ParameterSlot> pointerOf(const std::string &name) const;

private:
    void findLoads();
    void findFloats();
    void followAddresses();
    void findAccesses();
    std::set<ParameterSlot> pointersIn(const std::string &name) const;
    Scalar scalarOf(const std::string &name, std::string_view type) const;
    Parameter parameterAt(std::size_t index) const;
    DataType structAt(std::size_t index, std::int64_t bytes) const;

    const PtxFunction &m_kernel;
    std::map<std::string, ParameterSlot> m_loads; ///< by register
    std::map<ParameterSlot, Scalar> m_values;
    std::map<std::string, Scalar> m_floats; ///< the registers that hold floating-point numbers
    std::map<std::string, std::set<ParameterSlot>> m_sources; ///< the addends of 64-bit registers
    std::set<ParameterSlot> m_certainPointers;
    std::map<ParameterSlot, Scalar> m_elements; ///< of the pointers that are dereferenced
    std::set<ParameterSlot> m_written;
    bool m_hasOtherWrites = false; ///< some store may go through any of the pointers
};

/// Translates the integer and address arithmetic of a kernel into C. See Signature::sketch.
std::string sketchOf(const PtxModule &module, const PtxFunction &kernel,
                     const Signature &signature);

} // namespace kwb
