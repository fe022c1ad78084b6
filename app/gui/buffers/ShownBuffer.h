#pragma once

#include "control/formats/Shapes.h"
#include "gui/buffers/BufferReader.h"

#include <QPointF>

namespace kwb {

enum class ViewKind { Picture, HeatMap, Curve, Histogram, Table };

/// How the user wants to see buffers.
struct BufferLook {
    ViewKind kind = ViewKind::Curve;
    std::optional<int> lane;   ///< the one value of each element or pixel to show; empty for all
    std::int64_t rowWidth = 0; ///< in pixels; 0 for the buffer's own
    bool marksFlaws = true;

    bool operator==(const BufferLook &) const = default;
};

/// The part of a view that is on screen. Positions are shares of the whole, from 0 to 1, so that
/// views of different buffers can move together.
struct Zoom {
    QPointF centre{0.5, 0.5};
    double factor = 1;
};

/// The buffer in one pane of the Data page, with its zoom and its selected element. The pane's
/// views observe this object, and ask their questions through it.
class ShownBuffer : public QObject
{
    Q_OBJECT

public:
    explicit ShownBuffer(BufferReader &reader) : m_reader(reader) {}

    /// Shows a buffer of the reader's point. changed() follows once the buffer is ready.
    void load(const BufferFacts &facts, BufferVersion version);
    void clear();
    /// Whether there are values to show. Most other functions need that.
    bool isReady() const { return m_summary && m_facts.count > 0 && !m_lanes.empty(); }
    bool isLoading() const { return !m_facts.name.empty() && !m_summary; }

    const BufferFacts &facts() const { return m_facts; }
    BufferVersion version() const { return m_version; }
    const BufferPlan &plan() const { return m_plan; }
    const std::vector<Lane> &lanes() const { return m_lanes; }
    std::int64_t countOf(Flaw flaw) const;
    bool hasFlaws() const;
    /// The extremes of some lanes' finite values.
    std::optional<ValueRange> rangeOf(const std::vector<int> &lanes) const;

    const BufferLook &look() const { return m_look; }
    void setLook(const BufferLook &look);
    /// The look's kind, or a heat map if the elements have too many values for a picture.
    ViewKind kind() const;
    bool isInRows() const { return m_look.kind <= ViewKind::HeatMap; }
    /// The lanes that a curve or a histogram shows, at most `limit` of them.
    std::vector<int> chosenLanes(int limit) const;
    /// The buffer's own shape, if it has one, and the shape in which it is laid out.
    const std::optional<PictureShape> &ownShape() const { return m_ownShape; }
    PictureShape shape() const;
    std::int64_t pixelCount() const { return m_facts.count / shape().elements; }
    /// Names an element, as in "out[1,234] at (18, 19)".
    QString placeText(std::int64_t index) const;

    const Zoom &zoom() const { return m_zoom; }
    void setZoom(Zoom zoom);
    /// Keeps `fixed` where it is on screen, or by default the selected element.
    void zoomBy(double factor, std::optional<QPointF> fixed = {});

    std::optional<std::int64_t> selected() const { return m_selected; }
    /// Selects the nearest element that exists.
    void select(std::int64_t index);
    /// Like select(), and moves the view if the element is outside it.
    void goTo(std::int64_t index);
    /// Selects the nearest element with one of the flaws, and emits picked().
    void pickFlaw(const FlawQuery &query, bool movesView);

    /// Asks the worker about this buffer. The answer is dropped if another has been loaded since.
    template <class Answer>
    void ask(const void *asker, ViewQuery query, std::function<void(const Answer &)> answered,
             std::optional<BufferVersion> version = {})
    {
        m_reader.ask(asker, {m_facts.name, version.value_or(m_version), std::move(query)},
                     [this, generation = m_generation, answered](const ViewAnswer &answer) {
                         if (generation == m_generation)
                             answered(std::get<Answer>(answer));
                     });
    }

signals:
    /// The buffer or its look has changed.
    void changed();
    void zoomChanged();
    void selectionChanged();
    /// The user has gone to a flawed element, which is now selected.
    void picked();
    /// The user has pressed Return on the selected element.
    void activated();
    /// The pointer is over an element, or over none.
    void pointedAt(std::optional<std::int64_t> index);
    /// The pointer is over something that stands for many elements.
    void described(const QString &text);

private:
    std::optional<QPointF> positionOfSelected() const;

    BufferReader &m_reader;
    int m_generation = 0;
    BufferFacts m_facts;
    BufferVersion m_version = BufferVersion::After;
    BufferPlan m_plan;
    std::vector<Lane> m_lanes;
    std::optional<PictureShape> m_ownShape;
    std::optional<SummaryAnswer> m_summary;
    BufferLook m_look;
    Zoom m_zoom;
    std::optional<std::int64_t> m_selected;
};

/// One value of an element, in as many digits as its type has.
QString laneText(const Lane &lane, const char *element);

} // namespace kwb
