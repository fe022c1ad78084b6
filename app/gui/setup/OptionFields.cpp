#include "gui/setup/OptionFields.h"

#include "gui/setup/CheckedField.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>

namespace kwb {

OptionWidgets makeOptionWidgets(const Option &option, Workspace &workspace)
{
    const auto store = [&](const std::string &text) { workspace.setOption(option.name, text); };
    const QString spokenName = qt(option.field.label).remove('&');
    OptionWidgets widgets{new QLabel(qt(option.field.label)), nullptr, nullptr};
    if (const std::string &checked = option.field.checkedText; !checked.empty()) {
        auto *box = withNames(new QCheckBox(qt(checked).first(1).toUpper() + qt(checked).mid(1)),
                              qt(option.name), spokenName + ' ' + qt(checked));
        QObject::connect(box, &QCheckBox::clicked, &workspace,
                         [&, store](bool isOn) { store(isOn ? checked : option.defaultText); });
        QObject::connect(&workspace, &Workspace::setupChanged, box,
                         [&, box] { box->setChecked(workspace.option(option.name) == checked); });
        widgets.field = box;
        widgets.hint = new QLabel;
    } else {
        const auto check = [&option](const std::string &text) {
            Setup trial;
            option.setting(trial, text);
            return option.field.hint ? option.field.hint(text) : "";
        };
        auto *field = new CheckedField(qt(option.name), check, store);
        field->findChild<QLineEdit *>()->setAccessibleName(spokenName);
        QObject::connect(&workspace, &Workspace::setupChanged, field,
                         [&, field] { field->setText(workspace.option(option.name)); });
        widgets.field = field;
        widgets.hint = field->takeHint();
    }
    widgets.field->setToolTip("<p>" + html(option.help));
    widgets.label->setBuddy(widgets.field);
    return widgets;
}

} // namespace kwb
