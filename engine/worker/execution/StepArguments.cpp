#include "worker/execution/StepArguments.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/StepFormula.h"
#include "worker/execution/Arguments.h"
#include "worker/execution/WorkError.h"

namespace kwb {
namespace {

/// Most solvers go through two or three arrangements. Many swaps can make very many.
constexpr std::size_t maxKeptArrangements = 64;

[[noreturn]] void failAtStep(Failure failure, std::int64_t step)
{
    failure.findings[0].step = step;
    throw WorkError(std::move(failure));
}

} // namespace

StepArguments::StepArguments(const std::vector<Swap> &swaps, BufferSet &buffers)
    : m_swaps(swaps), m_buffers(buffers)
{
    for (const Swap &swap : swaps) {
        for (const std::string &name : {swap.first, swap.second}) {
            if (!contains(m_swappedNames, name))
                m_swappedNames.push_back(name);
        }
    }
    m_initial = arrangement();
}

StepArguments::Arrangement StepArguments::arrangement() const
{
    return mapped(m_swappedNames, [this](const std::string &name) -> const DeviceBuffer * {
        return m_buffers[name].memory.get();
    });
}

void StepArguments::add(const LaunchPlan &launch, Kernel &kernel)
{
    Launch &added = m_launches.emplace_back(Launch{&launch, &kernel, {}, {}});
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        if (!launch.arguments[i].stepFormulas.empty())
            added.changing.push_back(
                {i,
                 {launch.kernel, {kernel.signature().parameters.at(i)}},
                 {.kernel = launch.kernel, .arguments = {launch.arguments[i]}}});
    }
}

void StepArguments::prepare(std::int64_t step)
{
    for (; m_step < step; ++m_step) {
        for (const Swap &swap : m_swaps)
            m_buffers.swap(swap);
    }
    const Arrangement now = arrangement();
    for (Launch &launch : m_launches) {
        if (m_swaps.empty() && launch.changing.empty())
            continue;
        try {
            bind(launch, now, step);
        } catch (const WorkError &error) {
            failAtStep(error.failure(), step);
        } catch (const InputError &error) {
            failAtStep(Failure::of(Status::LaunchError, Stage::Launch,
                                   fmt::format("An argument of '{}' cannot be computed: {}.",
                                               launch.plan->kernel, error.what()),
                                   "Make the expression valid at every step."),
                       step);
        }
    }
}

void StepArguments::bind(Launch &launch, const Arrangement &now, std::int64_t step)
{
    if (launch.bound.size() > maxKeptArrangements)
        launch.bound.clear();
    const auto [entry, isNew] = launch.bound.try_emplace(now);
    std::vector<BoundArgument> &arguments = entry->second;
    if (isNew)
        arguments = bindArguments(launch.kernel->signature(), *launch.plan, m_buffers);
    for (ChangingArgument &each : launch.changing) {
        setStep(each.launch.arguments[0], step);
        arguments[each.position] = bindArguments(each.signature, each.launch, m_buffers)[0];
    }
    launch.kernel->setArguments(arguments);
}

void StepArguments::rewind()
{
    for (std::size_t i = 0; i < m_initial.size(); ++i) {
        const Arrangement now = arrangement();
        const auto holder = std::ranges::find(now, m_initial[i]) - now.begin();
        if (now[i] != m_initial[i])
            m_buffers.swap({m_swappedNames[i], m_swappedNames[holder]});
    }
    m_step = 0;
}

} // namespace kwb
