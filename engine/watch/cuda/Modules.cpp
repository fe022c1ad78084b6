#include "watch/cuda/Modules.h"

#include "common/symbols/KernelNames.h"

#include <algorithm>
#include <cstring>
#include <elf.h>
#include <fstream>

namespace kwb {
namespace {

template <class T>
T valueAt(const char *bytes, std::size_t offset = 0)
{
    std::array<T, 1> value{};
    std::memcpy(value.data(), bytes + offset, sizeof value);
    return value[0];
}

/// The driver is given no length, so it follows from the image's own header.
std::string_view extentOfImage(const char *data)
{
    constexpr std::string_view fatbinMagic = "\x50\xed\x55\xba";
    if (std::strncmp(data, fatbinMagic.data(), fatbinMagic.size()) == 0)
        return {data, valueAt<std::uint16_t>(data, 6) + valueAt<std::uint64_t>(data, 8)};
    if (std::strncmp(data, ELFMAG, SELFMAG) != 0)
        return data;
    const auto header = valueAt<Elf64_Ehdr>(data);
    return {data, std::max(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize,
                           header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize)};
}

/// The compiler's own tables and strings never change, and tables of virtual functions hold
/// addresses of code, which mean nothing in another process.
bool isCompilersVariable(std::string_view symbol, std::size_t bytes)
{
    constexpr std::array prefixes = {"__unnamed", "__cudart", "__nv_", "_ZN26__nv_", "_ZTV", "."};
    return bytes == 0 || symbol.find('$') != symbol.npos ||
           (bytes == 1 && symbol.find("_INTERNAL") != symbol.npos) ||
           std::ranges::any_of(prefixes,
                               [&](const char *each) { return symbol.starts_with(each); });
}

std::vector<KernelFacts::Parameter> parametersOf(CUfunction function, const std::string &symbol)
{
    std::vector<KernelFacts::Parameter> parameters;
    for (KernelFacts::Parameter next; cuFuncGetParamInfo(function, parameters.size(), &next.offset,
                                                         &next.bytes) == CUDA_SUCCESS;)
        parameters.push_back(next);
    const std::vector<std::string> types = parameterTypesOf(symbol);
    for (std::size_t i = 0; types.size() == parameters.size() && i < types.size(); ++i) {
        parameters[i].isPointer = types[i].ends_with('*');
        parameters[i].pointsToConst = types[i].ends_with(" const*");
        if (parameters[i].isPointer && !types[i].ends_with("**"))
            parameters[i].suspects[0].declare(types[i] == "__half*"          ? "half"
                                              : types[i] == "__nv_bfloat16*" ? "bfloat16"
                                                                             : types[i]);
    }
    return parameters;
}

} // namespace

std::shared_ptr<CodeImage> CodeImage::fromMemory(const void *data)
{
    auto image = std::make_shared<CodeImage>();
    const auto *bytes = static_cast<const char *>(data);
    // The runtime passes a wrapper that points into the executable. Libraries hold gigabytes of
    // such code, so it is not copied.
    if (constexpr std::string_view wrapperMagic = "\xb1\x43\x62\x46";
        std::strncmp(bytes, wrapperMagic.data(), wrapperMagic.size()) == 0) {
        image->m_bytes = extentOfImage(valueAt<const char *>(bytes, 8));
    } else {
        image->m_copy = extentOfImage(bytes);
        image->m_bytes = image->m_copy;
    }
    return image;
}

std::shared_ptr<CodeImage> CodeImage::fromFile(const char *path)
{
    auto image = std::make_shared<CodeImage>();
    std::ifstream file(path, std::ios::binary);
    image->m_copy.assign(std::istreambuf_iterator<char>(file), {});
    image->m_bytes = image->m_copy;
    return image;
}

std::string CodeImage::save(Reporter &reporter)
{
    const std::scoped_lock lock(m_mutex);
    if (m_savedFile.empty())
        m_savedFile = reporter.writeFile(m_bytes);
    return m_savedFile;
}

void Modules::loaded(const void *handle, CUcontext context, std::shared_ptr<CodeImage> image)
{
    const std::scoped_lock lock(m_mutex);
    m_origins[handle] = {std::move(image), context};
}

void Modules::derived(const void *handle, CUcontext context, CUlibrary library)
{
    const std::scoped_lock lock(m_mutex);
    if (const auto origin = m_origins.find(library); origin != m_origins.end())
        m_origins[handle] = {origin->second.image, context, library};
}

void Modules::unloaded(const void *handle)
{
    // The driver may hand out all these handles again.
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_origins, [&](const auto &entry) {
        return entry.first == handle || entry.second.context == handle ||
               entry.second.library == handle;
    });
    m_kernels.clear();
}

void Modules::readVariables(std::string_view cubin)
{
    if (cubin.size() < sizeof(Elf64_Ehdr) || !cubin.starts_with(ELFMAG))
        return;
    const auto header = valueAt<Elf64_Ehdr>(cubin.data());
    const auto section = [&](std::size_t index) {
        return valueAt<Elf64_Shdr>(cubin.data(), header.e_shoff + index * header.e_shentsize);
    };
    const auto text = [&](std::size_t table, std::size_t offset) {
        return std::string_view(cubin.data() + section(table).sh_offset + offset);
    };
    std::vector<DeviceVariable> variables;
    std::vector<std::string_view> kernels;
    for (std::size_t i = 0; i < header.e_shnum; ++i) {
        const Elf64_Shdr table = section(i);
        for (std::size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size;
             at += sizeof(Elf64_Sym)) {
            const auto symbol = valueAt<Elf64_Sym>(cubin.data(), table.sh_offset + at);
            if (symbol.st_shndx >= header.e_shnum)
                continue;
            const std::string_view name = text(table.sh_link, symbol.st_name);
            const std::string_view place =
                text(header.e_shstrndx, section(symbol.st_shndx).sh_name);
            const bool isConstant = place == ".nv.constant3";
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
                kernels.push_back(name);
            else if ((isConstant || place.starts_with(".nv.global")) &&
                     !isCompilersVariable(name, symbol.st_size))
                variables.push_back({std::string(name), isConstant});
        }
    }
    if (variables.empty())
        return;
    const auto list = std::make_shared<const std::vector<DeviceVariable>>(std::move(variables));
    const std::scoped_lock lock(m_mutex);
    for (const std::string_view kernel : kernels)
        m_variablesByKernel.emplace(kernel, list);
}

std::shared_ptr<KernelFacts> Modules::factsOf(Reporter &reporter, CUcontext context,
                                              CUfunction function, const char *symbol)
{
    const std::scoped_lock lock(m_mutex);
    std::shared_ptr<KernelFacts> &facts = m_kernels[{context, function}];
    if (!facts)
        facts = std::make_shared<KernelFacts>(KernelFacts{&reporter.kernelNamed(symbol)});
    return facts;
}

void Modules::describe(CUfunction function, KernelFacts &facts)
{
    if (facts.isDescribed)
        return;
    // The runtime passes a CUkernel, which belongs to no context, in the place of a CUfunction.
    CUmodule module = nullptr;
    CUlibrary library = nullptr;
    if (cuFuncGetModule(&module, function) != CUDA_SUCCESS) {
        auto *const kernel = reinterpret_cast<CUkernel>(function);
        requireCuda(cuKernelGetLibrary(&library, kernel), "name its library");
        requireCuda(cuKernelGetFunction(&function, kernel), "load its kernel");
        requireCuda(cuFuncGetModule(&module, function), "name its module");
    }
    requireCuda(cuFuncLoad(function), "load its kernel");
    facts.parameters = parametersOf(function, facts.watched->symbol);

    std::unique_lock lock(m_mutex);
    std::vector<DeviceVariable> candidates;
    for (auto [each, end] = m_variablesByKernel.equal_range(facts.watched->symbol); each != end;
         ++each)
        candidates.insert(candidates.end(), each->second->begin(), each->second->end());
    lock.unlock(); // The driver may call back.

    // Kernels of one name may be in several modules, so the kernel's own module has the last word.
    for (DeviceVariable &variable : candidates) {
        if (std::ranges::count(facts.variables, variable.symbol, &DeviceVariable::symbol) == 0 &&
            cuModuleGetGlobal(&variable.address, &variable.bytes, module,
                              variable.symbol.c_str()) == CUDA_SUCCESS)
            facts.variables.push_back(variable);
    }
    lock.lock();
    for (const void *handle : std::array<const void *, 3>{library, module, function}) {
        if (const auto origin = m_origins.find(handle); !facts.image && origin != m_origins.end())
            facts.image = origin->second.image;
    }
    facts.isDescribed = true;
}

} // namespace kwb
