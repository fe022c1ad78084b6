#pragma once

#include "worker/pause/FlatKernel.h"

namespace kwb {

/// Writes a kernel's blocks with the code that saves and restores their registers. PauseRuntime.h
/// describes the labels at which this code is entered and left.
///
/// A jump into the middle of a loop would keep the assembler from optimising the loop, and from
/// bringing the lanes of a warp together in it. So a resumed thread goes from header to header of
/// the loops around its place. On entering a loop it restores the registers that the loop does not
/// change, which therefore stay constant in the assembler's eyes too.
class ResumableBody
{
public:
    explicit ResumableBody(FlatKernel kernel);

    /// The size of the kernel's local memory, with the room for saved registers.
    std::int64_t localBytes() const { return m_localBytes; }
    /// Appends the declarations, and the code that a resumed thread runs again.
    void writeStart(PtxFunction &function) const;
    void writeBlocks(PtxFunction &function) const;

private:
    using RegisterOffsets = std::map<std::string, std::int64_t>;

    /// A block at which a thread may pause.
    struct Place {
        std::size_t block = 0;
        std::size_t resumesAt = 0;
        int number = 0;
        RegisterOffsets saved;
    };

    /// The whole kernel, which comes first in m_levels, or a loop with places inside it.
    struct Level {
        std::size_t header = 0;
        std::set<std::size_t> blocks;
        std::vector<Place> places;
        std::vector<std::size_t> inner;
        int lastNumber = 0;    ///< of the places here and in inner levels
        RegisterOffsets saved; ///< the registers that the loop does not change, but outer loops do
    };

    void findLevels();
    void hoistConstants();
    void layOut(std::size_t index, RegisterSet covered, std::int64_t offset);
    /// Gives room to the registers that are not `covered`, and advances `offset`.
    RegisterOffsets allocate(const RegisterSet &names, const RegisterSet &covered,
                             std::int64_t &offset);
    std::string saveCode(const RegisterOffsets &registers) const;
    std::string restoreCode(const RegisterOffsets &registers) const;
    std::string levelCode(std::size_t index, const RegisterSet &restored) const;
    std::string endOfBlock(std::size_t index) const;

    FlatKernel m_kernel;
    std::vector<RegisterSet> m_live;
    std::vector<Level> m_levels;
    std::vector<PtxStatement> m_hoisted;
    RegisterSet m_constants; ///< the registers that m_hoisted writes
    int m_placeCount = 0;
    std::int64_t m_localBytes = 0;
};

} // namespace kwb
