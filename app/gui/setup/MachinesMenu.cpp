#include "gui/setup/MachinesMenu.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/Machines.h"
#include "gui/setup/CheckedField.h"
#include "gui/window/Theme.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QTimer>

namespace kwb {
namespace {

/// Asks for the command that reaches a remote machine, and for the folder of its programs.
class MachineDialog : public QDialog
{
public:
    MachineDialog(const Machine &machine, QWidget *parent)
        : QDialog(parent), m_folder(new QLineEdit(qt(machine.workerFolder)))
    {
        setWindowTitle(machine.isRemote() ? "Remote Machine" : "Add Remote Machine");
        setAttribute(Qt::WA_DeleteOnClose);
        auto *buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        QPushButton *connectButton = buttons->addButton("C&onnect", QDialogButtonBox::AcceptRole);
        connectButton->setEnabled(false);
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

        const auto check = [this, connectButton](const std::string &text) {
            // The hint can take several lines, so the dialog's height is adjusted afterwards.
            QTimer::singleShot(0, this, [this] { resize(width(), heightForWidth(width())); });
            connectButton->setEnabled(false);
            const Machine typed = machineVia(text, "");
            m_via = text;
            connectButton->setEnabled(true);
            return "Its devices will be listed as " + typed.name + '.';
        };
        auto *command = new CheckedField("via", check, [](const std::string &) {});
        command->setText(machine.via);
        command->findChild<QLineEdit *>()->setPlaceholderText("such as ssh gpubox");
        m_folder->setObjectName("workerFolder");
        m_folder->setPlaceholderText("if kwb is not on its PATH, such as ~/kernel-workbench/bin");
        m_folder->setMinimumWidth(fontMetrics().horizontalAdvance(m_folder->placeholderText()) +
                                  20);

        auto *about = new QLabel(
            "The command is <b>ssh HOST</b>, or for a Slurm cluster <b>srun OPTIONS</b> or "
            "<b>ssh LOGIN srun OPTIONS</b>. It must work without asking for a password, and that "
            "machine "
            "needs Kernel Workbench " KWB_VERSION ". Your files travel with each run.");
        about->setWordWrap(true);
        auto *form = new QFormLayout(this);
        form->addRow(about);
        form->addRow("&Command", command);
        form->addRow("Its bin &folder", m_folder);
        form->addRow(buttons);
        command->setFocus();
    }

    const std::string &via() const { return m_via; }
    std::string folder() const { return m_folder->text().trimmed().toStdString(); }

private:
    std::string m_via;
    QLineEdit *m_folder;
};

} // namespace

MachinesMenu::MachinesMenu(MachineList &machineList, QSettings &settings, QWidget *parent)
    : QMenu("&Machines", parent), m_machineList(machineList), m_settings(settings)
{
    addAction("&Add Remote Machine…", QKeySequence("Ctrl+M"), this, [this] {
        edit({});
    })->setObjectName("addMachine");
    restoreSettings();
    connect(this, &QMenu::aboutToShow, this, &MachinesMenu::listMachines);
}

void MachinesMenu::listMachines()
{
    qDeleteAll(findChildren<QMenu *>(Qt::FindDirectChildrenOnly));
    for (const Machine &machine : m_machineList.remoteMachines()) {
        QMenu *menu = addMenu(qt(machine.name).replace('&', "&&"));
        menu->addAction("&Connect", this, [this, machine] { m_machineList.search(machine.name); });
        menu->addAction("&Edit…", this, [this, machine] { edit(machine); });
        menu->addAction("&Remove", this,
                        [this, machine] {
                            m_machineList.remove(machine.name);
                            saveSettings();
                        })
            ->setObjectName("removeMachine");
    }
}

void MachinesMenu::edit(const Machine &machine)
{
    auto *dialog = new MachineDialog(machine, parentWidget());
    connect(dialog, &QDialog::accepted, this, [this, dialog, machine] {
        if (machine.isRemote())
            m_machineList.remove(machine.name);
        m_machineList.search(m_machineList.add(dialog->via(), dialog->folder()));
        saveSettings();
    });
    dialog->open();
}

/// Adds the remembered machines, and connects to them. A Slurm cluster is not contacted until the
/// user asks, since even listing its devices submits a Slurm job.
void MachinesMenu::restoreSettings()
{
    const int count = m_settings.beginReadArray("machines");
    for (int index = 0; index < count; ++index) {
        m_settings.setArrayIndex(index);
        const auto text = [this](const char *key) {
            return m_settings.value(key).toString().toStdString();
        };
        try {
            const std::string name = m_machineList.add(text("via"), text("folder"));
            if (!Route::forMachine(m_machineList.entries().back().machine).isSlurm)
                m_machineList.search(name);
        } catch (const InputError &error) {
            emit m_machineList.notice(Severity::Warning, qt("The remote machine '" + text("via") +
                                                            "' is left out: " + error.message()));
        }
    }
    m_settings.endArray();
}

void MachinesMenu::saveSettings()
{
    m_settings.remove("machines");
    m_settings.beginWriteArray("machines");
    for (int index = 0; const Machine &machine : m_machineList.remoteMachines()) {
        m_settings.setArrayIndex(index++);
        m_settings.setValue("via", qt(machine.via));
        m_settings.setValue("folder", qt(machine.workerFolder));
    }
    m_settings.endArray();
}

} // namespace kwb
