// CheckedResults DEVICE SCENARIO N... runs each OpenCL scenario at its n, as written and with the
// checks in its source, and says on stderr whether the outputs have the same bits. DEVICE is an
// OpenCL device's index. Like a worker, the program writes progress messages to stdout,
// and ends if its stdin closes.

#include "common/model/Lists.h"
#include "common/model/StepFormula.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "control/scenario/Catalog.h"
#include "control/scenario/Resolver.h"
#include "worker/opencl/CheckedLaunch.h"
#include "worker/opencl/OpenClBackend.h"

#include <iostream>

using namespace kwb;

namespace {

/// The bytes of all fields of all buffers. A struct's padding may hold anything.
std::string contentsOf(const BufferSet &buffers)
{
    std::string all;
    for (const BufferSet::Buffer &buffer : buffers.all()) {
        const DataType &type = buffer.plan.type;
        buffer.forEachBlock([&](std::int64_t, std::span<char> block) {
            if (type.isDense() || type.fields.empty())
                return void(all.append(block.data(), block.size()));
            for (std::size_t at = 0; at < block.size(); at += type.size) {
                for (const Field &field : type.fields)
                    all.append(&block[at + field.offset], field.count * sizeOf(field.scalar));
            }
        });
    }
    return all;
}

std::string placeText(const Finding &finding)
{
    return finding.kind + ':' + std::to_string(finding.line.value_or(0));
}

std::string compare(Context &context, Monitor &monitor, Diagnose request)
{
    for (; request.launch < std::ssize(request.plan.launches); ++request.launch) {
        CheckedLaunch checked(context, monitor, request);
        const Diagnosis diagnosis = checked.run();
        if (contains(diagnosis.findings, Severity::Error, &Finding::severity))
            return "has faults: " + joined(mapped(diagnosis.findings, placeText), " ");
        if (!diagnosis.coverage[0].isComplete())
            return "was not checked to its end";
        GroupRunner plain(context, monitor, request.plan, request.options,
                          GroupRunner::Bounds::Guarded);
        plain.runBefore(request.launch + 1);
        const std::string expected = contentsOf(plain.buffers());
        if (expected == contentsOf(checked.buffers()))
            continue;
        plain.reset();
        plain.runBefore(request.launch);
        const std::vector<GroupSpan> pieces = plain.pieces(plain.whole(request.launch), 64);
        std::for_each(pieces.rbegin(), pieces.rend(),
                      [&](const GroupSpan &each) { plain.run(each); });
        return expected == contentsOf(plain.buffers()) ? "differs"
                                                       : "depends on the order of its groups";
    }
    return "is the same";
}

} // namespace

int main(int count, char **words)
{
    const StandardStreams streams;
    Monitor monitor(streams);
    monitor.beginRequest();
    OpenClBackend backend;
    const DeviceList devices = backend.devices();
    const Device *device = count > 1 ? devices.find(std::atoi(words[1])) : nullptr;
    if (!device)
        return 2;
    const std::unique_ptr<Context> context = backend.open(*device);
    const Catalog catalog = Catalog::installedWith(ownProgram().parent_path());
    for (int i = 2; i + 1 < count; i += 2) {
        std::string verdict;
        try {
            const Plan plan = resolve(catalog.open(words[i]), *device, std::atoll(words[i + 1]));
            verdict = compare(*context, monitor, {device->index, planOfStep(plan, 0)});
        } catch (const std::exception &error) {
            verdict = std::string("did not run: ") + error.what();
        }
        std::cerr << words[i] << ' ' << verdict << '\n';
    }
}
