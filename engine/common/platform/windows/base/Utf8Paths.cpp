#include "common/platform/windows/base/Win32.h"

#include <locale>

// GCC 12's std::filesystem::path gives its narrow strings in UTF-8, but reads them with this
// function, whose original follows the C locale. That locale cannot be UTF-8 in MinGW's C library,
// so every name that is not ASCII would be garbled. The linker takes this definition instead.

std::codecvt_base::result std::codecvt<wchar_t, char, std::mbstate_t>::do_in(
    std::mbstate_t & /*state*/, const char *from, const char *fromEnd, const char *&fromNext,
    wchar_t *to, wchar_t *toEnd, wchar_t *&toNext) const
{
    fromNext = from;
    toNext = to;
    if (toEnd - to < fromEnd - from)
        return partial;
    toNext += MultiByteToWideChar(CP_UTF8, 0, from, static_cast<int>(fromEnd - from), to,
                                  static_cast<int>(toEnd - to));
    fromNext = fromEnd;
    return ok;
}
