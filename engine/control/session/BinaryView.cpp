#include "control/session/BinaryView.h"

#include "common/binary/Binary.h"
#include "common/binary/CodeImages.h"
#include "common/binary/KernelSymbols.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {

std::string binaryViewOf(ProgramForm form, const FileView &file, const std::string &name)
{
    if (formOfContents(file) == ProgramForm::Ptx && file.size() <= maxTextBytes)
        return codeImagesIn(ProgramForm::Ptx, file).at(0).contents();
    std::string text = fmt::format("// {} is {} of {}.\n// It holds {}.\n//\n", name, titleOf(form),
                                   bytesText(file.size()), contentsText(form, file));
    text +=
        apiOfForm(form) == Api::Cuda
            ? "// A kernel is chunked and checked if the file has its PTX for the GPU, as after\n"
              "// nvcc -lineinfo. Any other kernel runs whole, and a diagnosis cannot name a "
              "line.\n"
            : "// Its kernels run whole, and a diagnosis cannot name a line.\n";
    const auto symbols = kernelSymbols(form, file);
    if (!symbols)
        return text + "// The Arguments page lists the kernels that the driver finds.\n";
    text += fmt::format("//\n// It has {}. Choose one on the Arguments page.\n\n",
                        countText(std::ssize(*symbols), "kernel"));
    for (const std::string &symbol : *symbols) {
        const DemangledKernel kernel = demangledKernel(symbol);
        text += kernel.name +
                (kernel.isMangled ? '(' + joined(kernel.parameterTypes, ", ") + ")\n" : "\n");
    }
    return text;
}

} // namespace kwb
