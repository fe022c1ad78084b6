// kwb-clang REQUEST TREE reads a SyntaxRequest from one file, and writes its SyntaxTree to another.

#include "common/platform/System.h"
#include "common/protocol/Codec.h"
#include "parser/Languages.h"

#include <fstream>
#include <iostream>
#include <sstream>

int main(int count, char **words)
try {
    if (count != 3)
        throw std::invalid_argument("Only Kernel Workbench starts this program.");
    std::ostringstream frame;
    frame << std::ifstream(words[1], std::ios::binary).rdbuf();
    const auto request =
        kwb::decode<kwb::SyntaxRequest>(frame.view().substr(kwb::frameHeaderBytes));
    std::ofstream out(words[2], std::ios::binary);
    out << kwb::toFrame(kwb::treeFor(request, kwb::ownProgram().parent_path())) << std::flush;
    return out ? 0 : 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 2;
}
