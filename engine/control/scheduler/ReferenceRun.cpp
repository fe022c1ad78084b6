#include "control/scheduler/ReferenceRun.h"

#include "common/data/Npy.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "control/formats/Shapes.h"
#include "control/studies/Study.h"

#include <QDir>

namespace kwb {
namespace {

constexpr std::string_view expectedSuffix = ".expected.npy";
constexpr const char *mendCommandAdvice =
    "The kernel was not run, and is not at fault. Mend the command, whose last argument is a "
    "folder "
    "with NAME.npy for each argument, and which writes NAME.expected.npy there.";

/// Whether the command is told about the buffer.
bool isGivenToCommand(const BufferPlan &buffer)
{
    return !buffer.variable || !buffer.variable->isUnlisted;
}

Blob expectedContents(const Plan &plan, const BufferPlan &buffer, const std::filesystem::path &file,
                      const DataWatcher &watcher)
{
    const DataFile::Pointer data = openNpy(FileView::open(file));
    const Shape wanted = shapeOf(plan, buffer);
    if (!areCompatible(data->shapeAs(buffer.type), wanted))
        throw InputError("its shape, ({}), does not fit '{}', which is {} of type {}",
                         shapeText(data->shape()), buffer.name, shapeText(wanted),
                         buffer.type.name);
    return data->as(buffer.type, watcher);
}

} // namespace

ReferenceRun::ReferenceRun(WorkerHost &host, const Job &job, Callbacks callbacks)
    : m_host(host), m_ownerId(job.ownerId), m_api(job.api),
      m_plan(std::get<Measure>(job.request).plan),
      m_check(*std::ranges::find(m_plan.checks, Reference::Command, &CheckPlan::reference)),
      m_callbacks(std::move(callbacks)), m_folder("kwb-reference-"), m_timeLimit(this)
{
    m_plan.checks.clear();
    findAliases(std::get<Measure>(job.request), 0);
}

void ReferenceRun::findAliases(const Measure &measure, std::size_t launch)
{
    if (launch == m_plan.launches.size())
        return saveArguments(measure);
    ask(Describe{measure.device, m_plan.program, m_plan.launches[launch].kernel},
        [=, this](const Reply &reply) {
            const std::vector<Parameter> &parameters = std::get<Signature>(reply).parameters;
            const std::vector<Argument> &arguments = m_plan.launches[launch].arguments;
            for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
                const Argument &argument = arguments[i];
                if (argument.kind == ArgumentKind::Buffer && argument.offset == 0 &&
                    !argument.partBytes && isIdentifier(parameters[i].name) &&
                    !findNamed(m_plan.buffers, parameters[i].name))
                    m_aliases.emplace(parameters[i].name, argument.buffer);
            }
            findAliases(measure, launch + 1);
        });
}

void ReferenceRun::saveArguments(const Measure &measure)
{
    ListArguments request{measure.device, m_plan, measure.options};
    request.options.traps = {};
    ask(std::move(request), [this](const Reply &reply) {
        const auto &arguments = std::get<ArgumentList>(reply);
        for (std::size_t i = 0; i < m_plan.buffers.size(); ++i)
            m_plan.buffers[i].count = arguments.counts.at(i);
        saveValues(arguments);
        saveBuffers(0, 0);
    });
}

void ReferenceRun::ask(Request request, std::function<void(const Reply &)> answered)
{
    const auto done = [this, answered = std::move(answered)](const Reply &reply, Milliseconds) {
        if (const auto *failed = std::get_if<Failure>(&reply))
            return finish(*failed);
        try {
            answered(reply);
        } catch (const std::exception &error) {
            finish(
                failure(fmt::format("could not be started: {}", error.what()), mendCommandAdvice));
        }
    };
    m_host.submit({m_ownerId, m_api, Pool::Main, std::move(request), done});
}

/// If a name is taken by a buffer, or by another value in an earlier launch, the launch's number is
/// added to it.
void ReferenceRun::saveValues(const ArgumentList &arguments)
{
    std::vector<ValueArgument> values = arguments.values;
    if (m_plan.steps.count > 1 && !findNamed(values, "steps")) {
        values.push_back({"steps", 0, DataType::fromScalar(Scalar::Long), std::string(8, '\0')});
        store(Scalar::Long, m_plan.steps.count, values.back().bytes.data());
    }
    std::map<std::string, std::string> files;
    for (const auto &[name, launch, type, bytes] : values) {
        const std::string contents = shapedNpyHeader(type, {}) + npyData(type, bytes);
        if (findNamed(m_plan.buffers, name) || m_aliases.contains(name) ||
            files.emplace(name, contents).first->second != contents)
            files.emplace(fmt::format("{}.{}", name, launch + 1), contents);
    }
    for (const auto &[name, contents] : files)
        append(name, contents);
}

void ReferenceRun::saveBuffers(std::size_t index, std::int64_t first)
{
    while (index < m_plan.buffers.size() && !isGivenToCommand(m_plan.buffers[index]))
        ++index;
    if (index == m_plan.buffers.size())
        return startCommand();
    const BufferPlan &buffer = m_plan.buffers[index];
    if (first == 0)
        append(buffer.name, shapedNpyHeader(buffer.type, shapeOf(m_plan, buffer)));
    ask(ReadSlice{buffer.name, first, buffer.count}, [=, this, &buffer](const Reply &reply) {
        const auto &slice = std::get<Slice>(reply);
        append(buffer.name, npyData(slice.type, slice.bytes));
        const bool hasMore = first + slice.count() < buffer.count;
        saveBuffers(hasMore ? index : index + 1, hasMore ? first + slice.count() : 0);
    });
}

void ReferenceRun::append(const std::string &name, const std::string &bytes)
{
    if (!m_folder.isValid())
        throw InputError("its folder cannot be made: {}", m_folder.errorString().toStdString());
    // The name of a parameter comes from a compiler, and need not be an identifier.
    QFile file(m_folder.filePath(QString::fromStdString(name + ".npy").replace('/', '_')));
    if (!file.open(QIODevice::Append) || file.write(bytes.data(), std::ssize(bytes)) < 0 ||
        !file.flush())
        throw InputError("{} cannot be written: {}", file.fileName().toStdString(),
                         file.errorString().toStdString());
}

void ReferenceRun::startCommand()
{
    const ReferenceCommand &command = m_check.command;
    if (!command.isAllowed)
        throw InputError("you have not allowed it to run");
    const std::filesystem::path folder = m_folder.path().toStdString();
    for (std::error_code ignored; const auto &[parameter, buffer] : m_aliases)
        std::filesystem::create_hard_link(folder / (buffer + ".npy"), folder / (parameter + ".npy"),
                                          ignored);
    QStringList words;
    for (const std::string &word : commandWords(command.text))
        words << QString::fromStdString(word);
    if (words.isEmpty())
        throw InputError("it names no program");
    m_process =
        std::make_unique<ChildProcess>(words << m_folder.path(), ChildProcess::Stop::Kill, nullptr,
                                       QProcessEnvironment::systemEnvironment(), command.folder);
    m_process->input()->close();
    connect(m_process->output(), &Pipe::received, this,
            [this](const QByteArray &bytes) { takeOutput(bytes, false); });
    connect(m_process->errors(), &Pipe::received, this,
            [this](const QByteArray &bytes) { takeOutput(bytes, true); });
    connect(m_process.get(), &ChildProcess::finished, this, &ReferenceRun::commandEnded);
    m_timeLimit.setSingleShot(true);
    m_timeLimit.setTimerType(Qt::PreciseTimer);
    m_timeLimit.callOnTimeout(this, [this] {
        m_process->disconnectFrom(this);
        Failure tooSlow =
            failure(fmt::format("timed out: it did not finish within {}, and was ended",
                                timeText(m_check.command.timeLimit)),
                    "The kernel was not run, and is not at fault. If the command is only slow, "
                    "give it more time.");
        tooSlow.findings[0].remedies = {chooseOption("reference-time-limit", "T")};
        finish(std::move(tooSlow));
    });
    m_timeLimit.start(std::chrono::ceil<std::chrono::milliseconds>(command.timeLimit));
    m_callbacks.commandStarted();
}

void ReferenceRun::takeOutput(const QByteArray &bytes, bool isError)
{
    constexpr qsizetype maxPrinted = 64 << 10;
    if (m_printedBytes < maxPrinted)
        m_callbacks.printed(bytes.left(maxPrinted - m_printedBytes).toStdString());
    m_printedBytes += bytes.size();
    if (isError)
        m_lastErrors = (m_lastErrors + bytes).right(500);
}

void ReferenceRun::commandEnded()
{
    m_timeLimit.stop();
    const ProcessExit &exit = *m_process->result();
    if (exit.cause != ProcessExit::Cause::Exited || exit.status != 0) {
        const QString lastLine = QString::fromUtf8(m_lastErrors).trimmed().section('\n', -1);
        return finish(
            failure((exit.signal.empty() ? fmt::format("failed with exit status {}", exit.status)
                                         : "was ended by " + exit.signal) +
                        (lastLine.isEmpty() ? "" : ": " + lastLine.toStdString()),
                    mendCommandAdvice));
    }
    m_reader = std::jthread([this](const std::stop_token &stop) {
        try {
            finish(readExpected(stop));
        } catch (const std::exception &error) {
            finish(failure(error.what(), mendCommandAdvice));
        }
    });
}

std::vector<BufferContents> ReferenceRun::readExpected(const std::stop_token &stop) const
{
    const DataWatcher watcher = [&](const DataProgress &) {
        if (stop.stop_requested())
            throw InputError("was stopped");
    };
    const std::vector<BufferPlan> buffers = filtered(m_plan.buffers, isGivenToCommand);
    std::vector<BufferContents> expected;
    for (const QString &entry : QDir(m_folder.path()).entryList(QDir::Files, QDir::Name)) {
        const std::string file = entry.toStdString();
        if (!file.ends_with(expectedSuffix))
            continue;
        std::string name = file.substr(0, file.size() - expectedSuffix.size());
        if (m_aliases.contains(name))
            name = m_aliases.at(name);
        const BufferPlan *buffer = findNamed(buffers, name);
        if (!buffer)
            throw InputError("wrote {}, but there is no buffer '{}'{}", file, name,
                             suggestion(name, namesOf(buffers)));
        if (m_check.actual.empty() || m_check.actual == name)
            expected.push_back({name, inContext("wrote a file that cannot be used, " + file, [&] {
                                    return expectedContents(m_plan, *buffer,
                                                            m_folder.filePath(entry).toStdString(),
                                                            watcher);
                                })});
    }
    if (expected.empty())
        throw InputError("wrote no {}{}, so there is nothing to compare",
                         m_check.actual.empty() ? "NAME" : m_check.actual, expectedSuffix);
    return expected;
}

Failure ReferenceRun::failure(const std::string &what, const std::string &advice) const
{
    const bool hasEnding = what.ends_with('.') || what.ends_with('?');
    return {Status::Skipped,
            {{referenceFailureKind, Severity::Error,
              fmt::format("The reference command ({}) {}{}", m_check.command.text, what,
                          hasEnding ? "" : "."),
              advice, Stage::Check}}};
}

/// May be called from any thread.
void ReferenceRun::finish(Outcome outcome)
{
    QMetaObject::invokeMethod(
        this,
        [finished = m_callbacks.finished, outcome = std::move(outcome)] { finished(outcome); },
        Qt::QueuedConnection);
}

} // namespace kwb
