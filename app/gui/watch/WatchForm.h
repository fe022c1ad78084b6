#pragma once

#include "common/model/Remedy.h"
#include "control/watch/WatchSettings.h"

#include <QWidget>

class QCheckBox;
class QLineEdit;
class QSettings;

namespace kwb {

class CheckedField;

/// The set-up bar of a watch: the program, and in a drawer, what to catch. The command and the
/// folder are remembered.
class WatchForm : public QWidget
{
    Q_OBJECT

public:
    /// `drawerToggle` opens the drawer. Each of `buttons` gets a button at the end of the bar.
    WatchForm(QSettings &settings, QAction *drawerToggle, const QList<QAction *> &buttons);

    // These two functions throw InputError.
    WatchSettings watchSettings() const;
    /// The shell command that does the same with kwb.
    std::string commandLine() const;

    /// Replaces the option that an error message begins with, such as out, by its field's label.
    QString inWordsOfFields(const QString &message) const;
    /// Enters the values that are not placeholders, and shows the field of the last option.
    void enter(const std::vector<OptionValue> &values);
    /// If the captures would go to `used`, and that folder has some, chooses a new one beside it.
    void avoidFolder(const std::filesystem::path &used);

signals:
    /// Return was pressed in a field.
    void submitted();

private:
    QWidget *makeDrawer();
    void countOptions();
    bool isChanged(const std::string &option) const;
    QLayout *makeCatchRow();
    QLayout *makeCaptureRow();
    CheckedField *makeField(const std::string &name,
                            const std::function<std::string(const std::string &)> &check,
                            const QString &placeholder);
    void addOption(QLayout *row, const QString &label, const std::string &name, int letters);
    std::string text(const std::string &field) const;
    std::filesystem::path folder() const;
    UserRequest request() const;

    QAction *m_drawerToggle;
    std::map<std::string, QLineEdit *> m_fields;
    std::map<CatchReason, QCheckBox *> m_reasons;
    std::map<std::string, QString> m_options; ///< the label of each option that has a field
};

} // namespace kwb
