// A sieve for the numbers below n, with its author's mistakes kept on purpose.

__global__ void mark_zero_and_one(unsigned char *marked, int n)
{
    for (int number = 0; number < 2 && number < n; ++number)
        marked[number] = 1;
}

// Mistake: only the local id is doubled, so even numbers above about n / 2 are never reached.
__global__ void mark_even(unsigned char *marked, int n)
{
    const int number = blockIdx.x * blockDim.x + 2 * threadIdx.x + 4;
    if (number < n)
        marked[number] = 1;
}

// Mistakes: the bound leaves out root itself; the counter overflows when n is near 2^31; and the
// thread for 3 does a third of n steps alone, which is what times out.
__global__ void mark_multiples(unsigned char *marked, int n, int root)
{
    const int candidate = blockIdx.x * blockDim.x + threadIdx.x + 3;
    if (candidate >= root || marked[candidate])
        return;
    for (int multiple = candidate * candidate; multiple < n; multiple += candidate)
        marked[multiple] = 1;
}
