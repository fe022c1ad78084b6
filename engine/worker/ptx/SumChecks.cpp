// Shows the survey each addition to a running sum, so that it can find sums that have stopped
// growing. Each thread keeps the state of its sums in local memory.

#include "worker/ptx/Checks.h"
#include "worker/ptx/ParameterUses.h"
#include "worker/ptx/SurveyState.h"

namespace kwb {
namespace {

void restartSum(CheckWriter &out, std::size_t sum)
{
    out.put("@%kwb_watching st.local.b64 [kwb_sums+{}], -1", sum * runningSumBytes);
}

/// Leaves the sum in %kwb_f0, the term in %kwb_f1, and the new sum in %kwb_f2.
void putValuesOfAddition(CheckWriter &out, const RunningSums::Addition &addition)
{
    PtxStatement trial = out.statement();
    const PtxNames operands = trial.operands;
    const bool isSingle = trial.type() == "f32";
    const auto widen = [&](int slot, const std::string &operand) {
        if (isSingle)
            out.put("mov.f32 %kwb_single, {}; cvt.f64.f32 %kwb_f{}, %kwb_single", operand, slot);
        else
            out.put("mov.f64 %kwb_f{}, {}", slot, operand);
    };
    widen(0, operands[addition.operand]);
    widen(1, operands[addition.operand == 1 ? 2 : 1]);
    if (trial.name() == "sub")
        out.put("neg.f64 %kwb_f1, %kwb_f1");
    if (trial.name() == "fma") {
        widen(2, operands[2]);
        out.put("mul.f64 %kwb_f1, %kwb_f1, %kwb_f2");
    }
    trial.operands[0] = isSingle ? "%kwb_single" : "%kwb_f2";
    out.output.statements.push_back(trial);
    if (!isSingle && !addition.isDouble) {
        out.put("cvt.rn.f32.f64 %kwb_single, %kwb_f0; cvt.f64.f32 %kwb_f0, %kwb_single");
        out.put("cvt.rn.f32.f64 %kwb_single, %kwb_f2");
    }
    if (isSingle || !addition.isDouble)
        out.put("cvt.f64.f32 %kwb_f2, %kwb_single");
}

} // namespace

void putSumPrologue(CheckWriter &out)
{
    if (out.sums.count == 0)
        return;
    out.firstSum = out.context.runningSums;
    out.context.runningSums += out.sums.count;
    out.put(".reg .f32 %kwb_single");
    out.put(".local .align 8 .b8 kwb_sums[{}]", out.sums.count * runningSumBytes);
    for (std::size_t sum = 0; sum < out.sums.count; ++sum) {
        restartSum(out, sum);
        out.put("@%kwb_watching st.local.b64 [kwb_sums+{}], 0", sum * runningSumBytes + 8);
    }
}

void followRunningSum(CheckWriter &out)
{
    const PtxStatement &statement = out.statement();
    if (const auto restart = out.sums.restarts.find(&statement); restart != out.sums.restarts.end())
        restartSum(out, restart->second);
    const auto found = out.sums.additions.find(&statement);
    if (found == out.sums.additions.end() || !statement.isUserCode)
        return;
    const RunningSums::Addition &addition = found->second;
    const std::size_t site = out.addSite(CheckSite::Kind::Sum);
    out.site(site).sum = out.firstSum + addition.sum;
    const std::string base = addition.load ? PtxAddress::of(*addition.load).value().base : "";
    out.putIf("%kwb_watching", [&] {
        putValuesOfAddition(out, addition);
        out.put("cvta.local.u64 %kwb_x0, kwb_sums");
        out.put("add.u64 %kwb_x0, %kwb_x0, {}", addition.sum * runningSumBytes);
        out.put("call kwb_sum, ({}, %kwb_x0, {}, %kwb_f0, %kwb_f1, %kwb_f2, {:d}, {:d})", site,
                out.function.typeOf(base) == "b64" ? base : "0", addition.isDouble,
                addition.mayConverge);
    });
}

} // namespace kwb
