#include "common/model/Text.h"
#include "common/syntax/Parameters.h"
#include "common/syntax/Parser.h"

#include <QTest>

using namespace kwb;

namespace {

/// The texts of all nodes of a kind, separated by bars.
QString textsOf(const SyntaxTree &tree, NodeKind kind)
{
    QStringList texts;
    for (NodeId node = 0; node < std::ssize(tree.nodes); ++node) {
        if (tree[node].kind == kind)
            texts << QString::fromStdString(std::string(tree.textOf(node)));
    }
    return texts.join('|');
}

const SyntaxNode &firstOf(const SyntaxTree &tree, NodeKind kind)
{
    return tree.nodes.at(std::ranges::find(tree.nodes, kind, &SyntaxNode::kind) -
                         tree.nodes.begin());
}

constexpr const char *withMacros = R"(#define TWICE(x) ((x) + (x))
float half_of(void);
__kernel void k(__global const float4 *in, __global uint *out) {
    for (;; out++)
        if (*out) return /* done */ ; else out[SIDE] = as_uint(TWICE(in[1].x) * FLT_MAX * half_of());
}
float half_of(void) { return 0.5f; }
)";

} // namespace

class SyntaxTest : public QObject
{
    Q_OBJECT

private slots:
    void givesRangesInTheTextAsItStands()
    {
        const SyntaxTree tree = parseWithClang(
            syntaxRequestFor({"k.cl", withMacros, {{"SIDE", "2 * 3"}}}, Api::OpenCl));
        QCOMPARE(joined(tree.errors, "; "), "");
        QCOMPARE(textsOf(tree, NodeKind::Subscript), "out[SIDE]|in[1]|in[1]");
        QCOMPARE(textsOf(tree, NodeKind::Return), "return /* done */ ;|return 0.5f;");
        QVERIFY(textsOf(tree, NodeKind::For).endsWith("half_of());"));
        QCOMPARE(firstOf(tree, NodeKind::For).children.size(), 4U);
        const SyntaxNode &subscript = firstOf(tree, NodeKind::Subscript);
        QCOMPARE(tree.files[subscript.file], "k.cl");
        QCOMPARE(subscript.line, 5);
        QCOMPARE(tree[subscript.children[1]].integer, 6);
        const NodeId kernel = tree.kernelNamed("k");
        QCOMPARE(tree.typeOf(tree.child(kernel)).name, "const __global float4 *");
        QCOMPARE(tree.elementOf(tree.typeOf(tree.child(kernel))).bytes, 16);
        QCOMPARE(tree.functionsReachedFrom(kernel).size(), 2U);
    }

    void expandsOnlyTheProgramsMacros()
    {
        SyntaxRequest request =
            syntaxRequestFor({"k.cl", withMacros, {}, {"-D SIDE=2"}}, Api::OpenCl);
        request.expandsMacros = true;
        const SyntaxTree tree = parseWithClang(request);
        QCOMPARE(joined(tree.errors, "; "), "");
        QCOMPARE(textsOf(tree, NodeKind::Assignment),
                 "out[2] = as_uint(((in[1].x) + (in[1].x)) * FLT_MAX * half_of())");
        QCOMPARE(firstOf(tree, NodeKind::Assignment).line, 5);

        TextEdits edits(tree.text);
        const SyntaxNode &call = firstOf(tree, NodeKind::Call);
        appendParameter(tree, edits, call.declaration, "int n");
        appendArgument(tree, edits, static_cast<NodeId>(&call - tree.nodes.data()), "3");
        const QString result = QString::fromStdString(edits.result());
        QCOMPARE(result.count("half_of(int n)"), 2);
        QVERIFY(result.contains("half_of(3)"));
    }

    void readsCudaDespiteErrors()
    {
        const SyntaxTree tree = parseWithClang({true, "k.cu", R"(#include <missing.h>
template <class T> __device__ T twice(T x) { return x + x; }
extern "C" __global__ void k(float4 *out) {
    int unset;
    __shared__ float tile[32];
    tile[threadIdx.x] = unknown(twice(1.0f));
    out[blockIdx.x].x = tile[0];
})"});
        QCOMPARE(tree.errors.size(), 1U);
        QVERIFY2(tree.errors[0].starts_with("k.cu:6: "), tree.errors[0].c_str());
        QCOMPARE(tree[tree.bodyOf(tree.kernelNamed("k"))].children.size(), 4U);
        QCOMPARE(tree.functionsReachedFrom(tree.kernelNamed("k")).size(), 2U);
    }

    void includesTheLastParenthesisOfASplat()
    {
        const SyntaxTree tree =
            parseWithClang({false, "k.cl", "float4 f() { return -(float4)( (1) ); }"});
        QCOMPARE(textsOf(tree, NodeKind::Return), "return -(float4)( (1) );");
    }

    void aSamplerArgumentIsWhereItsNameIs()
    {
        const SyntaxTree tree =
            parseWithClang({false, "k.cl", R"(const sampler_t plain = CLK_FILTER_NEAREST | 2;
            float4 f(read_only image2d_t in, int2 p) { return read_imagef((in), plain, p); })"});
        QCOMPARE(tree.textOf(firstOf(tree, NodeKind::Call).children[1]), "plain");
    }

    void listsWarnings()
    {
        const SyntaxTree tree =
            parseWithClang({false, "k.cl", "int f() { int x; return x; }", {"-Wuninitialized"}});
        QCOMPARE(tree.warnings.size(), 1U);
        QVERIFY2(tree.warnings[0].ends_with(" [-Wuninitialized]"), tree.warnings[0].c_str());
    }

    void nestsEdits()
    {
        TextEdits edits("a[b] + c");
        edits.wrap({2, 3}, "f(", ")");
        edits.insert(0, "x = ");
        edits.insert(4, " /**/");
        edits.wrap({0, 4}, "g(", ")");
        edits.wrap({0, 4}, "(", ")");
        QCOMPARE(edits.textOf({0, 4}), "(g(a[f(b)]))");
        QCOMPARE(edits.result(), "x = (g(a[f(b)])) /**/ + c");
    }
};

QTEST_GUILESS_MAIN(SyntaxTest)
#include "SyntaxTest.moc"
