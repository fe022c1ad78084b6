#include "fuzz/Parsers.h"

#include "common/data/Npy.h"
#include "common/model/Expression.h"
#include "common/model/InputError.h"
#include "common/protocol/Codec.h"
#include "common/protocol/FrameReader.h"
#include "common/source/SourceType.h"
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
#include "worker/execution/BuildLog.h"
#include "worker/ptx/ChunkPass.h"
#include "worker/ptx/Coupling.h"
#include "worker/ptx/PtxModule.h"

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

void feedFrame(const std::string &bytes)
{
    FrameReader reader;
    reader.append(bytes);
    while (const auto payload = reader.next())
        toFrame(decode<Reply>(*payload));
}

} // namespace

bool feed(Parser parser, std::string_view bytes)
{
    const std::string text(bytes);
    const std::array<std::function<void()>, static_cast<std::size_t>(Parser::Count)> parsers = {
        [&] { Range::parse(text); },
        [&] { evaluate(text, [](const std::string &) { return 1000; }); },
        [&] { feedSettings(text); },
        [&] { feedScenario(text); },
        [&] { openNpy(blobOf(text).content)->as(*DataType::builtIn("int3", Api::OpenCl)); },
        [&] { feedFrame(text); },
        [&] { feedSource(text); },
        [&] { couplingOf(parsePtx(rewriteForChunks(text).text), "k"); },
        [&] { buildFailure(text, "k.cl", text); },
        [&] {
            openDataFile("a.csv", blobOf(text).content)
                ->as(*DataType::builtIn("float2", Api::OpenCl));
        }};
    try {
        parsers.at(static_cast<std::size_t>(parser))();
    } catch (const InputError &) {
        return false;
    } catch (const ProtocolError &) {
        return false;
    }
    return true;
}

} // namespace kwb::test

/// libFuzzer's entry point. The first byte selects the parser, so a seed file is a digit followed
/// by a sample input.
extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size)
{
    using kwb::test::Parser;
    if (size > 0 && data[0] >= '0' && data[0] < '0' + static_cast<int>(Parser::Count))
        kwb::test::feed(static_cast<Parser>(data[0] - '0'), {data + 1, size - 1});
    return 0;
}
