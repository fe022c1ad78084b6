#include "worker/nvrtc/CudaBinary.h"

#include "common/binary/Binary.h"
#include "common/binary/KernelSymbols.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/execution/BinaryErrors.h"
#include "worker/nvrtc/BinarySignature.h"
#include "worker/ptx/BinaryPass.h"

#include <set>

namespace kwb {
namespace {

/// The newest version of PTX that this toolkit assembles, such as "9.0".
const std::string &toolkitPtxVersion(int architecture)
{
    static const std::string version =
        headerValue(parsePtx(compileToPtx({"empty", ""}, {}, architecture).ptx), ".version");
    return version;
}

std::pair<long, long> versionNumbers(const std::string &version)
{
    return {std::strtol(version.c_str(), nullptr, 10),
            std::strtol(version.c_str() + (version.find('.') + 1), nullptr, 10)};
}

std::string tooNewText(const BinaryCode &binary)
{
    return fmt::format("PTX of version {}, and the CUDA Toolkit here reads only up to {}",
                       binary.ptxVersion, toolkitPtxVersion(binary.architecture));
}

/// Reads the PTX into the form that the passes expect, and keeps it in `compiled`.
PtxModule preparePtx(CompiledPtx &compiled, const PtxNames &symbols, const FallbackLines &lines)
{
    BinaryCode &binary = *compiled.binary;
    PtxModule module = parsePtx(binary.originalPtx);
    binary.isDebugBuild = runBinaryPass(module, symbols, lines);
    binary.ptxVersion = headerValue(module, ".version");
    // Compilers state their own version of PTX, although their code seldom needs it.
    const std::string &newest = toolkitPtxVersion(binary.architecture);
    binary.isTooNew = versionNumbers(binary.ptxVersion) > versionNumbers(newest);
    if (binary.isTooNew && versionNumbers(binary.ptxVersion).first == versionNumbers(newest).first)
        setHeaderValue(module, ".version", newest);
    compiled.ptx = printPtx(module);
    return module;
}

/// Assembles the PTX as it is in the file, so that an error names the right line.
std::string assembleOriginal(const CompiledPtx &compiled)
{
    const BinaryCode &binary = *compiled.binary;
    if (binary.isTooNew)
        throw binaryError(fmt::format("{} has {}.", compiled.accepted.fileName, tooNewText(binary)),
                          "Compile it with an older toolkit, give a CUBIN for this GPU, or build "
                          "Kernel Workbench with a newer toolkit.");
    return assemble(binary.originalPtx, compiled.accepted, binary.architecture);
}

MachineCode assembleKernels(const CompiledPtx &compiled, bool chunked)
{
    const RewrittenPtx ptx = chunked ? rewriteForChunks(compiled.ptx) : RewrittenPtx{compiled.ptx};
    return {
        assemble(ptx.text, compiled.accepted, compiled.binary ? compiled.binary->architecture : 0),
        chunked, ptx.usesConstant};
}

} // namespace

CudaBinary::CudaBinary(const Program &program, int computeCapability)
    : m_program(program), m_computeCapability(computeCapability)
{
    m_images = readingBinary(program, [&] {
        if (!program.binary.content)
            throw InputError("the file is no longer at hand");
        checkForm(program.form, *program.binary.content);
        return codeImagesIn(program.form, *program.binary.content);
    });
    std::ranges::stable_sort(m_images, std::greater(), [](const CodeImage &image) {
        return std::pair(image.architecture, !image.suffix.empty());
    });
}

const std::vector<std::string> &CudaBinary::symbolsIn(const CodeImage &image)
{
    if (!m_symbols.contains(&image))
        m_symbols[&image] =
            readingBinary(m_program, [&] { return kernelsIn(image, image.contents()); });
    return m_symbols.at(&image);
}

const CodeImage *CudaBinary::findImage(const std::string &symbol,
                                       const std::function<bool(const CodeImage &)> &suits)
{
    const auto found = std::ranges::find_if(m_images, [&](const CodeImage &image) {
        return image.runsOn(m_computeCapability) && suits(image) &&
               contains(symbolsIn(image), symbol);
    });
    return found != m_images.end() ? &*found : nullptr;
}

void CudaBinary::throwOtherGpu(const std::string &symbol)
{
    std::vector<std::string> targets;
    for (const CodeImage &image : m_images) {
        if (contains(symbolsIn(image), symbol) && !contains(targets, image.target()))
            targets.insert(targets.begin(), image.target());
    }
    throw binaryError(
        fmt::format("{} is for another GPU: it has '{}' for {}, and this GPU is sm_{}.",
                    m_program.fileName, demangledKernel(symbol).name, joined(targets, ", "),
                    m_computeCapability),
        fmt::format("Compile it for this GPU (nvcc -arch=sm_{}), or choose another device.",
                    m_computeCapability));
}

CudaBinary::Location CudaBinary::locate(const std::string &kernel)
{
    Location location{kernel};
    // A symbol is found without unpacking the code for other GPUs.
    if (!findImage(kernel, [](const CodeImage &) { return true; })) {
        std::set<std::string> all;
        for (const CodeImage &image : m_images)
            all.insert(symbolsIn(image).begin(), symbolsIn(image).end());
        const std::vector symbols(all.begin(), all.end());
        location.symbol = symbols[chooseSymbol(symbols, kernel, m_program)];
    }
    location.cubin =
        findImage(location.symbol, [](const CodeImage &image) { return !image.isPtx; });
    // PTX for another architecture may be other code, since the source can test __CUDA_ARCH__.
    const int source = location.cubin ? Cubin(location.cubin->contents()).virtualArchitecture() : 0;
    location.ptx = findImage(location.symbol, [&](const CodeImage &image) {
        return image.isPtx && (!location.cubin || (image.architecture == source &&
                                                   image.suffix == location.cubin->suffix));
    });
    if (!location.cubin && !location.ptx)
        throwOtherGpu(location.symbol);
    return location;
}

std::vector<std::string> CudaBinary::sameModule(const std::string &kernel,
                                                const std::vector<std::string> &kernels)
{
    const Location own = locate(kernel);
    return filtered(kernels, [&](const std::string &other) {
        const Location location = other == kernel ? own : locate(other);
        return location.cubin == own.cubin && location.ptx == own.ptx;
    });
}

CompiledPtx CudaBinary::read(const std::vector<std::string> &kernels)
{
    const std::vector<Location> locations =
        mapped(kernels, [this](const std::string &kernel) { return locate(kernel); });
    const PtxNames symbols = mapped(locations, &Location::symbol);
    const Location &location = locations.at(0);
    return readingBinary(m_program, [&] {
        CompiledPtx compiled{.accepted = m_program};
        BinaryCode &binary = compiled.binary.emplace();
        binary.architecture = architectureFor(m_computeCapability);
        FallbackLines lines{.ptxName = m_program.fileName +
                                       (m_program.form == ProgramForm::Ptx ? "" : ".ptx")};
        std::optional<Cubin> cubin;
        if (location.cubin)
            cubin.emplace(binary.cubin = location.cubin->contents());
        binary.originalPtx = location.ptx ? location.ptx->contents() : cubin->ptx();
        if (!location.ptx && !binary.originalPtx.empty())
            lines.recorded = sourceLinesOfPtx(*cubin);

        PtxModule module;
        if (!binary.originalPtx.empty())
            module = preparePtx(compiled, symbols, lines);
        // A CUBIN that was linked from several files keeps the PTX of only one.
        if (cubin &&
            !std::ranges::all_of(symbols, [&](auto &each) { return module.definition(each); })) {
            module = {};
            compiled.ptx = binary.originalPtx = "";
        }
        for (std::size_t i = 0; i < kernels.size(); ++i) {
            compiled.kernels.push_back(describeBinaryKernel(m_program, symbols[i], module, cubin));
            compiled.kernels.back().signature.kernel = kernels[i];
        }
        return compiled;
    });
}

MachineCode machineCodeOf(const CompiledPtx &compiled, bool chunked)
{
    if (!compiled.binary)
        return assembleKernels(compiled, chunked);
    const BinaryCode &binary = *compiled.binary;
    MachineCode own{binary.cubin, false, false, "has no PTX for this GPU"};
    if (compiled.ptx.empty() || (!chunked && !own.cubin.empty()))
        return own;
    try {
        return assembleKernels(compiled, chunked);
    } catch (const WorkError &error) {
        own.whyWhole = binary.isTooNew
                           ? "has " + tooNewText(binary)
                           : fmt::format("has PTX that could not be rewritten ({})", error.what());
    }
    if (own.cubin.empty())
        own.cubin = assembleOriginal(compiled);
    return own;
}

} // namespace kwb
