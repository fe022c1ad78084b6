#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>

/// Times `count` calls of `launch`, in batches that each end with `finish`. Prints the microseconds
/// per launch of the quickest batch: until the host had enqueued it, and until the device had
/// finished it. watch_cost.py reads them.
template <class Launch, class Finish>
void timeLaunches(long count, const Launch &launch, const Finish &finish)
{
    using Clock = std::chrono::steady_clock;
    using Microseconds = std::chrono::duration<double, std::micro>;
    constexpr int batch = 250;
    Microseconds host = Microseconds::max();
    Microseconds whole = Microseconds::max();
    for (long done = 0; done < count; done += batch) {
        const Clock::time_point start = Clock::now();
        for (int i = 0; i < batch; ++i)
            launch();
        host = std::min<Microseconds>(host, Clock::now() - start);
        finish();
        whole = std::min<Microseconds>(whole, Clock::now() - start);
    }
    std::printf("%f %f\n", host.count() / batch, whole.count() / batch);
}
