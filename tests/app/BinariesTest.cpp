#include "support/DeviceFixture.h"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <QProcess>

using namespace kwb;
using namespace kwb::test;

namespace {

const QByteArray openClKernels =
    R"(typedef struct { float position[3]; int id; float4 speed; } Body;
kernel void scale(global const float *in, global float *out, float factor, int n) {
    if (get_global_id(0) < n) out[get_global_id(0)] = factor * in[get_global_id(0)]; }
kernel void root(global float *data) { data[get_global_id(0)] = sqrt(data[get_global_id(0)] - 1); }
kernel void number(global Body *bodies, local int *spare, int width) {
    bodies[get_global_id(1) * width + get_global_id(0)].id = 7; })";

const QByteArray twoLaunches = R"(
[buffers]
in = { type = "float", count = "n", fill = 'iota(1)' }
out = { type = "float", count = "n" }
[[launch]]
kernel = "scale"
args = ["in", "out", "0.5", "n"]
[[launch]]
kernel = "root"
args = ["out"]
[results]
fourth = { buffer = "out", index = 3 })";

const QByteArray cudaKernels =
    R"(#define I const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;
__global__ void harmless(const float *in, float *out, int n) { I
    const float x = in[i], guarded = x > 0.5f ? logf(x - 0.5f) : 0;
    out[i] = guarded + 1 / (1 + expf(200 * x)) + fminf(1 / floorf(x), 3) + powf(x + 1, 2.5f); }
__global__ void root(const float *in, float *out, int n) { I
    const float a = 1 / (1 + expf(200 * in[i]));
    const float b = sqrtf(in[i] - 0.01f);
    out[i] = a + b; }
__global__ void passedOn(const float *in, float *out, int n) { I __shared__ float tile[64];
    tile[threadIdx.x] = logf(in[i] - 0.01f);
    __syncthreads();
    out[i] = 2 * __shfl_xor_sync(~0u, tile[63 - threadIdx.x], 1); }
__global__ void past(const float *in, float *out, int n) { I
    out[i] = in[i + 1]; })";

} // namespace

/// Tests the targets other than one source file: binaries, folders, and files of any name.
class BinariesTest : public DeviceFixture
{
    Q_OBJECT

    /// Compiles `openClKernels` with the driver of the test's device, and saves the binary.
    QString writeDeviceBinary()
    {
        std::array<cl_platform_id, 16> platforms{};
        clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
        cl_device_id device = nullptr;
        for (cl_platform_id platform : platforms) {
            if (platform && !device)
                clGetDeviceIDs(platform, m_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, 1,
                               &device, nullptr);
        }
        cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        const char *text = openClKernels.constData();
        cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
        clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
        std::size_t size = 0;
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
        QByteArray bytes(qsizetype(size), '\0');
        char *data = bytes.data();
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr);
        clReleaseProgram(program);
        clReleaseContext(context);
        return m_box.write("capture/program.bin", bytes);
    }

    /// The kind and the place of each error and warning that has a line.
    static QString faultsIn(Kwb &kwb)
    {
        QStringList faults;
        for (const QJsonValue finding : kwb.point()["findings"].toArray()) {
            if (finding["line"].isDouble())
                faults << QString("%1 at %2:%3")
                              .arg(finding["kind"].toString(),
                                   finding["file"].toString().section('/', -1))
                              .arg(finding["line"].toInt());
        }
        return kwb.point().isObject() ? faults.join(", ") : kwb.err();
    }

    Sandbox m_box;

private slots:
    void anyFileNameRunsWithItsApiStated()
    {
        const QString api = q(std::string(nameOf(m_api)));
        const QString header = m_box.write("any/first.inc", "#define VALUE 7\n");
        const QString file = m_box.write(
            "any/kernel.txt",
            m_api == Api::Cuda
                ? "__global__ void k(int *out, int by) { out[threadIdx.x] = VALUE * by; }"
                : "kernel void k(global int *out, int by) { out[get_local_id(0)] = VALUE * by; }");
        QCONTAINS(run(file, "64")->err(), "--api opencl, or --api cuda");
        QCONTAINS(run(file, "64", {"--api", "opnecl"})->err(), "did you mean 'opencl'");
        const QString scenario = m_box.path("any/scenario.toml");
        Kwb init({"init", header, file, "--api", api, "--device", m_device, "--arg", "2=3", "--out",
                  scenario});
        QVERIFY2(init.status() == 0, qPrintable(init.err()));
        QCONTAINS(Kwb({"run", m_box.path("any"), "--device", m_device, "--range", "64", "--dump",
                       "out=-"})
                      .out(),
                  "21");
        QCONTAINS(run(m_box.path("any/"), "64", {"--arg", "3=1"})->err(), "has 2 arguments");
        QCONTAINS(run(m_box.path(), "64")->err(), "has no scenario.toml");
    }

    void aDeviceBinaryRunsWholeAndSaysWhatThatRulesOut()
    {
        if (m_api != Api::OpenCl)
            QSKIP("This is for OpenCL.");
        const QString binary = writeDeviceBinary();
        m_box.write("capture/scenario.toml",
                    "format = 1\n[[source]]\nfile = 'program.bin'\nform = 'device-binary'" +
                        twoLaunches);
        const auto diagnosis = study("diagnose", m_box.path("capture"), "256");
        QCOMPARE(diagnosis->statuses(), "non-finite-output");
        QCOMPARE(diagnosis->point()["results"]["fourth"].toDouble(), 1);
        QCONTAINS(diagnosis->out(),
                  "Launch 2 of 2, 'root', is the first to write a NaN or an infinity: to out[0]");
        QCONTAINS(diagnosis->out(), "It needs the OpenCL C source.");
        QCONTAINS(
            diagnosis->out(),
            "comes from an OpenCL device binary, without its source, so it cannot be chunked");
        QCONTAINS(run(binary, "64", {"--form", "device-binary"})->err(),
                  "has 3 kernels; choose one");
        QCONTAINS(run(m_box.path("capture"), "64", {"-D", "X=[1,2]"})->err(),
                  "the define 'X' cannot apply");
        QCONTAINS(
            run(m_box.write("other.bin", "no driver made this"), "64", {"--form", "device-binary"})
                ->out(),
            "for another d");

        const QString folder = m_box.path("reproducer");
        QCOMPARE(study("reproduce", m_box.path("capture"), "256", {"--out", folder})->status(), 0);
        QProcess shell;
        shell.setWorkingDirectory(folder);
        shell.setProcessChannelMode(QProcess::MergedChannels);
        shell.start("sh", {"-c", "c++ -std=c++17 -Wall -Werror -DFOLDER='\".\"' main.cpp -lOpenCL "
                                 "-pthread && ./a.out"});
        shell.waitForFinished(300'000);
        QCONTAINS(QString(shell.readAll()), "non-finite-output: out[0]");
    }

    void spirVRunsOrNamesTheDeviceThatLacksIt()
    {
        if (m_api != Api::OpenCl || m_gpu)
            QSKIP("This is for OpenCL on the CPU.");
        const QString spirV = m_box.path("k.spv");
        QCOMPARE(QProcess::execute("clang-14",
                                   {"-target", "spir64", "-O2", "-emit-llvm", "-c",
                                    m_box.write("k.cl", openClKernels), "-o", m_box.path("k.bc")}),
                 0);
        QCOMPARE(QProcess::execute("llvm-spirv-14",
                                   {"--spirv-max-version=1.0", m_box.path("k.bc"), "-o", spirV}),
                 0);
        QCONTAINS(run(spirV, "8")->err(), "3 kernels; choose one: scale, root, number");
        QCONTAINS(run(m_box.write("cut.spv", m_box.read("k.spv").chopped(8)), "8")->err(),
                  "truncated");
        QCONTAINS(run(m_box.write("k.cubin", m_box.read("k.spv")), "8")->err(),
                  "this is SPIR-V, not a CUBIN");
        QCONTAINS(run(m_box.write("spirv.cl", m_box.read("k.spv")), "8")->err(),
                  "this is SPIR-V, not source code");

        const auto both =
            run(m_box.write("spirv.toml", "format = 1\nsource = 'k.spv'" + twoLaunches), "64");
        if (both->statuses() == "build-error") {
            QCONTAINS(both->out(), "k.spv is SPIR-V, which the driver of");
            return;
        }
        QCOMPARE(both->point()["results"]["fourth"].toDouble(), 1);
        const QString guessed =
            Kwb({"init", spirV, "--kernel", "number", "--device", m_device}).out();
        QCONTAINS(guessed, R"({ type = "Body", count = "n * n")");
        QCONTAINS(guessed, "size = 32");
        QCOMPARE(run(spirV, "64", {"--kernel", "number", "--local", "[4,8],4"})
                     ->series(1)["points"][0]["status"]
                     .toString(),
                 "ok");
    }

    void optimisedPtxGivesTheLineOfANanAndNoOther()
    {
        if (m_api != Api::Cuda)
            QSKIP("This is for CUDA.");
        const QString ptx = m_box.path("k.ptx");
        QCOMPARE(run(m_box.write("k.cu", cudaKernels), "64",
                     {"--kernel", "harmless", "--build-option", "-lineinfo", "--ptx", ptx})
                     ->statuses(),
                 "ok");
        const auto diagnose = [&](const char *kernel) {
            return study("diagnose", ptx, "1024", {"--kernel", kernel, "--budget", "10s"});
        };
        const std::array started{diagnose("harmless"), diagnose("root"), diagnose("passedOn"),
                                 diagnose("past")};
        QCOMPARE(faultsIn(*started[0]), "");
        QCOMPARE(faultsIn(*started[1]), "fp-invalid at k.cu:7");
        QCOMPARE(faultsIn(*started[2]), "fp-invalid at k.cu:10");
        QCOMPARE(faultsIn(*started[3]), "out-of-bounds at k.cu:14");
        QCOMPARE(run(ptx, "1e5", {"--kernel", "harmless", "--compare-unchunked"})
                     ->point()["check"]
                     .toString(),
                 "passed");
    }

    void aLaunchMayHaveClusters()
    {
        const QString scenario = writeScenario(
            m_box, m_api,
            m_api == Api::OpenCl
                ? "KERNEL k(GLOBAL u32 *out) {}"
                : R"(KERNEL k(u32 *out) { u32 id; asm("mov.u32 %0, %clusterid.x;" : "=r"(id)); out[blockIdx.x] = id; })",
            R"(
buffers.out = { type = "uint", count = "n" }
results.last = { buffer = "out", index = "n - 1" }
launch = [{ kernel = "k", groups = ["n"], cluster = [2], args = ["out"] }])");
        const auto kwb = run(scenario, "[8, 9]");
        if (m_api == Api::OpenCl) {
            QCONTAINS(kwb->out(), "which only CUDA has");
        } else if (m_driver.section("sm_", 1).toInt() >= 90) {
            QCOMPARE(kwb->point()["results"]["last"].toInt(), 3);
            QCONTAINS(kwb->out(), "do not make whole clusters of 2 x 1 x 1");
        }
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<BinariesTest>(argc, argv);
}

#include "BinariesTest.moc"
