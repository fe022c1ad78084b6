#include "worker/execution/BuildLog.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/execution/MissingNames.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

namespace kwb {
namespace {

constexpr std::size_t maxErrorsRead = 100;
constexpr std::size_t maxBuildFindings = 20;
constexpr std::size_t maxLogLineLength = 1000; // std::regex recurses once per character
constexpr std::size_t maxQuotedLogLength = 4000;

/// The extensions that the source asks for and the device lacks, according to Clang's log.
std::vector<std::string> missingExtensions(std::string_view log)
{
    static const std::regex pattern(
        R"((?:(?:unsupported|unknown) OpenCL extension '|requires )(cl_\w+))");
    std::vector<std::string> names;
    for (const std::string_view rawLine : linesOf(log)) {
        const std::string line(rawLine.substr(0, maxLogLineLength));
        if (std::smatch parts; regex_search(line, parts, pattern) && !contains(names, parts.str(1)))
            names.push_back(parts[1]);
    }
    return names;
}

Finding buildError(const std::string &message, const std::vector<std::string> &extensions)
{
    const auto advising = [&](std::string advice, std::vector<Remedy> remedies) {
        return Finding::forStatus(Status::BuildError, Stage::Build, message, std::move(advice),
                                  std::move(remedies));
    };
    const auto has = [&](std::string_view words) {
        return message.find(words) != std::string::npos;
    };
    if (has("file not found") || has("open source file"))
        return advising("Put the header beside the kernel, or add its folder.",
                        {chooseOption("include", "DIR")});
    if (!extensions.empty())
        return advising(
            fmt::format("The source asks for {}, which this device lacks. If the error comes "
                        "from that, choose another device.",
                        joined(extensions, " and ")),
            {chooseOption("device", "D")});
    return advising("Correct the source and run again.", {});
}

} // namespace

Failure buildFailure(std::string_view log, const std::string &fileName, std::string_view source)
{
    // The formats are "error: a.cl:9:18: text" (PoCL), "a.cl:9:18: error: text" (Clang) and
    // "a.cu(9): error: text" (NVRTC). The PTX assembler has a format of its own, without the file.
    static const std::array patterns = {
        std::regex(R"(^(?:fatal )?error: (.+?):(\d+):\d+(?: <[^>]*>+)?: (.*))"),
        std::regex(R"(^(.+?):(\d+):\d+: (?:fatal )?error: (.*))"),
        std::regex(R"(^(.+?)\((\d+)\): (?:catastrophic )?error(?: #[-\w]+)?: (.*))"),
        std::regex(R"(^ptxas (application ptx input), line (\d+); (?:error|fatal) *: (.*))")};

    const std::vector<std::string> extensions = missingExtensions(log);
    Failure failure{Status::BuildError};
    for (const std::string_view rawLine : linesOf(log)) {
        const std::string line(trimmed(rawLine.substr(0, maxLogLineLength)));
        std::smatch parts;
        if (std::ranges::none_of(patterns,
                                 [&](auto &pattern) { return regex_search(line, parts, pattern); }))
            continue;
        // PoCL renames the built-in functions, so that max would be reported as _cl_max.
        static const std::regex poclPrefix("'_cl_");
        const std::string message = std::regex_replace(parts[3].str(), poclPrefix, "'");
        Finding finding = buildError(message, extensions);
        finding.file = parts[1];
        finding.line = std::stoll(parts[2].str().substr(0, 18));
        if (finding.file == "application ptx input" && !fileName.ends_with(".ptx"))
            continue;
        if (finding.file == "application ptx input")
            finding.file = fileName;
        if (finding.file == "<kernel>")
            std::tie(finding.file, finding.line) = originalLocation(source, *finding.line);
        if (std::ranges::count(failure.findings, finding) == 0)
            failure.findings.push_back(std::move(finding));
        if (failure.findings.size() == maxErrorsRead)
            break;
    }
    explainMissingNames(failure.findings, source);
    failure.findings.resize(std::min(failure.findings.size(), maxBuildFindings));
    if (failure.findings.empty()) {
        failure = Failure::of(
            Status::BuildError, Stage::Build,
            fmt::format("The build failed: {}", trimmed(log.substr(0, maxQuotedLogLength))),
            log.find("Parsing error near '}'") == log.npos
                ? "Check the source and the compiler options."
                : "NVIDIA's OpenCL cannot describe a program in which a kernel has no parameters. "
                  "Give each such kernel one.");
        failure.findings[0].file = fileName;
    }
    return failure;
}

std::string markedText(const Program &program)
{
    return lineDirective(1, program.fileName) + program.text + "\n";
}

} // namespace kwb
