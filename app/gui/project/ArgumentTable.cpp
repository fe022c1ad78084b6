#include "gui/project/ArgumentTable.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/PointerCorrections.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/guess/FlatSignature.h"
#include "control/scenario/guess/VariableGuess.h"
#include "control/session/Project.h"
#include "gui/window/Theme.h"

#include <QHeaderView>

namespace kwb {
namespace {

/// The parameter, or the member of one, that each argument is for. Without a signature, only the
/// arguments' labels are known.
std::vector<Parameter> parametersFor(const Signature *signature,
                                     const std::vector<Binding> &arguments)
{
    const Signature flat = signature ? flattened(*signature) : Signature();
    const std::vector<std::size_t> positions = parameterPositionsOf(arguments);
    std::vector<Parameter> parameters;
    for (const Binding &argument : arguments) {
        const Parameter labelled{argument.name};
        const Parameter *found = isMember(labelled) ? findNamed(flat.parameters, argument.name)
                                 : signature ? &signature->parameters[positions[parameters.size()]]
                                             : nullptr;
        parameters.push_back(found ? *found : labelled);
    }
    return parameters;
}

constexpr const char *samplerTip =
    "nearest or linear; none, clamp-to-edge, clamp, repeat or mirrored-repeat; and normalised for "
    "coordinates from 0 to 1";

/// Applies the text of a cell that has a meaning of its own for an image. Throws InputError.
void editImage(BufferSpec &buffer, int column, const std::string &text)
{
    if (column == ArgumentTable::Count) {
        buffer.image->size = parseImageSize(text);
    } else if (column == ArgumentTable::Sampling) {
        setImage(buffer, "sampler(" + text + ")");
    } else {
        const std::size_t format = text.find(':') + 1;
        const ImageFormat parsed = parseImageFormat(text.substr(format));
        setImage(buffer, text.substr(0, format));
        buffer.setImageFormat(parsed, false);
    }
}

} // namespace

ArgumentTable::ArgumentTable(Project &project) : QTableWidget(0, Sampling + 1), m_project(project)
{
    setObjectName("arguments");
    setAccessibleName("Arguments");
    setHorizontalHeaderLabels(
        {"Parameter", "Type", "Value or buffer", "Count", "Fill", "NaN and ∞", "Sampler"});
    horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    horizontalHeader()->setHighlightSections(false);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    setSelectionMode(SingleSelection);
    setEditTriggers(DoubleClicked | SelectedClicked | EditKeyPressed | AnyKeyPressed);
    setTabKeyNavigation(false);
    setWordWrap(false);
    connect(this, &QTableWidget::itemChanged, this, &ArgumentTable::apply);
}

void ArgumentTable::setCell(int row, Column column, const std::string &text, bool editable,
                            const char *tip)
{
    if (!item(row, column))
        setItem(row, column, new QTableWidgetItem);
    QTableWidgetItem *cell = item(row, column);
    cell->setText(qt(text));
    cell->setToolTip(editable ? tip : "");
    cell->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable |
                   (editable ? Qt::ItemIsEditable : Qt::NoItemFlags));
    cell->setBackground(editable ? QBrush() : QColor(128, 128, 128, 28));
}

void ArgumentTable::showLaunch(std::size_t launch)
{
    const QSignalBlocker blocker(this);
    m_launch = launch;
    ScenarioBody body = m_project.scenario().bodyFor(m_project.source());
    LaunchSpec spec = launch < body.launches.size() ? body.launches[launch] : LaunchSpec();
    const Signature *signature = m_project.preparation().describer().signature(spec.kernel.text);
    if (signature && signature->parameters.size() != parameterCountOf(spec.arguments))
        signature = nullptr;
    std::vector<Parameter> parameters = parametersFor(signature, spec.arguments);
    m_argumentRows = static_cast<int>(spec.arguments.size());
    if (signature)
        body = withAllVariables(body, *signature);
    append(spec.arguments, variableBindings(body));
    parameters.resize(spec.arguments.size());

    setColumnHidden(Sampling, true);
    setRowCount(static_cast<int>(spec.arguments.size()));
    for (int row = 0; row < rowCount(); ++row) {
        const auto &[label, value] = spec.arguments[row];
        const Parameter &parameter = parameters[row];
        const BufferSpec *buffer = findNamed(body.buffers, bufferNameIn(value.text));
        const bool isBuffer = buffer != nullptr;
        const BufferSpec shown =
            isBuffer ? *buffer : BufferSpec{.type = {parameter.type.name}, .fill = {}};
        setCell(row, Name, parameter.name.empty() ? label : parameter.name, false);
        setCell(row, Type, shown.type.text, isBuffer,
                "The type of an element, like float or uint4");
        setCell(
            row, Value, value.text, row < m_argumentRows,
            isBuffer
                ? "The buffer's name. Arguments with the same name share one buffer, also across "
                  "launches. Also null, NAME + FIRST, or sub(NAME, FIRST, COUNT)."
                : "An expression in n, a decimal, {1, 2} for a vector or struct, or local(COUNT)");
        setCell(row, Count, shown.count.text, isBuffer,
                "Elements, as an expression in n. Empty takes a file's own size.");
        setCell(row, Fill, shown.fill.text, isBuffer,
                "zero, iota, random, random(LO, HI), a number, {1, 0} or @FILE");
        const bool keepsInitial = shown.allowInitialNonFinite && !shown.allowNonFinite;
        const Qt::CheckState unlessAll = keepsInitial ? Qt::PartiallyChecked : Qt::Unchecked;
        const char *allowed = keepsInitial ? "initial ones" : "expected";
        setCell(row, NonFinite, isBuffer ? allowed : "", false);
        item(row, NonFinite)
            ->setData(Qt::CheckStateRole,
                      isBuffer ? QVariant(shown.allowNonFinite ? Qt::Checked : unlessAll)
                               : QVariant());
        item(row, NonFinite)
            ->setFlags(item(row, NonFinite)->flags().setFlag(Qt::ItemIsUserCheckable, isBuffer) |
                       Qt::ItemIsUserTristate);
        showImage(row, buffer);
        if (row >= m_argumentRows)
            item(row, Name)->setToolTip("A variable of the program. The fill 'initial' keeps the "
                                        "value that the source gives it.");
        if (parameter.kind == ParameterKind::Sampler)
            item(row, Value)->setToolTip(QString("sampler(SETTINGS), with ") + samplerTip);
    }
}

/// For an image, the type's cell holds the kind and the format, and the count's cell the size.
void ArgumentTable::showImage(int row, const BufferSpec *buffer)
{
    const ImageSpec *image = buffer && buffer->image ? &*buffer->image : nullptr;
    const bool isTexture = image && image->sampler;
    setCell(row, Sampling, isTexture ? toText(*image->sampler) : "", isTexture, samplerTip);
    if (isTexture)
        showColumn(Sampling);
    if (!image)
        return;
    setCell(row, Type, fmt::format("{}:{}", nameOf(image->kind), toText(image->format)), true,
            "The image's kind and format, like 2d:rgba-unorm8 or 3d:r-float");
    setCell(row, Count, joined(textsOf(image->size), ", "), true,
            "The size in pixels, like 640, 480 or n, n. Empty takes a file's own size.");
}

std::string ArgumentTable::currentBuffer() const
{
    const bool isBuffer =
        currentRow() >= 0 && item(currentRow(), Count)->flags().testFlag(Qt::ItemIsEditable);
    return isBuffer ? bufferNameIn(item(currentRow(), Value)->text().toStdString()) : "";
}

void ArgumentTable::editBuffer(BufferSpec &buffer, const QTableWidgetItem &cell,
                               const UserText &typed)
{
    if (cell.column() == NonFinite) {
        buffer.allowNonFinite = cell.checkState() == Qt::Checked;
        buffer.allowInitialNonFinite = cell.checkState() == Qt::PartiallyChecked;
    } else if (cell.column() == Fill) {
        buffer.fill = typed;
    } else if (buffer.image) {
        editImage(buffer, cell.column(), typed.text);
    } else if (cell.column() == Type) {
        buffer.type = typed;
    } else {
        buffer.count = typed;
        buffer.spare = {};
        buffer.shape.clear();
    }
}

void ArgumentTable::apply(const QTableWidgetItem *changed)
{
    const UserText typed{changed->text().trimmed().toStdString()};
    std::string refusal;
    m_project.edit([&](Scenario &scenario, std::vector<LaunchSpec> &launches) {
        UserText variable{item(changed->row(), Value)->text().toStdString()};
        const bool isArgument = changed->row() < m_argumentRows;
        const std::string &kernel = launches.at(m_launch).kernel.text;
        // A variable that the scenario does not list yet is added by its first edit.
        if (const Signature *signature = m_project.preparation().describer().signature(kernel);
            signature && !isArgument)
            listVariables(scenario, *signature, {item(changed->row(), Name)->text().toStdString()});
        UserText &value =
            isArgument ? launches[m_launch].arguments.at(changed->row()).value : variable;
        const std::vector<BufferSpec *> buffers = scenario.buffersNamed(bufferNameIn(value.text));
        if (changed->column() == Value) {
            if (const std::string label =
                    isArgument ? launches[m_launch].arguments[changed->row()].name : "";
                !label.empty() &&
                setPointerArgument(scenario, label, typed.text, &launches[m_launch]))
                return dropUnusedBuffers(scenario);
            // Typing a new buffer name creates that buffer, as a copy of the argument's old one.
            if (!buffers.empty() && isIdentifier(typed.text) && typed.text != "null" &&
                scenario.buffersNamed(typed.text).empty()) {
                BufferSpec copy = *buffers[0];
                copy.name = typed.text;
                scenario.body.buffers.push_back(std::move(copy));
            }
            value = typed;
            return dropUnusedBuffers(scenario);
        }
        for (BufferSpec *buffer : buffers) {
            try {
                editBuffer(*buffer, *changed, typed);
            } catch (const InputError &error) {
                refusal = error.message();
            }
        }
    });
    reportTypingError(refusal);
    QMetaObject::invokeMethod(&m_project, &Project::refresh, Qt::QueuedConnection);
}

} // namespace kwb
