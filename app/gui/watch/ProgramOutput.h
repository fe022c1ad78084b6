#pragma once

#include <QPlainTextEdit>

#include <filesystem>

namespace kwb {

/// Shows the end of the file that a watched program prints to, as plain text.
class ProgramOutput : public QPlainTextEdit
{
public:
    ProgramOutput();

    void follow(const std::filesystem::path &file);
    /// Shows what has been printed since the last call. The text stays as it is while the user has
    /// scrolled up, or has selected some of it.
    void refresh();

private:
    std::filesystem::path m_file;
    qint64 m_shownSize = 0;
    bool m_isScrolledUp = false;
};

} // namespace kwb
