#include "gui/project/FormParts.h"

#include "common/model/Text.h"
#include "control/scenario/Syntax.h"
#include "control/session/Project.h"
#include "gui/window/Theme.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

namespace kwb {

QPushButton *button(const char *name, const char *text, const char *tip, QObject *context,
                    const std::function<void()> &action)
{
    auto *pushButton = new QPushButton(text);
    pushButton->setObjectName(name);
    pushButton->setToolTip(tip);
    QObject::connect(pushButton, &QPushButton::clicked, context, action);
    return pushButton;
}

QHBoxLayout *row(std::initializer_list<QWidget *> widgets)
{
    auto *layout = new QHBoxLayout;
    for (QWidget *widget : widgets)
        layout->addWidget(widget, qobject_cast<QLineEdit *>(widget) ? 1 : 0);
    return layout;
}

std::vector<std::string> itemsOf(const std::string &text)
{
    std::vector<std::string> items = splitList(text, ';');
    std::erase(items, "");
    return items;
}

void listKernels(QComboBox *box, const Project &project, const std::string &current)
{
    if (box->lineEdit()->isModified() && box->hasFocus())
        return;
    box->clear();
    for (const KernelName &kernel : project.preparation().kernels())
        box->addItem(qt(kernel.name));
    box->setCurrentIndex(box->findText(qt(current)));
    box->setEditText(qt(current));
}

QComboBox *kernelBox(QComboBox *box, const char *name,
                     const std::function<void(const std::string &)> &picked)
{
    box->setObjectName(name);
    box->setEditable(true);
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setCompleter(nullptr);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    const auto pick = [=] {
        box->lineEdit()->setModified(false);
        QMetaObject::invokeMethod(
            box, [=, text = box->currentText().trimmed().toStdString()] { picked(text); },
            Qt::QueuedConnection);
    };
    QObject::connect(box, &QComboBox::activated, box, pick);
    QObject::connect(box->lineEdit(), &QLineEdit::editingFinished, box, [=] {
        if (box->lineEdit()->isModified())
            pick();
    });
    return box;
}

} // namespace kwb
