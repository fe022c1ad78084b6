#include "control/scenario/BufferResolver.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/scenario/FileUse.h"
#include "control/scenario/FillCheck.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/VariableSpecs.h"

namespace kwb {
namespace {

void resolveShape(const BufferSpec &spec, BufferPlan &plan, ScenarioValues &values)
{
    plan.shape = mapped(spec.shape, [&](auto &axis) { return values.atLeast(0, axis, "shape"); });
    const bool differs = !spec.count.text.empty() && plan.count != itemCountOf(plan.shape);
    // A guessed count may have been revised since the shape was derived from it.
    if (differs && spec.count.guessed)
        return plan.shape.clear();
    if (differs)
        throw InputError("its count is {}, which does not fit its shape, {}",
                         digitGrouped(plan.count), shapeText(plan.shape));
    plan.count = itemCountOf(plan.shape);
}

void resolveImage(const ImageSpec &spec, BufferPlan &plan, ScenarioValues &values)
{
    ImageLayout &image = plan.image.emplace(ImageLayout{spec.kind, {1, 1, 1}, spec.format});
    for (std::size_t d = 0; d < spec.size.size(); ++d) {
        image.size.at(d) = values.atLeast(1, spec.size[d], imageSideNames.at(d));
        plan.shape.insert(plan.shape.begin(), image.size[d]);
    }
    plan.count = volume(image.size);
    plan.countIsGuessed = !spec.size.empty() && spec.size[0].guessed;
    plan.sampler = spec.sampler;
}

} // namespace

BufferPlan resolveBuffer(const BufferSpec &spec, ScenarioValues &values)
{
    BufferPlan plan{spec.name, resolveType(values.scenario(), spec.type.text, values.source().api)};
    plan.allowNonFinite = spec.allowNonFinite;
    plan.allowInitialNonFinite = spec.allowInitialNonFinite;
    plan.countIsGuessed = spec.count.guessed;
    plan.lengthResult = spec.length.text;
    if (!spec.spare.text.empty())
        plan.inBoundsPadding = plan.padding = values.atLeast(0, spec.spare, "spare");
    if (spec.image)
        resolveImage(*spec.image, plan, values);
    else if (const BufferSpec *generated = values.generatedBuffer(spec.count.text))
        plan.countFrom = generated->name;
    else if (!spec.count.text.empty())
        plan.count = values.atLeast(0, spec.count, "count");
    if (!spec.shape.empty())
        resolveShape(spec, plan, values);

    plan.variable = variableLinkOf(spec);
    const FillSyntax fill = FillSyntax::parse(fillTextOf(spec));
    if (fill.kind != FillKind::Data) {
        plan.fill = {fill.kind, values.numbers(fill.values)};
        checkFill(plan);
        return plan;
    }
    const bool hasSize =
        spec.image ? !spec.image->size.empty() : !spec.count.text.empty() || !spec.shape.empty();
    fillFromFile(plan, values.scenario(), fill.values[0], hasSize);
    return plan;
}

DataType resolveType(const Scenario &scenario, const std::string &name, Api api)
{
    if (const DataType *type = findNamed(scenario.structs, name))
        return *type;
    if (const auto type = DataType::builtIn(name, api))
        return *type;
    if (const auto type = pointerTypeNamed(name))
        return *type;
    std::vector<std::string> known = namesOf(scenario.structs);
    known.insert(known.end(), enumNames<Scalar>.begin(), enumNames<Scalar>.end());
    throw InputError("unknown type '{}'{}", name, suggestion(name, known));
}

} // namespace kwb
