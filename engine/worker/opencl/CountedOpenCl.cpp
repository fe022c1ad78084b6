#include "worker/opencl/CountedOpenCl.h"

#include "common/model/Lists.h"
#include "worker/execution/WorkError.h"
#include "worker/opencl/ExpandedSource.h"
#include "worker/opencl/OpenClKernel.h"
#include "worker/profile/CountedSource.h"

namespace kwb {
namespace {

class CountedOpenClProgram : public CountedProgram
{
public:
    CountedOpenClProgram(Context &context, const Program &program,
                         std::span<const LaunchPlan> launches, CountedSource source)
        : m_context(context), m_program(withExpandedText(program, std::move(source.text))),
          m_launches(launches), m_code(std::move(source.code))
    {}

    const CodeMap &code() const override { return m_code; }

    std::vector<std::unique_ptr<Kernel>> kernels(std::span<DeviceBuffer *const> counters,
                                                 bool chunked) override
    {
        std::vector<std::unique_ptr<Kernel>> built =
            m_context.build(m_program, m_launches, chunked);
        for (std::size_t i = 0; i < built.size(); ++i)
            static_cast<OpenClKernel &>(*built[i]).bindLastParameter(*counters[i]);
        return built;
    }

private:
    Context &m_context;
    Program m_program;
    std::span<const LaunchPlan> m_launches;
    CodeMap m_code;
};

} // namespace

std::shared_ptr<CountedProgram> countedOpenClProgram(Context &context, const Program &program,
                                                     std::span<const LaunchPlan> launches)
{
    try {
        return std::make_shared<CountedOpenClProgram>(
            context, program, launches,
            countedSource(expandedTree(context, program), mapped(launches, &LaunchPlan::kernel)));
    } catch (const SourceDeclined &declined) {
        throw WorkError(Status::BuildError, declined.what(), "");
    }
}

} // namespace kwb
