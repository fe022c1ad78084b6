#include "control/scenario/DataFormats.h"

#include "common/data/Npy.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/formats/CsvTable.h"
#include "control/formats/PictureFile.h"
#include "control/scenario/TextFile.h"

#include <map>

namespace kwb {
namespace {

class CsvFile : public DataFile
{
public:
    explicit CsvFile(const FileView::Pointer &view)
        : DataFile(view, DataType::fromScalar(Scalar::Double), {}), m_table(textOf(*view))
    {}

    bool describesItems() const override { return false; }

    Shape shapeAs(const Destination &destination) const override
    {
        return m_table.shapeFor(destination);
    }

private:
    static std::string textOf(const FileView &view)
    {
        constexpr std::int64_t maxBytes = std::int64_t{64} << 20;
        if (view.size() > maxBytes)
            throw InputError("the table is too large: the limit for CSV is {}; save it as .npy",
                             bytesText(maxBytes));
        return decodeText(view.read(0, view.size()));
    }

    Blob convert(const Destination &destination, const DataWatcher &watcher) const override
    {
        constexpr std::size_t blockBytes = 1 << 20;
        BlobWriter writer(file()->label(),
                          itemCountOf(shapeAs(destination)) * destination.type.size);
        std::string block;
        m_table.convert(destination, [&](std::string_view element) {
            block += element;
            if (block.size() >= blockBytes)
                writer.append(std::exchange(block, {}));
        });
        writer.append(block);
        return writer.finish(watcher);
    }

    CsvTable m_table;
};

std::string lowerExtensionOf(const std::string &file)
{
    return lowered(std::filesystem::path(file).extension().string());
}

bool hasRawName(const std::string &file)
{
    return lowerExtensionOf(file) == ".bin" || lowerExtensionOf(file) == ".raw";
}

} // namespace

DataFormat dataFormatOf(const std::string &file)
{
    using enum DataFormat;
    static const std::map<std::string, DataFormat> formats = {{".csv", Csv},  {".jpeg", Jpeg},
                                                              {".jpg", Jpeg}, {".png", Png},
                                                              {".tsv", Csv},  {".txt", Csv}};
    static const std::vector<std::string> unsupported = {
        ".avif", ".bmp", ".exr", ".gif", ".h5",  ".hdf5", ".heic", ".json", ".mat", ".npz", ".ods",
        ".pdf",  ".pgm", ".ppm", ".pt",  ".svg", ".tif",  ".tiff", ".webp", ".xls", ".xlsx"};
    const std::string extension = lowerExtensionOf(file);
    if (contains(unsupported, extension))
        throw InputError("the format {} is not supported; use .npy, .png, .jpg, .csv, or .bin for "
                         "raw bytes",
                         extension);
    if (hasRawName(file))
        return Raw;
    return formats.contains(extension) ? formats.at(extension) : Npy;
}

DataFile::Pointer openDataFile(const std::string &name, const FileView::Pointer &view)
{
    if (hasRawName(name))
        return openRaw(view);
    if (PictureFile::recognises(*view))
        return PictureFile::open(view);
    if (view->read(0, 6) == "\x93NUMPY" || lowerExtensionOf(name) == ".npz" ||
        dataFormatOf(name) == DataFormat::Npy)
        return openNpy(view);
    if (view->size() == 0)
        throw InputError("the file is empty");
    if (dataFormatOf(name) == DataFormat::Csv)
        return std::make_shared<CsvFile>(view);
    throw InputError("the picture's format is not supported: despite its name, the file is neither "
                     "a PNG nor a JPEG; convert it to PNG");
}

} // namespace kwb
