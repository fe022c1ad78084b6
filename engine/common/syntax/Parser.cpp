#include "common/syntax/Parser.h"

#include "common/platform/ChildProcess.h"
#include "common/platform/File.h"
#include "common/platform/System.h"
#include "common/protocol/Codec.h"

#include <QThread>
#include <fmt/core.h>

#include <iterator>
#include <sstream>

namespace kwb {
namespace {

constexpr std::chrono::seconds parseTimeLimit{30};

void runParser(const File &request, const File &answer)
{
    const std::filesystem::path program =
        ownProgram().parent_path() / "../lib/kernel-workbench/kwb-clang";
    if (isWindows())
        throw SourceDeclined("The parser kwb-clang is not part of the Windows version.");
    if (!std::filesystem::exists(program))
        throw SourceDeclined(
            "The parser kwb-clang is not installed. With the tarball, unpack its Oclgrind add-on "
            "over it. For a build of your own, install libclang-cpp14-dev and libclang-14-dev "
            "first.");
    ChildProcess process({QString::fromStdString(program.string()),
                          QString::fromStdString(request.pathForOtherProcesses().string()),
                          QString::fromStdString(answer.pathForOtherProcesses().string())},
                         ChildProcess::Stop::Kill);
    std::string errors;
    QObject::connect(process.errors(), &Pipe::received,
                     [&](const QByteArray &bytes) { errors += bytes.toStdString(); });
    if (!process.waitForFinished(parseTimeLimit))
        throw SourceDeclined("Clang took too long to read the source.");
    if (!process.result()->signal.empty())
        throw SourceDeclined(fmt::format("Clang ended with {}.", process.result()->signal));
    if (process.result()->status != 0)
        throw SourceDeclined(fmt::format("Clang failed: {}.", errors.substr(0, errors.find('\n'))));
}

} // namespace

SyntaxRequest syntaxRequestFor(const Program &program, Api api)
{
    SyntaxRequest request{api == Api::Cuda, program.fileName, program.text};
    for (const std::string &option : program.options) {
        std::istringstream words(option);
        request.options.insert(request.options.end(), std::istream_iterator<std::string>(words),
                               {});
    }
    for (const Define &define : program.defines)
        request.prelude += fmt::format("#define {} {}\n", define.name, define.value);
    return request;
}

SyntaxTree parseWithClang(const SyntaxRequest &request)
try {
    const File question = File::temporaryInMemory();
    const File answer = File::temporaryInMemory();
    question.write(0, toFrame(request));
    // A child process needs a thread that Qt has started, and the caller's may be any.
    std::exception_ptr failure;
    const std::unique_ptr<QThread> thread(QThread::create([&] {
        try {
            runParser(question, answer);
        } catch (...) {
            failure = std::current_exception();
        }
    }));
    thread->start();
    thread->wait();
    if (failure)
        std::rethrow_exception(failure);
    std::string frame(answer.stamp().bytes, '\0');
    answer.read(0, frame);
    return decode<SyntaxTree>(std::string_view(frame).substr(frameHeaderBytes));
} catch (const std::system_error &error) {
    throw SourceDeclined(fmt::format("Clang cannot be started: {}.", error.code().message()));
} catch (const ProtocolError &) {
    throw SourceDeclined("The parser kwb-clang belongs to another version of Kernel Workbench.");
}

} // namespace kwb
