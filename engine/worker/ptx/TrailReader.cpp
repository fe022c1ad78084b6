#include "worker/ptx/TrailReader.h"

#include "common/model/Lists.h"
#include "worker/faults/Operation.h"

#include <utility>

namespace kwb {
namespace {

using EventKind = TrailEvent::Kind;
using PointKind = TrailPoint::Kind;
using ValueRole = ValueHistory::Role;

RawValue rawValueIn(const TrailPoint::Register &holder, std::uint64_t bits)
{
    return RawValue::of(std::string(reinterpret_cast<const char *>(&bits), holder.bytes),
                        holder.bytes, holder.isFloat);
}

} // namespace

TrailReader::TrailReader(const std::vector<TrailPoint> &points, const Signature &signature,
                         const std::vector<NamedMemory> &buffers, Interpreter interpret,
                         TrailSearch &search)
    : m_points(points), m_signature(signature), m_interpret(std::move(interpret)), m_search(search)
{
    for (const NamedMemory &buffer : buffers)
        m_memory.declare(buffer);
}

void TrailReader::read(std::span<const TrailEvent> events)
{
    for (std::size_t i = 0; i < events.size() && !m_search.isDone(); ++i) {
        const TrailEvent &event = events[i];
        if (event.kind == EventKind::Value) {
            m_bits.push_back(event.bits);
        } else if (event.kind == EventKind::Fault && i + 3 < events.size()) {
            takeFault({event.number,
                       static_cast<int>(event.bits),
                       {events[i + 1].bits, events[i + 2].bits, events[i + 3].bits}});
        } else if (event.kind <= EventKind::Resume && event.number < m_points.size()) {
            finishPoint();
            if (event.kind == EventKind::Begin)
                begin(m_points[event.number], event.bits);
            else
                resume(m_points[event.number]);
        }
    }
}

ValueIds TrailReader::valuesIn(const PtxNames &registers) const
{
    const std::map<std::string, ValueId> &known = m_frames.back().registers;
    return mapped(registers, [&](const std::string &name) {
        const auto found = known.find(name);
        return found != known.end() ? found->second : noValue;
    });
}

void TrailReader::begin(const TrailPoint &point, std::uint64_t payload)
{
    m_point = &point;
    m_payload = payload;
    m_awaitsReturn = point.kind == PointKind::Call;
    if (m_awaitsReturn) {
        m_history.enterLine(point.place);
        m_frames.back().call = &point;
    } else if (point.kind == PointKind::Enter) {
        // A library function may call one of the user's, with arguments that were not followed.
        Frame frame;
        if (const TrailPoint *call = m_frames.back().call; call && !call->callsLibrary) {
            for (const auto &[slot, registers] : call->arguments)
                frame.arguments[slot] = m_history.join(valuesIn(registers));
        }
        m_frames.push_back(std::move(frame));
    }
}

void TrailReader::resume(const TrailPoint &call)
{
    m_returned.clear();
    for (; m_frames.size() > 1 && m_frames.back().call != &call; m_frames.pop_back())
        m_returned = m_frames.back().returned;
    m_frames.back().call = nullptr;
    m_point = &call;
    m_awaitsReturn = false;
}

void TrailReader::takeFault(const RecordedFault &recorded)
{
    const std::optional<Meaning> meaning = m_point ? m_interpret(recorded) : std::nullopt;
    if (!meaning || meaning->place != m_point->place)
        return;
    const Fault fault = meaning->fault;
    if (fault == Fault::OutOfBounds || fault == Fault::Uninitialised)
        m_badLoad = m_badLoad.value_or(fault);
    if (!m_search.wants(fault, meaning->place))
        return;
    ValueIds culprits = valuesIn(m_point->inputs);
    if (m_point->kind == PointKind::Divide &&
        (fault == Fault::IntegerDivByZero || fault == Fault::FpDivByZero))
        culprits.erase(culprits.begin());
    m_history.enterLine(m_point->place);
    m_search.offer(fault, meaning->place, meaning->message, m_history, culprits);
}

ValueId TrailReader::argumentOf(const TrailPoint &point, const RawValue &value)
{
    const auto [index, offset] = point.slot;
    const Parameter &parameter = m_signature.parameters.at(index);
    if (parameter.kind != ParameterKind::Value || value.bytes.empty())
        return noValue;
    const NamedMemory memory{parameter.name, 0, parameter.type.size, parameter.type, false};
    return m_history.add({ValueRole::Argument,
                          &point,
                          m_memory.factAbout(memory, offset, value),
                          {},
                          value.isNonFinite()});
}

ValueId TrailReader::resultOfCall(const TrailPoint &call, const RawValue &value)
{
    if (!call.callsLibrary)
        return m_history.join(m_returned);
    m_history.enterLine(call.place);
    const std::string name = demangledName(call.name);
    const bool isFromOtherThread = name.find("shfl") != name.npos;
    ValueHistory::Value result{.site = &call,
                               .inputs = isFromOtherThread ? ValueIds() : valuesIn(call.inputs),
                               .isNonFinite = value.isNonFinite()};
    // The members and operators of CUDA's classes work on values whose types are not known here.
    if (!name.starts_with("_Z") && value.bytes.size() >= 4 &&
        (isFloating(value.lane) || call.name.find("half") == name.npos)) {
        result.role = isFromOtherThread ? ValueRole::Origin : ValueRole::Result;
        result.text = name + "(...) = " + m_memory.textOf(value);
    }
    return m_history.add(std::move(result));
}

ValueId TrailReader::resultOf(const TrailPoint &point, const RawValue &value)
{
    const ValueIds inputs = valuesIn(point.inputs);
    switch (point.kind) {
    case PointKind::Copy:
        return m_history.join(inputs);
    case PointKind::Select:
        return inputs.at(m_payload);
    case PointKind::Argument:
        return argumentOf(point, value);
    case PointKind::Parameter:
        return m_frames.back().arguments.try_emplace(point.slot, noValue).first->second;
    case PointKind::Call:
        return resultOfCall(point, value);
    default:
        m_history.enterLine(point.place);
    }
    if (point.kind == PointKind::Load)
        return m_memory.load(&point, m_payload, value, inputs, m_badLoad);
    ValueHistory::Value result{
        .site = &point, .inputs = inputs, .isNonFinite = value.isNonFinite()};
    const bool isKnown = value.bytes.size() >= 4;
    if (isKnown && (point.kind == PointKind::Id || point.kind == PointKind::Foreign)) {
        result.role = ValueRole::Origin;
        result.text = (point.kind == PointKind::Id ? point.name + " = " : "a read gives ") +
                      m_memory.textOf(value);
    } else if (isKnown && point.kind == PointKind::Return && point.isWholeResult) {
        result.role = ValueRole::Result;
        result.text = "returns " + m_memory.textOf(value);
    }
    return m_history.add(std::move(result));
}

void TrailReader::assign(const TrailPoint::Register &target, ValueId id, const RawValue &value)
{
    const std::optional<NamedMemory> &variable = target.variable;
    if (variable && variable->bytes <= std::ssize(value.bytes) &&
        m_point->kind != PointKind::Argument) {
        RawValue own = value;
        own.bytes.resize(variable->bytes);
        own = RawValue::of(own.bytes, variable->bytes, target.isFloat);
        std::string fact = m_memory.factAbout(*variable, 0, own);
        // Compilers move a variable to another register wherever two paths meet.
        if (id == noValue || m_history.textOf(id) != fact) {
            if (m_point->kind != PointKind::Parameter)
                m_history.enterLine(m_point->place);
            id = m_history.add(
                {ValueRole::Assigned, &target, std::move(fact), {id}, own.isNonFinite()});
        }
    }
    m_frames.back().registers[target.name] = id;
}

void TrailReader::finishPoint()
{
    const std::vector<std::uint64_t> bits = std::exchange(m_bits, {});
    if (!m_point || m_awaitsReturn || m_point->kind == PointKind::Enter)
        return;
    const TrailPoint &point = *m_point;
    std::vector<RawValue> lanes;
    RawValue whole;
    auto next = bits.begin();
    for (const TrailPoint::Register &each : point.values) {
        const bool isReported = each.bytes > 0 && next != bits.end();
        lanes.push_back(isReported ? rawValueIn(each, *next++) : RawValue());
        whole.bytes += lanes.back().bytes;
    }
    if (!lanes.empty() && std::ranges::all_of(lanes, [&](const RawValue &each) {
            return each.lane == lanes[0].lane && !each.bytes.empty();
        }))
        whole.lane = lanes[0].lane;
    else
        whole = {};

    if (point.kind == PointKind::Declare || point.kind == PointKind::Frame) {
        declareVariables(point, bits.empty() ? 0 : bits[0]);
    } else if (point.kind == PointKind::Store) {
        m_history.enterLine(point.place);
        if (!m_badLoad)
            m_memory.store(&point, m_payload, whole,
                           valuesIn(mapped(point.values, &TrailPoint::Register::name)));
    } else if (point.kind == PointKind::Return) {
        m_frames.back().returned.push_back(resultOf(point, whole));
    } else {
        const ValueId id = resultOf(point, whole);
        for (std::size_t i = 0; i < lanes.size(); ++i)
            assign(point.values[i], id, lanes[i]);
    }
    m_badLoad.reset();
}

/// `value` is the size of a variable in shared or global memory, or the address of a stack frame.
void TrailReader::declareVariables(const TrailPoint &point, std::uint64_t value)
{
    for (NamedMemory variable : point.variables) {
        if (point.kind == PointKind::Frame) {
            variable.address += value;
        } else {
            variable.address = m_payload;
            variable.bytes = static_cast<std::int64_t>(value);
        }
        m_memory.declare(std::move(variable));
    }
}

} // namespace kwb
