#include "worker/server/Server.h"

#include "common/model/InputError.h"
#include "common/protocol/Codec.h"
#include "common/protocol/FrameReader.h"
#include "worker/diagnosis/Locator.h"
#include "worker/diagnosis/Patterns.h"
#include "worker/diagnosis/SourceChecker.h"
#include "worker/diagnosis/StepSnapshot.h"
#include "worker/execution/DriverCall.h"
#include "worker/execution/Measurement.h"
#include "worker/execution/WorkError.h"
#include "worker/profile/Profiler.h"
#include "worker/server/TrapReports.h"
#include "worker/viewing/Viewer.h"

#include <fmt/core.h>

#include <map>
#include <utility>

namespace kwb {
namespace {

/// Answers the requests of the engine (this worker's parent process), and keeps devices and buffers
/// open between requests.
class Server
{
public:
    Server(Backend &backend, Monitor &monitor) : m_backend(backend), m_monitor(monitor) {}

    /// Any exception becomes a Failure reply.
    Reply answer(Request request)
    {
        Failure failure;
        try {
            m_monitor.setDeadline(driverStartTimeout, [] {
                return Failure::of(Status::Crash, Stage::Start, "The driver does not answer.",
                                   "Check its installation, with clinfo or nvidia-smi.");
            });
            return std::visit([this](auto &each) { return handle(std::move(each)); }, request);
        } catch (const WorkError &error) {
            failure = error.failure();
        } catch (const InputError &error) {
            failure = Failure::ofData(error.what());
        } catch (const std::bad_alloc &) {
            failure = Failure::of(Status::OutOfMemory, {}, "The host ran out of memory.",
                                  "Use a smaller n, or close other programs.");
        } catch (const std::exception &error) {
            failure =
                Failure::of(Status::Crash, {}, fmt::format("The worker failed: {}.", error.what()),
                            "Please report this, with the scenario.");
        }
        for (Finding &finding : failure.findings)
            finding.stage = finding.stage.value_or(m_monitor.stage());
        return failure;
    }

private:
    static constexpr std::chrono::seconds driverStartTimeout{60};

    Reply handle(ListDevices) { return m_backend.devices(); }

    Reply handle(Measure request)
    {
        releaseBuffers();
        if (request.profileFor)
            return profileLines(context(request.device), m_monitor, request);
        const HostTraps traps = request.options.traps;
        auto measurement = std::make_unique<Measurement>(
            traps.any() ? openWithTraps(request.device, traps) : context(request.device), m_monitor,
            std::move(request.plan), std::move(request.options));
        auto viewer = request.forViewing ? std::make_unique<Viewer>(context(request.device),
                                                                    m_monitor, *measurement)
                                         : nullptr;
        Point point = viewer ? viewer->run() : measurement->run();
        if (traps.any())
            point.findings.push_back(noTrapNote(traps));
        if (request.keepBuffers || request.forViewing)
            m_keptMeasurement = std::move(measurement);
        m_viewer = std::move(viewer);
        return point;
    }

    Reply handle(ListArguments request)
    {
        releaseBuffers();
        m_keptMeasurement =
            std::make_unique<Measurement>(context(request.device), m_monitor,
                                          std::move(request.plan), std::move(request.options));
        return m_keptMeasurement->arguments();
    }

    Reply handle(const ReadSlice &request) { return kept(m_keptMeasurement).read(request); }

    Reply handle(const ViewBuffer &request) { return BufferView{kept(m_viewer).answer(request)}; }

    template <class Holder>
    static Holder &kept(const std::unique_ptr<Holder> &holder)
    {
        if (!holder)
            throw WorkError(Status::LaunchError, "The buffers are no longer on the device.",
                            "Run the point again.");
        return *holder;
    }

    void releaseBuffers()
    {
        m_viewer.reset();
        m_keptMeasurement.reset();
    }

    Reply handle(const Describe &request)
    {
        Context &opened = context(request.device);
        m_monitor.enterBuild(MeasureOptions().buildTimeout);
        return opened.describe(request.program, request.kernel);
    }

    Reply handle(const DescribeBuild &request)
    {
        Context &opened = context(request.device);
        m_monitor.enterBuild(MeasureOptions().buildTimeout);
        BuildRecipe recipe = opened.describeBuild(request.program, request.launches);
        if (request.pause) {
            const auto kernels = opened.buildPausable(request.program, request.launches);
            for (std::size_t i = 0; i < kernels.size(); ++i)
                recipe.launches.at(i).pausable = kernels[i]->pausable();
        }
        return recipe;
    }

    Reply handle(const Diagnose &request)
    {
        releaseBuffers();
        switch (request.instrument) {
        case Instrument::Locator:
            return locate(context(request.device), m_monitor, request);
        case Instrument::Snapshot:
            if (request.step)
                return takeStepSnapshot(context(request.device), m_monitor, request);
            return takeSnapshot(context(request.device), m_monitor, request);
        case Instrument::Patterns:
            return comparePatterns(context(request.device), m_monitor, request);
        case Instrument::SourceChecks:
            return dynamic_cast<SourceChecker &>(context(request.device))
                .checkSource(m_monitor, request);
        default:
            return m_backend.examine(m_monitor, request);
        }
    }

    /// Opens the device with the user's floating-point traps unmasked. This must be the process's
    /// first use of the driver, because the driver's threads keep the floating-point mode in which
    /// they start.
    Context &openWithTraps(int index, const HostTraps &traps)
    {
        reportTraps(traps, m_monitor);
        // A trap in the compiler does not happen if the build comes from a cache.
        m_backend.bypassCompilerCache();
        Context *opened = callDriver(traps, [&] { return &context(index); });
        // Install our SIGFPE handler again. The driver's LLVM has replaced it with its own, which
        // fails if two threads trap at once.
        reportTraps(traps, m_monitor);
        return *opened;
    }

    /// Opens the device when it is first needed.
    Context &context(int index)
    {
        std::unique_ptr<Context> &context = m_contexts[index];
        if (!context) {
            const DeviceList devices = m_backend.devices();
            if (!devices.find(index))
                throw WorkError(Status::LaunchError, "The device is no longer there.",
                                "List the devices again.");
            context = m_backend.open(*devices.find(index));
        }
        return *context;
    }

    Backend &m_backend;
    Monitor &m_monitor;
    std::map<int, std::unique_ptr<Context>> m_contexts; ///< by device index
    std::unique_ptr<Measurement> m_keptMeasurement;     ///< holds the buffers that ReadSlice reads
    std::unique_ptr<Viewer> m_viewer; ///< set if that measurement was made for viewing
};

} // namespace

int serve(Backend &backend)
{
    const StandardStreams streams;
    streams.write(toFrame(Hello{}));
    Monitor monitor(streams);
    Server server(backend, monitor);
    FrameReader frames;
    // A reply's blobs must exist until the engine has opened them, which the next request shows.
    Reply lastReply;
    try {
        for (std::string bytes; !(bytes = StandardStreams::read()).empty();) {
            frames.append(bytes);
            while (const std::optional<std::string> payload = frames.next()) {
                Request request = decode<Request>(*payload);
                lastReply = {};
                monitor.beginRequest();
                lastReply = server.answer(std::move(request));
                monitor.finishRequest(lastReply);
            }
        }
    } catch (const ProtocolError &error) {
        fmt::print(stderr, "This program is started by kwb or kernel-workbench: {}.\n",
                   error.what());
        return 2;
    }
    return 0;
}

} // namespace kwb
