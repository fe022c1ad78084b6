// Checks of the accesses to CUDA surfaces. A debug build makes each access a call to a function
// such as surf2Dwrite, whose last arguments are the object, the coordinates and the boundary mode.

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "worker/ptx/Checks.h"

#include <regex>

namespace kwb {

std::optional<SurfaceAccess> surfaceAccessOf(const CheckWriter &out)
{
    static const std::regex function(R"(\bsurf([123])D(Layered)?(read|write)\b)");
    const PtxStatement &call = out.statement();
    if (!out.callsLibrary() || call.callee.find("surf") == std::string::npos)
        return std::nullopt;
    const std::string name = demangled(call.callee).value_or("");
    std::smatch parts;
    if (!std::regex_search(name, parts, function))
        return std::nullopt;
    const std::ptrdiff_t coordinates = std::stoi(parts[1]) + (parts[2].matched ? 1 : 0);
    const PtxNames arguments = call.callArguments();
    if (std::ssize(arguments) < coordinates + 2)
        return std::nullopt;

    const auto object = arguments.end() - coordinates - 2;
    SurfaceAccess access{*object, {object + 1, arguments.end() - 1}, arguments.back()};
    access.coordinates.resize(3, "0");
    access.writes = parts[3] == "write";
    for (auto each = arguments.begin(); access.writes && each != object; ++each)
        append(access.stored, out.function.registersIn(*each));
    for (const PtxStatement *inner : out.context.module.statementsReachedFrom(call.callee)) {
        if (inner->name() != "suld" && inner->name() != "sust")
            continue;
        // The type stands before the boundary mode, as in sust.b.2d.v4.b32.trap.
        PtxStatement withoutMode = *inner;
        withoutMode.opcode.erase(withoutMode.opcode.rfind('.'));
        access.size = accessBytes(withoutMode);
        return access;
    }
    return std::nullopt;
}

void putCheckedSurfaceAccess(CheckWriter &out, const SurfaceAccess &access)
{
    const std::size_t number = out.addSite(CheckSite::Kind::Surface);
    out.site(number).size = access.size;
    out.site(number).writes = access.writes;
    hashStoredValue(out, access.stored);
    out.put("call (%kwb_w), kwb_surface, ({}, {}, {}, {}, {}, %kwb_x0)", number, access.object,
            joined(access.coordinates, ", "), access.size, access.boundaryMode);
    // The GPU would end the kernel at a faulty access, so that access is left out.
    out.put("setp.eq.b32 %kwb_p, %kwb_w, 0");
    out.putIf("%kwb_p", [&] { out.output.statements.push_back(out.statement()); });
}

} // namespace kwb
