// Zeroes each number that has a divisor. The square is taken in 64 bits, so it cannot overflow.
__kernel void strike_composites(__global uint *numbers, uint count)
{
    const size_t i = get_global_id(0);
    if (i >= count)
        return;
    const uint number = numbers[i];
    for (uint divisor = 2; (ulong)divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) {
            numbers[i] = 0;
            return;
        }
    }
}
