#include "support/DeviceFixture.h"
#include "support/NpyFile.h"

#include <random>

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr int valuesPerItem = 26;

// In these two kernels, each work-item stores the result of every index and size function.
constexpr const char *openClIndices = R"(
#define PASTED(what) get_##what
size_t viaHelper(uint d) { return get_group_id(d) + 100 * PASTED(num_groups)(d); }
KERNEL k(GLOBAL u64 *out) {
    out += 26 * ((get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0));
    // PoCL 7.1 cannot link get_global_offset() with a dimension that is not a constant.
    const size_t offsets[] = {get_global_offset(0), get_global_offset(1), get_global_offset(2)};
    for (uint d = 0; d < 3; ++d) {
        *out++ = get_global_id(d); *out++ = get_global_size(d); *out++ = get_group_id(d);
        *out++ = get_num_groups(d); *out++ = get_local_id(d); *out++ = get_local_size(d);
        *out++ = offsets[d]; *out++ = viaHelper(d);
    }
    *out++ = get_work_dim();
    *out += 1 + 2 * get_global_linear_id();
})";

constexpr const char *cudaIndices = R"(
__device__ HELPER uint3 viaHelper() {
    return {blockIdx.x + 100 * gridDim.x, blockIdx.y + 100 * gridDim.y, blockIdx.z + 100 * gridDim.z};
}
#define AXIS(a) { unsigned group, groups; \
    asm("mov.u32 %0, %%ctaid." #a ";" : "=r"(group)); asm("mov.u32 %0, %%nctaid." #a ";" : "=r"(groups)); \
    *out++ = blockIdx.a * blockDim.a + threadIdx.a; *out++ = gridDim.a * blockDim.a; *out++ = group; \
    *out++ = groups; *out++ = threadIdx.a; *out++ = blockDim.a; *out++ = 0; *out++ = viaHelper().a; }
KERNEL k(u64 *out) {
    const u64 item = ((blockIdx.z * blockDim.z + threadIdx.z) * (gridDim.y * blockDim.y)
                      + blockIdx.y * blockDim.y + threadIdx.y) * (gridDim.x * blockDim.x) + ID;
    out += 26 * item;
    AXIS(x) AXIS(y) AXIS(z)
    *out++ = DIMENSIONS;
    *out += 1 + 2 * item;
})";

/// The bytes that the kernels above must write for a launch of this shape.
std::string expectedIndices(const Extent &groups, const Extent &local, int dimensions)
{
    const Extent global = LaunchPlan{"", dimensions, groups, local}.global();
    std::vector<std::int64_t> values;
    for (std::int64_t item = 0; item < volume(global); ++item) {
        const Extent id{item % global[0], item / global[0] % global[1],
                        item / global[0] / global[1]};
        for (int d = 0; d < 3; ++d) {
            values.insert(values.end(),
                          {id[d], global[d], id[d] / local[d], groups[d], id[d] % local[d],
                           local[d], 0, id[d] / local[d] + 100 * groups[d]});
        }
        values.insert(values.end(), {dimensions, 1 + 2 * item});
    }
    return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof values[0]};
}

} // namespace

/// Tests chunking and recovery from failures, on a real device.
class DeviceTest : public DeviceFixture
{
    Q_OBJECT

private:
    /// Runs a chunked kernel of n / 4 work-items that adds 1 to each of n elements, in a loop with
    /// the step STRIDE. `preamble` or the compiler `options` must define STRIDE. In both, SIZE
    /// stands for the launch's size and FOLDER for the folder of the test's headers.
    std::unique_ptr<Kwb> runStrided(QString preamble, QString options)
    {
        const bool cuda = m_api == Api::Cuda;
        const QByteArray size = cuda ? "gridDim.x * blockDim.x" : "get_global_size(0)";
        m_box.write("macro.h", "#define STRIDE (" + size + ")\n");
        m_box.write("function.h", QByteArray(cuda ? "__device__ " : "") +
                                      "int stride(void) { return " + size +
                                      "; }\n#define STRIDE stride()\n");
        for (QString *text : {&preamble, &options})
            text->replace("FOLDER", m_box.path())
                .replace("SIZE", QByteArray(size).replace(' ', ""));
        const QString scenario = writeScenario(m_box, m_api, preamble.toUtf8() + R"(
        KERNEL k(GLOBAL u32 *out, int n) { for (int i = ID; i < n; i += STRIDE) out[i] += 1; })",
                                               "options = [" + options.toUtf8() + R"(]
        buffers.out = { type = 'uint', count = 'n' }
        launch = { kernel = 'k', global = 'n / 4', local = 16, args = ['out', 'n'] }
        results.least = { buffer = 'out', reduce = 'min' }
        results.most = { buffer = 'out', reduce = 'max' })");
        return run(scenario, "[1024, 2048]", {"--chunk", "1us"});
    }

    Sandbox m_box;

private slots:
    void inPlaceBuffersAreRestoredForEachSample()
    {
        Kwb kwb({"run", "square/basic", "--device", m_device, "--range", "[0, 1, 3e6]", "--samples",
                 "4", "--json"});
        QCOMPARE(kwb.statuses(), "ok ok ok");
        QCOMPARE(kwb.point(2)["samples"].toInt(), 4);
        QCOMPARE(kwb.point(2)["check"].toString(), "passed");
    }

    void chunkingPreservesEveryIndexAndSize()
    {
        std::mt19937 random(8);
        for (int round = 0; round < 9; ++round) {
            const int dimensions = 1 + round % 3;
            Extent groups{1, 1, 1};
            Extent local{1, 1, 1};
            QStringList groupsText;
            QStringList localText;
            for (int d = 0; d < dimensions; ++d) {
                groupsText << QString::number(
                    groups[d] = static_cast<std::int64_t>(
                        2 + random() % std::array{2000, 40, 9}[dimensions - 1]));
                localText << QString::number(
                    local[d] = static_cast<std::int64_t>(
                        1 + random() % std::array{64, 7, 4}[dimensions - 1]));
            }
            const Sandbox box;
            const QString body =
                QString("options = [%1]\ndefines = { DIMENSIONS = %2, HELPER = '%3' }\n"
                        "buffers.out = { type = 'ulong', count = %4 }\n"
                        "launch = { kernel = 'k', groups = [%5], local = [%6], args = ['out'] }")
                    .arg(m_api == Api::Cuda ? "" : "'-cl-std=CL3.0'", QString::number(dimensions),
                         round % 2 == 0 ? "__noinline__" : "inline",
                         QString::number(valuesPerItem * volume(groups) * volume(local)),
                         groupsText.join(','), localText.join(','));
            const QString scenario = writeScenario(
                box, m_api, m_api == Api::Cuda ? cudaIndices : openClIndices, body.toUtf8());

            for (const QString chunk : {"off", "1us", "40us"}) {
                const auto kwb =
                    run(scenario, "1", {"--chunk", chunk, "--dump", "out=" + box.path(chunk)});
                QVERIFY2(kwb->status() == 0, qPrintable(kwb->out() + kwb->err()));
                QVERIFY(chunk == "40us" ||
                        (kwb->point()["chunks"].toInt() == 1) == (chunk == "off"));
                QVERIFY2(box.read(chunk) == box.read("off"), qPrintable(body));
            }
            QVERIFY(npyItems(box.read("off").toStdString()) ==
                    expectedIndices(groups, local, dimensions));
        }
    }

    void chunkingKeepsIdsPast32Bits()
    {
        const Sandbox box;
        const QString scenario = writeScenario(box, m_api, R"(
            KERNEL k(GLOBAL u64 *out) { if (GROUP % (1 << 20) == 7 && ID % 1024 == 5) out[GROUP >> 20] = ID; })",
                                               R"(
            buffers.out = { type = 'ulong', count = 5 }
            launch = { kernel = 'k', groups = '4 * 2^20 + 8', local = 1024, args = ['out'] }
            results = { sum = { buffer = 'out', reduce = 'sum' } })");
        const qint64 sum = (qint64{10} << 30) + qint64{5} * (7 * 1024 + 5);
        for (const QString &chunk : m_gpu ? QStringList{"200us", "off"} : QStringList{"50ms"}) {
            // Without this setting, the ids of Intel's CPU runtime wrap, and the launch is refused.
            Kwb kwb({"run", scenario, "--device", m_device, "--range", "1", "--samples", "1",
                     "--chunk", chunk, "--json"},
                    {"CL_CONFIG_LLVM_OPTIONS=-sycl-less-than-two-gig-max-global-work-size=false"});
            if (!m_gpu && kwb.out().contains("wrong from 2^31 on"))
                QSKIP("The driver's ids wrap.");
            QCOMPARE(kwb.point()["results"]["sum"].toInteger(), sum);
        }
    }

    void chunkedLaunchSizeIsRightThroughMacrosAndHeaders_data()
    {
        QTest::addColumn<QString>("preamble");
        QTest::addColumn<QString>("options");
        QTest::newRow("computed include") << "#define HEADER \"FOLDER/macro.h\"\n#include HEADER"
                                          << "";
        QTest::newRow("forced include") << ""
                                        << "'-include', 'FOLDER/function.h'";
        QTest::newRow("option") << ""
                                << "'-DSTRIDE=SIZE'";
        QTest::newRow("joined lines")
            << (m_api == Api::Cuda ? "#define STRIDE grid\\\nDim.x * 16"
                                   : "#define STRIDE get_glo\\\nbal_size(0)")
            << "";
        QTest::newRow("pasted") << (m_api == Api::Cuda
                                        ? "#define STRIDE gri##dDim.x * 16"
                                        : "#define STRIDE ge##t_num_g##roups(0) * 16")
                                << "";
        QTest::newRow("never asked") << "#define STRIDE (n / 4)"
                                     << "";
    }

    void chunkedLaunchSizeIsRightThroughMacrosAndHeaders()
    {
        QFETCH(QString, preamble);
        QFETCH(QString, options);
        const auto kwb = runStrided(preamble, options);
        QVERIFY2(kwb->statuses() == "ok ok", qPrintable(kwb->out()));
        for (const int point : {0, 1}) {
            QVERIFY(kwb->point(point)["chunks"].toInt() > 1);
            QCOMPARE(kwb->point(point)["results"]["least"], 1);
            QCOMPARE(kwb->point(point)["results"]["most"], 1);
        }
    }

    void programThatRedefinesWorkItemFunctionsRunsUnchunked_data()
    {
        QTest::addColumn<QString>("preamble");
        QTest::addColumn<QString>("options");
        QTest::newRow("undefined") << "#undef get_global_size\n#define STRIDE SIZE"
                                   << "";
        QTest::newRow("redefined by an option") << "#define STRIDE get_num_groups(0) * 16"
                                                << "'-Dget_num_groups(d)=(n/64)'";
        QTest::newRow("function of its own")
            << "size_t get_global_linear_id(void) { return SIZE; }\n"
               "#define STRIDE get_global_linear_id()"
            << "'-cl-std=CL1.2'";
    }

    void programThatRedefinesWorkItemFunctionsRunsUnchunked()
    {
        if (m_api == Api::Cuda)
            QSKIP("CUDA is chunked in the PTX, with no prelude.");
        QFETCH(QString, preamble);
        QFETCH(QString, options);
        const auto kwb = runStrided(preamble, options);
        QVERIFY2(kwb->statuses() == "ok ok", qPrintable(kwb->out()));
        QCOMPARE(kwb->point()["findings"][0]["kind"], "not-chunked");
        QCOMPARE(kwb->point()["results"]["least"], 1);
        QCOMPARE(kwb->point()["results"]["most"], 1);
    }

    void groupsThatWaitForEachOtherAreReported()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        // A GPU needs more groups, because CUDA runs a few chunks at once. The kernel stops waiting
        // after some seconds, so that a device with no watchdog is freed.
        const QString scenario =
            writeScenario(m_box, m_api, R"(
        KERNEL k(volatile GLOBAL u32 *arrived) {
            arrived[GROUP] = 1;
            for (u64 i = 0; i < STEPS && !arrived[GROUPS - 1]; ++i); })",
                          QString(R"(
        defines = { GROUPS = %1, STEPS = %2 }
        buffers.arrived = { type = 'uint', count = 'GROUPS' }
        launch = { kernel = 'k', groups = 'GROUPS', local = 1, args = ['arrived'] })")
                              .arg(m_gpu ? "16" : "2", m_gpu ? "30000000" : "30000000000")
                              .toUtf8());
        if (run(scenario, "1", {"--chunk", "off"})->statuses() != "ok")
            QSKIP("This device does not run two groups at once.");
        const auto kwb = run(scenario, "1", {"--chunk", "1us", "--watchdog", "500ms"});
        QCOMPARE(kwb->statuses(), "timeout");
        QCOMPARE(kwb->point()["findings"][1]["kind"], "groups-wait");
        QCONTAINS(kwb->point()["findings"][1]["advice"].toString(), "--chunk off");
    }

    void aDebugBuildThatOnlyIndexesItsGridIsChunked()
    {
        if (m_api != Api::Cuda)
            QSKIP("Only CUDA has cooperative launches.");
        const QString scenario = writeScenario(m_box, m_api, R"(
        #include <cooperative_groups.h>
        KERNEL k(u64 *sum) { atomicAdd(sum, cooperative_groups::this_grid().thread_rank()); })",
                                               R"(
        options = ['-G']
        buffers.sum = { type = 'ulong', count = 1 }
        launch = { kernel = 'k', global = 'n', local = 256, args = ['sum'] }
        results.sum = { buffer = 'sum', index = 0 })");
        const auto kwb = run(scenario, "2^22", {"--chunk", "20us"});
        QCOMPARE(kwb->statuses(), "ok");
        QVERIFY(kwb->point()["chunks"].toInt() > 1);
        QCOMPARE(kwb->point()["results"]["sum"].toInteger(), (qint64{1} << 21) * ((1 << 22) - 1));
        QCOMPARE(study("diagnose", scenario, "2^20")->status(), 0);
    }

    void sweepContinuesAfterATimeout()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        const QString scenario = writeStallingScenario(box, m_api);
        const auto whole = run(scenario, "1:3:+1", {"--watchdog", "300ms", "--chunk", "off"});
        QCOMPARE(whole->statuses(), "ok timeout ok");
        QCOMPARE(whole->point(1)["findings"][0]["stage"].toString(), "launch");
        QVERIFY(whole->point(1)["kernel_ms"].isNull());

        const QJsonValue cause =
            run(scenario, "2", {"--watchdog", "300ms"})->point()["findings"][1];
        QCOMPARE(cause["kind"].toString(), "unsplittable");
        QCONTAINS(cause["message"].toString(), "Work-group 1 alone");
    }

    void chunkThatOverrunsIsRetriedInSmallerChunks()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        const auto kwb = run(writeScenario(box, m_api, R"(
            KERNEL k(GLOBAL u32 *out, u64 cheap) { u32 x = (u32)ID; SPIN(x, ID < cheap ? 0 : 1000000); out[ID] += 1 + (x == 1); })",
                                           R"(
            let = { HEAVY = 'device.compute_units * n' }
            buffers.out = { type = 'uint', count = '21 * HEAVY' }
            launch = { kernel = 'k', groups = '21 * HEAVY', local = 1, args = ['out', '20 * HEAVY'] }
            results = { least = { buffer = 'out', reduce = 'min' } })"),
                             m_gpu ? "8000" : "1000", {"--watchdog", "300ms"});
        QCOMPARE(kwb->statuses(), "ok");
        QCOMPARE(kwb->point()["findings"][0]["kind"].toString(), "retried");
        QCOMPARE(kwb->point()["results"]["least"].toInt(), 1);
    }

    void sweepContinuesAfterACrash()
    {
        const Sandbox box;
        const auto kwb = run(
            writeScenario(box, m_api,
                          "KERNEL k(GLOBAL u32 *out, u64 n) { out[(n == 2 ? n : 0) << 44] = 1; }",
                          "buffers.out = { type = 'uint', count = 1 }\n"
                          "launch = { kernel = 'k', global = 1, args = ['out', 'n'] }"),
            "1:3:+1");
        QCOMPARE(kwb->statuses(), "ok crash ok");
        QCOMPARE(kwb->point(1)["findings"][0]["stage"].toString(), "launch");
        QCONTAINS(kwb->point(1)["findings"][0]["advice"].toString(), "index");
    }

    void nonFiniteOutputReportsCountAndFirstIndex()
    {
        const Sandbox box;
        const QByteArray code = "KERNEL k(GLOBAL float *out) { if (ID >= 1500000 && ID % 2) "
                                "out[ID] = (ID % 4 - 1) / out[ID]; }";
        QByteArray body = "launch = { kernel = 'k', args = ['out'] }\n[buffers.out]\ntype = "
                          "'float'\ncount = 'n'\n";
        const auto kwb = run(writeScenario(box, m_api, code, body), "[64, 2e6]");
        QCOMPARE(kwb->statuses(), "ok non-finite-output");
        const QJsonValue finding = kwb->point(1)["findings"][0];
        QCOMPARE(finding["count"].toInt(), 250'000);
        QCONTAINS(finding["message"].toString(), "out[1500001] = NaN");
        QVERIFY(kwb->point(1)["kernel_ms"].toDouble() > 0);
        QCOMPARE(run(writeScenario(box, m_api, code, body + "allow_non_finite = true"), "2e6")
                     ->statuses(),
                 "ok");
    }

    void pointsThatAreTooLargeSayWhy()
    {
        const auto memory = run("square/basic", "[8, 1e12, 1e13]");
        QCOMPARE(memory->statuses(), "ok out-of-memory skipped");
        QCONTAINS(memory->point(1)["findings"][0]["message"].toString(), "'values' needs 3.64 TiB");
        for (const char *scenario : {"sieve/original", "trial-division/original"}) {
            const auto type = run(scenario, "[3, 3e9]");
            QCOMPARE(type->statuses(), "ok launch-error");
            QCONTAINS(type->point(1)["findings"][0]["message"].toString(),
                      "largest value is 2,147,483,647");
        }
    }

    void badKernelsAndLaunchesSayWhy()
    {
        const Sandbox box;
        const auto firstFinding = [&](const char *code, const QByteArray &launch) {
            return run(writeScenario(box, m_api, code, "launch = { kernel = 'k', " + launch + " }"),
                       "1")
                ->point()["findings"][0];
        };
        const QJsonValue build = firstFinding("KERNEL k(int n) {\n n = nonsense; }", "args = [1]");
        QCOMPARE(build["kind"].toString(), "build-error");
        QCOMPARE(build["line"].toInt(), 3);
        QCOMPARE(build["file"].toString().chopped(1), "k.c");
        const char *validKernel = "KERNEL k(int n) {}";
        QCONTAINS(firstFinding(validKernel, "args = []")["message"].toString(),
                  "has 1 parameter, but is given 0");
        QCONTAINS(firstFinding(validKernel, "args = [0.5]")["message"].toString(),
                  "cannot hold 0.5");
        QCONTAINS(firstFinding(validKernel, "local = 1000000, args = [1]")["message"].toString(),
                  "groups of 1,000,000");
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<DeviceTest>(argc, argv);
}

#include "DeviceTest.moc"
