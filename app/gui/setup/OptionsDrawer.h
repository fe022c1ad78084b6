#pragma once

#include <QHash>
#include <QWidget>

#include <string>

class QGridLayout;

namespace kwb {

class Workspace;
struct OptionWidgets;

/// The fields of all options that the set-up bar has no room for.
class OptionsDrawer : public QWidget
{
public:
    explicit OptionsDrawer(Workspace &workspace);

    /// The options that differ from their defaults, each as "Chunk: off".
    QStringList changedOptions() const;
    /// The field of an option, or null if the drawer has none.
    QWidget *fieldOf(const std::string &option) const;

private:
    void addField(const std::string &option, const OptionWidgets &widgets);

    Workspace &m_workspace;
    QGridLayout *m_grid;
    QHash<QString, QWidget *> m_fields; ///< by the option's name
};

} // namespace kwb
