#include "fuzz/Parsers.h"

#include "common/binary/Binary.h"
#include "common/binary/CodeImages.h"
#include "common/binary/LineTables.h"
#include "common/binary/SpirV.h"
#include "common/data/Npy.h"
#include "common/model/Expression.h"
#include "common/model/InputError.h"
#include "common/protocol/Codec.h"
#include "common/protocol/FrameReader.h"
#include "common/source/SourceType.h"
#include "common/source/VariableDeclarations.h"
#include "control/results/JsonReader.h"
#include "control/results/JsonReport.h"
#include "control/scenario/Comments.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/DataFormats.h"
#include "control/scenario/Includes.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/guess/Guess.h"
#include "control/session/UserRequest.h"
#include "control/watch/CaptureProgram.h"
#include "watch/channel/WatchEvents.h"
#include "worker/execution/BuildLog.h"
#include "worker/pause/PausePass.h"
#include "worker/ptx/BinaryPass.h"
#include "worker/ptx/ChunkPass.h"
#include "worker/ptx/CountPass.h"
#include "worker/ptx/Coupling.h"
#include "worker/ptx/DebugVariables.h"
#include "worker/ptx/ParameterUses.h"
#include "worker/ptx/SymbolUses.h"

#include <QTemporaryDir>

#include <fstream>

namespace kwb::test {
namespace {

void applySetting(const std::string &option, const std::string &text)
{
    Setup setup;
    UserRequest{.options = {{option, {text}}}}.applySettings(setup);
}

void feedScenario(const std::string &text)
{
    const Scenario scenario = parseScenario(decodeText(text), "s.toml");
    // A written scenario must parse again, with its comments, and then be written identically.
    const std::string written = toToml(scenario, {});
    try {
        if (toToml(parseScenario(withComments(written, decodeText(text)), "s.toml"), {}) != written)
            throw InputError("it changed");
    } catch (const InputError &error) {
        throw std::logic_error(
            fmt::format("a written scenario does not read back: {}\n{}", error.what(), written));
    }
    resolve(scenario, {.api = scenario.sources[0].api, .localBytes = 49'152, .maxGroupSize = 256},
            1000);
}

void feedSource(const std::string &text)
{
    const Program program{"k.cu",
                          spliceIncludes({{"k.cu", text}}, "/no such folder", {}, readText)};
    for (const Api api : {Api::OpenCl, Api::Cuda}) {
        const Outline outline(program, api);
        variableDeclarations(outline);
        for (const Declaration &each : outline.declarations()) {
            if (!each.names.empty())
                guessType(preprocess({"", each.names[0]}, api), outline);
        }
        for (const KernelName &kernel : outline.kernels()) {
            const Declaration *declaration = outline.function(kernel.name);
            Signature signature{kernel.name};
            for (const Tokens parameter :
                 declaration ? declaration->parameters : std::vector<Tokens>())
                signature.parameters.push_back(
                    {"", hasToken(parameter, "*") ? ParameterKind::Buffer : ParameterKind::Value,
                     DataType::fromScalar(Scalar::Int)});
            completeSignature(signature, outline);
            Scenario scenario = scenarioForKernelFile("/", "k.cu");
            fitLaunch(scenario, scenario.sources[0], scenario.body.launches.emplace_back(),
                      signature, outline);
        }
    }
}

void feedSettings(const std::string &text)
{
    Scenario scenario;
    const std::array<std::function<void()>, 10> parsers = {
        [&] { applySetting("chunk", text); },
        [&] { applySetting("host-traps", text); },
        [&] { applySetting("memory-budget", text); },
        [&] { applySetting("samples", text); },
        [&] { FillSyntax::parse(text); },
        [&] { ArgumentSyntax::parse(text); },
        [&] { parseSizes(text); },
        [&] { addBuildOptions(scenario, text); },
        [&] { parseExpectation(text); },
        [&] { setTolerance(scenario, text); }};
    parsers[text.size() % parsers.size()]();
}

/// A user's PTX is described before any assembler has seen it.
void feedPtx(const std::string &text)
{
    DebugVariables::of(text);
    PtxModule module = parsePtx(text);
    const auto kernel = std::ranges::find_if(
        module.functions, [](const PtxFunction &each) { return each.isKernel && each.hasBody; });
    if (kernel == module.functions.end())
        throw InputError("there is no kernel");
    const std::string name = kernel->name;
    sketchOf(module, *kernel, ParameterUses(*kernel).signature());
    couplingOf(module, name);
    textureUsesOf(module, name);
    variablesOf(module, name);

    runBinaryPass(module, {name}, {.ptxName = "k.ptx"});
    PtxModule counted = module;
    runChunkPass(module);
    runPausePass(module, {{name, 64}});
    printPtx(module);
    runCountPass(counted, {{name}}, SourceFiles({.fileName = "k.ptx", .form = ProgramForm::Ptx}));
}

void feedBinary(const std::string &bytes)
{
    const FileView::Pointer file = blobOf(bytes).content;
    const ProgramForm form = formOfContents(*file).value_or(ProgramForm::DeviceBinary);
    checkForm(form, *file);
    kernelSymbols(form, *file);
    sourcePaths(form, *file);
    contentsText(form, *file);
    if (form == ProgramForm::SpirV)
        readSpirV(bytes);
    if (form != ProgramForm::Cubin)
        return;
    const Cubin cubin(bytes);
    cubin.variables();
    cubin.ptx();
    sourceLinesOfPtx(cubin);
    for (const std::string &kernel : cubin.kernels())
        cubin.kernel(kernel);
}

/// Makes a capture of a caught launch. Its files are replaced by ones that exist.
void feedWatchEvent(const std::string &bytes)
{
    WatchEvent decoded;
    try {
        decoded = decodeEvent(bytes);
    } catch (const std::runtime_error &error) {
        throw InputError("{}", error.what());
    }
    auto *caught = std::get_if<event::Caught>(&decoded);
    if (!caught || !caught->launch.whyNotSaved.empty())
        return;
    const QTemporaryDir folder;
    const std::filesystem::path files = folder.path().toStdString();
    std::ofstream(files / "source") << "kernel void k(global float *a) {}";
    std::ofstream(files / "memory", std::ios::binary) << bytes;
    LaunchRecord &launch = caught->launch;
    launch.program.files = {"source"};
    launch.program.workingFolder = files.string();
    for (HeaderRecord &header : launch.program.headers)
        header.file = "source";
    for (RegionRecord &region : launch.regions)
        region.file = region.resultFile = "memory";

    const CaptureFolder capture(files / "capture");
    const CapturedLaunch program = captureProgram(launch, files, capture);
    capture.loaded(captureArguments(program, launch, std::nullopt, files, capture).scenario);
}

/// Reads frames as either of two messages, since a relay's messages wrap a worker's.
template <class Message, class Relayed>
void feedFrames(const std::string &bytes)
{
    FrameReader reader;
    reader.append(bytes);
    while (const auto payload = reader.next()) {
        try {
            toFrame(decode<Message>(*payload));
        } catch (const ProtocolError &) {
            toFrame(decode<Relayed>(*payload));
        }
    }
}

struct Target {
    std::string_view subject;
    void (*feed)(const std::string &text);
};

const Target &targetOf(Parser parser)
{
    using Text = const std::string &;
    static const std::array<Target, static_cast<std::size_t>(Parser::Count)> targets = {{
        {"scenarios", [](Text text) { Range::parse(text); }},
        {"scenarios", [](Text text) { evaluate(text, [](Text) { return 1000; }); }},
        {"scenarios", feedSettings},
        {"scenarios", feedScenario},
        {"data",
         [](Text text) {
             openNpy(blobOf(text).content)->as(*DataType::builtIn("int3", Api::OpenCl));
         }},
        {"data",
         [](Text text) {
             openDataFile("a.csv", blobOf(text).content)
                 ->as(*DataType::builtIn("float2", Api::OpenCl));
         }},
        {"data", [](Text text) { toJson(runFromJson(text)); }},
        {"source", feedSource},
        {"source", [](Text text) { buildFailure(text, "k.cl", text); }},
        {"ptx", feedPtx},
        {"captures", feedBinary},
        {"captures", feedWatchEvent},
        {"protocol", feedFrames<Reply, RelayEvent>},
        {"protocol", feedFrames<Request, RelayRequest>},
    }};
    return targets.at(static_cast<std::size_t>(parser));
}

} // namespace

std::string_view subjectOf(Parser parser)
{
    return targetOf(parser).subject;
}

bool feed(Parser parser, std::string_view bytes)
{
    try {
        targetOf(parser).feed(std::string(bytes));
    } catch (const InputError &) {
        return false;
    } catch (const ProtocolError &) {
        return false;
    } catch (const PassDeclined &) {
        return false;
    }
    return true;
}

} // namespace kwb::test

/// libFuzzer's entry point. With KWB_FUZZ_SUBJECT, it refuses the inputs of other subjects.
extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size)
{
    using namespace kwb::test;
    static const char *const subject = std::getenv("KWB_FUZZ_SUBJECT");
    if (size == 0 || data[0] < selectorOf({}) || data[0] >= selectorOf(Parser::Count))
        return -1;
    const auto parser = static_cast<Parser>(data[0] - selectorOf({}));
    if (subject && subjectOf(parser) != subject)
        return -1;
    feed(parser, {data + 1, size - 1});
    return 0;
}
