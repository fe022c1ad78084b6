// The tuned sieve for CUDA. Each block sieves a segment of a wheel's residue class that fills a
// multiprocessor's shared memory. wheel.h describes the segments, and group_sieve.h the phases.

#include "group_sieve.h"

#include "huge_primes.h"
#include "listing.h"
#include "prepare.h"
