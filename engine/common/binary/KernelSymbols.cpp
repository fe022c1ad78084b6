#include "common/binary/KernelSymbols.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "common/symbols/KernelNames.h"

#include <map>

namespace kwb {
namespace {

std::string nameWithTypes(const DemangledKernel &kernel)
{
    return kernel.isMangled ? kernel.name + '(' + joined(kernel.parameterTypes, ", ") + ')'
                            : kernel.name;
}

/// Removes what people write in different ways: spaces, and the return type.
std::string comparable(std::string name)
{
    name.erase(0, name.starts_with("void ") ? 5 : 0);
    std::erase(name, ' ');
    return name;
}

/// The ways to name a kernel, from the most exact to the least.
std::array<std::string, 5> spellingsOf(const std::string &symbol)
{
    const DemangledKernel kernel = demangledKernel(symbol);
    const std::string name = comparable(kernel.name);
    const std::string templateName = name.substr(0, name.find('<'));
    const std::size_t own = templateName.rfind(':') + 1;
    return {comparable(nameWithTypes(kernel)), name, name.substr(own), templateName,
            templateName.substr(own)};
}

/// A library has thousands of kernels, so a message lists only the first.
std::string firstNames(std::vector<std::string> names)
{
    constexpr std::size_t most = 40;
    const std::size_t more = names.size() - std::min(names.size(), most);
    names.resize(names.size() - more);
    const bool hasCommas =
        std::ranges::any_of(names, [](auto &each) { return contains(each, ','); });
    return joined(names, hasCommas ? "; " : ", ") +
           (more > 0 ? fmt::format(" and {} more", digitGrouped(std::int64_t(more))) : "");
}

} // namespace

DemangledKernel demangledKernel(const std::string &symbol)
{
    if (!demangled(symbol).value_or("").ends_with(')'))
        return {symbol};
    return {readableKernelName(symbol), parameterTypesOf(symbol), true};
}

std::vector<std::string> plainKernelNames(const std::vector<std::string> &symbols)
{
    const std::vector<DemangledKernel> kernels = mapped(symbols, demangledKernel);
    std::map<std::string, int> uses;
    for (const DemangledKernel &kernel : kernels) {
        ++uses[kernel.name];
        uses[nameWithTypes(kernel)] += kernel.isMangled ? 1 : 0;
    }
    std::vector<std::string> names;
    for (const DemangledKernel &kernel : kernels) {
        const std::string full = nameWithTypes(kernel);
        names.push_back(uses[kernel.name] == 1 ? kernel.name
                        : uses[full] == 1      ? full
                                               : symbols[names.size()]);
    }
    return names;
}

std::size_t findKernel(const std::vector<std::string> &symbols, const std::string &wanted,
                       const std::string &fileName)
{
    if (symbols.empty())
        throw InputError("{} has no kernel", fileName);
    if (wanted.empty() && symbols.size() > 1)
        throw InputError("{} has {}; choose one: {}", fileName,
                         countText(std::ssize(symbols), "kernel"),
                         firstNames(plainKernelNames(symbols)))
            .withRemedies({chooseOption("kernel", "NAME")});
    if (wanted.empty())
        return 0;
    if (const auto exact = std::ranges::find(symbols, wanted); exact != symbols.end())
        return exact - symbols.begin();

    const auto spellings = mapped(symbols, spellingsOf);
    const std::string sought = comparable(wanted);
    const std::vector<std::string> names = plainKernelNames(symbols);
    for (std::size_t way = 0; way < spellings[0].size(); ++way) {
        std::vector<std::size_t> fitting;
        for (std::size_t i = 0; i < symbols.size(); ++i) {
            if (spellings[i][way] == sought)
                fitting.push_back(i);
        }
        if (fitting.size() == 1)
            return fitting[0];
        if (!fitting.empty())
            throw InputError("'{}' fits {} of {}; choose one of: {}", wanted,
                             countText(std::ssize(fitting), "kernel"), fileName,
                             firstNames(mapped(fitting, [&](std::size_t i) { return names[i]; })));
    }
    const std::string hint = suggestion(wanted, names);
    throw InputError("{} has no kernel '{}'{}", fileName, wanted,
                     hint.starts_with("; did") ? hint : "; its kernels are: " + firstNames(names));
}

} // namespace kwb
