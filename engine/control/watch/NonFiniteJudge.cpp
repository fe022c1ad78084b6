#include "control/watch/NonFiniteJudge.h"

#include "common/model/CoverageRemarks.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "control/results/OutputFile.h"
#include "control/scenario/BufferResolver.h"
#include "control/scenario/Syntax.h"

#include <QByteArray>

#include <cstring>
#include <fstream>

namespace kwb {
namespace {

/// The bit patterns of a floating-point type.
struct FloatBits {
    int bytes = 0;
    std::uint64_t exponent = 0;
    std::uint64_t one = 0;

    static FloatBits of(FloatType type)
    {
        constexpr std::array<FloatBits, 4> all = {{{4, 0x7f800000, 0x3f800000},
                                                   {8, 0x7ffULL << 52, 0x3ffULL << 52},
                                                   {2, 0x7c00, 0x3c00},
                                                   {2, 0x7f80, 0x3f80}}};
        return all.at(static_cast<std::size_t>(type));
    }

    std::uint64_t magnitudeMask() const { return ~0ULL >> (65 - 8 * bytes); }
    bool isInfinity(std::uint64_t bits) const { return (bits & magnitudeMask()) == exponent; }
    /// Whether the bits are a NaN as devices and compilers make it. Other NaNs may be integers.
    bool isUsualNaN(std::uint64_t bits) const
    {
        return bits == magnitudeMask() || (bits & magnitudeMask()) == (exponent | exponent >> 1);
    }
    /// Small integers of either sign read as denormals or as NaNs.
    bool isNormal(std::uint64_t bits) const
    {
        return (bits & exponent) != 0 && (bits & exponent) != exponent;
    }

    /// Replaces each value for which `matches` holds by 1. Returns whether there was any.
    template <class Matches>
    bool replace(std::span<char> data, const Matches &matches) const
    {
        bool hasReplaced = false;
        for (std::size_t at = 0; at + bytes <= data.size(); at += bytes) {
            std::uint64_t bits = 0;
            std::memcpy(&bits, &data[at], bytes);
            if (matches(bits)) {
                std::memcpy(&data[at], &one, bytes);
                hasReplaced = true;
            }
        }
        return hasReplaced;
    }
};

std::optional<FloatType> floatTypeIn(const DataType &type)
{
    for (const Field &field : type.fields) {
        if (isFloating(field.scalar))
            return fromName<FloatType>(nameOf(field.scalar));
    }
    return std::nullopt;
}

/// Bytes and shorts are what a kernel declares when it casts the memory itself.
bool isUntyped(const DataType &type)
{
    return type.isScalar() && !isFloating(type.fields[0].scalar) && type.size <= 2;
}

/// Replaces the NaNs and infinities in an argument such as "hex(0000c07f, 8: memory1)".
std::string withFiniteBytes(const std::string &argument, bool keepsInfinities)
{
    constexpr std::string_view prefix = "hex(";
    if (!argument.starts_with(prefix))
        return argument;
    const std::size_t end = argument.find_first_of(",)");
    QByteArray bytes =
        QByteArray::fromHex(argument.substr(prefix.size(), end - prefix.size()).c_str());
    // A kernel may convert a value of any type. Only the whole of a short value is searched for the
    // 16-bit types, whose patterns are common in other numbers.
    for (const FloatType type :
         {FloatType::Double, FloatType::Float, FloatType::Half, FloatType::BFloat16}) {
        const FloatBits bits = FloatBits::of(type);
        if (bits.bytes > 2 || bytes.size() == 2)
            bits.replace({bytes.data(), std::size_t(bytes.size())}, [&](std::uint64_t value) {
                return (bits.isUsualNaN(value) && value != bits.magnitudeMask()) ||
                       (bits.isInfinity(value) && !keepsInfinities);
            });
    }
    return std::string(prefix) + bytes.toHex().toStdString() + argument.substr(end);
}

bool hasSixteenBitFloats(const DataType &type)
{
    return std::ranges::any_of(type.fields, [](const Field &field) {
        return isFloating(field.scalar) && sizeOf(field.scalar) == 2;
    });
}

} // namespace

NonFiniteJudge::NonFiniteJudge(Replayer &replayer, const Device &device,
                               const MeasureOptions &options, const CaptureFolder &capture,
                               const LaunchRecord &launch, Suspicion suspicion)
    : m_replayer(replayer), m_device(device), m_options(options), m_capture(capture),
      m_launch(launch), m_suspicion(suspicion)
{}

Scenario NonFiniteJudge::withInputsReplaced(const Scenario &original, Replaced replaced) const
{
    Scenario scenario = original;
    for (Binding &argument : scenario.body.launches[0].arguments)
        argument.value.text = withFiniteBytes(argument.value.text, m_suspicion.isNaN);
    for (BufferSpec &buffer : scenario.body.buffers) {
        const DataType type = resolveType(scenario, buffer.type.text, m_launch.api);
        if (!floatTypeIn(type) && (!isUntyped(type) || buffer.image))
            continue;
        const FloatBits bits = FloatBits::of(floatTypeIn(type).value_or(m_suspicion.type));
        // A NaN that comes of infinite inputs, such as a row that is all masked, is the kernel's
        // own.
        const auto matches = [&](std::uint64_t value) {
            if (bits.isUsualNaN(value) || bits.isInfinity(value))
                return bits.isUsualNaN(value) || !m_suspicion.isNaN;
            return replaced != Replaced::NonFinite &&
                   (bits.isNormal(value) || (value == 0 && replaced == Replaced::AllButIntegers));
        };
        const std::filesystem::path name = CaptureFolder::scratch / *buffer.file();
        std::ifstream in(m_capture.path() / *buffer.file(), std::ios::binary);
        OutputFile out(m_capture.path() / name);
        bool hasChanged = false;
        for (std::string block(std::size_t{1} << 20, '\0'); in;) {
            in.read(block.data(), std::ssize(block));
            const std::span<char> part(block.data(), in.gcount());
            hasChanged = bits.replace(part, matches) || hasChanged;
            out.write({part.data(), part.size()});
        }
        if (hasChanged) {
            out.commit();
            buffer.fill = {'@' + name.string()};
        }
    }
    return m_capture.loaded(scenario);
}

std::optional<Finding> NonFiniteJudge::symptomOf(const Point &point) const
{
    for (const Finding &finding : point.findings) {
        const bool lacksNaN = finding.message.find("(0 NaN") != std::string::npos;
        if (finding.kind == nameOf(Status::NonFiniteOutput) && finding.buffer == m_buffer &&
            !(m_suspicion.isNaN && lacksNaN))
            return finding;
    }
    return std::nullopt;
}

std::optional<bool> NonFiniteJudge::arisesInOperation(const Scenario &cleaned)
{
    const Point point = m_replayer.run(cleaned, m_device, m_options, StudyKind::Diagnose);
    std::vector origins = {Fault::FpInvalid, Fault::FpOverflow, Fault::FpDivByZero};
    if (m_suspicion.hasPayload)
        append(origins, {Fault::Uninitialised, Fault::OutOfBounds});
    const std::vector<Finding> found = filtered(point.findings, [&](const Finding &finding) {
        return contains(origins, fromName<Fault>(finding.kind).value_or(Fault::Hang));
    });
    // In optimised code an infinite constant is only a warning, since math functions return such.
    if (!found.empty())
        return contains(found, Severity::Error, &Finding::severity) ? std::optional(true)
                                                                    : std::nullopt;
    const bool hasLooked = std::ranges::any_of(point.coverage, [](const Coverage &each) {
        return each.ran && each.groups > 0 && contains(each.checks, Fault::FpOverflow) &&
               each.remark.find(lostOriginsRemark) == std::string::npos;
    });
    return hasLooked ? std::optional(false) : std::nullopt;
}

bool NonFiniteJudge::vanishesWithHarmlessInputs(const Scenario &original)
{
    // Zeros may be indices, which then lead outside their buffers.
    for (const Replaced replaced : {Replaced::AllButIntegers, Replaced::AllButIntegersAndZero}) {
        const Point point =
            m_replayer.run(withInputsReplaced(original, replaced), m_device, m_options);
        if (hasTiming(point.status))
            return !symptomOf(point);
    }
    return false;
}

bool NonFiniteJudge::kernelNameMentions(FloatType type) const
{
    // The short forms are those in the names of cuBLAS's kernels.
    const std::array<std::vector<std::string>, 4> words = {{{"float", "f32", "fp32", "sgem"},
                                                            {"double", "f64", "fp64", "dgem"},
                                                            {"half", "_f16", "fp16", "hgem", "_hs"},
                                                            {"bfloat", "bf16", "_ts"}}};
    const std::string name = lowered(demangled(m_launch.symbol).value_or(m_launch.symbol));
    return std::ranges::any_of(
        words.at(static_cast<std::size_t>(type)),
        [&](const std::string &word) { return name.find(word) != name.npos; });
}

NonFiniteVerdict NonFiniteJudge::judge(CapturedLaunch &captured)
{
    m_buffer = captured.bufferNames.at(m_suspicion.region);
    BufferSpec *buffer = findNamed(captured.scenario.body.buffers, m_buffer);
    if (!buffer)
        return {};
    const DataType type = resolveType(captured.scenario, buffer->type.text, m_launch.api);
    const bool isDeclared = floatTypeIn(type).has_value();
    if (!isDeclared && (!isUntyped(type) || buffer->image))
        return {};
    // The library does not see through a typedef, and has then read halves of wider numbers.
    if (isDeclared && FloatBits::of(m_suspicion.type).bytes == 2 && !hasSixteenBitFloats(type))
        return {};
    // The usual NaN of both 16-bit types has the same bits.
    if (m_suspicion.type == FloatType::Half && kernelNameMentions(FloatType::BFloat16))
        m_suspicion.type = FloatType::BFloat16;
    if (!isDeclared) {
        if (m_launch.regions[m_suspicion.region].bytes % FloatBits::of(m_suspicion.type).bytes != 0)
            return {};
        buffer->type = {std::string(nameOf(m_suspicion.type))};
        buffer->allowInitialNonFinite = true;
    }

    const Scenario &original = captured.scenario;
    const Scenario cleaned = withInputsReplaced(original, Replaced::NonFinite);
    const Point replay = m_replayer.run(cleaned, m_device, m_options);
    if (!hasTiming(replay.status))
        throw InputError("its replay ended in {}: {}", nameOf(replay.status),
                         replay.findings.empty() ? "" : replay.findings[0].message);
    const std::optional<Finding> symptom = symptomOf(replay);
    if (!symptom)
        return {false, "a replay with finite inputs makes none", false};
    const bool isPlainNaN = m_suspicion.isNaN && !m_suspicion.hasPayload;
    if (isPlainNaN && isDeclared)
        return {true, symptom->message};
    const std::optional<bool> arises = arisesInOperation(cleaned);
    if (arises == true)
        return {true, symptom->message};
    if (m_suspicion.hasPayload)
        return {false, "no operation makes those bits, so they seem to be packed data"};
    if (arises == false)
        return {false, "the kernel stores it as a constant"};

    // Without code to check, only the kernel's name and its behaviour are left to go by.
    const bool isNamed = isDeclared || kernelNameMentions(m_suspicion.type);
    if (!isNamed && FloatBits::of(m_suspicion.type).bytes == 2)
        return {};
    if ((isPlainNaN && isNamed) || vanishesWithHarmlessInputs(original))
        return {true, symptom->message};
    return {false, "it also appears with harmless inputs, so it seems to be a constant"};
}

} // namespace kwb
