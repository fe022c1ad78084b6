// A sieve for the numbers below n, with its author's mistakes kept on purpose.

__kernel void mark_zero_and_one(__global uchar *marked, int n)
{
    for (int number = 0; number < 2 && number < n; ++number)
        marked[number] = 1;
}

// Mistake: only the local id is doubled, so even numbers above about n / 2 are never reached.
__kernel void mark_even(__global uchar *marked, int n)
{
    const int number = get_group_id(0) * get_local_size(0) + 2 * get_local_id(0) + 4;
    if (number < n)
        marked[number] = 1;
}

// Mistakes: the bound leaves out root itself; the counter overflows when n is near 2^31; and the
// work-item for 3 does a third of n steps alone, which is what times out.
__kernel void mark_multiples(__global uchar *marked, int n, int root)
{
    const int candidate = get_global_id(0) + 3;
    if (candidate >= root || marked[candidate])
        return;
    for (int multiple = candidate * candidate; multiple < n; multiple += candidate)
        marked[multiple] = 1;
}
