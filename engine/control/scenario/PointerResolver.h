#pragma once

#include "control/scenario/PointerSyntax.h"

namespace kwb {

/// Turns a scenario's pointers into a plan's relocations. Its functions throw InputError.
class PointerResolver
{
public:
    using Evaluator = std::function<std::int64_t(const std::string &)>;

    /// `buffers` are the plan's buffers, which get the pointers and members that stand in them.
    PointerResolver(const ScenarioBody &body, std::vector<BufferPlan> &buffers, Evaluator evaluate)
        : m_body(body), m_buffers(buffers), m_evaluate(std::move(evaluate))
    {}

    /// Resolves what expressionsInPointerArgument() accepts. Returns nothing for any other text.
    std::optional<Argument> argument(const std::string &text) const;
    /// Takes one argument for each of `bindings`, and returns one for each parameter. The members
    /// of a struct are joined, and those of a buffer's elements move to that buffer.
    std::vector<Argument> joinMembers(const std::vector<Binding> &bindings,
                                      const std::vector<Argument> &arguments);
    /// Adds the pointers that the buffers list. If the plan stores any pointer, numbers its
    /// buffers.
    void finish(const Plan &plan);

private:
    std::int64_t notNegative(const std::string &expression, std::string_view what) const;
    std::int64_t bytesOf(const AmountSyntax &amount, const BufferPlan &buffer) const;
    Argument addressOf(const AddressSyntax &address) const;
    Relocation pointerAt(std::int64_t at, const Argument &target) const;
    Relocation relocationOf(const StoredPointerSyntax &pointer, std::int64_t holderBytes) const;
    void setInElements(BufferPlan &holder, const std::string &member, const std::string &text,
                       const Argument &value);
    void addMember(Argument &whole, const std::string &member, const Argument &value) const;

    const ScenarioBody &m_body;
    std::vector<BufferPlan> &m_buffers;
    Evaluator m_evaluate;
    /// The text that set each member of a buffer's elements, by the buffer and the member.
    std::map<std::pair<std::string, std::string>, std::string> m_memberTexts;
};

} // namespace kwb
