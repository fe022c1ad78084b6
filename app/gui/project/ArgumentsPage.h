#pragma once

#include <QWidget>

#include <functional>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;

namespace kwb {

class ArgumentTable;
class Project;
struct LaunchSpec;
struct Scenario;

/// The page on which the user edits a scenario: its kernels, launch sizes, arguments, compiler
/// options and output checks. For a plain kernel file, the page starts with guessed values.
class ArgumentsPage : public QWidget
{
public:
    ArgumentsPage(Project &project, QAction *saveAs);

protected:
    void showEvent(QShowEvent *event) override;

private:
    using Getter = std::function<std::string(const Scenario &, const LaunchSpec &)>;
    using Setter = std::function<void(Scenario &, LaunchSpec &, const std::string &)>;

    // LaunchFields.cpp
    QWidget *makeLaunchGroup();
    /// Makes a check box for one flag of the selected launch.
    QCheckBox *flagBox(const char *name, const char *text, const char *help,
                       bool LaunchSpec::*flag);
    QWidget *makeOpenClRow();
    QLayout *makeStepsRow();
    /// Asks for a data file, and calls `use` with the scenario to edit, the name of the selected
    /// buffer and the file's path.
    void chooseArray(const std::function<void(Scenario &, const std::string &buffer,
                                              const std::string &file)> &use);

    // CompilerFields.cpp
    QWidget *makeCompilerGroup();
    /// Makes the fields that choose a name of the scenario's [let] table, and edit its expression.
    QWidget *makeNamedValueRow();

    // CheckFields.cpp
    QWidget *makeChecksGroup();
    QLayout *makeReferenceCommandRow();
    QWidget *makeMaxDifferenceField();

    /// Makes a text field for one property of the scenario. The field shows the project's value,
    /// except while the user is typing in it.
    QLineEdit *field(const char *name, const char *spokenName, const char *placeholder,
                     const Getter &get, const Setter &set);
    std::size_t launchIndex() const;
    void updateFields();

    Project &m_project;
    QComboBox *m_launches;
    QComboBox *m_kernel;
    ArgumentTable *m_table;
    QLabel *m_state;
    std::string m_typingError;
    std::vector<std::function<void(const Scenario &, const LaunchSpec &)>> m_fieldUpdaters;
};

} // namespace kwb
