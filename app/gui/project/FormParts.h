#pragma once

#include <functional>
#include <string>
#include <vector>

class QComboBox;
class QHBoxLayout;
class QObject;
class QPushButton;
class QWidget;

// The small parts from which the groups of the Arguments page are made.

namespace kwb {

class Project;

QPushButton *button(const char *name, const char *text, const char *tip, QObject *context,
                    const std::function<void()> &action);

/// Puts widgets side by side. The text fields among them share the spare width.
QHBoxLayout *row(std::initializer_list<QWidget *> widgets);

/// Splits a field's text at semicolons, because defines and paths may contain spaces and commas.
std::vector<std::string> itemsOf(const std::string &text);

/// Fills a combo box with the project's kernels, unless the user is typing in it.
void listKernels(QComboBox *box, const Project &project, const std::string &current);

/// Sets up a combo box for choosing a kernel. The box is editable, so that a template's arguments
/// can be typed after its name.
QComboBox *kernelBox(QComboBox *box, const char *name,
                     const std::function<void(const std::string &)> &picked);

} // namespace kwb
