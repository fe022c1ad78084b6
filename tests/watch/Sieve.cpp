#include "watch/Host.h"

#include <algorithm>
#include <cmath>

// Sieves the numbers below N with a work-item for each candidate. The one for 2 alone loops N/2
// times.

int main(int /*argc*/, char **argv)
{
    const Host host(R"(__kernel void cross_off(__global uchar *marked, int n, int root)
{
    const int candidate = get_global_id(0) + 2;
    if (candidate <= root && !marked[candidate])
        for (int multiple = candidate * candidate; multiple < n; multiple += candidate)
            marked[multiple] = 1;
})");
    const int n = std::atoi(argv[1]);
    const int root = static_cast<int>(std::sqrt(n));
    const cl::Buffer marked = host.bufferOf(std::vector<char>(n));
    host.launch("cross_off", root, 32, marked, n, root);
    std::printf("%td primes\n", std::ranges::count(host.read<char>(marked), 0) - 2);
    return 0;
}
