#pragma once

#include <QWidget>

#include <functional>

class QLabel;
class QLineEdit;

namespace kwb {

/// A text field with a line below it that says how the text was read, or what is wrong with it.
class CheckedField : public QWidget
{
public:
    /// Returns a hint for a valid text, which may be empty. Throws InputError for an invalid text.
    using Check = std::function<std::string(const std::string &)>;

    CheckedField(const QString &name, Check check, std::function<void(const std::string &)> edited);

    /// Sets the text. The cursor stays in place if the field already has that text.
    void setText(const std::string &text);
    /// Hands the hint to the caller's layout, as one line that keeps its room while it is empty.
    QLabel *takeHint();

protected:
    void changeEvent(QEvent *event) override;

private:
    void recheck();

    Check m_check;
    QLineEdit *m_edit;
    QLabel *m_hint;
};

} // namespace kwb
