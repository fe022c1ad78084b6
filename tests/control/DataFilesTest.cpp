#include "control/formats/PictureWriter.h"
#include "control/scenario/DataFormats.h"
#include "support/NpyFile.h"
#include "support/Sandbox.h"

#include <QBuffer>
#include <QImage>

using namespace kwb;
using namespace kwb::test;

namespace {

DataType typeNamed(const QString &name)
{
    if (name == "Body")
        return {"Body", 16, {{"position", Scalar::Float, 0, 2}, {"id", Scalar::Long, 8, 1}}};
    if (name == "Bgr")
        return {
            "Bgr", 3, {{"b", Scalar::UChar, 0}, {"g", Scalar::UChar, 1}, {"r", Scalar::UChar, 2}}};
    return DataType::builtIn(name.toStdString(), Api::OpenCl).value();
}

/// The shape and the values that a buffer named "mass" gets from a file, or else the error.
QString contentsOf(const std::string &name, const QByteArray &bytes, Destination destination)
{
    destination.buffer = "mass";
    try {
        const DataFile::Pointer file = openDataFile(name, blobOf(bytes.toStdString()).content);
        QString text = q(shapeText(file->shapeAs(destination))) + ':';
        const std::string data = readBlob(file->as(destination));
        for (std::size_t at = 0; at < data.size(); at += destination.type.size) {
            for (const Lane &lane : destination.type.lanes())
                text += ' ' + q(toText(lane.scalar, load(lane.scalar, &data[at + lane.offset])));
        }
        return text;
    } catch (const InputError &error) {
        return error.what();
    }
}

QByteArray encoded(const QImage &image, const char *format)
{
    QBuffer buffer;
    image.save(&buffer, format, 100);
    return buffer.data();
}

/// A picture of one row.
template <class Channel>
QImage rowOf(QImage::Format format, int width, const std::vector<Channel> &channels)
{
    QImage image(width, 1, format);
    std::memcpy(image.bits(), channels.data(), channels.size() * sizeof(Channel));
    return image;
}

QImage noise(int width, int height)
{
    QImage image(width, height, QImage::Format_RGB32);
    for (int i = 0; i < width * height; ++i)
        image.setPixel(i % width, i / width, 2654435761U * i);
    return image;
}

} // namespace

class DataFilesTest : public QObject
{
    Q_OBJECT

private slots:
    void tables_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("type");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char *name, const QByteArray &text, const char *type,
                            const char *expected) {
            QTest::newRow(name) << text << type << expected;
        };
        const char *matrix = "2 x 2: 1.5 2 -3 1000.25";
        row("plain", "1.5,2\n-3,1000.25", "float", matrix);
        row("Excel",
            "\xef\xbb\xbf"
            "a,b\r\n1.5,2\r\n-3,\"1,000.25\"\r\n\r\n",
            "float", matrix);
        row("German", "a;b;\r\n1,5;2;\r\n;;\r\n-3;1.000,25;\r\n", "float", matrix);
        row("quoted commas", "\"1,5\",\"2\"\n\"-3\",\"1 000,25\"\n", "float", matrix);
        row("titles", "Run of 3 May\n\n\"a, in m\"\t\"b\nin s\"\n1.5\t200%\n-3\t1.00025E+03\n",
            "float", matrix);
        row("stated separator", "sep=|\n1.5|+2\n-3|1000.25\n", "float", matrix);
        row("savetxt", "# made by a script\n 1.5  2\n-3  1.00025e3\n", "float", matrix);
        row("pandas", ",0,1\n0,1.5,2\n1,-3,1000.25\n", "float", matrix);
        row("UTF-16",
            QByteArray("\xff\xfe"
                       "7\0\t\0"
                       "8\0",
                       8),
            "int", "2: 7 8");
        row("vectors", "1,2\n3,4\n5,6\n", "int2", "3: 1 2 3 4 5 6");
        row("components by name", "Y,X\n1,2\n3,4\n", "int2", "2: 2 1 4 3");
        row("the buffer's column", "name,Mass (kg)\nMoon,7\nEarth,600\n", "int", "2: 7 600");
        row("members by name", "ID,note,Position Y,position_x\n9007199254740993,a,2,1\n5,,4,3\n",
            "Body", "2: 1 2 9007199254740993 3 4 5");
        row("units", "y,x\nm,m\n1,2\n3,4\n", "int2", "2: 2 1 4 3");
        row("words at the end", "mass;name\n1,5;a\n2,5;b\n", "float", "2: 1.5 2.5");
        row("members in order", "1,2,3\n4,5,6\n", "Body", "2: 1 2 3 4 5 6");
        row("one column of commas", "height\n1,5\n2,25\n", "float", "2: 1.5 2.25");
        row("commas and a whole number", "1,5\n2\n", "float", "2: 1.5 2");
        row("not finite", "nan\n-inf\n", "float", "2: nan -inf");

        row("columns or commas", "1,5\n2,25\n", "float", "rows such as 1,5 may be two whole");
        row("decimals or thousands", "1.234;5\n", "float", "row 1, column 1: '1.234' may have");
        row("two marks", "1,5;2.5\n", "float", "row 1, column 2: '2.5' does not have the decimal");
        row("text", "a,b\n1,2\n3,#N/A\n", "int", "row 3, column 2 (b): '#N/A' is not a number");
        row("mistyped first row", "1.O\n2\n", "float", "row 1, column 1: '1.O' is not a number");
        row("error in first column", "1,2\n#DIV/0!,4\n", "int",
            "row 2, column 1: '#DIV/0!' is not");
        row("short row", "1,2,3\n4,5\n", "int", "row 2, column 3: the cell is empty");
        row("long row", "mass,b\n1,2\n3,4,5\n", "int", "row 3, column 3: the row has more cells");
        row("gap in a column", "1\n\n3\n", "int", "row 2, column 1: the cell has no number");
        row("too large", "1\n256\n", "uchar", "row 2, column 1: 256 does not fit the type uchar");
        row("open quote", "1,\"2\n3,4\n", "int", "row 1, column 2: a quote is not closed");
        row("missing member", "id,a,b\n1,2,3\n", "Body", "its columns are (id, a, b), and none is");
        row("wrong width", "1,2,3\n4,5,6\n", "int2", "it has 3 columns, which do not make whole");
        row("only a header", "a,b\n", "int", "the file has no rows of numbers");
    }

    void tables()
    {
        QFETCH(QByteArray, text);
        QFETCH(QString, type);
        QFETCH(QString, expected);
        const QString contents = contentsOf("table.CSV", text, typeNamed(type));
        QCOMPARE(expected[0].isDigit() ? contents : contents.left(expected.size()), expected);
    }

    void rawBytesAreTakenAsTheyAre()
    {
        QCOMPARE(contentsOf("a.bin", "\x93NUMPY", typeNamed("ushort")), "3: 20115 19797 22864");
        QCONTAINS(contentsOf("a.raw", "12345", typeNamed("int")),
                  "5 bytes, which do not make whole");
    }

    void picturesAreConvertedForTheBuffer()
    {
        const QByteArray alpha =
            encoded(rowOf<uchar>(QImage::Format_RGBA8888, 2, {255, 51, 0, 0, 1, 2, 3, 4}), "PNG");
        QCOMPARE(contentsOf("a.png", alpha, typeNamed("uchar4")), "1 x 2: 255 51 0 0 1 2 3 4");
        QCOMPARE(contentsOf("a.png", alpha, typeNamed("uchar")), "1 x 2 x 4: 255 51 0 0 1 2 3 4");
        QCOMPARE(contentsOf("a.png", alpha, typeNamed("Bgr")), "1 x 2: 0 51 255 3 2 1");
        QCOMPARE(contentsOf("a.png", alpha, typeNamed("uint")), "1 x 2: 13311 67305985");
        QCONTAINS(contentsOf("a.png", alpha, typeNamed("float3")), "1 x 2: 1 0.2 0 ");
        QCONTAINS(contentsOf("a.png", alpha, typeNamed("float8")), "a pixel has 1 to 4 values");
        Destination grey(typeNamed("uchar"));
        grey.elementsPerPixel = 1;
        QCOMPARE(contentsOf("a.png", alpha, grey), "1 x 2: 106 2");
        Destination image(typeNamed("ushort4"));
        image.image = ImageFormat{ChannelOrder::Bgra, Scalar::UShort, true};
        QCOMPARE(contentsOf("a.png", alpha, image), "1 x 2: 0 13107 65535 0 771 514 257 1028");

        const QByteArray deep =
            encoded(rowOf<quint16>(QImage::Format_Grayscale16, 2, {1001, 65535}), "PNG");
        QCOMPARE(contentsOf("a.png", deep, typeNamed("ushort")), "1 x 2: 1001 65535");
        QCOMPARE(contentsOf("a.png", deep, typeNamed("uchar4")),
                 "1 x 2: 4 4 4 255 255 255 255 255");

        QImage palette = rowOf<uchar>(QImage::Format_Indexed8, 2, {1, 0});
        palette.setColorTable({qRgb(1, 2, 3), qRgb(4, 5, 6)});
        QCOMPARE(contentsOf("a.png", encoded(palette, "PNG"), typeNamed("uchar")),
                 "1 x 2 x 3: 4 5 6 1 2 3");
        palette.setColorTable({qRgb(7, 7, 7), qRgb(9, 9, 9)});
        QCOMPARE(contentsOf("misnamed.jpg", encoded(palette, "PNG"), typeNamed("uchar")),
                 "1 x 2: 9 7");
    }

    void aPhotographIsTurnedUpright()
    {
        QByteArray jpeg = encoded(rowOf<uchar>(QImage::Format_Grayscale8, 2, {0, 255}), "JPEG");
        QCOMPARE(contentsOf("a.jpg", jpeg, typeNamed("uchar")), "1 x 2: 0 255");
        // An EXIF segment whose only entry says: turn by 90 degrees anticlockwise.
        jpeg.insert(2, QByteArray::fromHex("ffe1 0022 457869660000 4d4d002a00000008 0001"
                                           "0112 0003 00000001 00080000 00000000"));
        QCOMPARE(contentsOf("a.jpg", jpeg + "trailer", typeNamed("uchar")), "2 x 1: 255 0");
    }

    void aBadPictureNamesItsCause()
    {
        const DataType type = typeNamed("uchar4");
        for (const char *format : {"PNG", "JPEG"}) {
            const QByteArray whole = encoded(noise(64, 48), format);
            for (qsizetype size = 4; size < whole.size(); size += size < 700 ? 1 : 97)
                QCONTAINS(contentsOf("a.png", whole.left(size), type), "picture is truncated");
            const QByteArray gutted = whole.left(whole.size() / 2) + whole.right(12);
            QCONTAINS(contentsOf("a.png", gutted, type).replace("truncated", "damaged"),
                      "is damaged");
        }
        QByteArray huge = encoded(noise(2, 2), "PNG");
        huge.replace(16, 8, QByteArray::fromHex("00010000 00008000"));
        QCONTAINS(contentsOf("a.png", huge, type), "too large: it has 65,536 x 32,768 pixels");
        const QByteArray bitmap = encoded(noise(2, 2), "BMP");
        QCONTAINS(contentsOf("a.png", bitmap, type), "neither a PNG nor a JPEG");
        QCONTAINS(contentsOf("a.bmp", bitmap, type), "the format .bmp is not supported");
        QCONTAINS(contentsOf("a.png", "", type), "the file is empty");
    }

    void buffersBecomePictures()
    {
        QString remark;
        const auto saved = [&](const char *type, const Shape &shape, const std::string &bytes,
                               const char *readAs) {
            PictureWriter writer({}, {.name = "out",
                                      .type = typeNamed(type),
                                      .count = itemCountOf(shape),
                                      .shape = shape});
            writer.add(bytes);
            const QByteArray png = QByteArray::fromStdString(writer.encoded("PNG"));
            remark = q(writer.remark());
            return contentsOf("a.png", png, typeNamed(readAs));
        };
        QCOMPARE(saved("uchar", {2, 1, 3}, "\1\2\3\4\5\6", "uchar"), "2 x 1 x 3: 1 2 3 4 5 6");
        QCOMPARE(saved("uint", {1, 1}, bytesOf<unsigned>({0x04030201}), "uchar"),
                 "1 x 1 x 4: 1 2 3 4");
        QCOMPARE(saved("int", {1, 2}, bytesOf<int>({1000, 3}), "ushort"), "1 x 2: 1000 3");
        QCOMPARE(remark, "");
        QCOMPARE(saved("float", {2, 2}, bytesOf<float>({0.2F, 1, 7, NAN}), "uchar"),
                 "2 x 2: 51 255 255 0");
        QCONTAINS(remark, "from 0 to 1, and clips 2 values");
        QCONTAINS(errorOf([&] { saved("uchar", {4}, "1234", "uchar"); }),
                  "not have a picture's shape");
    }
};

QTEST_GUILESS_MAIN(DataFilesTest)
#include "DataFilesTest.moc"
