#include "support/Kwb.h"

#include <QDeadlineTimer>
#include <QJsonDocument>

namespace kwb::test {
namespace {

constexpr std::chrono::minutes kwbTimeout{5};

QProcessEnvironment environmentWith(const QStringList &extraVariables)
{
    QProcessEnvironment variables = QProcessEnvironment::systemEnvironment();
    static const QTemporaryDir data; // keeps the tests' runs out of the user's history
    variables.insert("XDG_DATA_HOME", data.path());
    for (const QString &each : extraVariables)
        variables.insert(each.section('=', 0, 0), each.section('=', 1));
    return variables;
}

} // namespace

Kwb::Kwb(const QStringList &arguments, const QStringList &environment)
    : ChildProcess(QStringList(q((binFolder() / "kwb").string())) + arguments, Stop::Kill, nullptr,
                   environmentWith(environment)),
      m_arguments(arguments)
{
    connect(output(), &Pipe::received, this, [this](const QByteArray &text) { m_out += text; });
    connect(errors(), &Pipe::received, this, [this](const QByteArray &text) { m_err += text; });
}

int Kwb::status()
{
    if (!waitForFinished(kwbTimeout))
        qFatal("kwb %s did not end", qPrintable(arguments().join(' ')));
    return result()->cause == ProcessExit::Cause::Exited ? result()->status : -1;
}

QString Kwb::out()
{
    status();
    return m_out;
}

QString Kwb::err()
{
    status();
    return m_err;
}

QJsonValue Kwb::json()
{
    status();
    return QJsonDocument::fromJson(m_out).object();
}

QString Kwb::statuses()
{
    QStringList all;
    for (const auto &each : series()["points"].toArray())
        all << each.toObject().value("status").toString();
    return all.isEmpty() ? err() : all.join(' ');
}

bool Kwb::awaitOutput(const QString &text)
{
    return awaitText(m_out, text);
}

bool Kwb::awaitError(const QString &text)
{
    return awaitText(m_err, text);
}

bool Kwb::awaitText(const QByteArray &received, const QString &text)
{
    const QDeadlineTimer deadline(kwbTimeout);
    while (!received.contains(text.toUtf8()) && !result() && !deadline.hasExpired())
        waitForFinished(std::chrono::milliseconds(2));
    return received.contains(text.toUtf8());
}

bool loopsAreLimited()
{
    static const bool limited =
        qEnvironmentVariableIsEmpty("KWB_TEST_GPU") &&
        Kwb({"run", "square/basic", "--device", "cpu", "--range", "1", "--samples", "1"})
            .out()
            .contains("loop-limit");
    return limited;
}

QString writeKernel(const Sandbox &sandbox, Api api, const QByteArray &code)
{
    sandbox.write("either.h", R"(
#ifdef __CUDACC__
#define KERNEL __global__ void
#define GLOBAL
#define ID (blockIdx.x * (u64)blockDim.x + threadIdx.x)
#define GROUP blockIdx.x
typedef unsigned long long u64;
#else
#define KERNEL __kernel void
#define GLOBAL __global
#define ID get_global_id(0)
#define GROUP get_group_id(0)
typedef ulong u64;
#endif
typedef unsigned u32;
#define SPIN(x, steps) for (u64 i = 0; i < (steps); ++i) x = (x * 1664525u + 1u) ^ (x >> 3)
)");
    return sandbox.write(api == Api::Cuda ? "k.cu" : "k.cl", "#include \"either.h\"\n" + code);
}

QString writeScenario(const Sandbox &sandbox, Api api, const QByteArray &code,
                      const QByteArray &body)
{
    const QString name = QFileInfo(writeKernel(sandbox, api, code)).fileName();
    return sandbox.write("k.toml", "format = 1\nsource = '" + name.toUtf8() + "'\n" + body);
}

QString writeStallingScenario(const Sandbox &sandbox, Api api)
{
    return writeScenario(sandbox, api, R"(
        KERNEL stall(GLOBAL u32 *out, int n) {
            u32 x = out[ID];
            SPIN(x, n == 2 && ID == 1 ? 4000000000u : 1);
            out[ID] = x;
        })",
                         R"(
        buffers.out = { type = 'uint', count = 4 }
        launch = { kernel = 'stall', groups = 4, local = 1, args = ['out', 'n'] })");
}

} // namespace kwb::test
