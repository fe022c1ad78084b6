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
#include "worker/diagnosis/Locator.h"
#include "worker/opencl/CheckedLaunch.h"
#include "worker/opencl/OpenClBackend.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <iostream>

using namespace kwb;

namespace {

/// Describes how two sets of buffers differ, or returns nothing. A struct's padding is left out.
std::string differenceOf(const BufferSet &one, const BufferSet &other)
{
    for (std::size_t i = 0; i < one.all().size(); ++i) {
        const BufferSet::Buffer &buffer = one.all()[i];
        const DataType &type = buffer.plan.type;
        const std::int64_t bytes = buffer.plan.count * type.size;
        const std::string left = DeviceRange{buffer.memory.get(), 0, bytes}.read();
        const std::string right = DeviceRange{other.all()[i].memory.get(), 0, bytes}.read();
        if (left == right)
            continue;
        if (type.fields.empty())
            return buffer.name;
        std::int64_t count = 0;
        double worst = 0;
        double largest = 0;
        for (const Lane &lane : type.lanes()) {
            for (std::int64_t at = lane.offset; at < bytes; at += type.size) {
                const double a = toDouble(load(lane.scalar, &left[at]));
                largest = std::max(largest, std::abs(a));
                worst = std::max(worst, std::abs(a - toDouble(load(lane.scalar, &right[at]))));
                count += std::memcmp(&left[at], &right[at], sizeOf(lane.scalar)) != 0 ? 1 : 0;
            }
        }
        if (count > 0)
            return fmt::format("{} of {}, by up to {:.2g} of its largest",
                               countText(count, "value"), buffer.name, worst / largest);
    }
    return {};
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
        const std::string difference = differenceOf(plain.buffers(), checked.buffers());
        if (difference.empty())
            continue;
        GroupRunner reversed(context, monitor, request.plan, request.options,
                             GroupRunner::Bounds::Guarded);
        reversed.runBefore(request.launch);
        const std::vector<GroupSpan> pieces = plain.pieces(plain.whole(request.launch), 64);
        std::for_each(pieces.rbegin(), pieces.rend(),
                      [&](const GroupSpan &each) { reversed.run(each); });
        return differenceOf(plain.buffers(), reversed.buffers()).empty()
                   ? "differs in " + difference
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
    return 0;
}
