// Zeroes each number that has a divisor. The mistake is kept on purpose: for a prime above
// 46340^2, divisor * divisor overflows before it can end the loop.
__kernel void strike_composites(__global int *numbers, int count)
{
    const size_t i = get_global_id(0);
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
