#include "gui/watch/MendBar.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

#include <algorithm>

namespace kwb {
namespace {

/// The folder in which the program ran, and that of its executable. A build folder's sources
/// usually stand beside it.
std::vector<std::filesystem::path> sourceFoldersOf(const WatchSettings &program)
{
    const std::filesystem::path executable = program.folder / program.command.at(0);
    std::vector folders = {program.folder, executable.lexically_normal().parent_path()};
    for (const std::filesystem::path &folder : std::vector(folders)) {
        if (std::error_code ignored; std::filesystem::exists(folder / "CMakeCache.txt", ignored))
            folders.push_back(folder.parent_path());
    }
    return folders;
}

/// Whether a program is likely to read the file each time it runs, and so needs no new build.
bool isReadAtRunTime(const std::filesystem::path &file)
{
    return file.extension() == ".cl" || file.extension() == ".py";
}

} // namespace

MendBar::MendBar(Workspace &workspace)
    : m_workspace(workspace), m_text(withNames(new QLabel, "mendState")),
      m_watchButton(withNames(new QPushButton("Watch Again"), "watchAgain"))
{
    constexpr int maxFiles = 3;
    withNames(this, "mendBar", "Back to the watched program");
    m_text->setTextFormat(Qt::PlainText);
    m_text->setWordWrap(true);
    m_text->setMinimumWidth(1);
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 4, 8, 0);
    layout->addWidget(m_text, 1);
    for (int place = 0; place < maxFiles; ++place) {
        auto *button = m_saveButtons.emplace_back(withNames(new QPushButton, "saveMend"));
        button->setAutoDefault(true);
        connect(button, &QPushButton::clicked, this, [this, place] {
            const std::vector<std::size_t> unsaved = unsavedOrigins();
            if (place < std::ssize(unsaved))
                save(unsaved[place], m_watchButton->isHidden());
        });
        layout->addWidget(button);
    }
    m_watchButton->setAutoDefault(true);
    layout->addWidget(m_watchButton);
    hide();

    connect(m_watchButton, &QPushButton::clicked, this, &MendBar::watchRequested);
    connect(&workspace.project(), &Project::opened, this, &MendBar::search);
    connect(&workspace, &Workspace::setupChanged, this, &MendBar::refresh);
}

void MendBar::expect(const std::filesystem::path &folder, const WatchSettings &program)
{
    if (folder == m_capture)
        return;
    m_capture = folder;
    m_program = program;
    m_copies.clear();
    m_origins.reset();
    m_savedName.clear();
}

bool MendBar::isCaptureOpen() const
{
    std::error_code ignored;
    return !m_capture.empty() &&
           std::filesystem::equivalent(
               std::filesystem::path(m_workspace.project().target()).parent_path(), m_capture,
               ignored);
}

void MendBar::search()
{
    if (!m_copies.empty() || !isCaptureOpen())
        return;
    for (const Document &document : m_workspace.project().documents().all()) {
        if (!document.binary && document.path.extension() != ".toml")
            m_copies[document.path] = document.saved;
    }
    m_search = std::jthread([this, capture = m_capture, copies = m_copies,
                             folders = sourceFoldersOf(m_program)](const std::stop_token &stop) {
        QMetaObject::invokeMethod(this,
                                  [this, capture, found = findOrigins(copies, folders, stop)] {
                                      if (capture == m_capture)
                                          m_origins = found;
                                      refresh();
                                  });
    });
}

std::string MendBar::editedText(const SourceOrigin &origin) const
{
    const std::vector<Document> &documents = m_workspace.project().documents().all();
    const auto found = std::ranges::find(documents, origin.copy, &Document::path);
    return found != documents.end() ? found->bytes : origin.copyText;
}

std::vector<std::size_t> MendBar::unsavedOrigins() const
{
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; m_origins && i < m_origins->size(); ++i) {
        if ((*m_origins)[i].fileTextFor(editedText((*m_origins)[i])))
            indices.push_back(i);
    }
    return indices;
}

bool MendBar::hasUnsavedEdits() const
{
    return std::ranges::any_of(m_workspace.project().documents().all(), [this](const auto &each) {
        return m_copies.contains(each.path) && m_copies.at(each.path) != each.bytes;
    });
}

QString MendBar::shownNameOf(const SourceOrigin &origin) const
{
    std::error_code ignored;
    return qt(std::filesystem::proximate(origin.file, m_program.folder, ignored).string());
}

QString MendBar::stateText(bool hasUnsavedOrigin) const
{
    if (!m_origins)
        return "This capture holds one launch of the watched program.";
    if (m_copies.empty())
        return "This capture holds a binary. Mend the program's own source, and build it again.";
    if (hasUnsavedOrigin)
        return "Your edits are only in the capture. F5 runs its launch again.";
    if (m_origins->empty() || hasUnsavedEdits())
        return QString("You are working on a copy, and no file in %1 has the same text. Copy your "
                       "mend into the program yourself.")
            .arg(qt(m_program.folder.string()));
    if (!m_savedName.isEmpty())
        return QString("Saved to %1. If the program is built from that file, build it again.")
            .arg(m_savedName);
    return QString("This capture has a copy of %1. Mend it here, and press F5 to run the same "
                   "launch again.")
        .arg(shownNameOf(m_origins->front()));
}

void MendBar::refresh()
{
    setVisible(isCaptureOpen());
    if (isHidden())
        return;
    const std::vector<std::size_t> unsaved = unsavedOrigins();
    const bool savesAndWatches =
        unsaved.size() == 1 && isReadAtRunTime((*m_origins)[unsaved[0]].file);
    for (std::size_t place = 0; place < m_saveButtons.size(); ++place) {
        QPushButton *button = m_saveButtons[place];
        button->setVisible(place < unsaved.size());
        if (place >= unsaved.size())
            continue;
        const SourceOrigin &origin = (*m_origins)[unsaved[place]];
        button->setText("Save to " + shownNameOf(origin).replace('&', "&&") +
                        (savesAndWatches ? " and Watch Again" : ""));
        button->setToolTip("<p>Writes your edits to " + html(origin.file.string()));
    }
    m_watchButton->setHidden(savesAndWatches);
    // Setting a text takes a button's shortcut away.
    const QKeySequence key("Shift+F5");
    m_saveButtons[0]->setShortcut(unsaved.empty() ? QKeySequence() : key);
    m_watchButton->setShortcut(unsaved.empty() ? key : QKeySequence());
    m_text->setText(stateText(!unsaved.empty()));
}

void MendBar::save(std::size_t index, bool watchesAgain)
{
    SourceOrigin &origin = m_origins->at(index);
    if (!m_workspace.attempt([&] { origin.save(editedText(origin)); }, "Not saved: "))
        return;
    m_copies[origin.copy] = origin.copyText;
    m_savedName = shownNameOf(origin);
    refresh();
    if (watchesAgain)
        emit watchRequested();
}

} // namespace kwb
