// Zeroes each number that has a divisor. The mistake is kept on purpose: for a prime above
// 46340^2, divisor * divisor overflows before it can end the loop.
__global__ void strike_composites(int *numbers, int count)
{
    const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i >= count)
        return;
    const int number = numbers[i];
    for (int divisor = 2; divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) {
            numbers[i] = 0;
            return;
        }
    }
}
