#include "worker/oclgrind/SumChecker.h"

#include "worker/faults/FaultMessages.h"

#include <llvm/IR/Instructions.h>

#include <cmath>

namespace kwb {

SumChecker::Statement &SumChecker::statementAt(const Step &step)
{
    const auto [entry, isNew] = m_statements.try_emplace(step.site.number);
    Statement &statement = entry->second;
    if (!isNew)
        return statement;
    statement.form = RunningSum::fromStore(llvm::cast<llvm::StoreInst>(step.instruction));
    if (statement.form)
        statement.place = m_sites.of(statement.form->addition).place;
    return statement;
}

void SumChecker::store(const Step &step, const void *variable)
{
    Statement *statement = step.site.kind == Site::Kind::FloatStore ? &statementAt(step) : nullptr;
    if (!statement || !statement->form) {
        m_sums.erase(variable);
        return;
    }
    const RunningSum &form = *statement->form;
    if ((form.branch && form.branch != step.item.getPreviousBlock()) ||
        !step.item.getOperand(form.addition).data) // The addition has not run.
        return;
    const oclgrind::TypedValue before = step.item.getOperand(form.before);
    const oclgrind::TypedValue after = step.operand(0);
    const bool isDouble = after.size == sizeof(double);
    std::vector<SumHistory> &sums = m_sums[variable];
    sums.resize(after.num);
    for (unsigned lane = 0; lane < after.num; ++lane) {
        const auto valueOf = [&](const llvm::Value *value) {
            return value ? step.item.getOperand(value).getFloat(lane) : 1;
        };
        double term = 0;
        for (const RunningSum::Term &each : form.terms)
            term += each.sign * valueOf(each.value) * valueOf(each.factor);
        const double sum = after.getFloat(lane);
        if (term == 0 || !std::isfinite(sum))
            continue;
        ++statement->additions;
        const bool isLost = sum == before.getFloat(lane) && sum != 0;
        const double unit = isLost ? std::ldexp(1.0, std::ilogb(sum) - (isDouble ? 52 : 23)) : 0;
        if (sums[lane].add(term, isLost, unit, form.feedsBack) && statement->stalls++ == 0) {
            statement->message = stalledSum(sum, term, isDouble);
            statement->workItem = step.globalId;
        }
    }
}

void SumChecker::finish(FaultLog &log) const
{
    for (const auto &[number, statement] : m_statements) {
        if (static_cast<double>(statement.stalls) >
            minStallShare * static_cast<double>(statement.additions))
            log.add(Fault::FpAbsorption, statement.place, statement.workItem, statement.message, 0,
                    statement.stalls);
    }
}

} // namespace kwb
