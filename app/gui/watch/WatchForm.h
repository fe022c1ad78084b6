#pragma once

#include "control/watch/WatchSettings.h"

#include <QWidget>

class QCheckBox;
class QLineEdit;
class QSettings;

namespace kwb {

/// The fields that say which program to watch, and what to catch. The command and the folder are
/// remembered.
class WatchForm : public QWidget
{
    Q_OBJECT

public:
    explicit WatchForm(QSettings &settings);

    // These two functions throw InputError.
    WatchSettings watchSettings() const;
    /// The shell command that does the same with kwb.
    std::string commandLine() const;

    /// Replaces the option that an error message begins with, such as --out, by its field's label.
    QString inWordsOfFields(const QString &message) const;
    /// Fills in the kernel of which a launch is to be saved.
    void chooseKernel(const std::string &name);

signals:
    /// Return was pressed in a field.
    void submitted();

private:
    QLayout *makeCatchRow();
    QLayout *makeCaptureRow();
    QWidget *makeField(const std::string &name,
                       const std::function<std::string(const std::string &)> &check,
                       const QString &placeholder);
    void addOption(QLayout *row, const QString &label, const std::string &name, int letters);
    std::string text(const std::string &field) const;
    std::filesystem::path folder() const;
    UserRequest request() const;

    std::map<std::string, QLineEdit *> m_fields;
    std::map<CatchReason, QCheckBox *> m_reasons;
    std::map<std::string, QString> m_options; ///< the label of each option that has a field
};

} // namespace kwb
