#pragma once

#include <array>

namespace kwb::test {

/// Source text, valid in both OpenCL C and CUDA, that defines a struct S.
struct StructCase {
    const char *name;
    const char *source;
    /// The scalars of an S that is named `s`, in order, as C expressions.
    const char *scalars;
    /// The size and the fields' offsets in CUDA.
    const char *cudaLayout;
};

inline constexpr std::array structCases = std::to_array<StructCase>({
    {"packed", "typedef struct __attribute__((packed)) { char a; int b; short c; } S;",
     "s.a, s.b, s.c", "7: a@0 b@1 c@5"},
    {"aligned",
     "typedef struct __attribute__((aligned(32))) { char a; short b __attribute__((aligned(8))); } "
     "S;",
     "s.a, s.b", "32: a@0 b@8"},
    {"pragma pack",
     "#pragma pack(push, 2)\ntypedef struct { char a; int b; float c; } S;\n#pragma pack(pop)",
     "s.a, s.b, s.c", "10: a@0 b@2 c@6"},
    {"float3", "typedef float3 Point;\ntypedef struct { Point a[2]; char b; float2 c; } S;",
     "s.a[0].x, s.a[0].y, s.a[0].z, s.a[1].x, s.a[1].y, s.a[1].z, s.b, s.c.x, s.c.y",
     "40: a@0 b@24 c@32"},
    {"nested",
     "struct In { short x; char y; };\n"
     "typedef struct { struct In a[2]; struct { uchar2 z; } b; enum { Off, Last = 99 } c; } S;",
     "s.a[0].x, s.a[0].y, s.a[1].x, s.a[1].y, s.b.z.x, s.b.z.y, s.c",
     "16: a[0].x@0 a[0].y@2 a[1].x@4 a[1].y@6 b.z@8 c@12"},
    {"computed lengths",
     "#define ROWS (sizeof(int) / 2)\nenum { Columns = 2 };\ntypedef short Row[Columns];\n"
     "typedef struct { char a; Row b[ROWS]; float c; } S;",
     "s.a, s.b[0][0], s.b[0][1], s.b[1][0], s.b[1][1], s.c", "16: a@0 b@2 c@12"},
    {"members under #if",
     "#define WIDE 1\ntypedef struct { char a;\n#if WIDE\nshort b;\n#else\nint unused;\n#endif\n"
     "#if defined(__clang__) || defined(__CUDACC_VER_BUILD__)\nfloat c;\n#else\nint c;\n#endif\n"
     "} S;",
     "s.a, s.b, s.c", "8: a@0 b@2 c@4"},
});

/// Definitions of a type S whose fields cannot be named. Each has the member `a`, and 8 bytes.
inline constexpr std::array unreadableStructs = {
    "typedef union { int a; float b[2]; } S;",
    "typedef struct { int a; union { int b; float c; }; } S;",
    // The source reader does not know these macros, and so misses a member that fits in padding.
    "typedef struct { int a; char b;\n#if defined(__clang__) || defined(__CUDACC_VER_BUILD__)\n"
    "char missed;\n#endif\nshort c; } S;",
    "typedef struct { int a; char b;\n#if defined(__clang__) || defined(__CUDACC_VER_BUILD__)\n"
    "char missed;\n#endif\n} S;",
    "typedef struct {\n#if defined(__clang__) || defined(__CUDACC_VER_BUILD__)\nint missed;\n"
    "#endif\nint a; } S;",
    "typedef struct { int a; char b;\n#if !defined(__clang__) && !defined(__CUDACC_VER_BUILD__)\n"
    "char absent;\n#endif\n} S;"};

} // namespace kwb::test
