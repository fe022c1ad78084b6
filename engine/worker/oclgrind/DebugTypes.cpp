#include "worker/oclgrind/DebugTypes.h"

#include "worker/trail/DeclaredType.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>

namespace kwb {
namespace {

/// The type without typedefs and qualifiers.
const llvm::DIType *plainType(const llvm::DIType *type)
{
    while (const auto *derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
        if (derived->getTag() == llvm::dwarf::DW_TAG_pointer_type)
            break;
        type = derived->getBaseType();
    }
    return type;
}

DeclaredType declaredTypeOf(const llvm::DIType *declared)
{
    using Kind = DeclaredType::Kind;
    const llvm::DIType *type = plainType(declared);
    if (!type)
        return {};
    DeclaredType result{Kind::Other, static_cast<std::int64_t>(type->getSizeInBits() / 8)};
    const auto *composite = llvm::dyn_cast<llvm::DICompositeType>(type);
    if (const auto *basic = llvm::dyn_cast<llvm::DIBasicType>(type)) {
        result.kind = DeclaredType::kindOfEncoding(basic->getEncoding());
    } else if (!composite) {
        result.kind = Kind::Pointer;
    } else if (type->getTag() == llvm::dwarf::DW_TAG_array_type) {
        result.kind = composite->isVector() ? Kind::Vector : Kind::Array;
        result.parts.push_back(declaredTypeOf(composite->getBaseType()));
    } else if (type->getTag() == llvm::dwarf::DW_TAG_structure_type) {
        result.kind = Kind::Struct;
        for (const llvm::DINode *element : composite->getElements()) {
            const auto *member = llvm::cast<llvm::DIType>(element);
            DeclaredType &part = result.parts.emplace_back(declaredTypeOf(member));
            part.memberName = member->getName().str();
            part.memberOffset = static_cast<std::int64_t>(member->getOffsetInBits() / 8);
        }
    }
    return result;
}

} // namespace

NamedMemory variableOfType(const llvm::DIType *type)
{
    return declaredTypeOf(type).variable();
}

const llvm::DIType *debugTypeOf(const llvm::Argument &parameter)
{
    const llvm::DISubprogram *function = parameter.getParent()->getSubprogram();
    if (!function || !function->getType())
        return nullptr;
    const llvm::DITypeRefArray types = function->getType()->getTypeArray(); // the result's first
    return types.size() == parameter.getParent()->arg_size() + 1 ? types[parameter.getArgNo() + 1]
                                                                 : nullptr;
}

const llvm::DIType *pointeeOf(const llvm::DIType *pointer)
{
    const auto *derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(plainType(pointer));
    return derived ? derived->getBaseType() : nullptr;
}

} // namespace kwb
