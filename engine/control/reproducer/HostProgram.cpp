#include "control/reproducer/HostProgram.h"

#include "common/data/Blobs.h"
#include "common/model/ChunkTarget.h"
#include "common/model/InferredParameter.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/reproducer/CudaImageCode.h"
#include "control/reproducer/OpenClImageCode.h"
#include "control/reproducer/PointerCode.h"
#include "control/reproducer/StepCode.h"
#include "control/reproducer/VariableCode.h"
#include "control/studies/TimeoutTriage.h"

#include <fmt/core.h>

#include <cmath>

namespace kwb {
namespace {

using Texts = std::vector<std::string>;

std::string literal(const Number &number)
{
    const double value = toDouble(number);
    if (std::isnan(value))
        return "NAN";
    if (std::isinf(value))
        return value < 0 ? "-INFINITY" : "INFINITY";
    if (number == Number(std::numeric_limits<std::int64_t>::min()))
        return "INT64_MIN";
    const std::string text = toText(number);
    if (std::holds_alternative<double>(number))
        return text.find_first_of(".e") == text.npos ? text + ".0" : text;
    return std::holds_alternative<std::uint64_t>(number) ? text + 'u' : text;
}

std::string literals(const std::vector<Number> &numbers)
{
    Texts texts;
    std::ranges::transform(numbers, std::back_inserter(texts), literal);
    return joined(texts, ", ");
}

bool usesStep(const Argument &argument)
{
    return !argument.stepFormulas.empty();
}

/// Like literals(), but a value that has a step formula is computed from the step.
std::string valuesText(const std::vector<Number> &values, std::span<const std::string> formulas)
{
    Texts texts = mapped(values, literal);
    for (std::size_t i = 0; i < std::min(texts.size(), formulas.size()); ++i) {
        if (!formulas[i].empty())
            texts[i] = stepFormulaCode(formulas[i]);
    }
    return joined(texts, ", ");
}

std::string stringLiteral(std::string_view text)
{
    std::string result = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\')
            result += '\\';
        result += c >= 0 && c < ' ' ? fmt::format("\\{:03o}", c) : std::string(1, c);
    }
    return result + '"';
}

std::string extentText(const Extent &extent)
{
    return fmt::format("{{{}, {}, {}}}", extent[0], extent[1], extent[2]);
}

std::string layoutText(const DataType &type)
{
    if (type.isScalar())
        return fmt::format("scalar<{}>()", cType(type.fields[0].scalar));
    Texts fields;
    for (const Field &field : type.fields)
        fields.push_back(
            fmt::format("lanes<{}>({}, {})", cType(field.scalar), field.offset, field.count));
    return fmt::format("layout({}, {{{}}})", type.size, joined(fields, ", "));
}

std::string fillText(const BufferPlan &buffer, std::uint64_t seed)
{
    const std::string values = literals(buffer.fill.values);
    const std::string key = fmt::format("key({}, {})", seed, stringLiteral(buffer.name));
    switch (buffer.fill.kind) {
    case FillKind::Constant:
        return "constant(" + values + ")";
    case FillKind::Iota:
        return "iota(" + values + ")";
    case FillKind::Random:
        return fmt::format(
            "{}({}, {})", buffer.fill.values.size() == 2 ? "randomIn" : "randomBelow", key, values);
    case FillKind::Runs:
    case FillKind::Rising:
    case FillKind::Shuffled:
    case FillKind::Others:
        return fmt::format("{}({}, {})", nameOf(buffer.fill.kind), key, values);
    case FillKind::List:
        return "list(" + values + ")";
    default:
        return fmt::format("listOf({}_values)", variableFor(buffer.name));
    }
}

std::string reductionText(const ResultPlan &result, const BufferPlan &buffer)
{
    static constexpr std::array names = {"element",    "sum",           "minimum", "maximum",
                                         "countZeros", "countNonZeros", "lastZero"};
    return fmt::format("{}(read<{}>({}){})", names.at(static_cast<std::size_t>(result.reduction)),
                       cType(buffer.type.fields[0].scalar), variableFor(buffer.name),
                       result.reduction == Reduction::Element ? fmt::format(", {}", result.index)
                                                              : "");
}

} // namespace

const char *cType(Scalar scalar)
{
    static constexpr std::array names = {"int8_t",   "uint8_t",  "int16_t", "uint16_t",
                                         "int32_t",  "uint32_t", "int64_t", "uint64_t",
                                         "_Float16", "float",    "double",  "BFloat16"};
    return names.at(static_cast<std::size_t>(scalar));
}

std::string variableFor(const std::string &buffer)
{
    return "buffer_" + buffer;
}

HostProgram::HostProgram(const Plan &plan, const BuildRecipe &recipe, const MeasureOptions &options,
                         const Device &device, const Point &point)
    : m_plan(plan), m_recipe(recipe), m_options(options), m_device(device), m_point(point)
{
    writeStart();
    if (recipe.program.isBinary())
        writeLoads();
    else
        writeBuilds();
    if (!recipe.launches.empty()) {
        writeLine("");
        // Buffers whose fill decides their length, such as a list of primes, come first, since
        // other buffers may take their size from them.
        for (const bool generated : {true, false}) {
            for (const BufferPlan &buffer : plan.buffers) {
                if (isGenerator(buffer.fill.kind) == generated)
                    writeBuffer(buffer);
            }
        }
        writeInitialValues();
        writePointers();
        writeInitialCopies();
        writeSteps();
        writeChecks();
    }
    writeLine(R"(finish("ok", "");)");
    m_text += "}\n";
}

std::string HostProgram::kernelFile() const
{
    static constexpr std::array extensions = {"", "ptx", "cubin", "fatbin", "spv", "binary"};
    if (const Program &program = m_recipe.program; program.isBinary())
        return std::string("kernel.") + extensions.at(static_cast<std::size_t>(program.form));
    return m_device.api == Api::Cuda ? "kernel.cu" : "kernel.cl";
}

void HostProgram::writeLine(const std::string &code)
{
    m_text += code.empty() ? "\n" : m_indent + code + '\n';
}

bool HostProgram::isChunked(std::size_t launch) const
{
    // Short time steps ran whole, and small chunks would make them many times slower.
    if (m_point.steps && m_point.timing && launch < m_point.timing->launches.size() &&
        !contains(m_plan.checks, Reference::Unchunked, &CheckPlan::reference) &&
        m_point.timing->launches[launch].time / static_cast<double>(m_plan.steps.count) <
            m_options.chunk)
        return false;
    return m_options.chunk && hasPrelude(launch);
}

bool HostProgram::hasPrelude(std::size_t launch) const
{
    return launch < m_recipe.launches.size() && !m_recipe.launches[launch].chunkPrelude.empty();
}

void HostProgram::writeStart()
{
    m_headers = {m_device.api == Api::Cuda ? "cuda_device.h" : "opencl_device.h", "data.h",
                 "outputs.h"};
    for (std::size_t launch = 0; launch < m_plan.launches.size(); ++launch) {
        if ((isChunked(launch) || isPaused(launch)) && !contains(m_headers, "chunk_loop.h"))
            m_headers.emplace_back("chunk_loop.h");
        if (isPaused(launch) && !contains(m_headers, "pause_loop.h"))
            append(m_headers, {"pause_loop.h", "pause_state.h"});
    }
    if (usesImagesOrSamplers(m_plan))
        m_headers.push_back(fmt::format("{}_images.h", nameOf(m_device.api)));
    if (std::ranges::any_of(m_plan.buffers, [](auto &each) { return each.variable.has_value(); }))
        m_headers.push_back(fmt::format("{}_variables.h", nameOf(m_device.api)));
    if (needsPointerCode(m_plan))
        append(m_headers, {"pointers.h", fmt::format("{}_pointers.h", nameOf(m_device.api))});
    for (const LaunchPlan &launch : m_plan.launches) {
        if (std::ranges::any_of(launch.arguments, usesStep) && !contains(m_headers, "steps.h"))
            m_headers.emplace_back("steps.h");
    }
    if (m_options.traps.any())
        m_headers.emplace_back("host_traps.h");

    m_text = fmt::format("// Runs {} at n = {}. README.md says what to expect.\n\n", kernelFile(),
                         digitGrouped(m_plan.n));
    for (const std::string &header : m_headers)
        m_text += "#include \"" + header + "\"\n";
    append(m_headers, {"guards.h", "system_linux.h", "system_windows.h"});
    m_text += "\nint main(int argc, char **argv)\n{\n";
    writeLine(fmt::format("watchdogMs = {};",
                          m_options.watchdog ? toText(m_options.watchdog->count()) : "INFINITY"));
    if (m_options.traps.any()) {
        static constexpr std::array bits = {"FE_INVALID", "FE_DIVBYZERO", "FE_OVERFLOW",
                                            "FE_UNDERFLOW", "FE_INEXACT"};
        Texts names;
        for (const Trap trap : m_options.traps.unmasked)
            names.emplace_back(bits.at(static_cast<std::size_t>(trap)));
        writeLine(fmt::format("prepareTraps({});", joined(names, " | ")));
        writeLine(fmt::format(
            "maskTrapsInDriver = {}; // true prevents traps in the driver: see DriverCall",
            m_options.traps.maskedInDriver));
    }
    writeLine(
        m_device.api == Api::Cuda
            ? fmt::format("Device device(argc > 1 ? std::atoi(argv[1]) : {});", m_device.index)
            : fmt::format("Device device(argc > 1 ? argv[1] : {});", stringLiteral(m_device.name)));
    writeLine("reportCrashes();");
}

void HostProgram::writeBuilds()
{
    const Program &program = m_recipe.program;
    writeLine("");
    writeLine(fmt::format("Source source{{{}, readFile({})}};", stringLiteral(program.fileName),
                          stringLiteral(kernelFile())));
    for (const Define &define : program.defines)
        writeLine(fmt::format("source.defines.push_back({{{}, {}}});", stringLiteral(define.name),
                              stringLiteral(define.value)));
    for (const std::string &option : program.options)
        writeLine(fmt::format("source.options.push_back({});", stringLiteral(option)));
    writeVariableNames();
    for (std::size_t i = 0; i < m_plan.launches.size(); ++i) {
        if (isPaused(i)) {
            writePausableLoad(i);
            continue;
        }
        std::string prelude;
        if (isChunked(i) || (m_plan.launches[i].hasOffset() && hasPrelude(i))) {
            const std::string file = fmt::format("prelude{}.h", i + 1);
            m_files[file] = blobOf(m_recipe.launches[i].chunkPrelude);
            prelude = fmt::format(", readFile({})", stringLiteral(file));
        }
        writeLine(fmt::format("{}Kernel kernel{} = device.build(source, {}{});",
                              m_recipe.launches.empty() ? "[[maybe_unused]] " : "", i + 1,
                              stringLiteral(m_plan.launches[i].kernel), prelude));
    }
}

void HostProgram::writeLoads()
{
    const Program &program = m_recipe.program;
    writeLine("");
    for (std::size_t i = 0; i < m_plan.launches.size(); ++i) {
        if (isPaused(i)) {
            writePausableLoad(i);
            continue;
        }
        const bool hasSymbol = i < m_recipe.launches.size() && !m_recipe.launches[i].symbol.empty();
        std::string file = kernelFile();
        std::string rest;
        if (isChunked(i)) {
            // Kernels that share a module share its variables, so equal PTX goes into one file.
            const std::string &ptx = m_recipe.launches[i].chunkPrelude;
            file = fmt::format("chunked{}.ptx", std::ranges::find(m_recipe.launches, ptx,
                                                                  &LaunchRecipe::chunkPrelude) -
                                                    m_recipe.launches.begin() + 1);
            m_files[file] = blobOf(ptx);
            rest = ", /* chunked */ true";
        } else if (m_device.api == Api::OpenCl) {
            rest = fmt::format(", {}, /* SPIR-V */ {}", stringLiteral(joined(program.options, " ")),
                               program.form == ProgramForm::SpirV);
        }
        writeLine(fmt::format(
            "{}Kernel kernel{} = device.load({}, {}{});",
            m_recipe.launches.empty() ? "[[maybe_unused]] " : "", i + 1, stringLiteral(file),
            stringLiteral(hasSymbol ? m_recipe.launches[i].symbol : m_plan.launches[i].kernel),
            rest));
    }
}

void HostProgram::writeBuffer(const BufferPlan &buffer)
{
    const std::string name = variableFor(buffer.name);
    std::string count = std::to_string(buffer.count);
    if (isGenerator(buffer.fill.kind)) {
        writeLine(fmt::format("const auto {}_values = {}({});", name, nameOf(buffer.fill.kind),
                              literals(buffer.fill.values)));
        count = name + "_values.size()";
    } else if (!buffer.countFrom.empty()) {
        count = variableFor(buffer.countFrom) + ".count";
    }
    if (buffer.image && m_device.api == Api::OpenCl)
        writeLine(fmt::format("Image {} = {};", name,
                              openClImageCode(*buffer.image, layoutText(buffer.type))));
    else if (buffer.image)
        writeLine(fmt::format("Image {} = {};", name,
                              cudaImageCode(*buffer.image,
                                            mayBeWritten(buffer) || !m_plan.steps.swaps.empty(),
                                            layoutText(buffer.type))));
    else
        writeLine(fmt::format(
            "Buffer {} = device.allocate({}, {}{});", name, layoutText(buffer.type), count,
            buffer.padding > 0 ? fmt::format(", /* spare */ {}", buffer.padding) : ""));
    if (buffer.number > 0 && !buffer.image && m_device.api == Api::OpenCl)
        writeLine(fmt::format("fixAddress({});", name));
    if (buffer.fill.kind == FillKind::Data) {
        m_files[buffer.name + ".bin"] = buffer.fill.data;
        writeLine(fmt::format("load({}, readFile(\"{}.bin\"));", name, buffer.name));
    } else {
        writeLine(fmt::format("fill({}, {});", name, fillText(buffer, m_options.seed)));
    }
}

void HostProgram::writePointers()
{
    const auto addFile = [this](const std::string &name, const std::string &text) {
        m_files[name] = blobOf(text);
    };
    for (const BufferPlan &buffer : m_plan.buffers) {
        for (const std::string &line : pointerStatements(m_plan, buffer, variableFor, addFile))
            writeLine(line);
    }
    if (m_device.api == Api::OpenCl && !m_plan.buffers.empty() && m_plan.buffers[0].number > 0) {
        for (std::size_t i = 0; i < m_plan.launches.size(); ++i)
            writeLine(fmt::format("declareSharedMemory(kernel{});", i + 1));
    }
}

std::string HostProgram::argumentText(const Parameter &parameter, const Argument &given) const
{
    if (given.kind == ArgumentKind::Sampler)
        return openClSamplerCode(given.sampler);
    if (parameter.kind == ParameterKind::Image && m_device.api == Api::OpenCl)
        return variableFor(given.buffer) + ".memory";
    if (const BufferPlan *image = findNamed(m_plan.buffers, given.buffer);
        image && image->image && m_device.api == Api::Cuda)
        return cudaObjectCode(*image, variableFor(image->name),
                              parameter.kind == ParameterKind::Image ? parameter.readOnly
                                                                     : image->sampler.has_value());
    if (auto code = pointerArgumentCode(m_plan, parameter, given, variableFor))
        return withChangingMembers(std::move(*code), parameter.type, given);
    if (given.kind == ArgumentKind::Buffer)
        return variableFor(given.buffer);
    if (given.kind == ArgumentKind::LocalMemory)
        return fmt::format("LocalMemory{{{} * {}}}", literals(given.values),
                           given.partBytes ? 1 : parameter.type.size);
    const std::string value = given.kind == ArgumentKind::BufferCount
                                  ? variableFor(given.buffer) + ".count"
                                  : valuesText(given.values, given.stepFormulas);
    if (parameter.type.isScalar())
        return fmt::format("{}({})", cType(parameter.type.fields[0].scalar), value);
    return fmt::format("pack({}, {}({}))", layoutText(parameter.type),
                       given.values.size() > 1 ? "list" : "constant", value);
}

void HostProgram::writeLaunch(std::size_t index)
{
    const LaunchPlan &launch = m_plan.launches[index];
    const LaunchRecipe &built = m_recipe.launches[index];
    const std::string kernel = fmt::format("kernel{}", index + 1);
    writeLine("");
    for (std::size_t i = 0;
         i < std::min(launch.arguments.size(), built.signature.parameters.size()); ++i) {
        const Parameter parameter =
            adaptedTo(launch.arguments[i], findNamed(m_plan.buffers, launch.arguments[i].buffer),
                      built.signature.parameters[i]);
        writeLine(fmt::format("{}.add({}); // {}", kernel,
                              argumentText(parameter, launch.arguments[i]), parameter.name));
    }
    writeLine(fmt::format("{}.groups = {};", kernel, extentText(launch.groups)));
    writeLine(fmt::format("{}.local = {};", kernel, extentText(launch.local)));
    if (m_device.api == Api::OpenCl)
        writeLine(fmt::format("{}.dimensions = {};", kernel, launch.dimensions));
    if (launch.hasOffset())
        writeLine(fmt::format("{}.firstId = {};", kernel, extentText(launch.offset)));
    if (launch.partialGroups)
        writeLine(fmt::format("{}.maxItems = {};", kernel, extentText(launch.requested)));
    if (launch.sharedBytes > 0 && m_device.api == Api::Cuda)
        writeLine(fmt::format("{}.sharedBytes = {};", kernel, launch.sharedBytes));
    if (built.cooperative || launch.cooperative)
        writeLine(kernel + ".cooperative = true;");
    if (launch.cluster)
        writeLine(fmt::format("{}.cluster = {};", kernel, extentText(*launch.cluster)));
    if (m_options.chunk && built.chunkPrelude.empty())
        writeLine("// This kernel cannot be split into chunks, so it runs as one launch.");
    if (!isChunked(index) && !isPaused(index))
        return writeLine(
            fmt::format("report({0}, 1, {0}.launch({{0, 0, 0}}, {0}.groups));", kernel));

    if (built.offsetInGroups)
        writeLine(kernel + ".offsetInGroups = true;");
    if (isPaused(index))
        return writePausedRun(index);
    // The finding "retried" means that a chunk (a part of the launch) timed out, because its groups
    // cost far more than the ones before them. runInChunks() sizes each chunk by the previous one,
    // so without a limit it would time out in the same way.
    const auto costliest = contains(m_point.findings, "retried", &Finding::kind)
                               ? costliestChunk(*m_point.timing, static_cast<int>(index))
                               : std::nullopt;
    writeLine(fmt::format("runInChunks({}, /* ms each */ {}, /* groups at first */ {}{});", kernel,
                          chunkTarget(m_options).count(), m_device.computeUnits,
                          costliest ? fmt::format(", /* at most */ {}", costliest->groups) : ""));
}

bool HostProgram::mayBeWritten(const BufferPlan &buffer) const
{
    for (std::size_t i = 0; i < m_plan.launches.size(); ++i) {
        for (const LinkedVariable &each : linkedVariables(m_plan, m_recipe.launches[i])) {
            if (each.buffer == &buffer && each.isOutput())
                return true;
        }
        const std::vector<Argument> &arguments = m_plan.launches[i].arguments;
        const std::vector<Parameter> &parameters = m_recipe.launches[i].signature.parameters;
        for (std::size_t k = 0; k < std::min(arguments.size(), parameters.size()); ++k) {
            if (arguments[k].kind == ArgumentKind::Buffer && arguments[k].buffer == buffer.name &&
                !parameters[k].readOnly)
                return true;
            if (contains(writableThrough(parameters[k].type, arguments[k]), buffer.name))
                return true;
        }
    }
    return std::ranges::any_of(m_plan.buffers, [&](const BufferPlan &holder) {
        return contains(writableThrough(holder), buffer.name);
    });
}

void HostProgram::writeChecks()
{
    writeLine("");
    for (const BufferPlan &buffer : m_plan.buffers) {
        if (mayBeWritten(buffer) && !buffer.allowNonFinite &&
            std::ranges::any_of(buffer.type.fields, isFloating, &Field::scalar))
            writeLine(finiteCheck(buffer.name));
    }
    for (const ResultPlan &result : m_plan.results) {
        if (needsCheck(result.reduction))
            continue;
        std::string arguments = stringLiteral(result.name) + ", " +
                                reductionText(result, *findNamed(m_plan.buffers, result.buffer));
        const auto mismatch =
            std::ranges::find_if(m_point.mismatches, [&](const ExpectedValue &each) {
                return !each.offset && each.name == result.name;
            });
        if (mismatch == m_point.mismatches.end())
            writeLine("show(" + arguments + ");");
        else
            writeLine(fmt::format(
                "expect({}, {});", arguments,
                literal(mismatch->value.value_or(result.noneIf.value_or(std::int64_t{-1})))));
    }
    constexpr int maxExpectedValues = 16;
    int values = 0;
    for (const ExpectedValue &each : m_point.mismatches) {
        if (!each.offset || ++values > maxExpectedValues)
            continue;
        const std::int64_t size = findNamed(m_plan.buffers, each.name)->type.size;
        writeLine(fmt::format(
            "expect(\"{}[{}]\", at<{}>({}, {}{}), {}{});", each.name, *each.offset / size,
            cType(each.scalar), variableFor(each.name), *each.offset / size,
            *each.offset % size != 0 ? fmt::format(", /* byte */ {}", *each.offset % size) : "",
            literal(*each.value),
            each.margin > 0 ? fmt::format(", /* within */ {:.3g}", each.margin) : ""));
    }
}

} // namespace kwb
