#include "gui/watch/WatchForm.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "gui/setup/CheckedField.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"

#include <QAction>
#include <QCheckBox>
#include <QDir>
#include <QFormLayout>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScopeGuard>
#include <QSettings>
#include <QToolButton>

namespace kwb {
namespace {

const Option &watchOption(const std::string &name)
{
    return *std::ranges::find_if(optionTable(), [&](const Option &option) {
        return option.name == name && option.isAcceptedBy("watch");
    });
}

/// A path as it was typed. A leading ~ is the home folder, and a relative path starts at `base`.
std::filesystem::path typedPath(const std::string &text, const QDir &base)
{
    const bool isInHome = text == "~" || text.starts_with("~/");
    const QString path = isInHome ? QDir::homePath() + qt(text).sliced(1) : qt(text);
    return QDir::cleanPath(base.absoluteFilePath(path)).toStdString();
}

std::filesystem::path existingFolder(const std::string &text)
{
    std::filesystem::path folder = typedPath(text, QDir::current());
    if (!QDir(folder).exists())
        throw InputError("there is no folder {}", folder.string());
    return folder;
}

/// The words of a command that is to run in `folder`.
std::vector<std::string> wordsIn(const std::filesystem::path &folder, const std::string &command)
{
    // commandWords() matches wildcards in the current folder.
    const QString current = QDir::currentPath();
    const bool hasMoved =
        command.find_first_of("*?[") != command.npos && QDir::setCurrent(qt(folder.string()));
    const auto moveBack = qScopeGuard([&] {
        if (hasMoved)
            QDir::setCurrent(current);
    });
    std::vector<std::string> words = commandWords(command);
    if (words.empty())
        throw InputError("type the command that starts your program");
    if (const std::size_t equals = words[0].find('=');
        equals != std::string::npos && isIdentifier(words[0].substr(0, equals)))
        words.insert(words.begin(), "env");
    return words;
}

/// Throws InputError if `text` is no valid value of the option. Returns a remark on a valid one.
std::string checkWatchOption(const Option &option, const std::string &text)
{
    if (trimmed(text).empty())
        return {};
    UserRequest trial{"watch", {"program"}, {{"kernel", {"kernel"}}}};
    trial.set(option.name, text);
    try {
        WatchSettings::of(trial);
    } catch (const InputError &error) {
        // The message is shown below the field, so it need not name the option.
        throw InputError("{}", qt(error.message()).section(": ", 1).toStdString());
    }
    return option.field.hint ? option.field.hint(text) : "";
}

QLayout *captionWithHint(const QString &text, CheckedField &field)
{
    auto *caption = new QLabel(text);
    caption->setBuddy(&field);
    field.focusProxy()->setAccessibleName(QString(text).remove('&'));
    auto *row = new QHBoxLayout;
    row->setSpacing(10);
    row->addWidget(caption);
    row->addWidget(field.takeHint(), 1);
    return row;
}

} // namespace

WatchForm::WatchForm(QSettings &settings, QAction *drawerToggle, const QList<QAction *> &buttons)
    : m_drawerToggle(drawerToggle)
{
    CheckedField *command = makeField(
        "command",
        [](const std::string &typed) {
            commandWords(typed);
            return std::string();
        },
        "./simulate --steps 5000");
    command->setToolTip("<p>The program and its arguments. Quotes, wildcards, ~ and $NAME work as "
                        "in a shell, but pipes and redirection do not.");
    CheckedField *start = makeField(
        "folder",
        [](const std::string &typed) {
            existingFolder(std::string(trimmed(typed)));
            return std::string();
        },
        QDir::currentPath());
    start->setToolTip("The folder in which the program starts");
    auto *browse = withNames(new QPushButton("Choose…"), "watch-browse", "Choose the folder");
    connect(browse, &QPushButton::clicked, this, [this] {
        chooseFolder(this, "The Program's Folder", typedPath(text("folder"), QDir::current()),
                     [this](const std::filesystem::path &chosen) {
                         m_fields.at("folder")->setText(qt(chosen.string()));
                     });
    });

    auto *grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(2);
    QToolButton *drawerButton = makeToolButton(drawerToggle);
    drawerButton->setMinimumWidth(fontMetrics().horizontalAdvance("Options: 8 changed") + 36);
    QWidgetList row = {command, start, browse, drawerButton};
    for (QAction *action : buttons)
        row << makeToolButton(action);
    const auto columns = static_cast<int>(row.size());
    for (int column = 0; column < columns; ++column)
        grid->addWidget(row[column], 1, column);
    grid->addLayout(captionWithHint("&Command", *command), 0, 0);
    grid->addLayout(captionWithHint("F&older", *start), 0, 1, 1, columns - 1);
    grid->setColumnStretch(0, 3);
    grid->setColumnStretch(1, 2);
    QWidget *drawer = makeDrawer();
    grid->addWidget(drawer, 2, 0, 1, columns);

    const auto showDrawer = [drawerButton, drawer](bool isOpen) {
        drawerButton->setArrowType(isOpen ? Qt::DownArrow : Qt::RightArrow);
        drawer->setVisible(isOpen);
    };
    connect(drawerToggle, &QAction::toggled, this, showDrawer);
    showDrawer(false);
    countOptions();
    setFocusProxy(command);

    for (const char *name : {"command", "folder"}) {
        const QString key = QString("watch/") + name;
        m_fields.at(name)->setText(settings.value(key).toString());
        connect(m_fields.at(name), &QLineEdit::textChanged, this,
                [&settings, key](const QString &typed) { settings.setValue(key, typed); });
    }
}

QWidget *WatchForm::makeDrawer()
{
    auto *drawer = new QWidget;
    auto *form = new QFormLayout(drawer);
    form->setContentsMargins(0, 6, 0, 0);
    form->addRow("Catch", makeCatchRow());
    form->addRow("Also save", makeCaptureRow());
    return drawer;
}

void WatchForm::countOptions()
{
    const auto count =
        std::ranges::count_if(m_reasons, [](const auto &box) { return !box.second->isChecked(); }) +
        std::ranges::count_if(m_options,
                              [this](const auto &each) { return isChanged(each.first); });
    m_drawerToggle->setIconText(count == 0 ? "Options" : QString("Options: %1 changed").arg(count));
}

bool WatchForm::isChanged(const std::string &option) const
{
    return !text(option).empty() && text(option) != watchOption(option).defaultText;
}

QLayout *WatchForm::makeCatchRow()
{
    auto *row = new QHBoxLayout;
    for (const auto &[reason, label] :
         {std::pair(CatchReason::NonFinite, "&NaN or infinity"),
          std::pair(CatchReason::Crash, "Cra&sh"), std::pair(CatchReason::Timeout, "&Timeout")}) {
        auto *box = withNames(new QCheckBox(label), "catch-" + qt(nameOf(reason)));
        box->setChecked(true);
        box->setMinimumHeight(m_fields.at("command")->sizeHint().height());
        box->setToolTip("<p>Catching slows the program down. Untick all three to time it only.");
        connect(box, &QCheckBox::toggled, this, &WatchForm::countOptions);
        row->addWidget(m_reasons[reason] = box, 0, Qt::AlignTop);
    }
    row->addSpacing(12);
    addOption(row, "&Watchdog", "watchdog", 24);
    addOption(row, "Si&ze limit", "max-size", 24);
    row->addStretch();
    return row;
}

QLayout *WatchForm::makeCaptureRow()
{
    auto *row = new QHBoxLayout;
    addOption(row, "&Kernel", "kernel", 0);
    addOption(row, "&Launch", "launch", 24);
    addOption(row, "Captures &go to", "out", 0);
    return row;
}

/// A field with no number of `letters` takes the width that is left.
void WatchForm::addOption(QLayout *row, const QString &label, const std::string &name, int letters)
{
    const Option &option = watchOption(name);
    QWidget *field = makeField(
        name, [&option](const std::string &typed) { return checkWatchOption(option, typed); },
        qt(option.whenAbsent));
    field->setToolTip("<p>" + html(option.fullHelp()).replace("<br>", " "));
    m_fields.at(name)->setText(qt(option.defaultText));
    if (letters > 0)
        field->setFixedWidth(letters * fontMetrics().averageCharWidth());
    auto *caption = new QLabel(label);
    caption->setBuddy(field);
    caption->setMinimumHeight(m_fields.at(name)->sizeHint().height());
    for (QWidget *widget : {static_cast<QWidget *>(caption), field}) {
        row->addWidget(widget);
        row->setAlignment(widget, Qt::AlignTop);
    }
    m_options[name] = QString(label).remove('&');
    m_fields.at(name)->setAccessibleName(m_options[name]);
    connect(m_fields.at(name), &QLineEdit::textChanged, this, &WatchForm::countOptions);
}

CheckedField *WatchForm::makeField(const std::string &name,
                                   const std::function<std::string(const std::string &)> &check,
                                   const QString &placeholder)
{
    auto *field = new CheckedField("watch-" + qt(name), check, [](const std::string &) {});
    QLineEdit *edit = m_fields[name] = field->findChild<QLineEdit *>();
    edit->setPlaceholderText(placeholder);
    connect(edit, &QLineEdit::returnPressed, this, &WatchForm::submitted);
    return field;
}

void WatchForm::enter(const std::vector<OptionValue> &values)
{
    m_drawerToggle->setChecked(true);
    for (const auto &[option, value, isPlaceholder] : values) {
        QLineEdit *field = m_fields.at(option);
        if (!isPlaceholder)
            field->setText(qt(value));
        field->setFocus();
        field->selectAll();
    }
}

void WatchForm::avoidFolder(const std::filesystem::path &used)
{
    if (!isChanged("out") || typedPath(text("out"), folder()) != used || QDir(used).isEmpty())
        return;
    static const QRegularExpression number("(-[0-9]+)?/*$");
    const std::filesystem::path first = qt(used.string()).remove(number).toStdString();
    m_fields.at("out")->setText(qt(unusedPath(first).string()));
}

std::string WatchForm::text(const std::string &field) const
{
    return m_fields.at(field)->text().trimmed().toStdString();
}

std::filesystem::path WatchForm::folder() const
{
    return inContext("Folder", [this] { return existingFolder(text("folder")); });
}

UserRequest WatchForm::request() const
{
    const std::filesystem::path start = folder();
    UserRequest asked{"watch",
                      inContext("Command", [&] { return wordsIn(start, text("command")); })};
    std::vector<std::string> reasons;
    for (const auto &[reason, box] : m_reasons) {
        if (box->isChecked())
            reasons.emplace_back(nameOf(reason));
    }
    asked.set("on", reasons.empty() ? "none" : joined(reasons, ","));
    for (const auto &[name, label] : m_options) {
        if (isChanged(name))
            asked.set(name, name == "out" ? typedPath(text(name), start).string() : text(name));
    }
    return asked;
}

WatchSettings WatchForm::watchSettings() const
{
    WatchSettings settings = WatchSettings::of(request());
    settings.folder = folder();
    settings.collectsOutput = true;
    return settings;
}

std::string WatchForm::commandLine() const
{
    const UserRequest asked = request();
    WatchSettings::of(asked);
    return "cd " + shellQuoted(folder().string()) + " && " + asked.commandLine();
}

QString WatchForm::inWordsOfFields(const QString &message) const
{
    for (const auto &[name, label] : m_options) {
        if (const QString flag = qt(name + ':'); message.startsWith(flag))
            return label + ':' + message.sliced(flag.size());
    }
    return message;
}

} // namespace kwb
