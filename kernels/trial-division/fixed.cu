// Zeroes each number that has a divisor. The square is taken in 64 bits, so it cannot overflow.
__global__ void strike_composites(unsigned *numbers, unsigned count)
{
    const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i >= count)
        return;
    const unsigned number = numbers[i];
    for (unsigned divisor = 2; (unsigned long long)divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) {
            numbers[i] = 0;
            return;
        }
    }
}
