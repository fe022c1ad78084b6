#pragma once

#include <QWidget>

#include <functional>

class QLabel;
class QLineEdit;

namespace kwb {

/// A line of input that says, as one types, how it was read or what is wrong with it.
class CheckedField : public QWidget
{
public:
    /// Gives a hint, which may be empty, or throws InputError.
    using Check = std::function<std::string(const std::string &)>;

    CheckedField(const QString &name, Check check, std::function<void(const std::string &)> edited);

    /// Leaves the cursor alone if the text is the same.
    void setText(const std::string &text);

protected:
    void changeEvent(QEvent *event) override;

private:
    void recheck();

    Check m_check;
    QLineEdit *m_edit;
    QLabel *m_hint;
};

} // namespace kwb
