#pragma once

#include <QAbstractButton>

namespace kwb {

/// A large button with a title, and a sentence below the title.
class Card : public QAbstractButton
{
public:
    Card(const QString &name, const QString &title, const QString &sentence);

    QSize sizeHint() const override;

protected:
    void keyPressEvent(QKeyEvent *event) override;
    void paintEvent(QPaintEvent *event) override;

private:
    QFont titleFont() const;
};

} // namespace kwb
