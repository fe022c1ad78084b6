#include "Dump.h"

#include "Outputs.h"
#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/results/BufferFile.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/Resolver.h"

namespace kwb {
namespace {

void forEachSlice(const Dump &dump, const Device &device, BlockingSession &session,
                  const std::function<void(Slice)> &visit)
{
    for (std::int64_t first = 0, end = 1; first < end;) {
        Reply reply = session.waitForReply(Task::forDevice(
            device, ReadSlice{dump.buffer, first, std::numeric_limits<std::int64_t>::max()}));
        if (const auto *failure = std::get_if<Failure>(&reply))
            throw InputError("--dump: cannot read '{}': {}", dump.buffer,
                             failure->findings[0].message);
        auto &slice = std::get<Slice>(reply);
        first += slice.count();
        end = slice.bufferCount;
        visit(std::move(slice));
    }
}

/// Reports before the run that a buffer cannot be saved as a picture, for example.
void checkDumpFormat(const Dump &dump, const Setup &setup)
{
    const DataFormat format = dataFormatOf(dump.file);
    if (format == DataFormat::Npy || format == DataFormat::Raw)
        return;
    const std::int64_t n =
        setup.range.openEnded ? setup.range.values.front() : setup.range.values.back();
    BufferFile::check(dump.file, resolve(setup.scenario, setup.devices[0], n), dump.buffer);
}

/// A scenario may turn its list off by giving it no room, and a dump of it is then a mistake.
void checkListHasRoom(const BufferSpec &list, const Setup &setup)
{
    const Plan plan = resolve(setup.scenario, setup.devices[0], setup.range.lastGiven());
    if (findNamed(plan.buffers, list.name)->count == 0 && !list.count.text.empty())
        throw InputError(
            "nothing is listed in '{}' with these settings, since its count, '{}', is 0", list.name,
            list.count.text);
}

void save(const Dump &dump, const Run &run, BlockingSession &session)
{
    const Series &series = run.series.front();
    BufferFile file(dump.file, resolve(run.setup.scenario, series.device, series.points.back().n),
                    dump.buffer);
    try {
        forEachSlice(dump, series.device, session, [&](const Slice &slice) { file.write(slice); });
        if (const std::string remark = file.commit(); !remark.empty())
            printMessage("note: " + remark + '\n');
    } catch (...) {
        if (const std::string kept = file.whatIsKept(); !kept.empty())
            printMessage("kwb: " + kept + '\n');
        throw;
    }
}

} // namespace

std::vector<Dump> parseDumps(const UserRequest &request, const Setup &setup)
{
    std::vector<Dump> dumps;
    if (request.has("dump"))
        setup.requireOneConfiguration();
    for (const std::string &text : request.values("dump")) {
        const auto [name, file] = nameAndValue(text, "NAME=FILE or NAME=-");
        if (setup.devices.size() > 1 || setup.jobs > 1)
            throw InputError("a dump needs a single device and a single job");
        const Dump &dump = dumps.emplace_back(Dump{bufferBehind(setup.scenario, name), file});
        const ScenarioBody body =
            setup.scenario.bodyFor(*setup.scenario.sourceFor(setup.devices[0]));
        if (!findNamed(body.buffers, dump.buffer))
            throw InputError("unknown buffer '{}'{}", dump.buffer,
                             suggestion(dump.buffer, namesOf(body.buffers)));
        if (const BufferSpec &spec = *findNamed(body.buffers, dump.buffer);
            !spec.length.text.empty())
            checkListHasRoom(spec, setup);
        if (dump.file != "-")
            checkDumpFormat(dump, setup);
        else if (stdoutExport(request))
            throw InputError("stdout is taken by --json or --csv; give '{}' a file", dump.buffer);
    }
    return dumps;
}

void writeDumps(const std::vector<Dump> &dumps, const Run &run, BlockingSession &session)
{
    const Series &series = run.series.front();
    for (const Dump &dump : dumps) {
        if (!series.points.back().timing) {
            printMessage(fmt::format(
                "kwb: '{}' was not dumped, since the last point did not finish\n", dump.buffer));
        } else if (dump.file == "-") {
            printResultOrThrow(fmt::format("\n{}:\n", dump.buffer));
            forEachSlice(dump, series.device, session,
                         [](const Slice &slice) { printResultOrThrow(sliceText(slice, ' ')); });
        } else {
            save(dump, run, session);
        }
    }
}

} // namespace kwb
