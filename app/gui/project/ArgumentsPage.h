#pragma once

#include <QWidget>

#include <functional>

class QComboBox;
class QLabel;
class QLineEdit;

namespace kwb {

class ArgumentTable;
class Project;
struct LaunchSpec;
struct Scenario;

/// Corrects a guess, or changes a scenario: kernels, sizes, arguments, compiler options and checks.
class ArgumentsPage : public QWidget
{
public:
    ArgumentsPage(Project &project, QAction *saveAs);

protected:
    void showEvent(QShowEvent *event) override;

private:
    using Getter = std::function<std::string(const Scenario &, const LaunchSpec &)>;
    using Setter = std::function<void(Scenario &, LaunchSpec &, const std::string &)>;

    QWidget *makeLaunchBox();
    QWidget *makeCompilerBox();
    QWidget *makeCheckBox();
    /// A field that follows the project while it is not being typed in.
    QLineEdit *field(const char *name, const char *placeholder, const Getter &get,
                     const Setter &set);
    void chooseArray(const std::function<void(Scenario &, const std::string &buffer,
                                              const std::string &file)> &use);
    std::size_t launchIndex() const;
    void follow();

    Project &m_project;
    QComboBox *m_launches;
    QComboBox *m_kernel;
    ArgumentTable *m_table;
    QLabel *m_state;
    std::string m_typingError;
    std::vector<std::function<void(const Scenario &, const LaunchSpec &)>> m_followers;
};

} // namespace kwb
