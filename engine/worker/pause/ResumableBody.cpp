#include "worker/pause/ResumableBody.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/pause/PauseRuntime.h"

#include <fmt/core.h>

#include <numeric>

namespace kwb {
namespace {

std::string blockLabel(std::size_t block)
{
    return fmt::format("$kwb_block{}", block);
}

/// Whether the instruction gives a thread the same value whenever it runs, if its operands do.
bool isRepeatable(const PtxStatement &statement)
{
    if (!statement.guard.empty() || statement.operands.size() != 2 ||
        statement.operands[0][0] != '%' || statement.operands[1].starts_with("%globaltimer"))
        return false;
    // An address in a register may be valid only where the kernel loads from it.
    return statement.name() == "mov" || statement.name() == "cvta" ||
           (statement.name() == "ld" && statement.has("param") &&
            !contains(statement.operands[1], '%'));
}

} // namespace

ResumableBody::ResumableBody(FlatKernel kernel)
    : m_kernel(std::move(kernel)), m_live(m_kernel.liveRegisters())
{
    findLevels();
    hoistConstants();
    layOut(0, m_constants, m_kernel.localBytes);
}

void ResumableBody::findLevels()
{
    const std::vector<FlatLoop> loops = m_kernel.findLoops().loops;
    m_levels.emplace_back();
    for (std::size_t block = 0; block < m_kernel.blocks.size(); ++block) {
        const FlatBlock &flat = m_kernel.blocks[block];
        if (flat.role == FlatBlock::Role::Plain)
            continue;
        const std::size_t target =
            flat.role == FlatBlock::Role::DeadlineTest ? flat.targets[0] : block;
        std::size_t level = 0;
        for (std::size_t i = loops.size(); i-- > 0;) {
            const FlatLoop &loop = loops[i];
            if (!loop.blocks.contains(target) || loop.header == target)
                continue;
            const auto inner = static_cast<std::size_t>(
                std::ranges::find(m_levels, loop.header, &Level::header) - m_levels.begin());
            if (inner == m_levels.size()) {
                m_levels[level].inner.push_back(inner);
                m_levels.push_back({loop.header, loop.blocks});
            }
            level = inner;
        }
        m_levels[level].places.push_back({block, target});
    }
}

/// Parameters, ids and addresses are computed again instead of being saved. That also lets the
/// assembler go on reading them from constant memory, without a register for each.
void ResumableBody::hoistConstants()
{
    RegisterSet wanted;
    for (const Level &level : m_levels) {
        for (const Place &place : level.places)
            wanted.insert(m_live[place.resumesAt].begin(), m_live[place.resumesAt].end());
    }
    const auto definitions = m_kernel.definitions();
    RegisterSet tried;
    const std::function<bool(const std::string &)> hoist = [&](const std::string &name) {
        const auto found = definitions.find(name);
        if (tried.insert(name).second && found != definitions.end() && found->second.size() == 1 &&
            isRepeatable(*found->second[0]) &&
            std::ranges::all_of(m_kernel.function.registersRead(*found->second[0]), hoist)) {
            m_hoisted.push_back(*found->second[0]);
            m_constants.insert(name);
        }
        return m_constants.contains(name);
    };
    std::ranges::for_each(wanted, hoist);
    for (FlatBlock &block : m_kernel.blocks)
        std::erase_if(block.code, [&](const PtxStatement &statement) {
            return isRepeatable(statement) && m_constants.contains(statement.operands[0]);
        });
}

ResumableBody::RegisterOffsets
ResumableBody::allocate(const RegisterSet &names, const RegisterSet &covered, std::int64_t &offset)
{
    RegisterOffsets offsets;
    for (const int size : {16, 8, 4, 2, 1}) {
        for (const std::string &name : names) {
            if (covered.contains(name) ||
                std::max(bytesOfType(m_kernel.function.typeOf(name)), 1) != size)
                continue;
            offsets[name] = ceilDiv(offset, size) * size;
            offset = offsets[name] + size;
        }
    }
    m_localBytes = std::max(m_localBytes, ceilDiv(offset, 4) * 4);
    return offsets;
}

void ResumableBody::layOut(std::size_t index, RegisterSet covered, std::int64_t offset)
{
    Level &level = m_levels[index];
    RegisterSet unchanged = index == 0 ? RegisterSet() : m_live[level.header];
    for (const std::size_t block : level.blocks) {
        for (const PtxStatement &statement : m_kernel.blocks[block].code) {
            for (const std::string &name : m_kernel.function.registersWritten(statement))
                unchanged.erase(name);
        }
    }
    level.saved = allocate(unchanged, covered, offset);
    covered.merge(unchanged);
    for (Place &place : level.places) {
        std::int64_t own = offset;
        place.number = ++m_placeCount;
        place.saved = allocate(m_live[place.resumesAt], covered, own);
    }
    for (const std::size_t inner : level.inner)
        layOut(inner, covered, offset);
    level.lastNumber = m_placeCount;
}

std::string ResumableBody::saveCode(const RegisterOffsets &registers) const
{
    std::string code;
    for (const auto &[name, offset] : registers) {
        const int bits = 8 * bytesOfType(m_kernel.function.typeOf(name));
        code += bits == 0
                    ? fmt::format("selp.b32 %kwb_t, 1, 0, {}; st.local.u8 [{}+{}], %kwb_t;", name,
                                  pauseLocalArray, offset)
                    : fmt::format("st.local.b{} [{}+{}], {};", bits, pauseLocalArray, offset, name);
    }
    return code;
}

std::string ResumableBody::restoreCode(const RegisterOffsets &registers) const
{
    std::string code;
    for (const auto &[name, offset] : registers) {
        const int bits = 8 * bytesOfType(m_kernel.function.typeOf(name));
        code += bits == 0
                    ? fmt::format("ld.local.u8 %kwb_t, [{}+{}]; setp.ne.u32 {}, %kwb_t, 0;",
                                  pauseLocalArray, offset, name)
                    : fmt::format("ld.local.b{} {}, [{}+{}];", bits, name, pauseLocalArray, offset);
    }
    return code;
}

/// The code that leads a resumed thread on from the level's header, and that saves the registers of
/// the level's places. `restored` has the registers that are valid on the way.
std::string ResumableBody::levelCode(std::size_t index, const RegisterSet &restored) const
{
    const Level &level = m_levels[index];
    const std::string onward = index == 0 ? "$kwb_pause" : fmt::format("$kwb_save_level{}", index);
    std::string code = fmt::format("$kwb_dispatch{}:", index);
    std::string saving;
    std::size_t choicesLeft = level.places.size() + level.inner.size();
    const auto addChoice = [&](int lastNumber, const std::string &action) {
        const std::string skip = fmt::format("$kwb_skip{}_{}", index, --choicesLeft);
        code += choicesLeft == 0
                    ? action
                    : fmt::format("setp.gt.u32 %kwb_p, %kwb_resume, {0}; @%kwb_p bra {1}; {2} {1}:",
                                  lastNumber, skip, action);
    };
    for (const Place &place : level.places) {
        addChoice(place.number,
                  restoreCode(place.saved) +
                      fmt::format("mov.u32 %kwb_resume, 0; bra {};", blockLabel(place.resumesAt)));
        saving += fmt::format("$kwb_save{}: {} mov.u32 %kwb_resume, {}; bra {};", place.block,
                              saveCode(place.saved), place.number, onward);
    }
    for (const std::size_t innerIndex : level.inner) {
        const Level &inner = m_levels[innerIndex];
        // The loop's other registers get any value, since the assembler would otherwise take them
        // to be live from the kernel's start.
        RegisterOffsets loaded = inner.saved;
        for (const std::string &name : m_live[inner.header]) {
            if (!restored.contains(name))
                loaded.try_emplace(name, 0);
        }
        addChoice(inner.lastNumber, restoreCode(loaded) + "bra " + blockLabel(inner.header) + ';');
        RegisterSet valid = restored;
        for (const auto &[name, offset] : inner.saved)
            valid.insert(name);
        saving += fmt::format("$kwb_save_level{}: {} bra {};", innerIndex, saveCode(inner.saved),
                              onward) +
                  levelCode(innerIndex, valid);
    }
    return code + saving;
}

std::string ResumableBody::endOfBlock(std::size_t index) const
{
    const FlatBlock &block = m_kernel.blocks[index];
    const PtxNames labels = mapped(block.targets, blockLabel);
    if (block.role != FlatBlock::Role::Plain)
        return decisionCode(block, fmt::format("$kwb_save{}", index), labels[0]);
    if (block.isTable)
        return fmt::format("$kwb_table{0}: .branchtargets {1}; brx.idx {2}, $kwb_table{0};", index,
                           joined(labels, ", "), block.operand);
    if (labels.size() == 2)
        return fmt::format("@{} bra {}; bra {};", block.operand, labels[0], labels[1]);
    return fmt::format("bra {};", labels.empty() ? "$kwb_finish" : labels[0]);
}

void ResumableBody::writeStart(PtxFunction &function) const
{
    std::string code = joined(m_kernel.sharedDeclarations, "") +
                       fmt::format(".local .align {} .b8 {}[{}];", m_kernel.localAlignment,
                                   pauseLocalArray, m_localBytes);
    for (const auto &[name, declared] : m_kernel.function.registers)
        code += fmt::format(".reg .{} {};", declared.type, name);
    appendPtx(function, code);
    append(function.statements, m_hoisted);
}

void ResumableBody::writeBlocks(PtxFunction &function) const
{
    std::vector<std::size_t> order(m_kernel.blocks.size());
    std::iota(order.begin(), order.end(), 0);

    std::set<std::size_t> used{0};
    for (const FlatBlock &block : m_kernel.blocks)
        used.insert(block.targets.begin(), block.targets.end());
    std::erase_if(order, [&](std::size_t block) { return !used.contains(block); });
    std::ranges::stable_sort(order, {}, [&](auto block) { return m_kernel.blocks[block].place; });
    for (const std::size_t block : order) {
        std::string start = blockLabel(block) + ':';
        if (const auto level = std::ranges::find(m_levels, block, &Level::header);
            level != m_levels.end())
            start += fmt::format("setp.ne.u32 %kwb_p, %kwb_resume, 0; @%kwb_p bra $kwb_dispatch{};",
                                 level - m_levels.begin());
        appendPtx(function, start);
        append(function.statements, m_kernel.blocks[block].code);
        appendPtx(function, endOfBlock(block));
    }
    appendPtx(function, levelCode(0, m_constants));
}

} // namespace kwb
