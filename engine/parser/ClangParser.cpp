// The only file that includes Clang's headers, which are slow to compile.

#include "parser/ClangParser.h"

#include "parser/Statements.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

namespace kwb {
namespace {

using namespace clang;
using Kind = NodeKind;

AddressSpace spaceOf(QualType type)
{
    const std::string name = Qualifiers::getAddrSpaceAsString(type.getAddressSpace());
    return fromName<AddressSpace>(name).value_or(AddressSpace::Private);
}

Kind kindOf(const Stmt &statement)
{
    return kindOfClass(statement.getStmtClassName())
        .value_or(isa<Expr>(statement) ? Kind::OtherExpression : Kind::OtherStatement);
}

/// Copies Clang's tree into a SyntaxTree.
class TreeBuilder
{
public:
    TreeBuilder(SyntaxTree &tree, ASTContext &context)
        : m_tree(tree), m_context(context), m_sources(context.getSourceManager())
    {
        tree.types.emplace_back();
        tree.nodes = {{.kind = Kind::Program, .range = {0, static_cast<int>(tree.text.size())}}};
        addMembers(*context.getTranslationUnitDecl(), 0);
        for (const auto &[id, declaration] : m_references)
            tree.nodes[id].declaration = nodeOf(declaration);
        for (const auto &[id, record] : m_records)
            tree.types[id].declaration = nodeOf(record);
    }

private:
    NodeId nodeOf(const Decl *declaration) const
    {
        if (const auto *pattern = dyn_cast<FunctionTemplateDecl>(declaration))
            declaration = pattern->getTemplatedDecl();
        if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
            if (const FunctionDecl *pattern = function->getTemplateInstantiationPattern())
                function = pattern;
            declaration = function->getDefinition() ? function->getDefinition() : function;
        }
        const auto found = m_declarations.find(declaration);
        return found != m_declarations.end() ? found->second : noNode;
    }

    /// Spells a type around the `declarator`, which is what follows the name of the innermost type.
    std::string spelling(QualType type, const std::string &declarator, bool isQualified) const
    {
        type = type.getCanonicalType();
        if (const ArrayType *array = m_context.getAsArrayType(type)) {
            const auto *sized = dyn_cast<ConstantArrayType>(array);
            return spelling(
                array->getElementType(),
                (declarator.starts_with('*') ? '(' + declarator + ')' : declarator) + '[' +
                    (sized ? std::to_string(sized->getSize().getZExtValue()) : "") + ']',
                isQualified);
        }
        std::string qualifiers;
        if (isQualified) {
            qualifiers = type.isConstQualified() ? "const " : "";
            qualifiers += type.isVolatileQualified() ? "volatile " : "";
            if (m_context.getLangOpts().OpenCL && spaceOf(type) != AddressSpace::Generic)
                qualifiers.append(nameOf(spaceOf(type))) += ' ';
        }
        if (type->isPointerType())
            return spelling(type->getPointeeType(), '*' + qualifiers + declarator, true);
        const std::string name = simpleName(type.getUnqualifiedType());
        return name.empty() ? "" : qualifiers + name + (declarator.empty() ? "" : " ") + declarator;
    }

    std::string simpleName(QualType type) const
    {
        if (const auto *vector = type->getAs<VectorType>())
            return simpleName(vector->getElementType()) + std::to_string(vector->getNumElements());
        if (const auto *atomic = type->getAs<AtomicType>())
            return "atomic_" + simpleName(atomic->getValueType());
        if (const auto *enumeration = type->getAs<EnumType>())
            return enumeration->getDecl()->isComplete()
                       ? simpleName(enumeration->getDecl()->getIntegerType().getCanonicalType())
                       : "";
        if (const RecordDecl *record = type->getAsRecordDecl(); record && !record->getIdentifier())
            return record->getTypedefNameForAnonDecl()
                       ? record->getTypedefNameForAnonDecl()->getNameAsString()
                       : "";
        const std::string name = type.getAsString(m_context.getPrintingPolicy());
        const bool isShortened = m_context.getLangOpts().OpenCL && name.starts_with("unsigned ");
        return isShortened ? 'u' + name.substr(name.find(' ') + 1) : name;
    }

    TypeId idOf(QualType given)
    {
        if (given.isNull() || given->isPlaceholderType() || given->isDependentType() ||
            given->isUndeducedType() || given->containsErrors())
            return 0;
        const auto [entry, isNew] =
            m_types.try_emplace(given.getAsOpaquePtr(), static_cast<TypeId>(m_tree.types.size()));
        const TypeId id = entry->second;
        if (!isNew)
            return id;
        m_tree.types.emplace_back();
        SyntaxType type{.name = spelling(given, "", false),
                        .space = spaceOf(given),
                        .isSigned = given->isSignedIntegerOrEnumerationType(),
                        .isConst = given.isConstQualified(),
                        .isVolatile = given.isVolatileQualified(),
                        .isUnion = given->isUnionType()};
        const RecordDecl *record = given->getAsRecordDecl();
        if (!given->isIncompleteType() && given->isConstantSizeType() && !given->isFunctionType() &&
            !(record && record->isInvalidDecl())) {
            type.bytes = m_context.getTypeSizeInChars(given).getQuantity();
            type.alignment = m_context.getTypeAlignInChars(given).getQuantity();
        }
        if (record)
            m_records.emplace_back(id, record);
        classify(given, type);
        m_tree.types[id] = std::move(type);
        return id;
    }

    void classify(QualType given, SyntaxType &type)
    {
        const std::pair<bool, TypeKind> tests[] = {{given->isVoidType(), TypeKind::Void},
                                                   {given->isBooleanType(), TypeKind::Bool},
                                                   {given->isIntegerType(), TypeKind::Integer},
                                                   {given->isFloatingType(), TypeKind::Float},
                                                   {given->isVectorType(), TypeKind::Vector},
                                                   {given->isPointerType(), TypeKind::Pointer},
                                                   {given->isArrayType(), TypeKind::Array},
                                                   {given->isRecordType(), TypeKind::Record},
                                                   {given->isImageType(), TypeKind::Image},
                                                   {true, TypeKind::Other}};
        type.kind = std::ranges::find(tests, true, &std::pair<bool, TypeKind>::first)->second;
        if (const auto *vector = given->getAs<VectorType>()) {
            type.element = idOf(vector->getElementType());
            type.count = vector->getNumElements();
        } else if (const ArrayType *array = m_context.getAsArrayType(given)) {
            type.element = idOf(array->getElementType());
            type.space = m_tree.types[type.element].space;
            if (const auto *sized = dyn_cast<ConstantArrayType>(array))
                type.count = sized->getSize().getSExtValue();
        } else if (given->isPointerType()) {
            type.element = idOf(given->getPointeeType());
        }
    }

    /// The bytes of a range of tokens, and whether they hold more than those tokens.
    std::pair<TextRange, bool> rangeOf(SourceRange tokens) const
    {
        const auto inFile = [&](CharSourceRange range) {
            return Lexer::makeFileCharRange(range, m_sources, m_context.getLangOpts());
        };
        if (tokens.isInvalid())
            return {{}, true};
        CharSourceRange range = inFile(CharSourceRange::getTokenRange(tokens));
        const bool isInMacro = range.isInvalid();
        if (isInMacro)
            range = inFile(m_sources.getExpansionRange(tokens));
        if (range.isInvalid() || !m_sources.isWrittenInMainFile(range.getBegin()))
            return {{}, true};
        return {{static_cast<int>(m_sources.getFileOffset(range.getBegin())),
                 static_cast<int>(m_sources.getFileOffset(range.getEnd()))},
                isInMacro};
    }

    NodeId add(Kind kind, NodeId parent, SourceRange tokens, SourceLocation name)
    {
        SyntaxNode node{.kind = kind, .parent = parent, .nameRange = rangeOf(name).first};
        std::tie(node.range, node.isInMacro) = rangeOf(tokens);
        if (node.range == TextRange())
            node.range = {m_tree[parent].range.begin, m_tree[parent].range.begin};
        const PresumedLoc place = m_sources.getPresumedLoc(m_sources.getExpansionLoc(name));
        const std::string_view file = place.isValid() ? place.getFilename() : "";
        node.line = place.isValid() ? static_cast<int>(place.getLine()) : 0;
        node.file = static_cast<int>(std::ranges::find(m_tree.files, file) - m_tree.files.begin());
        if (node.file == std::ssize(m_tree.files))
            m_tree.files.emplace_back(file);
        const auto id = static_cast<NodeId>(m_tree.nodes.size());
        m_tree.nodes[parent].children.push_back(id);
        m_tree.nodes.push_back(std::move(node));
        return id;
    }

    void addMembers(const DeclContext &scope, NodeId parent)
    {
        for (const Decl *member : scope.decls()) {
            if ((!member->isImplicit() || isa<FieldDecl>(member)) &&
                m_sources.isWrittenInMainFile(m_sources.getExpansionLoc(member->getLocation())))
                addDeclaration(*member, parent);
        }
    }

    void addDeclaration(const Decl &declaration, NodeId parent)
    {
        const NodeId id = add(Kind::OtherDeclaration, parent, declaration.getSourceRange(),
                              declaration.getLocation());
        m_declarations[&declaration] = id;
        SyntaxNode &node = m_tree.nodes[id]; // is valid only until a child is added
        if (const auto *named = dyn_cast<NamedDecl>(&declaration))
            node.name = named->getNameAsString();
        if (const auto *value = dyn_cast<ValueDecl>(&declaration); value && !value->isInvalidDecl())
            node.type = idOf(value->getType());

        if (const auto *function = dyn_cast<FunctionDecl>(&declaration)) {
            addFunction(*function, id);
        } else if (const auto *variable = dyn_cast<VarDecl>(&declaration)) {
            node.kind = isa<ParmVarDecl>(variable) ? Kind::Parameter : Kind::Variable;
            node.isStatic = variable->hasGlobalStorage();
            if (node.kind == Kind::Variable && variable->getInit())
                addNode(variable->getInit(), id);
        } else if (const auto *field = dyn_cast<FieldDecl>(&declaration)) {
            node.kind = Kind::Field;
            node.isImplicit = field->isImplicit(); // as for a union without a name
            if (!field->getParent()->isInvalidDecl() && !field->getParent()->isDependentType())
                node.integer = static_cast<std::int64_t>(m_context.getFieldOffset(field) / 8);
        } else if (const auto *alias = dyn_cast<TypedefNameDecl>(&declaration)) {
            node.kind = Kind::Typedef;
            node.type = idOf(alias->getUnderlyingType());
        } else if (const auto *pattern = dyn_cast<TemplateDecl>(&declaration)) {
            if (pattern->getTemplatedDecl())
                addDeclaration(*pattern->getTemplatedDecl(), id);
        } else if (const auto *scope = dyn_cast<DeclContext>(&declaration)) {
            node.kind = isa<RecordDecl>(declaration) ? Kind::Record : node.kind;
            addMembers(*scope, id);
        }
    }

    void addFunction(const FunctionDecl &function, NodeId id)
    {
        SyntaxNode &node = m_tree.nodes[id];
        node.kind = Kind::Function;
        node.type = idOf(function.getReturnType());
        node.isStatic = function.isStatic();
        const auto *note = function.getAttr<AnnotateAttr>();
        node.isKernel =
            function.hasAttr<OpenCLKernelAttr>() || (note && note->getAnnotation() == "kernel");
        if (!function.doesThisDeclarationHaveABody())
            m_references.emplace_back(id, &function);
        for (const ParmVarDecl *parameter : function.parameters())
            addDeclaration(*parameter, id);
        if (function.doesThisDeclarationHaveABody() && function.getBody())
            addNode(function.getBody(), id);
    }

    /// Adds a statement. Clang has no node for an expression that is used as one.
    void addStatement(const Stmt *statement, NodeId parent)
    {
        if (!isa_and_nonnull<Expr>(statement))
            return addNode(statement, parent);
        const NodeId id = add(Kind::ExpressionStatement, parent, statement->getSourceRange(),
                              statement->getBeginLoc());
        addNode(statement, id);
    }

    void addNode(const Stmt *statement, NodeId parent)
    {
        if (!statement)
            return void(add(Kind::Absent, parent, {}, {}));
        if (const auto *list = dyn_cast<InitListExpr>(statement); list && list->getSyntacticForm())
            statement = list->getSyntacticForm();
        if (const auto *expression = dyn_cast<Expr>(statement))
            return addExpression(*expression, parent);
        addParts(*statement, add(kindOf(*statement), parent, statement->getSourceRange(),
                                 statement->getBeginLoc()));
    }

    void addParts(const Stmt &statement, NodeId id)
    {
        if (const auto *declarations = dyn_cast<DeclStmt>(&statement)) {
            for (const Decl *declaration : declarations->decls())
                addDeclaration(*declaration, id);
        } else if (const auto *choice = dyn_cast<IfStmt>(&statement)) {
            addNode(choice->getCond(), id);
            addStatement(choice->getThen(), id);
            addStatement(choice->getElse(), id);
        } else if (const auto *counted = dyn_cast<ForStmt>(&statement)) {
            addStatement(counted->getInit(), id);
            addNode(counted->getCond(), id);
            addNode(counted->getInc(), id);
            addStatement(counted->getBody(), id);
        } else if (const auto *loop = dyn_cast<WhileStmt>(&statement)) {
            addNode(loop->getCond(), id);
            addStatement(loop->getBody(), id);
        } else if (const auto *repeated = dyn_cast<DoStmt>(&statement)) {
            addStatement(repeated->getBody(), id);
            addNode(repeated->getCond(), id);
        } else if (const auto *selection = dyn_cast<SwitchStmt>(&statement)) {
            addNode(selection->getCond(), id);
            addStatement(selection->getBody(), id);
        } else if (const auto *label = dyn_cast<SwitchCase>(&statement)) {
            addStatement(label->getSubStmt(), id);
        } else {
            for (const Stmt *part : statement.children())
                isa<ReturnStmt, AsmStmt>(statement) ? addNode(part, id) : addStatement(part, id);
        }
    }

    void addExpression(const Expr &expression, NodeId parent)
    {
        const auto *call = dyn_cast<CallExpr>(&expression);
        if (call && (isa<CXXMemberCallExpr, CXXOperatorCallExpr>(call) || !call->getDirectCallee()))
            call = nullptr;
        const NodeId id =
            add(call ? Kind::Call : kindOf(expression), parent, expression.getSourceRange(),
                call ? call->getCallee()->IgnoreParenImpCasts()->getExprLoc()
                     : expression.getExprLoc());
        SyntaxNode &node = m_tree.nodes[id]; // is valid only until a child is added
        node.type = idOf(expression.getType());
        node.isObject = expression.isLValue();
        node.isImplicit = isa<ImplicitCastExpr, FullExpr, MaterializeTemporaryExpr>(expression);
        evaluate(expression, node);
        describeOperator(expression, node);
        if (const NamedDecl *named = call ? call->getDirectCallee() : namedBy(expression)) {
            node.name = named->getNameAsString();
            m_references.emplace_back(id, named);
        }
        if (call) {
            for (const Expr *argument : call->arguments())
                addNode(argument, id);
        } else if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(&expression)) {
            addNode(subscript->getBase(), id);
            addNode(subscript->getIdx(), id);
        } else if (node.kind != Kind::Unevaluated) {
            for (const Stmt *part : expression.children())
                addNode(part, id);
        }
    }

    static const NamedDecl *namedBy(const Expr &expression)
    {
        if (const auto *reference = dyn_cast<DeclRefExpr>(&expression))
            return reference->getDecl();
        if (const auto *member = dyn_cast<MemberExpr>(&expression))
            return member->getMemberDecl();
        const auto *overloads = dyn_cast<OverloadExpr>(&expression);
        return overloads && overloads->getNumDecls() > 0 ? *overloads->decls_begin() : nullptr;
    }

    void evaluate(const Expr &expression, SyntaxNode &node) const
    {
        const TypeKind kind = m_tree.types[node.type].kind;
        Expr::EvalResult result;
        node.isConstant = kind >= TypeKind::Bool && kind <= TypeKind::Vector && !node.isObject &&
                          !expression.isValueDependent() &&
                          expression.EvaluateAsRValue(result, m_context) &&
                          !result.HasSideEffects && !result.HasUndefinedBehavior;
        if (node.isConstant && result.Val.isInt())
            node.integer =
                static_cast<std::int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue());
    }

    void describeOperator(const Expr &expression, SyntaxNode &node)
    {
        if (const auto *cast = dyn_cast<CastExpr>(&expression)) {
            node.kind = cast->getCastKind() == CK_LValueToRValue        ? Kind::Load
                        : cast->getCastKind() == CK_ArrayToPointerDecay ? Kind::Decay
                                                                        : Kind::Cast;
            node.name = cast->getCastKindName();
        } else if (const auto *unary = dyn_cast<UnaryOperator>(&expression)) {
            node.name = UnaryOperator::getOpcodeStr(unary->getOpcode());
            node.kind = node.name == "*"   ? Kind::Dereference
                        : node.name == "&" ? Kind::AddressOf
                                           : Kind::Unary;
            if (unary->isIncrementDecrementOp()) {
                node.kind = Kind::Increment;
                node.name = unary->isPrefix() ? node.name + 'x' : 'x' + node.name;
            }
        } else if (const auto *binary = dyn_cast<BinaryOperator>(&expression)) {
            node.kind = binary->isAssignmentOp() ? Kind::Assignment : Kind::Binary;
            node.name = binary->getOpcodeStr();
            if (const auto *compound = dyn_cast<CompoundAssignOperator>(binary))
                node.operationType = idOf(compound->getComputationResultType());
        } else if (const auto *swizzle = dyn_cast<ExtVectorElementExpr>(&expression)) {
            node.name = swizzle->getAccessor().getName();
        }
    }

    SyntaxTree &m_tree;
    ASTContext &m_context;
    const SourceManager &m_sources;
    std::map<const void *, TypeId> m_types;
    std::map<const Decl *, NodeId> m_declarations;
    std::vector<std::pair<NodeId, const Decl *>> m_references;
    std::vector<std::pair<TypeId, const Decl *>> m_records;
};

/// Writes Clang's messages into the tree.
struct MessageCollector : DiagnosticConsumer {
    explicit MessageCollector(SyntaxTree &into) : tree(into) {}

    void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override
    {
        SmallString<128> text;
        if (diagnostic.getLocation().isValid()) {
            const SourceManager &sources = diagnostic.getSourceManager();
            const PresumedLoc place =
                sources.getPresumedLoc(sources.getExpansionLoc(diagnostic.getLocation()));
            text.append({place.getFilename(), ":", std::to_string(place.getLine()), ": "});
        }
        diagnostic.FormatDiagnostic(text);
        const StringRef option = DiagnosticIDs::getWarningOptionForDiag(diagnostic.getID());
        if (level >= DiagnosticsEngine::Error)
            tree.errors.emplace_back(text);
        else if (level == DiagnosticsEngine::Warning)
            tree.warnings.push_back((text + " [-W" + option + "]").str());
    }

    SyntaxTree &tree;
};

struct Preprocessing : PreprocessorFrontendAction {
    void ExecuteAction() override
    {
        llvm::raw_string_ostream stream(text);
        CompilerInstance &compiler = getCompilerInstance();
        compiler.getPreprocessorOutputOpts().ShowCPP = 1;
        compiler.getPreprocessorOutputOpts().UseLineDirectives = 1;
        DoPrintPreprocessedInput(compiler.getPreprocessor(), &stream,
                                 compiler.getPreprocessorOutputOpts());
    }

    std::string text;
};

struct Parsing : SyntaxOnlyAction {
    explicit Parsing(SyntaxTree &into) : tree(into) {}

    void ExecuteAction() override
    {
        CompilerInstance &compiler = getCompilerInstance();
        compiler.getPreprocessor().SetSuppressIncludeNotFoundError(
            compiler.getLangOpts().CPlusPlus);
        SyntaxOnlyAction::ExecuteAction();
        const TreeBuilder builder(tree, compiler.getASTContext());
    }

    SyntaxTree &tree;
};

void run(FrontendAction &action, SyntaxTree &tree, const SyntaxRequest &request,
         const std::vector<std::string> &arguments)
{
    constexpr const char *preludeName = "/kwb-prelude";
    std::vector<const char *> words{"-include", preludeName};
    for (const std::string &argument : arguments)
        words.insert(words.end() - 2, argument.c_str());
    const bool hasName = !request.fileName.empty() && request.fileName[0] != '-';
    words.push_back(hasName ? request.fileName.c_str() : "source");
    MessageCollector messages(tree);
    CompilerInstance compiler;
    compiler.createDiagnostics(&messages, false);
    if (!CompilerInvocation::CreateFromArgs(compiler.getInvocation(), words,
                                            compiler.getDiagnostics()))
        return;
    compiler.createDiagnostics(&messages, false); // This time, it heeds the -W options.
    compiler.getPreprocessorOpts().addRemappedFile(
        words.back(), llvm::MemoryBuffer::getMemBufferCopy(tree.text).release());
    compiler.getPreprocessorOpts().addRemappedFile(
        preludeName, llvm::MemoryBuffer::getMemBufferCopy(request.prelude).release());
    compiler.ExecuteAction(action);
}

} // namespace

void preprocess(SyntaxTree &tree, const SyntaxRequest &request,
                const std::vector<std::string> &arguments)
{
    Preprocessing action;
    run(action, tree, request, arguments);
    tree.text = std::move(action.text);
}

void parse(SyntaxTree &tree, const SyntaxRequest &request,
           const std::vector<std::string> &arguments)
{
    Parsing action(tree);
    run(action, tree, request, arguments);
    completeRanges(tree);
}

} // namespace kwb
