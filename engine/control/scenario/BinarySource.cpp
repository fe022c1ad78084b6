#include "control/scenario/BinarySource.h"

#include "common/binary/Binary.h"
#include "common/model/CodeText.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/RecordedPaths.h"
#include "common/model/Text.h"

namespace kwb {
namespace {

/// The name, relative to the scenario's folder if the file lies there, under which a recorded
/// source file is found. A copy beside the binary is preferred, since it moves with the binary.
std::optional<std::string> findRecordedFile(const Scenario &scenario, const SourceSpec &source,
                                            const std::string &recorded)
{
    using Path = std::filesystem::path;
    const Path name = baseNameOf(recorded);
    const Path folder = Path(source.file.text).parent_path();
    const bool isRelative = Path(recorded).is_relative();
    for (const Path &candidate :
         {isRelative ? folder / recorded : folder / name, folder / name, name, Path(recorded)}) {
        if (std::error_code ignored; is_regular_file(scenario.base / candidate, ignored))
            return candidate.lexically_normal().generic_string();
    }
    return std::nullopt;
}

std::string quotedNames(const std::vector<Parameter> &parameters)
{
    return joined(mapped(parameters, [](const Parameter &each) { return "'" + each.name + "'"; }),
                  ", ");
}

} // namespace

bool classifySource(SourceSpec &source, std::optional<Api> api, std::optional<ProgramForm> form)
{
    const std::vector<std::string> files = source.files();
    source.form = form.value_or(formOfFile(source.file.text));
    for (const std::string &file : files) {
        if (files.size() > 1 && form.value_or(formOfFile(file)) != ProgramForm::Source)
            throw InputError("{} is {}, and cannot be one source with other files", file,
                             titleOf(form.value_or(formOfFile(file))));
    }
    // NVIDIA's OpenCL gives its binaries as PTX.
    if (source.form == ProgramForm::Ptx && api == Api::OpenCl)
        source.form = ProgramForm::DeviceBinary;
    const std::optional<Api> implied = apiOfForm(source.form);
    if (api && implied && api != implied)
        throw InputError("{} is {}, which {} cannot run", source.file.text, titleOf(source.form),
                         titleOf(*api));
    api = api ? api : implied ? implied : apiOfFiles(files);
    source.api = api.value_or(source.api);
    return api.has_value();
}

void loadBinarySource(Scenario &scenario, SourceSpec &source, const TextReader &read)
{
    const std::string &file = source.file.text;
    if (!scenario.openInput(file)->shows(scenario.base / file))
        scenario.replaceInput(file, FileView::open(scenario.base / file));
    const FileView &binary = *scenario.openInput(file);
    const std::vector<std::string> paths = inContext(file, [&] {
        checkForm(source.form, binary);
        return sourcePaths(source.form, binary);
    });

    // A run is out of date once its source's text has changed, so the text names the binary too.
    source.text = "// " + binary.blob().name + '\n';
    for (const std::string &path : paths) {
        const std::optional<std::string> found = findRecordedFile(scenario, source, path);
        try {
            const std::string text = found ? read(scenario.base / *found) : "";
            // Only C++ can give the kernels' parameters their names.
            const bool isKept =
                found && apiOfFile(*found) && std::ssize(source.text) < maxTextBytes;
            source.text += (found ? lineDirective(1, *found) : "") + (isKept ? text + '\n' : "");
        } catch (const InputError &) {
            // The binary runs just as well without a source file that cannot be shown.
        }
    }
}

std::string readSourceText(const std::filesystem::path &path, const TextReader &read)
{
    if (std::error_code ignored; is_regular_file(path, ignored))
        inContext(path.filename().string(),
                  [&] { checkForm(ProgramForm::Source, *FileView::open(path)); });
    return read(path);
}

void checkDefinesApply(const Scenario &scenario)
{
    const bool hasText = contains(scenario.sources, ProgramForm::Source, &SourceSpec::form);
    for (const SourceSpec &source : scenario.sources) {
        const std::vector<Binding> &defines = hasText || !source.overrides.defines.empty()
                                                  ? source.overrides.defines
                                                  : scenario.body.defines;
        if (source.form != ProgramForm::Source && !defines.empty())
            throw InputError(
                "{} is {}, which is compiled already, so the define '{}' cannot apply. "
                "For a name in expressions, use a scenario's [let]",
                source.file.text, titleOf(source.form), defines[0].name);
    }
}

std::vector<std::string> binaryRemarks(const SourceSpec &source, const Signature &signature,
                                       bool hasCode)
{
    if (source.form == ProgramForm::Source)
        return {};
    const std::vector<Parameter> inferred =
        filtered(signature.parameters, std::mem_fn(&Parameter::isInferred));
    if (const auto unknown =
            filtered(inferred, [](const Parameter &each) { return each.type.size == 0; });
        !unknown.empty())
        throw InputError(
            "the driver tells nothing about the parameters of '{}' in {} ({}), so they "
            "cannot be guessed; list the kernel's {} in a scenario file",
            signature.kernel, source.file.text, quotedNames(unknown),
            countText(std::ssize(signature.parameters), "argument"));
    std::vector<std::string> remarks;
    if (!hasCode && !inferred.empty())
        remarks.push_back(fmt::format(
            "{} states only the sizes of {}. Those of 8 bytes were taken for pointers to floats, "
            "and "
            "the others for integers. A decimal such as 2.0 is passed as floating point.",
            source.file.text, quotedNames(inferred)));
    else if (hasCode && source.api == Api::Cuda && !inferred.empty())
        remarks.push_back(fmt::format("{} does not state the parameters' types, so they were "
                                      "inferred from its PTX.",
                                      source.file.text));
    if (!hasCode)
        remarks.push_back(
            fmt::format("{} has no code that can be read, so it is unknown how many "
                        "dimensions the launch has, and how large the buffers must be.",
                        source.file.text));
    return remarks;
}

std::string withPositionNamed(Scenario &scenario, const std::string &assignment)
{
    const std::size_t equals = assignment.find('=');
    const std::string name(trimmed(std::string_view(assignment).substr(0, equals)));
    const std::string digits = name.substr(name.starts_with("arg") ? 3 : 0);
    const std::vector<LaunchSpec *> launches = scenario.allLaunches();
    const bool isLabel =
        !scenario.buffersNamed(name).empty() || findNamed(scenario.body.let, name) ||
        std::ranges::any_of(launches,
                            [&](LaunchSpec *each) { return findNamed(each->arguments, name); });
    if (equals == assignment.npos || isLabel || digits.empty() || digits.size() > 6 ||
        digits.find_first_not_of("0123456789") != digits.npos)
        return assignment;
    if (launches.size() != 1)
        throw InputError(
            "a position names an argument only if there is one launch; use the argument's label");

    // The members of a struct, such as "p.x" and "p.y", share one position.
    std::vector<Binding *> firsts;
    const auto stemOf = [](const Binding &each) {
        return each.name.substr(0, each.name.find('.'));
    };
    for (Binding &each : launches[0]->arguments) {
        if (firsts.empty() || !contains(each.name, '.') || stemOf(each) != stemOf(*firsts.back()))
            firsts.push_back(&each);
    }
    const std::size_t position = std::stoul(digits);
    if (position < 1 || position > firsts.size())
        throw InputError("'{}' has {}, which are counted from 1", launches[0]->kernel.text,
                         countText(std::ssize(firsts), "argument"));
    Binding &argument = *firsts[position - 1];
    if (argument.name.empty())
        argument.name = "arg" + digits;
    return stemOf(argument) + assignment.substr(equals);
}

} // namespace kwb
