#pragma once

#include "common/model/Finding.h"
#include "watch/channel/WatchEvents.h"

#include <filesystem>
#include <map>

namespace kwb {

/// The launches of one kernel, in all processes.
struct KernelTally {
    std::string name;
    Api api = Api::OpenCl;
    std::int64_t launches = 0;
    std::int64_t timed = 0; ///< fewer than `launches` if the program ended before some did
    Milliseconds total{};
    Milliseconds longest{};
};

/// A launch that went wrong, or was chosen.
struct Catch {
    CatchReason reason = CatchReason::Chosen;
    std::string kernel;
    std::int64_t launch = 0;
    std::string message;              ///< what happened, in whole sentences
    std::filesystem::path path;       ///< the capture's folder; empty if it could not be saved
    std::vector<std::string> remarks; ///< what the capture lacks, or why there is none
    std::string device;           ///< the id of the device that the program used, if it is known
    std::vector<Remedy> remedies; ///< how another watch could save it; they go with the last remark

    /// The remarks together with the remedies, for a terminal or a file.
    std::vector<std::string> fullRemarks() const;
};

/// What has been seen of a watched program so far. Its size does not grow with the launches.
struct WatchReport {
    std::string id;
    std::optional<int> exitStatus; ///< as a shell reports it; empty while the program runs
    std::vector<KernelTally> kernels;
    std::vector<Catch> catches;
    std::vector<Finding> findings;

    /// The index in `kernels`, at which a new kernel is added.
    int kernelIndex(const std::string &name, Api api);
    /// Adds a finding, or counts it if there is one with the same message.
    void add(Finding finding);
    /// Whether any catch, other than a chosen launch, was made.
    bool hasFaults() const;

private:
    std::map<std::pair<std::string, Api>, int> m_kernelIndices;
    std::map<std::string, std::size_t> m_findingIndices; ///< by message
};

/// The findings that follow from the kernels' times: launches that come near a watchdog's limit.
std::vector<Finding> watchdogWarnings(const WatchReport &report,
                                      std::optional<Milliseconds> watchdog);

/// Explains why the launch that --kernel and --launch chose was not saved.
Finding missedChoiceWarning(const WatchReport &report, const std::string &kernel,
                            std::int64_t launch);

/// A kernel's name for a sentence or a table. A long one loses its namespaces, and then its end.
std::string shortKernelName(const std::string &name, std::size_t width = 72);

} // namespace kwb
