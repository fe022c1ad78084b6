#include "gui/start/StartPage.h"

#include "gui/start/Card.h"
#include "gui/start/RecentList.h"
#include "gui/window/Theme.h"
#include "gui/window/WindowActions.h"
#include "gui/window/Workspace.h"

#include <QAction>
#include <QGridLayout>
#include <QLabel>

namespace kwb {
namespace {

QLabel *makeHeading(const QString &text, double scale, bool isBold)
{
    auto *label = new QLabel(text);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setBold(isBold);
    label->setFont(font);
    return label;
}

QWidget *makeStoryColumn(Workspace &workspace)
{
    auto *column = new QWidget;
    auto *layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->addWidget(makeHeading("Follow a real failure to its cure", 1.25, false));
    for (const Story &story : storyTable()) {
        auto *card = new Card("story-" + qt(story.name), qt(story.title), qt(story.symptom));
        QObject::connect(card, &Card::clicked, &workspace, [&] { workspace.startStory(story); });
        layout->addWidget(card);
    }
    return column;
}

QWidget *makeOwnWorkColumn(Workspace &workspace, const WindowActions &actions, QSettings &settings)
{
    struct Way {
        const char *action;
        const char *title;
        const char *sentence;
    };
    constexpr std::array ways = {
        Way{"open", "Open a kernel file", "It runs at once, with guessed sizes and arguments."},
        Way{"watch", "Watch a program", "Catch the failing launch of an unmodified program."},
        Way{"new", "Paste a kernel", "Try OpenCL or CUDA source that has no file yet."},
        Way{"Results", "Measure a scenario", "Choose a device and a range, and get a curve."}};

    auto *column = new QWidget;
    auto *grid = new QGridLayout(column);
    grid->setContentsMargins({});
    grid->addWidget(makeHeading("Or start your own work", 1.25, false), 0, 0, 1, 2);
    int count = 0;
    for (const Way &way : ways) {
        auto *card = new Card(QString("start-") + way.action, way.title, way.sentence);
        card->setToolTip(actions[way.action]->shortcut().toString(QKeySequence::NativeText));
        QObject::connect(card, &Card::clicked, actions[way.action], &QAction::trigger);
        grid->addWidget(card, 1 + count / 2, count % 2);
        ++count;
    }
    QLabel *recentHeading = makeHeading("Recent work", 1.25, false);
    recentHeading->setContentsMargins(0, 10, 0, 0);
    grid->addWidget(recentHeading, 3, 0, 1, 2);
    auto *recent = new RecentList(workspace, settings);
    recent->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    grid->addWidget(recent, 4, 0, 1, 2);
    grid->setRowStretch(4, 1);
    return column;
}

} // namespace

StartPage::StartPage(Workspace &workspace, const WindowActions &windowActions, QSettings &settings)
{
    withNames(this, "start", "Start page");
    setFrameShape(NoFrame);
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);

    auto *columns = new QHBoxLayout;
    columns->setSpacing(32);
    columns->addWidget(makeStoryColumn(workspace), 5);
    columns->addWidget(makeOwnWorkColumn(workspace, windowActions, settings), 6);

    auto *content = new QWidget;
    content->setMaximumWidth(170 * fontMetrics().horizontalAdvance('0'));
    auto *layout = new QVBoxLayout(content);
    layout->setContentsMargins(40, 12, 40, 12);
    layout->addStretch(2);
    layout->addWidget(makeHeading("Kernel Workbench", 2.2, true));
    layout->addWidget(makeHeading(
        "Finds out where an OpenCL or CUDA kernel stops working, and why.", 1.1, false));
    layout->addSpacing(24);
    layout->addLayout(columns);
    layout->addStretch(3);
    setWidget(content);
    setAlignment(Qt::AlignHCenter);
    setFocusProxy(findChild<QAbstractButton *>("story-" + qt(storyTable().front().name)));
}

} // namespace kwb
