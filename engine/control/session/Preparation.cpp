#include "control/session/Preparation.h"

#include "common/binary/Binary.h"
#include "common/binary/KernelSymbols.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/results/Summary.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/scenario/SizedImages.h"
#include "control/scenario/StepSyntax.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/Validator.h"
#include "control/scenario/guess/FlatSignature.h"
#include "control/scenario/guess/VariableGuess.h"

namespace kwb {
namespace {

/// When an edit changes a parameter's type, gives the new type to the buffers that are passed for
/// it, if they had the old type.
void updateBufferTypes(Scenario &scenario, const LaunchSpec &launch, const Signature &before,
                       const Signature &now)
{
    for (const Parameter &parameter : now.parameters) {
        const Parameter *old = findNamed(before.parameters, parameter.name);
        const Binding *argument = findNamed(launch.arguments, parameter.name);
        if (!old || !argument || old->type == parameter.type)
            continue;
        for (BufferSpec *buffer : scenario.buffersNamed(argument->value.text)) {
            if (!buffer->image && buffer->type.text == typeNameFor(scenario, old->type))
                buffer->type = {typeNameFor(scenario, parameter.type)};
        }
    }
}

/// The names that --arg sets although the scenario does not have them. They may name variables,
/// which only the compiler knows.
std::vector<std::string> unknownArguments(const Scenario &scenario, const UserRequest &request)
{
    const auto names = mapped(request.values("arg"), [](const std::string &text) {
        return std::string(trimmed(text.substr(0, text.find('='))));
    });
    return mapped(
        filtered(names, [&](const std::string &name) { return !hasArgument(scenario, name); }),
        [](const std::string &name) { return name.substr(0, name.find('.')); });
}

bool hasShapesToFit(const Scenario &scenario)
{
    return !scenario.arrays.empty() || std::ranges::any_of(scenario.body.buffers, hasFixedSize);
}

} // namespace

// A batch run reads the kernels' signatures in the worker that will measure them, which saves a
// process or a Slurm job. An editor needs its own worker, since it compiles while a run is in
// progress.
Preparation::Preparation(Engine &engine, Scenario &scenario, SessionMode mode)
    : m_scenario(scenario), m_mode(mode),
      m_describer(engine, mode == SessionMode::Batch ? Pool::Main : Pool::Describing)
{}

void Preparation::reset(const UserRequest &request)
{
    m_describer.reset();
    m_pendingOverrides = request;
    m_pendingReference = request.value("reference");
    m_needsSignatures = isGuessed() || !m_pendingReference.empty();
    m_differsFromFile = false;
    m_fittedSignatures.clear();
    m_guessRemarks.clear();
    m_dataFit.reset();
}

bool Preparation::setDevice(const std::optional<Device> &device)
{
    if (std::exchange(m_device, device) == device)
        return false;
    // Another device may have another source, whose signatures are no edit of the old ones.
    if (!isGuessed())
        m_fittedSignatures.clear();
    return true;
}

bool Preparation::setUserRange(const std::optional<Range> &range)
{
    const Range before = std::exchange(m_userRange, range).value_or(Range());
    return isGuessed() && hasShapesToFit(m_scenario) &&
           before.values != range.value_or(Range()).values;
}

const SourceSpec &Preparation::source() const
{
    const SourceSpec *suited = m_device ? m_scenario.sourceFor(*m_device) : nullptr;
    return suited ? *suited : m_scenario.sources.at(0);
}

std::vector<LaunchSpec> &Preparation::launches()
{
    return m_scenario.launchesFor(m_scenario.sources[&source() - m_scenario.sources.data()]);
}

std::vector<std::string> Preparation::remarks() const
{
    std::vector<std::string> all = m_guessRemarks;
    if (m_dataFit)
        append(all, m_dataFit->fit.remarks);
    std::vector<Finding> notes = stepRemarks(m_scenario);
    if (const std::vector<Variable> unset = unsetVariables(m_scenario.body); !unset.empty())
        notes.push_back(unsetVariablesNote(unset));
    append(all, mapped(notes, [this](const Finding &note) {
               return note.message + ' ' + (isInteractive() ? note.advice : fullAdvice(note));
           }));
    return all;
}

bool Preparation::advance(bool corrected)
{
    if (const auto applied = std::exchange(m_dataFit, std::nullopt))
        undoDataFit(m_scenario.body, applied->before, applied->after);

    std::optional<Outline> outline;
    const std::vector<std::string> unknownNames =
        m_pendingOverrides ? unknownArguments(m_scenario, *m_pendingOverrides)
                           : std::vector<std::string>();
    m_needsSignatures = m_needsSignatures || !unknownNames.empty();
    if (m_needsSignatures) {
        // The program is built for the first n of the range. A guessed range cannot supply that n,
        // because it is derived from the signature, which is not known yet.
        const Range range =
            m_userRange.value_or(Range::parse(isGuessed() ? "auto" : m_scenario.range.text));
        const Device device = m_device.value_or(Device());
        const Program &program = m_describer.select(
            device, candidatePrograms(m_scenario, source(), device, range.values[0]));
        outline.emplace(program, source().api, device.computeCapability);
        if (!listBinaryKernels(program))
            return false;
        const std::vector<std::string> kernels = chooseKernels(*outline, program.fileName);
        if (m_device && m_device->api == source().api) {
            if (!m_describer.require(kernels))
                return false;
            checkBuild();
            fitLaunches(*outline, corrected);
            for (const std::string &kernel : kernels)
                listVariables(m_scenario, *m_describer.signature(kernel), unknownNames);
        } else if (std::ranges::any_of(launches(), [](auto &each) { return each.size.empty(); })) {
            throw InputError("Reading a kernel's parameters needs a device for {}",
                             titleOf(source().api));
        }
    }
    if (const auto overrides = std::exchange(m_pendingOverrides, std::nullopt))
        overrides->applyAfterGuess(m_scenario);
    validate(m_scenario);
    m_scenario.loadArrays();
    if (outline && isGuessed() && hasShapesToFit(m_scenario))
        fitToDataFiles(*outline);
    // Larger files would stall an editor, so they are converted when a run starts.
    convertDataFiles(m_scenario, source(), std::int64_t{256} << 10);
    return true;
}

/// Returns false while the driver's list of kernels is awaited.
bool Preparation::listBinaryKernels(const Program &program)
{
    if (!program.isBinary() || program.binary == m_listedBinary)
        return true;
    auto symbols = inContext(program.fileName,
                             [&] { return kernelSymbols(program.form, *program.binary.content); });
    if (!symbols) {
        if (!m_device || m_device->api != source().api)
            throw InputError("Reading a device binary needs its OpenCL device");
        if (!m_describer.require({""}))
            return false;
        checkBuild();
        symbols = splitList(m_describer.signature("")->kernel, ';');
    }
    m_symbols = std::move(*symbols);
    m_kernels = mapped(plainKernelNames(m_symbols),
                       [](const std::string &name) { return KernelName{name}; });
    m_listedBinary = program.binary;
    return true;
}

/// The full name of the kernel that `wanted` stands for. A scenario file keeps its own spelling of
/// a binary's kernel.
std::string Preparation::kernelNamed(const Outline &outline, const std::string &wanted,
                                     const std::string &fileName) const
{
    if (source().form == ProgramForm::Source)
        return chooseKernel(outline, wanted, fileName);
    const std::string &name = m_kernels[findKernel(m_symbols, wanted, fileName)].name;
    return isGuessed() || wanted.empty() ? name : wanted;
}

/// The kernel for a launch that names none; empty if the user has to choose.
std::string Preparation::defaultKernel() const
{
    std::vector<KernelName> candidates = m_kernels;
    std::erase_if(candidates, [&](const auto &each) { return each.name == m_pendingReference; });
    if (candidates.empty() || (candidates.size() > 1 && !isInteractive()))
        return {};
    const auto plain = std::ranges::find(candidates, "", &KernelName::templateParameters);
    return (plain != candidates.end() ? *plain : candidates[0]).name;
}

/// Settles the kernel of each launch, and returns the kernels whose signatures are needed.
std::vector<std::string> Preparation::chooseKernels(const Outline &outline,
                                                    const std::string &fileName)
{
    const bool isBinary = source().form != ProgramForm::Source;
    if (!isBinary) {
        m_kernels = outline.kernels();
        m_listedBinary = {};
    }
    std::vector<LaunchSpec> &all = launches();
    if (all.empty())
        all.emplace_back();
    // An edit may have renamed the kernel.
    if (isInteractive() && isGuessed() && all.size() == 1 &&
        !(isBinary
              ? findNamed(m_kernels, all[0].kernel.text) || contains(m_symbols, all[0].kernel.text)
              : outline.function(all[0].kernel.text) != nullptr))
        all[0].kernel.text.clear();
    // The kernel that was chosen for a program that did not build may be absent from the next one.
    if (!isInteractive() && isGuessed() && m_pendingOverrides)
        all[0].kernel.text = m_pendingOverrides->value("kernel");
    std::vector<std::string> names;
    for (LaunchSpec &launch : all) {
        std::string &name = launch.kernel.text;
        if (isInteractive() || isGuessed())
            name = kernelNamed(outline, name.empty() ? defaultKernel() : name, fileName);
        names.push_back(name);
    }
    if (!m_pendingReference.empty()) {
        m_pendingReference = inContext(isInteractive() ? "Reference kernel" : "--reference", [&] {
            return kernelNamed(outline, m_pendingReference, fileName);
        });
        names.push_back(m_pendingReference);
    }
    return names;
}

void Preparation::checkBuild() const
{
    if (!m_describer.failure())
        return;
    const Finding &first = m_describer.failure()->findings[0];
    if (isDisconnection(first))
        throw InputError("{} {}", first.message, first.advice).withRemedies(first.remedies);
    const std::string place = locationOf(first);
    throw InputError("{}{}{}", place, place.empty() ? "" : ": ", first.message)
        .withRemedies(isInteractive() ? first.remedies : std::vector<Remedy>());
}

void Preparation::fitLaunches(const Outline &outline, bool corrected)
{
    std::vector<LaunchSpec> &all = launches();
    // Until the user corrects a guessed size or argument, all are guessed again after each edit of
    // the source.
    if (isInteractive() && isGuessed() && !corrected) {
        all = {{all[0].kernel}};
        m_scenario.body.buffers.clear();
        m_scenario.structs.clear();
        m_guessRemarks.clear();
    }
    for (LaunchSpec &launch : all) {
        const Signature &now = *m_describer.signature(launch.kernel.text);
        const auto before = m_fittedSignatures.find(launch.kernel.text);
        const bool changed = before != m_fittedSignatures.end() && before->second != now;
        if (changed)
            updateBufferTypes(m_scenario, launch, flattened(before->second), flattened(now));
        const bool misfits = changed || launch.size.empty() ||
                             parameterCountOf(launch.arguments) != now.parameters.size();
        if (isInteractive() ? !misfits : !isGuessed())
            continue;
        const std::string unfitted = isGuessed() ? "" : toToml(m_scenario, {});
        Guess guess = fitLaunch(m_scenario, source(), launch, now, outline);
        m_guessRemarks = std::move(guess.remarks);
        m_differsFromFile |= !isGuessed() && toToml(m_scenario, {}) != unfitted;
        if (isGuessed() && (!corrected || m_fittedSignatures.empty()))
            m_scenario.range = {guess.range};
    }
    for (const LaunchSpec &launch : all)
        m_fittedSignatures[launch.kernel.text] = *m_describer.signature(launch.kernel.text);
    if (!m_pendingReference.empty())
        m_scenario.checks.push_back(
            referenceCheck(m_scenario, source(), *m_describer.signature(all.back().kernel.text),
                           *m_describer.signature(std::exchange(m_pendingReference, {})), outline));
    if (isGuessed())
        dropUnusedBuffers(m_scenario);
}

/// Derives the range, and the sizes that the user did not give, from the sizes of the data files.
void Preparation::fitToDataFiles(const Outline &outline)
{
    Scenario fitted = m_scenario;
    const DataFit fit = fitToData(fitted, outline,
                                  m_userRange ? std::optional(std::ranges::max(m_userRange->values))
                                              : std::nullopt);
    m_dataFit = {fit, m_scenario.body, fitted.body};
    m_scenario.body = fitted.body;
    if (fit.n)
        m_scenario.range = {std::to_string(*fit.n)};
}

} // namespace kwb
