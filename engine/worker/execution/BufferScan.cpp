#include "worker/execution/BufferScan.h"

#include "common/model/Lists.h"
#include "worker/execution/ScanProgram.h"

#include <bit>
#include <utility>

namespace kwb {
namespace {

/// What one work-group of the scan writes.
struct GroupResult {
    std::uint64_t lowestKey;
    std::uint64_t highestKey;
    std::uint64_t nonFinite;
    std::uint64_t firstItem;
};

/// The inverse of KEY in the scan's source.
double valueOfKey(Scalar scalar, std::uint64_t key)
{
    const std::uint64_t sign = std::uint64_t{1} << (8 * sizeOf(scalar) - 1);
    if (isFloating(scalar))
        key = (key & sign) != 0 ? key ^ sign : ~key;
    else if (fits(scalar, std::int64_t{-1}))
        key ^= sign;
    return toDouble(load(scalar, std::bit_cast<std::array<char, 8>>(key).data()));
}

/// A CPU gets a few long stretches, one for each work-item. A GPU gets enough groups to be busy,
/// but no more, since the host reads each group's result.
LaunchPlan scanLaunch(const Device &device, std::int64_t items)
{
    const bool isCpu = device.type == DeviceType::Cpu;
    const auto groupSize = static_cast<std::int64_t>(std::bit_floor(
        static_cast<std::uint64_t>(std::min<std::int64_t>(device.maxGroupSize, 256))));
    const std::int64_t groups = std::clamp<std::int64_t>(items / (isCpu ? 65536 : 8192), 1,
                                                         (isCpu ? 4 : 8) * device.computeUnits);
    return {"scan", 1, {groups, 1, 1}, {isCpu ? 1 : groupSize, 1, 1}};
}

std::string bytesOfCount(std::int64_t value)
{
    std::string bytes(8, '\0');
    store(Scalar::ULong, value, bytes.data());
    return bytes;
}

} // namespace

void widen(StepSample &sample, const StepSample &other)
{
    if (!other.min || !other.max)
        return;
    sample.min = std::min(*other.min, sample.min.value_or(*other.min));
    sample.max = std::max(*other.max, sample.max.value_or(*other.max));
}

void ScanResult::merge(const ScanResult &otherValues)
{
    widen(sample, otherValues.sample);
    sample.nonFinite += otherValues.sample.nonFinite;
    if (otherValues.firstIndex)
        firstIndex =
            std::min(*otherValues.firstIndex, firstIndex.value_or(*otherValues.firstIndex));
}

std::vector<Scalar> BufferScan::scalarsOf(const BufferPlan &plan, Api api)
{
    const DataType type = scannedType(plan, api);
    const bool hasFloats = std::ranges::any_of(type.fields, isFloating, &Field::scalar);
    std::vector<Scalar> scalars;
    for (const Field &field : type.fields) {
        if (isFloating(field.scalar) == hasFloats && field.pointee.empty() &&
            !contains(scalars, field.scalar))
            scalars.push_back(field.scalar);
    }
    return scalars;
}

BufferScan::BufferScan(Context &context, const BufferSet::Buffer &buffer, Scalar scalar,
                       std::int64_t maxWaitingScans, bool skipsInitial)
    : m_buffer(buffer), m_scalar(scalar), m_itemsPerElement(itemsPerElement(buffer.plan)),
      m_launch(scanLaunch(context.device(), buffer.plan.count * m_itemsPerElement)),
      m_kernel(std::move(context.build(
          scanProgram(buffer.plan, scalar, context.device().api, m_launch.local[0], skipsInitial),
          {&m_launch, 1}, false)[0])),
      m_results(context.allocate(maxWaitingScans * m_launch.groups[0] *
                                 std::int64_t{sizeof(GroupResult)}))
{
    m_kernel->bind(arguments(nullptr));
}

std::vector<BoundArgument> BufferScan::arguments(DeviceBuffer *initial) const
{
    const BufferPlan &plan = m_buffer.plan;
    const Extent size = plan.image ? plan.image->size : Extent{1, 1, 1};
    const auto source = [&](DeviceBuffer &buffer) {
        DeviceBuffer *memory = &buffer.storage();
        return plan.image ? BoundArgument(BoundImage{memory, std::nullopt}) : memory;
    };
    return {source(*m_buffer.memory),
            bytesOfCount(plan.count * m_itemsPerElement),
            bytesOfCount(size[0]),
            bytesOfCount(size[1]),
            m_results.get(),
            bytesOfCount(m_waitingScans),
            source(initial ? *initial : *m_buffer.memory),
            bytesOfCount(initial ? 1 : 0)};
}

void BufferScan::enqueue(LaunchQueue &queue, DeviceBuffer *initial)
{
    m_kernel->setArguments(arguments(initial));
    queue.enqueue(*m_kernel, {});
    ++m_waitingScans;
}

std::vector<ScanResult> BufferScan::takeResults()
{
    const auto groups = static_cast<std::size_t>(m_launch.groups[0]);
    std::vector<ScanResult> results(std::exchange(m_waitingScans, 0));
    std::vector<GroupResult> parts(results.size() * groups);
    m_results->read(0, {reinterpret_cast<char *>(parts.data()), parts.size() * sizeof parts[0]});
    for (std::size_t scan = 0; scan < results.size(); ++scan) {
        GroupResult all{UINT64_MAX, 0, 0, UINT64_MAX};
        for (const GroupResult &part : std::span(parts).subspan(scan * groups, groups))
            all = {std::min(all.lowestKey, part.lowestKey),
                   std::max(all.highestKey, part.highestKey), all.nonFinite + part.nonFinite,
                   std::min(all.firstItem, part.firstItem)};
        ScanResult &result = results[scan];
        if (all.lowestKey <= all.highestKey)
            result.sample = {valueOfKey(m_scalar, all.lowestKey),
                             valueOfKey(m_scalar, all.highestKey)};
        result.sample.nonFinite = static_cast<std::int64_t>(all.nonFinite);
        if (all.nonFinite > 0)
            result.firstIndex = static_cast<std::int64_t>(all.firstItem) / m_itemsPerElement;
    }
    return results;
}

} // namespace kwb
