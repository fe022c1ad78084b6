#pragma once

#include "common/data/FileView.h"
#include "common/model/Device.h"
#include "common/model/ProgramForm.h"

#include <filesystem>

// What can be learnt about a binary of any form without a driver. The functions that read a file
// throw InputError if it is damaged.

namespace kwb {

/// The form that a file's extension indicates. That is Source for every unknown extension.
ProgramForm formOfFile(const std::filesystem::path &file);
/// The form that a file's first bytes indicate. Empty for source and for most device binaries.
std::optional<ProgramForm> formOfContents(const FileView &file);
/// The API that runs programs of this form. Empty for Source.
std::optional<Api> apiOfForm(ProgramForm form);
/// The form as it is written in a sentence, such as "a CUBIN".
std::string_view titleOf(ProgramForm form);

/// Throws InputError, which says what the file seems to be, unless it is a whole file of this
/// form. Of a source, it only checks that it is no binary.
void checkForm(ProgramForm form, const FileView &file);

/// The symbols of the kernels, each once. Empty for a device binary that only its driver can read.
std::optional<std::vector<std::string>> kernelSymbols(ProgramForm form, const FileView &file);

/// The paths of the source files, other than library headers, that the line information names.
std::vector<std::string> sourcePaths(ProgramForm form, const FileView &file);

/// Says what code the file holds, as in "machine code for sm_80 and sm_90, and PTX for compute_90".
std::string contentsText(ProgramForm form, const FileView &file);

} // namespace kwb
