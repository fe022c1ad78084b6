#include "Dump.h"

#include "Outputs.h"
#include "Terminal.h"
#include "common/data/Npy.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/results/OutputFile.h"
#include "control/scenario/Corrections.h"

namespace kwb {
namespace {

/// The slice's elements, one per line, with the components of an element separated by spaces.
std::string asText(const Slice &slice)
{
    std::string text;
    const std::vector<Lane> lanes = slice.type.lanes();
    for (std::int64_t i = 0; i < slice.count(); ++i) {
        for (const Lane &lane : lanes) {
            text += toText(lane.scalar,
                           load(lane.scalar, &slice.bytes[i * slice.type.size + lane.offset]));
            text += &lane == &lanes.back() ? '\n' : ' ';
        }
    }
    return text;
}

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

} // namespace

std::vector<Dump> parseDumps(const UserRequest &request, const Setup &setup)
{
    std::vector<Dump> dumps;
    if (request.has("dump"))
        setup.requireOneConfiguration();
    for (const std::string &text : request.values("dump")) {
        const auto [name, file] = nameAndValue(text, "NAME=FILE.npy or NAME=-");
        if (setup.devices.size() > 1 || setup.jobs > 1)
            throw InputError("a dump needs a single device and a single job");
        const Dump &dump = dumps.emplace_back(Dump{name, file});
        const ScenarioBody body =
            setup.scenario.bodyFor(*setup.scenario.sourceFor(setup.devices[0]));
        if (!findNamed(body.buffers, dump.buffer))
            throw InputError("unknown buffer '{}'{}", dump.buffer,
                             suggestion(dump.buffer, namesOf(body.buffers)));
        if (dump.file != "-")
            checkNpyName(dump.file);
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
                         [](const Slice &slice) { printResultOrThrow(asText(slice)); });
        } else {
            OutputFile file(dump.file);
            forEachSlice(dump, series.device, session, [&](Slice slice) {
                if (slice.first == 0)
                    file.write(npyHeader(slice.type, slice.bufferCount));
                file.write(npyData(slice.type, std::move(slice.bytes)));
            });
            file.commit();
        }
    }
}

} // namespace kwb
