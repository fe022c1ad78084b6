#include "control/session/Project.h"

#include "common/model/CodeText.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/OutputFile.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/scenario/Validator.h"
#include "control/session/BinaryView.h"
#include "control/session/Saving.h"
#include "control/session/Targets.h"

namespace kwb {
namespace {

namespace fs = std::filesystem;

constexpr const char *starterKernel =
    R"(// Paste an OpenCL or CUDA kernel over this one, and press Run.

__kernel void scale(__global const float *in, __global float *out, float factor, int n)
{
    const int i = get_global_id(0);
    if (i < n)
        out[i] = factor * in[i];
}
)";

/// Reads the scenario's sources through the documents, and adds a view of each binary to them.
void loadIntoEditor(Scenario &scenario, Documents &documents)
{
    scenario.loadSources([&](const fs::path &file) { return documents.read(file); });
    for (const SourceSpec &source : scenario.sources) {
        const std::string &name = source.file.text;
        if (source.form == ProgramForm::Source)
            continue;
        const FileView &file = *scenario.openInput(name);
        documents.showBinary(scenario.base / name, file, [&] {
            return inContext(name, [&] { return binaryViewOf(source.form, file, name); });
        });
    }
}

} // namespace

Project::Project(Engine &engine, const Catalog &catalog, SessionMode mode)
    : m_catalog(catalog), m_mode(mode), m_preparation(engine, m_scenario, mode)
{
    m_typingTimer.setSingleShot(true);
    m_typingTimer.setInterval(std::chrono::milliseconds(500));
    m_typingTimer.callOnTimeout(this, &Project::refresh);
    connect(&m_preparation.describer(), &Describer::answered, this, [this] {
        if (!m_typingTimer.isActive())
            refresh();
    });
    connect(&m_documents, &Documents::changedOnDisk, this, &Project::onFileChanged);
}

void Project::open(const UserRequest &request)
{
    // A batch run reports paths as they were typed. An editor shows a file's name alone.
    const bool interactive = m_mode == SessionMode::Interactive;
    const std::string target = scenarioIn(request.operands.at(0));
    const fs::path path = (fs::current_path() / target).lexically_normal();
    const std::optional<Scenario> ofFiles = scenarioForKernelFiles(request, interactive);
    Scenario scenario = ofFiles ? *ofFiles : m_catalog.open(target);
    const Origin origin = ofFiles                        ? Origin::KernelFile
                          : scenario.id == scenario.path ? Origin::ScenarioFile
                                                         : Origin::BuiltIn;
    Setup trial{scenario};
    request.applySettings(trial); // refuses a mistyped setting before any driver is started
    request.applyBeforeGuess(scenario);

    if (interactive) {
        Documents loaded;
        loadIntoEditor(scenario, loaded);
        if (origin == Origin::ScenarioFile) {
            loaded.read(scenario.path = path);
            scenario.id = shortNameOf(path);
        }
        std::vector<Document> documents = loaded.all();
        for (Document &document : documents)
            document.watched = origin != Origin::BuiltIn;
        m_documents.reset(std::move(documents));
    } else {
        scenario.loadSources();
    }
    m_target = origin == Origin::BuiltIn ? target : path.string();
    for (std::size_t i = 1; i < request.operands.size(); ++i)
        m_target += '\n' + (fs::current_path() / request.operands[i]).lexically_normal().string();
    adopt(std::move(scenario), origin, request);
}

std::vector<std::string> Project::operandsOf(const std::string &target)
{
    return target.empty()
               ? std::vector{target}
               : mapped(linesOf(target), [](std::string_view line) { return std::string(line); });
}

void Project::create()
{
    Scenario scenario =
        scenarioForKernelFile(fs::current_path(), std::string(untitledStem) + ".cl");
    m_documents.reset({{scenario.base / scenario.id, starterKernel, starterKernel, false}});
    m_target.clear();
    adopt(std::move(scenario), Origin::Unsaved, {});
}

void Project::adopt(Scenario scenario, Origin origin, const UserRequest &request)
{
    m_scenario = std::move(scenario);
    m_origin = origin;
    m_corrected = false;
    m_busy = true;
    m_problem.clear();
    m_problemRemedies.clear();
    m_preparation.reset(request);
    const bool interactive = m_mode == SessionMode::Interactive;
    if (interactive && origin != Origin::BuiltIn)
        m_preparation.requestSignatures();
    emit opened();
    // A batch run is prepared only once, when its device is known.
    if (interactive)
        refresh();
}

bool Project::hasUnsavedScenario() const
{
    return m_corrected || m_origin == Origin::Unsaved || m_preparation.differsFromFile();
}

std::vector<Finding> Project::buildErrors() const
{
    return m_preparation.describer().failure().value_or(Failure()).findings;
}

void Project::saveSources()
{
    m_documents.save();
    emit changed();
}

void Project::saveAs(const fs::path &file, const std::string &range)
{
    Scenario scenario = m_scenario;
    scenario.range = {range};
    validate(scenario);
    if (m_origin == Origin::Unsaved)
        saveSourcesBeside(file, scenario, m_documents.all());
    else
        m_documents.save();
    OutputFile::save(file, scenarioFileText(scenario, file.parent_path()));
    UserRequest request{.operands = {file.string()}};
    if (const ReferenceCommand *command = referenceCommandOf(scenario);
        command && command->isAllowed)
        request.set("allow-command", "");
    open(request);
}

void Project::setDeviceAndRange(const std::optional<Device> &device,
                                const std::optional<Range> &range)
{
    const bool rangeMatters = m_preparation.setUserRange(range);
    if (m_preparation.setDevice(device) || rangeMatters) {
        m_busy = true;
        QMetaObject::invokeMethod(this, &Project::refresh, Qt::QueuedConnection);
    }
}

void Project::allowCommand()
{
    allowReferenceCommand(m_scenario);
    emit changed();
}

void Project::requestSignatures()
{
    if (m_preparation.requestSignatures())
        refresh();
}

void Project::beginEdit()
{
    m_preparation.requestSignatures();
    if (m_origin == Origin::BuiltIn) {
        m_origin = Origin::Unsaved;
        m_scenario.id += " (copy)";
        m_target.clear();
    }
}

void Project::scheduleRefresh()
{
    m_typingTimer.start();
    if (!std::exchange(m_busy, true))
        emit changed();
}

void Project::editSource(const fs::path &path, std::string bytes)
{
    beginEdit();
    m_documents.edit(path, std::move(bytes));
    scheduleRefresh();
}

void Project::edit(const std::function<void(Scenario &, std::vector<LaunchSpec> &)> &change)
{
    beginEdit();
    m_corrected = true;
    change(m_scenario, m_preparation.launches());
    scheduleRefresh();
}

void Project::pickKernel(std::size_t launch, const std::string &kernel)
{
    // Choosing among a kernel file's kernels does not count as unsaved work.
    const bool corrected = m_corrected || !m_preparation.isGuessed();
    edit([&](Scenario &scenario, std::vector<LaunchSpec> &all) {
        all.resize(std::max(all.size(), launch + 1));
        all[launch] = {{kernel}};
        if (m_preparation.isGuessed())
            dropUnusedBuffers(scenario);
    });
    m_corrected = corrected || m_preparation.launches().size() > 1;
    refresh();
}

void Project::guessAgain()
{
    edit([](Scenario &scenario, std::vector<LaunchSpec> &all) {
        for (LaunchSpec &launch : all)
            launch = {{launch.kernel.text}};
        dropUnusedBuffers(scenario);
    });
    refresh();
}

void Project::setReferenceKernel(const std::string &kernel)
{
    m_preparation.addReferenceCheck(kernel);
    edit([](Scenario &scenario, auto &) {
        std::erase_if(scenario.checks,
                      [](const CheckSpec &check) { return check.reference == Reference::Kernel; });
    });
    refresh();
}

void Project::onFileChanged(const fs::path &path)
{
    if (path != m_scenario.path)
        return refresh();
    if (hasUnsavedWork()) {
        emit notice(Severity::Warning,
                    QString::fromStdString(m_scenario.id +
                                           " was changed by another program. Open it again to "
                                           "take that version, or save yours under another name."));
        return;
    }
    try {
        open({.operands = {m_target}});
    } catch (const InputError &error) {
        emit notice(Severity::Error, QString::fromStdString(error.message()));
    }
}

/// Gives an unsaved kernel the extension .cu or .cl, depending on whether its text is CUDA.
void Project::detectLanguage()
{
    Document document = m_documents.all().at(0);
    const bool cuda = findToken(blankComments(document.bytes), "__global__") != std::string::npos;
    if (cuda == (m_scenario.sources[0].api == Api::Cuda))
        return;
    m_scenario.id = document.path.replace_extension(cuda ? ".cu" : ".cl").filename().string();
    m_scenario.sources = scenarioForKernelFile(m_scenario.base, m_scenario.id).sources;
    m_documents.reset({document});
}

void Project::refresh()
{
    if (m_scenario.sources.empty())
        return;
    m_typingTimer.stop();
    m_problem.clear();
    m_problemRemedies.clear();
    try {
        if (m_preparation.isGuessed() && m_origin == Origin::Unsaved)
            detectLanguage();
        if (m_mode == SessionMode::Interactive)
            loadIntoEditor(m_scenario, m_documents);
        m_busy = !m_preparation.advance(m_corrected);
    } catch (const InputError &error) {
        m_busy = false;
        const bool interactive = m_mode == SessionMode::Interactive;
        m_problem = interactive ? error.message() : error.what();
        if (interactive)
            m_problemRemedies = error.remedies();
    }
    emit changed();
}

} // namespace kwb
