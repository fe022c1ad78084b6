#include "support/DeviceFixture.h"

using namespace kwb;
using namespace kwb::test;

/// Tests the trails of findings on a real device. The inputs are fixed, so that each value in a
/// trail is known beforehand.
class TrailTest : public DeviceFixture
{
    Q_OBJECT

    /// Diagnoses the kernel, whose first line is line 2 of its file.
    std::unique_ptr<Kwb> diagnose(const QByteArray &code, const QString &n,
                                  const QStringList &arguments, const QStringList &more = {}) const
    {
        QStringList options = QStringList{"--local", "32", "--global", "n"} + more;
        for (const QString &argument : arguments)
            options << "--arg" << argument;
        const QByteArray words = m_api == Api::Cuda ? "-D FUNCTION=__device__ -D LOCAL=__shared__ "
                                                      "-D SYNC=__syncthreads() -D ADD=atomicAdd"
                                                    : "-D FUNCTION= -D LOCAL=__local "
                                                      "-D SYNC=barrier(1) -D ADD=atomic_add";
        return study("diagnose", writeKernel(m_box, m_api, code), n,
                     options + QString(words).split(' '));
    }

    static QJsonValue findingOf(Kwb &kwb, const QString &kind)
    {
        for (const auto &finding : kwb.point()["findings"].toArray()) {
            if (finding.toObject()["kind"] == kind)
                return finding;
        }
        qInfo("%s%s", qPrintable(kwb.out().right(3000)), qPrintable(kwb.err()));
        return {};
    }

    /// The trail as lines like "3: j = 42".
    static QString trailOf(Kwb &kwb, const QString &kind)
    {
        QString text;
        for (const auto &each : findingOf(kwb, kind)["trail"].toArray()) {
            const QJsonValue line = each;
            text += QString("%1: %2\n").arg(line["line"].toInt()).arg(line["text"].toString());
        }
        return text;
    }

    Sandbox m_box;

private slots:
    void anIndexIsTracedToItsLoadAndItsWorkItem()
    {
        const auto kwb = diagnose(R"(KERNEL k(GLOBAL const int *next, GLOBAL float *out, int back) {
            int i = ID;
            int unrelated = next[0] * 7;
            int j = 2 * next[i] - back;
            out[i < 70 ? i : j] = unrelated;
        })",
                                  "96", {"next=96:iota", "out=96", "back=150"});
        const QString trail = trailOf(*kwb, "out-of-bounds");
        QCONTAINS(trail, m_api == Api::Cuda
                             ? "3: blockIdx.x = 2, blockDim.x = 32, threadIdx.x = 6, i = 70\n"
                             : "3: get_global_id(0) = 70, i = 70\n");
        QVERIFY2(trail.endsWith("i = 70\n5: back = 150, next[70] = 70, j = -10\n"
                                "6: j = -10, giving out[-10]\n"),
                 qPrintable(trail));
        const QJsonValue stored = findingOf(*kwb, "out-of-bounds")["trail"];
        QCOMPARE(stored[1]["code"], "int j = 2 * next[i] - back;");
        QCOMPARE(stored[1]["file"], findingOf(*kwb, "out-of-bounds")["file"]);

        const QString id = kwb->json()["id"].toString();
        Kwb exported({"export", id, "--json"});
        QCOMPARE(findingOf(exported, "out-of-bounds")["trail"], stored);
        QStringList forPeople = kwb->arguments();
        forPeople.removeOne("--json");
        QCONTAINS(Kwb(forPeople).out(), "     5 | int j = 2 * next[i] - back;\n"
                                        "             back = 150, next[70] = 70, j = -10\n");
    }

    void aZeroDivisorIsTracedThroughACallAndLocalMemory()
    {
        const auto kwb = diagnose(R"(FUNCTION int gap(int low, int high) {
            return high - low;
        }
        KERNEL k(GLOBAL const int *in, GLOBAL int *out, u32 large) {
            LOCAL int tile[32];
            int t = ID % 32;
            tile[t] = in[ID];
            SYNC;
            u32 wrapped = large - 10;
            int width = gap(wrapped + 12, tile[31 - t]);
            out[ID] = in[0] / width;
        })",
                                  "32", {"in=32:iota", "out=32", "large=3"});
        const QString trail = trailOf(*kwb, "integer-div-by-zero");
        QCONTAINS(trail, "10: large = 3, wrapped = 4294967289\n");
        QCONTAINS(trail, "11: tile[5] = 5, low = 5, high = 5\n3: returns 0\n");
        QVERIFY2(trail.endsWith("12: width = 0, giving 0 / 0\n") && !trail.contains("in[0]"),
                 qPrintable(trail));
    }

    void aNanIsTracedToThePassOfALongLoopThatOverflowed()
    {
        const auto kwb = diagnose(R"(KERNEL k(GLOBAL const float *in, GLOBAL float *out) {
            float sum = 0;
            for (int c = 0; c < 300; ++c) {
                float term = in[c] == 200 ? exp(in[c]) : 1;
                sum += term;
            }
            out[ID] = sum - sum;
        })",
                                  "32", {"in=300:iota", "out=32"});
        const QString trail = trailOf(*kwb, "fp-invalid");
        QCONTAINS(trail, "5: in[200] = 200, exp(...) = inf, term = inf\n");
        QVERIFY2(trail.endsWith("8: sum = inf, giving inf - inf\n") && trail.count('\n') <= 8,
                 qPrintable(trail));
    }

    void membersAndPointersHaveTheirNames()
    {
        const auto kwb = diagnose(R"(typedef struct { int count; int size; } Item;
        KERNEL k(GLOBAL const Item *items, GLOBAL long *out) {
            GLOBAL const Item *own = items + ID + 2;
            int sizes[2] = {1, own->size};
            out[ID] = sizes[ID + 1 < 2 ? 1 : 0] * own->count;
        })",
                                  "32", {"items=34:70000", "out=32"});
        const QString trail = trailOf(*kwb, "integer-overflow");
        QCONTAINS(trail, "own = &items[2]\n5: items[2].size = 70000, sizes[1] = 70000\n");
        QCONTAINS(trail, "items[2].count = 70000, giving 70000 * 70000\n");
    }

    void aPartlySetVectorIsFollowedThroughAShuffle()
    {
        if (m_api != Api::OpenCl)
            QSKIP("CUDA has no operations on vectors.");
        const auto kwb = diagnose(R"(KERNEL k(GLOBAL const float *in, GLOBAL float *out) {
            float3 direction = (float3)(in[ID], 1, 2);
            float3 inverse = 1 / (direction.y * direction);
            float4 all = (float4)(inverse, sqrt(-1 - in[ID]));
            out[ID] = shuffle(all, (uint4)(3, 2, 1, 0)).w > 0;
        })",
                                  "32", {"in=32:0", "out=32"});
        const QString trail = trailOf(*kwb, "fp-div-by-zero");
        QCONTAINS(trail, "in[0] = 0, direction.x = 0");
        QCONTAINS(trail, "direction.xyz = (0, 1, 2)");
        QVERIFY2(!kwb->out().contains("gave NaN") && !trail.contains("uninitialised"),
                 qPrintable(kwb->out()));
    }

    void aVectorLoadNamesItsElements()
    {
        const auto kwb = diagnose(R"(KERNEL k(GLOBAL const float *in, GLOBAL float *out) {
            float2 pair = *(GLOBAL const float2 *)(in + 2 * ID);
            out[ID] = sqrt(8 - pair.y);
        })",
                                  "32", {"in=64:iota", "out=32"});
        const QString trail = trailOf(*kwb, "fp-invalid");
        // A debug build of CUDA loads each component alone.
        QCONTAINS(trail, m_api == Api::Cuda ? "in[9] = 9, pair.y = 9\n"
                                            : "in[8..9] = (8, 9), pair = (8, 9)\n");
    }

    void aWorkItemDeepInALargeLaunchIsFollowed()
    {
        const auto kwb = diagnose(R"(KERNEL k(GLOBAL const int *in, GLOBAL int *out, int n) {
            int i = ID;
            int from = in[i] == 777777 ? n : i;
            out[i] = in[from];
        })",
                                  "2^20", {"in=n:iota", "out=n", "n=n"});
        const QString trail = trailOf(*kwb, "out-of-bounds");
        QCOMPARE(findingOf(*kwb, "out-of-bounds")["work_item"][0], 777'777);
        QCONTAINS(trail, "4: n = 1048576, from = 1048576\n5: from = 1048576, giving in[1048576]\n");
    }

    void aFaultThatNeedsOtherGroupsAgreesWithItsMessage()
    {
        const auto kwb = diagnose(R"(KERNEL k(GLOBAL int *count, GLOBAL int *out) {
            int slot = ADD(count, 1);
            out[slot] = 1;
        })",
                                  "96", {"count=1:0", "out=64"});
        const QString trail = trailOf(*kwb, "out-of-bounds");
        // A GPU may run the groups in another order each time, and then there is no trail.
        if (trail.isEmpty() && m_api == Api::Cuda)
            QSKIP("The fault came back in another work-item.");
        const QString index = QString::number(findingOf(*kwb, "out-of-bounds")["index"].toInt());
        QCONTAINS(findingOf(*kwb, "out-of-bounds")["message"].toString(), "out[" + index + ']');
        QCOMPARE(trail,
                 QString("3: count[0] = %1, slot = %1\n4: slot = %1, giving out[%1]\n").arg(index));
    }

    void aLaterTimeStepHasItsOwnValues()
    {
        const auto kwb = diagnose(R"(KERNEL k(GLOBAL float *x) {
            float old = x[ID];
            x[ID] = old * old;
            if (old < 0)
                goto end;
        end:;
        })",
                                  "32", {"x=32:2"}, {"--steps", "20"});
        QCOMPARE(findingOf(*kwb, "fp-overflow")["step"], 6);
        QCONTAINS(trailOf(*kwb, "fp-overflow"), "x[0] = 1.8446744e+19");
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<TrailTest>(argc, argv);
}

#include "TrailTest.moc"
