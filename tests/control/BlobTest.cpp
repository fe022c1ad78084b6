#include "common/data/FortranOrder.h"
#include "common/protocol/Codec.h"
#include "control/history/InputFolder.h"
#include "control/scheduler/BlobExchange.h"
#include "support/NpyFile.h"
#include "support/Sandbox.h"

#include <deque>
#include <fstream>
#include <numeric>

using namespace kwb;
using namespace kwb::test;
namespace fs = std::filesystem;

namespace {

constexpr std::int64_t largeBytes = maxBytesInMemory + 1000;

/// The bytes of the integers from 0 on.
std::string counting(std::int64_t count)
{
    std::vector<std::int32_t> values(count);
    std::iota(values.begin(), values.end(), 0);
    return bytesOf(values);
}

/// Two exchanges, and the messages on their way between them.
struct Link {
    /// Delivers up to `count` messages.
    void deliver(int count = 100'000)
    {
        for (; count > 0 && !messages.empty(); --count, messages.pop_front()) {
            const BlobMessage &message = messages.front();
            const auto *part = std::get_if<BlobPart>(&message);
            sentBytes += part ? std::ssize(part->bytes) : 0;
            (part ? receiver : sender).receive(message);
        }
    }

    /// Fetches a blob by its name, and notes the error or "done" in `outcomes`.
    void fetch(int id, Blob &blob)
    {
        blob.content = nullptr;
        receiver.fetch(
            id, {&blob}, [this, id](const auto &error) { outcomes[id] = error.value_or("done"); },
            [](const DataProgress &) {});
    }

    std::deque<BlobMessage> messages;
    BlobExchange sender{"receiving", [this](const auto &each) { messages.push_back(each); }};
    BlobExchange receiver{"sending", [this](const auto &each) { messages.push_back(each); }};
    std::map<int, std::string> outcomes;
    std::int64_t sentBytes = 0;
};

} // namespace

/// Tests making, reading, converting, sending and keeping blobs, without a worker.
class BlobTest : public QObject
{
    Q_OBJECT

    fs::path write(const char *name, const std::string &bytes) const
    {
        return m_box.write(name, QByteArray::fromStdString(bytes)).toStdString();
    }

    Sandbox m_box;

private slots:
    void namesFollowTheContent()
    {
        const Blob blob = blobOf("abcdef");
        QVERIFY(FileView::open(write("same", "abcdef"))->blob() == blob);
        QVERIFY(blobOf("abcdeg") != blob);
        // Stored runs refer to their inputs by this hash, which is XXH3 with 128 bits.
        QCOMPARE(q(blobOf("").name), "99aa06d3014798d86001c324468d497f");
        QVERIFY(partOf(blob, 1, 2) != partOf(blob, 2, 2));
        std::string out(5, '?');
        readBlob(partOf(blob, 1, 4), 2, out);
        QVERIFY(out == std::string("de\0\0\0", 5));
    }

    void aSmallFileMayChangeAndALargeOneIsRefused()
    {
        const fs::path small = write("small", "before");
        const Blob copied = FileView::open(small)->blob();
        QVERIFY(copied.content->shows(small));
        write("small", "after!");
        QVERIFY(!copied.content->shows(small));
        QCOMPARE(q(readBlob(copied)), "before");

        const fs::path large = write("large", std::string(largeBytes, 'a'));
        const Blob inPlace = FileView::open(large)->blob();
        QVERIFY(inPlace.content->shows(large));
        // Neither the size nor the time of modification shows this change.
        const auto modified = fs::last_write_time(large);
        QTest::qSleep(20);
        std::fstream(large) << 'b';
        fs::last_write_time(large, modified);
        QCONTAINS(errorOf([&] { readBlob(inPlace); }), "large was changed while it was in use");

        const Blob deleted = FileView::open(large)->blob();
        fs::remove(large);
        QCOMPARE(q(readBlob(partOf(deleted, 0, 2))), "ba");
    }

    void aPlainArrayIsNeitherCopiedNorReadTwice()
    {
        const std::string data = counting(largeBytes / 4);
        const fs::path path =
            write("plain.npy", npyFile("'<i4'", fmt::format("({},)", largeBytes / 4), data));
        const DataFile::Pointer file = openNpy(FileView::open(path));
        int steps = 0;
        const auto countStep = [&](const DataProgress &) { ++steps; };
        const Blob blob = file->as(DataType::fromScalar(Scalar::Int), countStep);
        QVERIFY(fs::equivalent(blob.content->address().path, path));
        QVERIFY(readBlob(blob) == data);
        QVERIFY(std::exchange(steps, 0) > 0);
        QVERIFY(file->as(*DataType::builtIn("int2", Api::Cuda), countStep) == blob);
        QCOMPARE(steps, 0);
    }

    void conversionCrossesBlocks()
    {
        constexpr std::int64_t count = 300'000;
        std::string bigEndian = counting(count);
        for (auto item = bigEndian.begin(); item != bigEndian.end(); item += 4)
            std::reverse(item, item + 4);
        std::vector<double> wanted(count);
        std::iota(wanted.begin(), wanted.end(), 0);
        QVERIFY(npyAs(npyFile("'>i4'", "(300000,)", bigEndian),
                      DataType::fromScalar(Scalar::Double)) == bytesOf(wanted));
        wanted.back() = 0.5;
        QCONTAINS(errorOf([&] {
                      npyAs(npyFile("'<f8'", "(300000,)", bytesOf(wanted)),
                            DataType::fromScalar(Scalar::Int));
                  }),
                  "0.5 at index 299999");
    }

    void fortranOrderIsUndoneInBoxesOfAnySize()
    {
        using Shape = std::vector<std::int64_t>;
        for (const Shape &shape : {Shape{7, 5}, Shape{2, 301}, Shape{301, 2}, Shape{3, 1, 17, 4},
                                   Shape{2, 3, 2, 5, 3}, Shape{11, 13, 9}}) {
            const std::int64_t count = itemCountOf(shape);
            std::vector<std::int32_t> wanted(count);
            for (std::int32_t from = 0; from < count; ++from) {
                std::int64_t to = 0;
                for (std::int64_t rest = from; const std::int64_t axis : shape)
                    to = to * axis + std::exchange(rest, rest / axis) % axis;
                wanted[to] = from;
            }
            for (const std::int64_t boxBytes : {4, 40, 100, 1000, 100'000})
                QVERIFY(readBlob(toCOrder(blobOf(counting(count)), shape, 4, {}, boxBytes)) ==
                        bytesOf(wanted));
        }
    }

    void temporaryFilesHaveNoNameAndNeedRoom()
    {
        const Sandbox folder;
        const QByteArray before = qgetenv("TMPDIR");
        qputenv("TMPDIR", folder.path().toUtf8());
        const auto restore = qScopeGuard([&] { qputenv("TMPDIR", before); });
        const Blob blob = blobOf(std::string(largeBytes, 'a'));
        QVERIFY(fs::is_empty(folder.path().toStdString()));
        QCOMPARE(fs::status(blob.content->address().path).permissions(),
                 fs::perms::owner_read | fs::perms::owner_write);
        const QString error = errorOf([] { BlobWriter("huge.npy", std::int64_t{1} << 60); });
        QCONTAINS(error, "for huge.npy in " + folder.path());
        QCONTAINS(error, "the disk has only");
    }

    void onlyLocalMessagesCarryAddresses()
    {
        Measure measure;
        measure.plan.checks.emplace_back().expected = blobOf("expected");
        measure.plan.buffers.emplace_back().fill.data = partOf(blobOf("the data"), 4, 4);
        Request local = decode<Request>(toFrame(Request(measure)).substr(frameHeaderBytes));
        QCOMPARE(blobsIn(local).size(), 2U);
        QCOMPARE(q(readBlob(*blobsIn(local)[0]) + readBlob(*blobsIn(local)[1])), "dataexpected");
        RelayRequest remote =
            decode<RelayRequest>(toFrame(RelayJob{.request = measure}).substr(frameHeaderBytes));
        const Blob named = *blobsIn(std::get<RelayJob>(remote).request).at(0);
        QVERIFY(named == measure.plan.buffers[0].fill.data && !named.content);
    }

    void aBlobCrossesALinkOnce()
    {
        Link link;
        Blob blob = blobOf(counting(largeBytes / 4));
        link.sender.offer({&blob});
        std::vector<Blob> copies(3, blob);
        link.fetch(0, copies[0]);
        link.fetch(1, copies[1]);
        QVERIFY(link.messages.size() <= 32);
        link.deliver();
        link.fetch(2, copies[2]);
        QCOMPARE(link.sentBytes, largeBytes);
        for (int id = 0; id < 3; ++id)
            QVERIFY(link.outcomes[id] == "done" && readBlob(copies[id]) == readBlob(blob));
        QCOMPARE(link.sender.heldNames(), std::vector{blob.name});
        blob = {};
        QVERIFY(link.sender.heldNames().empty());
    }

    void aTransferCanBeCancelledAndNoticesAChange()
    {
        Link link;
        const std::string data = counting(largeBytes / 4);
        Blob blob = FileView::open(write("sent", data))->blob();
        link.sender.offer({&blob});
        Blob copy = blob;
        link.fetch(0, copy);
        link.deliver(50);
        link.receiver.cancel(0);
        link.fetch(1, copy);
        link.deliver();
        QVERIFY(!link.outcomes.contains(0) && readBlob(copy) == data);

        link.fetch(2, copy);
        link.deliver(50);
        write("sent", "other");
        link.deliver();
        QCONTAINS(link.outcomes[2], "sent was changed");
    }

    void aStoppedCopyLeavesNothing()
    {
        const InputFolder folder(m_box.path("history.sqlite").toStdString());
        const Blob blob = blobOf(counting(1'000'000));
        const auto stopHalfway = [&](const DataProgress &progress) {
            // This is what another process would do, which must leave a live copy alone.
            folder.removeAllBut({});
            if (progress.doneBytes > 0 && !fs::is_empty(folder.path()))
                throw InputError("stopped");
        };
        QCOMPARE(errorOf([&] { folder.keep(blob, stopHalfway); }), "stopped");
        QVERIFY(fs::is_empty(folder.path()));
        folder.keep(blob, [&](const DataProgress &) { folder.removeAllBut({}); });
        QVERIFY(FileView::open(folder.pathOf(blob))->blob() == blob);
        QCOMPARE(fs::status(folder.path()).permissions(), fs::perms::owner_all);
    }
};

QTEST_GUILESS_MAIN(BlobTest)
#include "BlobTest.moc"
