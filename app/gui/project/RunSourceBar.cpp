#include "gui/project/RunSourceBar.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace kwb {

RunSourceBar::RunSourceBar(Workspace &workspace)
    : m_workspace(workspace), m_text(withNames(new QLabel, "runSourceState")),
      m_otherVersion(withNames(new QPushButton("Edit the File"), "otherVersion")),
      m_runAgain(withNames(new QPushButton(runIcon(), "Run Again (F5)"), "runEdited"))
{
    m_text->setTextFormat(Qt::PlainText);
    m_text->setWordWrap(true);
    m_runAgain->setToolTip("<p>Saves the files, runs the same case again, and says which findings "
                           "are gone and which are new.");
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_text, 1);
    layout->addWidget(m_otherVersion);
    layout->addWidget(m_runAgain);
    connect(m_otherVersion, &QPushButton::clicked, this, &RunSourceBar::otherVersionRequested);
    connect(m_runAgain, &QPushButton::clicked, &workspace, &Workspace::runAgain);
    connect(&workspace, &Workspace::setupChanged, this,
            [this] { m_runAgain->setEnabled(!m_workspace.isBusy()); });
    hide();
}

void RunSourceBar::describe(const RunFile *file, bool showsCopy)
{
    const bool hasNews = file && (showsCopy || file->state != RunFile::State::Unchanged);
    setVisible(hasNews);
    if (!hasNews)
        return;
    static constexpr std::array fates = {
        "The file has not changed since.", "⚠ The file has been edited since.",
        "⚠ The file cannot be read now, or is no longer included."};
    const QString name = qt(file->path.filename().string());
    const QString run = QString::number(m_workspace.shownIndex() + 1);
    m_text->setText(showsCopy ? QString("This is %1 as run %2 used it. %3")
                                    .arg(name, run, fates.at(static_cast<std::size_t>(file->state)))
                              : QString("⚠ The source has been edited since run %1.").arg(run));
    m_otherVersion->setText(showsCopy ? "Ed&it the File" : "Show &What the Run Used");
    m_otherVersion->setVisible(!showsCopy || file->state != RunFile::State::Lost);
    m_runAgain->setVisible(!showsCopy || file->state == RunFile::State::Edited);
}

} // namespace kwb
