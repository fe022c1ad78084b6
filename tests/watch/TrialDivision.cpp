#include "watch/Host.h"

#include <algorithm>
#include <numeric>

// Counts the primes from 3 to N in one launch, which at some N outlasts a watchdog.

int main(int /*argc*/, char **argv)
{
    const Host host(R"(__kernel void strike(__global int *numbers, int count)
{
    const int i = get_global_id(0);
    for (int divisor = 2; i < count && divisor * divisor <= numbers[i]; ++divisor)
        numbers[i] = numbers[i] % divisor == 0 ? 0 : numbers[i];
})");
    const int count = std::atoi(argv[1]) - 2;
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 3);
    const cl::Buffer buffer = host.bufferOf(numbers);
    host.launch("strike", count, 256, buffer, count);
    std::printf("%td primes\n", count - std::ranges::count(host.read<int>(buffer), 0));
    return 0;
}
