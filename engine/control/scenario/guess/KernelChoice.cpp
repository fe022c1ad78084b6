// The part of Guess.h that comes before any launch: a kernel file's scenario, and its kernel.

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/BinarySource.h"
#include "control/scenario/guess/Guess.h"

namespace kwb {

Scenario scenarioForKernelFile(const std::filesystem::path &base, const std::string &file)
{
    Scenario scenario{.id = file, .base = base};
    scenario.sources.push_back({.api = apiOfFile(file).value(), .file = {file}});
    return scenario;
}

std::string chooseKernel(const Outline &outline, const std::string &wanted,
                         const std::string &fileName)
{
    const std::vector<KernelName> kernels = outline.kernels();
    if (wanted.empty() && kernels.empty())
        throw InputError("{} has no {} kernel: no function is marked {}, or an #if hides it until "
                         "a name is defined",
                         fileName, titleOf(outline.api()),
                         outline.api() == Api::Cuda ? "__global__" : "__kernel");
    if (wanted.empty() && kernels.size() > 1)
        throw InputError("{} has {} kernels; choose one: {}", fileName, kernels.size(),
                         joined(mapped(kernels, &KernelName::text), ", "))
            .withRemedies({chooseOption("kernel", "NAME")});

    std::string name = wanted.empty() ? kernels[0].name : wanted;
    const Declaration *found = outline.function(name);
    if (!found || !found->isKernel()) {
        if (kernels.empty())
            return name; // the compiler may find a kernel that the outline missed
        throw InputError("{} has no kernel '{}'{}", fileName, name,
                         suggestion(name.substr(0, name.find('<')), namesOf(kernels)));
    }
    const std::size_t arguments = name.find('<');
    if (arguments != name.npos)
        return found->fullName() + name.substr(arguments);
    if (!found->templateParameters)
        return found->fullName();
    const std::vector<Tokens> parameters = splitTokens(*found->templateParameters, ",");
    if (!parameters.empty() && hasToken(parameters[0], "="))
        return found->fullName() + "<>";
    const std::vector<std::string> example = mapped(parameters, [](Tokens each) -> std::string {
        if (hasToken(each, "bool"))
            return "true";
        return hasToken(each, "typename") || hasToken(each, "class") ? "float" : "16";
    });
    const KernelName *listed = findNamed(kernels, found->fullName());
    const std::string instance = fmt::format("{}<{}>", found->fullName(), joined(example, ", "));
    throw InputError("'{}' is a template; name the kernel with its arguments, as in {}",
                     listed ? listed->text() : name, instance)
        .withRemedies({chooseOption("kernel", instance)});
}

} // namespace kwb
